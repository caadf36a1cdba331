"""Gathers and scatters."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from opconform.aten.elementwise import div, masked_fill, plain
from opconform.aten.rules import Number, Patterned, call, gradient, rule, scaled, stand_in
from opconform.aten.shape import arange, full, full_like
from opconform.workload import need

Indices = Sequence[Tensor | None]
_REDUCTIONS = {
    None: "none",
    "add": "add",
    "sum": "add",
    "multiply": "mul",
    "prod": "mul",
    "amax": "max",
    "amin": "min",
}
_BAG_MODES = ("sum", "mean", "max")


def _from_zero(indices: Tensor) -> Patterned:
    """Of ATen's ops, only subscripts take negative indices."""
    return Patterned(indices, "positive")


def _padding_row(index: int) -> int | None:
    return None if index < 0 else index


@rule("embedding", "embedding")
def embedding(weight: Tensor, indices: Tensor, padding: int, *for_gradients: bool) -> Any:
    return call("embedding", weight, indices, padding_index=_padding_row(padding))


@rule("embedding_dense_backward", "embedding")
def embedding_backward(
    grad: Tensor, indices: Tensor, rows: int, padding: int, by_frequency: bool
) -> Any:
    need(not by_frequency, "gradients scaled by frequency")
    weight = stand_in([rows, grad.size(-1)], grad.dtype)
    return gradient("embedding", grad, weight, indices, padding_index=_padding_row(padding))[0]


@rule("_embedding_bag _embedding_bag_forward_only", "embedding_bag")
def embedding_bag(
    weight: Tensor,
    indices: Tensor,
    offsets: Tensor,
    by_frequency: bool,
    mode: int,
    sparse: bool,
    per_sample_weights: Tensor | None,
    include_last_offset: bool,
    padding: int,
) -> Any:
    starts = offsets[:-1] if include_last_offset else offsets
    inputs = weight, indices, starts, per_sample_weights
    return call(
        "embedding_bag", *inputs, mode=_BAG_MODES[mode], padding_index=_padding_row(padding)
    )


@rule("_embedding_bag_backward", "embedding_bag")
def embedding_bag_backward(grad: Tensor, indices: Tensor, offsets: Tensor, *rest: Any) -> Any:
    rows, by_frequency, mode, sparse, per_sample_weights, padding = rest[3:]
    need(not (by_frequency or sparse), "a gradient that is sparse, or scaled by frequency")
    weight = stand_in([rows, grad.size(-1)], grad.dtype)
    inputs = weight, indices, offsets[: len(grad)], per_sample_weights
    attributes: Any = {"mode": _BAG_MODES[mode], "padding_index": _padding_row(padding)}
    need(attributes["mode"] != "max", "a maximum, whose places ATen passes in place of the table")
    return gradient("embedding_bag", grad, *inputs, **attributes)[0]


@rule("index_select", "gather")
def index_select(x: Tensor, dim: int, index: Tensor) -> Any:
    return call("gather", x, _from_zero(index.flatten() if x.ndim else index.view([])), axis=dim)


@rule("take", "gather")
def take(x: Tensor, index: Tensor) -> Any:
    return call("gather", x.flatten(), index, axis=0)


def _corner(x: Tensor, shape: Sequence[int], whole_axis: int | None = None) -> Tensor:
    """ATen lets the other operands be larger than the indices."""
    for axis, extent in enumerate(shape if x.ndim else ()):
        if whole_axis is None or axis != whole_axis % x.ndim:
            x = x.narrow(axis, 0, extent)
    return x


@rule("gather", "take_along_axis")
def gather(x: Tensor, dim: int, index: Tensor, sparse_grad: bool = False) -> Any:
    if x.ndim == 0 or index.ndim == 0:
        return gather(x.flatten(), 0, index.flatten()).view(index.shape)
    need(index.ndim == x.ndim, "indices of another rank")
    return call("take_along_axis", _corner(x, index.shape, dim), _from_zero(index), axis=dim)


@rule("scatter", "put_along_axis full")
def scatter(x: Tensor, dim: int, index: Tensor, source: Any, reduce: str | None = None) -> Any:
    if not isinstance(source, Tensor):
        source = full([], source, x.dtype).expand(index.shape)
    inputs = _corner(x, index.shape, dim), _from_zero(index), _corner(source, index.shape)
    if x.dtype == torch.bool:
        inputs = call("cast", inputs[0], to="uint8"), inputs[1], call("cast", inputs[2], to="uint8")
    changed = call("put_along_axis", *inputs, axis=dim, reduce=_REDUCTIONS[reduce])
    if x.dtype == torch.bool:
        changed = call("cast", changed, to="bool")
    if changed.shape == x.shape:
        return changed
    result = x.clone()
    _corner(result, index.shape, dim).copy_(changed)
    return result


@rule("scatter_add", "put_along_axis")
def scatter_add(x: Tensor, dim: int, index: Tensor, source: Tensor) -> Any:
    return scatter(x, dim, index, source, "add")


