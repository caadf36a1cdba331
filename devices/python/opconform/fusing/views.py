"""ATen's views as steps. A spec has values, and no memory for them to share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from torch import Tensor
from torch._ops import OpOverload

from opconform.workload import Unmapped, need

Steps = list[tuple[str, dict[str, Any]]]

_NO_END = 2**31 - 1
_RESHAPING = ("view", "_unsafe_view", "_reshape_alias", "squeeze", "unsqueeze")
_SAME = ("alias", "detach", "lift_fresh", "_to_copy")
_SPLITTING = ("split", "split_with_sizes", "unsafe_split", "unsafe_split_with_sizes")


def _part(axis: int, start: int | None, end: int | None, step: int = 1) -> Steps:
    stop = _NO_END if end is None else min(end, _NO_END)
    return [("slice", {"starts": [start or 0], "ends": [stop], "axes": [axis], "steps": [step]})]


def _row(axis: int, index: int, view: Tensor) -> Steps:
    return [*_part(axis, index, index + 1 or None), ("reshape", {"shape": list(view.shape)})]


def _exchange(rank: int, first: int, second: int) -> Steps:
    order = list(range(rank))
    if rank > 1:
        order[first], order[second] = order[second], order[first]
    return [("transpose", {"perm": order})]


def steps_of_view(
    func: OpOverload, shape: Sequence[int], args: Sequence[Any], views: Sequence[Tensor]
) -> list[Steps]:
    """For each view that the op made of a tensor of this shape, the steps that give its values."""
    name = func._schema.name.removeprefix("aten::").removesuffix("_")
    defaults = [argument.default_value for argument in func._schema.arguments]
    settings: list[Any] = [*args, *defaults[len(args) :]][1:]
    if name in _SAME or not views:
        return [[] for _ in views]
    need(views[0].dtype == args[0].dtype, "a view as another dtype")
    if name in _RESHAPING or name == "expand":
        op = "broadcast_to" if name == "expand" else "reshape"
        return [[] if views[0].shape == shape else [(op, {"shape": list(views[0].shape)})]]
    if name in ("t", "transpose"):
        return [_exchange(len(shape), *(settings or (0, -1)))]
    if name == "permute":
        return [[("transpose", {"perm": [axis % len(shape) for axis in settings[0]]})]]
    if name == "slice":
        return [_part(*settings)]
    if name == "select":
        return [_row(settings[0], settings[1], views[0])]
    if name == "unbind":
        return [_row(settings[0], i, view) for i, view in enumerate(views)]
    if name in _SPLITTING:
        axis = settings[1]
        ends = [sum(view.shape[axis] for view in views[: i + 1]) for i in range(len(views))]
        return [_part(axis, start, end) for start, end in zip([0, *ends], ends, strict=False)]
    if name == "diagonal":
        return [[("diagonal", dict(zip(("offset", "axis1", "axis2"), settings, strict=True)))]]
    raise Unmapped(f"the view {func.name()}")
