"""Gathers and scatters."""

from __future__ import annotations

import paddle
from paddle import Tensor
from paddle.nn import functional

from opconform.axes import non_negative_axes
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


def index_put(x: Tensor, indices: Tensor, values: Tensor, accumulate: bool) -> Tensor:
    # Paddle takes no 0-D indices.
    indices = indices.unsqueeze(0) if indices.ndim == 1 else indices
    return paddle.index_put(x, tuple(indices.unbind(-1)), values, accumulate)


def slice_scatter(
    x: Tensor, source: Tensor, axis: int, start: int | None, end: int | None, step: int
) -> Tensor:
    if step < 0:
        raise ValueError("the op takes no negative step, although Paddle does")
    end = x.shape[axis] if end is None else end
    # With a negative axis Paddle writes out of bounds.
    axes = non_negative_axes([axis], x.ndim)
    return paddle.slice_scatter(x, source, axes, [start or 0], [end], [step])


def repeat_interleave(x: Tensor, repeats: Tensor, axis: int | None) -> Tensor:
    # Paddle takes a single count only as an integer.
    return paddle.repeat_interleave(x, int(repeats.item()) if repeats.size == 1 else repeats, axis)


OPS: dict[str, Function] = {
    "gather": gather,
    "take_along_axis": take_along_axis,
    "gather_nd": paddle.gather_nd,
    "put_along_axis": put_along_axis,
    "scatter_nd_add": paddle.scatter_nd_add,
    "index_put": index_put,
    "masked_scatter": paddle.masked_scatter,
    "slice_scatter": slice_scatter,
    "embedding": lambda weight, indices, padding_index: functional.embedding(indices, weight),
    "repeat_interleave": repeat_interleave,
    "masked_select": paddle.masked_select,
    "nonzero": paddle.nonzero,
}