@rule("scatter_reduce", "put_along_axis full maximum div floor_divide")
def scatter_reduce(
    x: Tensor, dim: int, index: Tensor, source: Tensor, reduce: str, include_self: bool = True
) -> Any:
    if not include_self:
        # Any of the values will do as the start of a maximum or a minimum.
        x = scatter(x, dim, index, {"sum": 0, "mean": 0, "prod": 1}.get(reduce, source))
    if reduce != "mean":
        return scatter(x, dim, index, source, reduce)
    counts = scatter(full_like(x, int(include_self)), dim, index, 1, "add")
    total = scatter(x, dim, index, source, "add")
    return div(total, plain("maximum", counts, 1), None if x.is_floating_point() else "floor")


class _Subscripts:
    """A subscript as our ops take it: leading axes, and their indices along a last axis."""

    def __init__(self, indices: Indices) -> None:
        self.axes = [axis for axis, index in enumerate(indices) if index is not None]
        given = [index for index in indices if index is not None]
        need(all(x.dtype not in (torch.bool, torch.uint8) for x in given), "a mask without data")
        self.indices = torch.stack(torch.broadcast_tensors(*given), -1)
        self.front = list(range(len(self.axes)))
        # As in NumPy, the picked axes stay in their place only if they are neighbours.
        first = self.axes[0] if self.axes[-1] - self.axes[0] < len(self.axes) else 0
        self.picked = list(range(self.indices.ndim - 1))
        self.places = [first + axis for axis in self.picked]


@rule("index _unsafe_index", "gather gather_nd")
def index(x: Tensor, indices: Indices) -> Any:
    subscripts = _Subscripts(indices)
    if len(subscripts.axes) == 1:
        return call("gather", x, indices[subscripts.axes[0]], axis=subscripts.axes[0])
    slices = call("gather_nd", x.movedim(subscripts.axes, subscripts.front), subscripts.indices)
    return slices.movedim(subscripts.picked, subscripts.places)


@rule("index_put _unsafe_index_put _index_put_impl", "index_put where")
def index_put(
    x: Tensor, indices: Indices, values: Tensor, accumulate: bool, unsafe: bool = False
) -> Any:
    mask = indices[0]
    if len(indices) == 1 and mask is not None and mask.dtype == torch.bool:
        need(values.numel() == 1 and not accumulate, "a mask without data")
        return masked_fill(x, mask[(..., *[None] * (x.ndim - mask.ndim))], values.view([]))
    if x.dtype == torch.bool:
        x, values = (call("cast", one, to="uint8") for one in (x, values))
        return call("cast", index_put(x, indices, values, accumulate), to="bool")
    subscripts = _Subscripts(indices)
    rank = len(subscripts.picked) + x.ndim - len(subscripts.axes)
    values = values.reshape([*[1] * rank, *values.shape][values.ndim :])
    changed = call(
        "index_put",
        x.movedim(subscripts.axes, subscripts.front),
        subscripts.indices,
        values.movedim(subscripts.places, subscripts.picked),
        accumulate=accumulate,
    )
    return changed.movedim(subscripts.front, subscripts.axes)


def _put_along(x: Tensor, dim: int, index: Tensor, values: Tensor, accumulate: bool) -> Any:
    if x.ndim == 0:
        return _put_along(x[None], 0, index, values, accumulate)[0]
    return index_put(x, [*[None] * (dim % x.ndim), index.flatten()], values, accumulate)


@rule("index_copy", "index_put")
def index_copy(x: Tensor, dim: int, index: Tensor, source: Tensor) -> Any:
    return _put_along(x, dim, index, source, False)


@rule("index_add", "index_put mul")
def index_add(x: Tensor, dim: int, index: Tensor, source: Tensor, alpha: Number = 1) -> Any:
    return _put_along(x, dim, index, scaled(source, alpha), True)


@rule("index_fill", "index_put full")
def index_fill(x: Tensor, dim: int, index: Tensor, value: Any) -> Any:
    value = value if isinstance(value, Tensor) else full([], value, x.dtype)
    return _put_along(x, dim, index, value, False)


@rule("masked_scatter", "masked_scatter")
def masked_scatter(x: Tensor, mask: Tensor, source: Tensor) -> Any:
    # A drawn mask may pick every element, so the source gets room for that.
    missing = torch.broadcast_shapes(x.shape, mask.shape).numel() - source.numel()
    if missing > 0:
        source = torch.cat([source.flatten(), source.new_zeros(missing)])
    return call("masked_scatter", x, mask, source)


@rule("masked_scatter_backward", "masked_scatter")
def masked_scatter_backward(grad: Tensor, mask: Tensor, sizes: list[int]) -> Any:
    count = math.prod(sizes)
    x, source = stand_in(grad.shape, grad.dtype), stand_in([max(count, grad.numel())], grad.dtype)
    found = gradient("masked_scatter", grad, x, mask, source, wanted=[False, False, True])
    return found[2][:count].view(sizes)


rule("masked_select", "masked_select")(lambda x, mask: call("masked_select", x, mask))
rule("nonzero", "nonzero")(lambda x: call("nonzero", x))


@rule("repeat_interleave", "repeat_interleave arange")
def repeat_interleave(repeats: Tensor, output_size: int | None = None) -> Any:
    return call("repeat_interleave", arange(len(repeats), dtype=repeats.dtype), repeats, axis=0)
