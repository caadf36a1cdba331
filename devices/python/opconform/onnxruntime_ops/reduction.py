"""Reductions, scans and orders."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from opconform.axes import Ints
from opconform.claim import Function
from opconform.errors import Unsupported
from opconform.onnxruntime_ops.node import Array, at_least, reshaped, run


def reduce(operator: str, x: Array, axes: Ints | None, keepdims: bool) -> Any:
    """The op lets a 0-D tensor have an axis 0, and ONNX does not."""
    return run(operator, x, axes if x.ndim else None, keepdims=keepdims)


def reduce_bools(operator: str, x: Array, axes: Ints | None, keepdims: bool) -> Any:
    if x.dtype != np.bool_:
        raise NotImplementedError("ONNX has no operator for the truth of numbers")
    return reduce(operator, x, axes, keepdims)


def vector_norm(x: Array, axes: Ints | None, keepdims: bool, ord: float) -> Any:
    if ord not in (1, 2):
        raise Unsupported("ONNX has only the 1-norm and the 2-norm")
    return reduce(f"ReduceL{ord:.0f}", x, axes, keepdims)


def position(operator: str, x: Array, axis: int | None, keepdims: bool) -> Any:
    if axis is None or x.ndim == 0:
        found = run(operator, reshaped(x, [-1]), axis=0, keepdims=False)
        return reshaped(found, [1] * x.ndim) if keepdims else found
    return run(operator, x, axis=axis, keepdims=keepdims)


def scan(operator: str, since: int, x: Array, axis: int, exclusive: bool, reverse: bool) -> Any:
    return run(operator, x, axis, exclusive=exclusive, reverse=reverse, opset=at_least(since))


def topk(x: Array, k: int, axis: int, largest: bool) -> Any:
    return run("TopK", x, [k], axis=axis, largest=largest, outputs=2)


def sort_with_indices(x: Array, axis: int, descending: bool) -> Any:
    return topk(x, x.shape[axis], axis, descending)


def unique(x: Array) -> Any:
    values, _, inverse, counts = run("Unique", x, outputs=4)
    return values, inverse.reshape(x.shape), counts


OPS: dict[str, Function] = {
    "sum": partial(reduce, "ReduceSum"),
    "mean": partial(reduce, "ReduceMean"),
    "prod": partial(reduce, "ReduceProd"),
    "max": partial(reduce, "ReduceMax"),
    "min": partial(reduce, "ReduceMin"),
    "logsumexp": partial(reduce, "ReduceLogSumExp"),
    "any": partial(reduce_bools, "ReduceMax"),
    "all": partial(reduce_bools, "ReduceMin"),
    "vector_norm": vector_norm,
    "argmax": partial(position, "ArgMax"),
    "argmin": partial(position, "ArgMin"),
    "cumsum": partial(scan, "CumSum", 14),
    "cumprod": partial(scan, "CumProd", 26),
    "topk": topk,
    "sort": lambda x, axis, descending: sort_with_indices(x, axis, descending)[0],
    "argsort": lambda x, axis, descending: sort_with_indices(x, axis, descending)[1],
    "sort.indices": sort_with_indices,
    "unique": unique,
}
