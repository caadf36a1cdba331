"""Applies the map to one ATen call."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch._decomp import decomposition_table

from opconform import torch_ops
from opconform.aten.dispatch import AtenCall, ComputingCalls
from opconform.aten.rules import RULES, MappedCall, Translation, cast, current
from opconform.workload import Unmapped, need

_SIZED_BY_DATA = {"nonzero", "masked_select", "unique", "repeat_interleave"}
_functions = functools.cache(torch_ops.functions)


def evaluate_forward(mapped: MappedCall, device: torch.device) -> Any:
    """What the next calls of a rule need. No rule goes on from a draw, or reads a gradient."""
    if mapped.cotangent is not None:
        pairs = zip(mapped.tensors, mapped.wanted, strict=True)
        return [torch.zeros_like(x) if is_wanted else None for x, is_wanted in pairs]
    if mapped.op in torch_ops.draws.random_ops(device) or mapped.op.endswith("_step"):
        return None
    if mapped.op in _SIZED_BY_DATA and device.type == "meta":
        return None
    return _functions(device)[mapped.op](*mapped.tensors, **mapped.attributes)


class _Decomposing(ComputingCalls):
    def visit(self, calls: list[AtenCall], run: Callable[[], Any]) -> Any:
        for call in calls:
            _apply(call)
        return run()


def _by_rule(call: AtenCall) -> Any:
    need(call.name in RULES, "the catalogue has no such op")
    rule = RULES[call.name]
    try:
        inspect.signature(rule).bind(*call.args, **call.kwargs)
    except TypeError:
        raise Unmapped("the catalogue has no op for this overload") from None
    result = rule(*call.args, **call.kwargs)
    if isinstance(result, Tensor) and isinstance(call.target, Tensor):
        return cast(result, call.target.dtype)
    return result


def _apply(call: AtenCall) -> Any:
    """Without a rule, PyTorch's own decomposition may lead to ops that have one."""
    calls = current.get().calls
    start = len(calls)
    try:
        return _by_rule(call)
    except Unmapped as unmapped:
        decomposition = decomposition_table.get(call.overload)  # type: ignore[arg-type]
        if decomposition is None:
            raise
        del calls[start:]
        # A decomposition of an in-place op must not change the script's tensor.
        args = [x.clone() if isinstance(x, Tensor) and x is call.target else x for x in call.args]
        try:
            with _Decomposing():  # type: ignore[no-untyped-call]
                result = decomposition(*args, **call.kwargs)
        except Exception:
            raise unmapped from None
        if result is NotImplemented:
            raise
        return result


def translate(
    call: AtenCall, device: torch.device, evaluate: Callable[[MappedCall], Any] | None = None
) -> tuple[list[MappedCall], Any]:
    """The catalogue's calls, and the ATen op's result as they give it. Raises Unmapped."""
    translation = Translation(evaluate or (lambda mapped: evaluate_forward(mapped, device)), device)
    token = current.set(translation)
    try:
        result = _apply(call)
    finally:
        current.reset(token)
    return translation.calls, result
