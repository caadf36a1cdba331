"""Reductions, scans and orders."""

from __future__ import annotations

from typing import Any

from opconform.onnx_ops.rules import Array, Arrays, NodeCall, call, rule, scalar
from opconform.workload import need

_ON_BOOLS = {"max": "any", "min": "all"}


def _add_reduction(name: str, op: str, **more: Any) -> None:
    @rule(name, f"{op} {_ON_BOOLS.get(op, '')}", settings_from=1)
    def reduce(
        x: Array, axes: Any = (), keepdims: int = 1, noop_with_empty_axes: int = 0
    ) -> NodeCall:
        need(len(axes) or not noop_with_empty_axes, "an empty list of axes")
        need(op not in _ON_BOOLS or all(x.shape[axis] for axis in axes), "an empty row")
        own = _ON_BOOLS.get(op, op) if x.dtype == bool else op
        return call(own, x, axes=[*map(int, axes)] or None, keepdims=bool(keepdims), **more)


def _add_position(name: str, op: str) -> None:
    @rule(name, op)
    def position(
        x: Array, axis: int = 0, keepdims: int = 1, select_last_index: int = 0
    ) -> NodeCall:
        need(not select_last_index, "the last of tied positions")
        return call(op, x, axis=axis, keepdims=bool(keepdims))


def _add_scan(name: str, op: str) -> None:
    @rule(name, op, settings_from=1)
    def scan(x: Array, axis: Array, exclusive: int = 0, reverse: int = 0) -> NodeCall:
        return call(op, x, axis=scalar(axis), exclusive=bool(exclusive), reverse=bool(reverse))


for _word in ("Sum", "Mean", "Prod", "Max", "Min", "LogSumExp"):
    _add_reduction(f"Reduce{_word}", _word.lower())
_add_reduction("ReduceL1", "vector_norm", ord=1)
_add_reduction("ReduceL2", "vector_norm", ord=2)
_add_position("ArgMax", "argmax")
_add_position("ArgMin", "argmin")
_add_scan("CumSum", "cumsum")
_add_scan("CumProd", "cumprod")
rule("GlobalMaxPool", "max")(lambda x: call("max", x, axes=[*range(2, x.ndim)], keepdims=True))


@rule("TopK", "topk", settings_from=1)
def top_k(x: Array, k: Any, axis: int = -1, largest: int = 1, sorted: int = 1) -> NodeCall:
    return call("topk", x, k=scalar(k), axis=axis, largest=bool(largest)).giving(list)


@rule("Unique", "unique")
def unique(x: Array, sorted: int = 1, axis: int | None = None) -> NodeCall:
    need(sorted and axis is None, "an axis, or no sorting")

    def outputs(all_four: Arrays) -> Arrays:
        need(len(all_four) == 4, "outputs that are left out")
        values, _, inverse, counts = all_four
        return [values, inverse.reshape(x.shape), counts]

    return call("unique", x).giving(outputs)
