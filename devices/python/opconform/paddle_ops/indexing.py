"""Gathers and scatters."""

from __future__ import annotations

import paddle
from paddle import Tensor
from paddle.nn import functional

from opconform.claim import Function


def _non_negative(indices: Tensor, x: Tensor, axis: int) -> Tensor:
    """Some of Paddle's backward kernels write out of bounds if an index is negative."""
    return paddle.where(indices < 0, indices + x.shape[axis], indices) if x.ndim > 0 else indices


def gather(x: Tensor, indices: Tensor, axis: int) -> Tensor:
    selected = paddle.gather(x, indices.reshape([-1]), axis)
    axis %= x.ndim
    return selected.reshape([*x.shape[:axis], *indices.shape, *x.shape[axis + 1 :]])


def take_along_axis(x: Tensor, indices: Tensor, axis: int) -> Tensor:
    return paddle.take_along_axis(x, _non_negative(indices, x, axis), axis)


def put_along_axis(x: Tensor, indices: Tensor, values: Tensor, axis: int, reduce: str) -> Tensor:
    name = {"none": "assign", "add": "add", "mul": "mul", "max": "amax", "min": "amin"}[reduce]
    indices = _non_negative(indices, x, axis)
    return paddle.put_along_axis(x, indices, values, axis, name, broadcast=False)


OPS: dict[str, Function] = {
    "gather": gather,
    "take_along_axis": take_along_axis,
    "gather_nd": paddle.gather_nd,
    "put_along_axis": put_along_axis,
    "scatter_nd_add": paddle.scatter_nd_add,
    "embedding": lambda weight, indices, padding_index: functional.embedding(indices, weight),
    "masked_select": paddle.masked_select,
    "nonzero": paddle.nonzero,
}
