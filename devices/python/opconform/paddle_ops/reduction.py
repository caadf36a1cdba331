"""Reductions, scans and ordering."""

from __future__ import annotations

import math

import paddle
from paddle import Tensor

from opconform.axes import Ints
from opconform.claim import Function
from opconform.errors import Unsupported, UnsupportedDtype


def _reduction(function: Function) -> Function:
    return lambda x, axes, keepdims: function(x, axes, keepdims)


def _decline_if_slow(x: Tensor) -> None:
    if paddle.get_device() == "cpu" and math.prod(x.shape) > 20_000:
        raise Unsupported("on the CPU, the time grows with the square of the number of elements")


def _extremum(function: Function) -> Function:
    def reduce(x: Tensor, axes: Ints | None, keepdims: bool) -> Tensor:
        if not x.stop_gradient:
            _decline_if_slow(x)
        return function(x, axes, keepdims)

    return reduce


def std(x: Tensor, axes: Ints | None, keepdims: bool, correction: float) -> Tensor:
    if correction not in (0, 1):
        raise Unsupported("Paddle's std is biased or unbiased, and takes no other correction")
    return paddle.std(x, axes, correction == 1, keepdims)


def unique(x: Tensor) -> tuple[Tensor, ...]:
    _decline_if_slow(x)
    values, inverse, counts = paddle.unique(x, return_inverse=True, return_counts=True)
    return values, inverse.reshape(x.shape), counts


def histogram(
    x: Tensor,
    edges: Tensor | None,
    weight: Tensor | None,
    bins: int,
    min: float | None,
    max: float | None,
    density: bool,
) -> tuple[Tensor, Tensor]:
    if edges is not None or (min is None) != (max is None) or (min is not None and min == max):
        raise Unsupported("Paddle's histogram has equal bins, over a range that is not empty")
    if x.dtype == paddle.float64:
        raise UnsupportedDtype("Paddle's histogram gives its weights and edges as float32")
    counts = paddle.histogram(x, bins, min or 0, max or 0, weight, density)
    # Paddle gives counts as int64.
    bin_edges = paddle.histogram_bin_edges(x, bins, min or 0, max or 0)
    return counts.astype(x.dtype), bin_edges.astype(x.dtype)


OPS: dict[str, Function] = {
    "sum": lambda x, axes, keepdims: paddle.sum(x, axes, x.dtype, keepdims),
    "mean": _reduction(paddle.mean),
    "prod": _reduction(paddle.prod),
    "max": _extremum(paddle.amax),
    "min": _extremum(paddle.amin),
    "all": _reduction(paddle.all),
    "any": _reduction(paddle.any),
    "logsumexp": _reduction(paddle.logsumexp),
    "var": lambda x, axes, keepdims, correction: paddle.var(
        x, axes, keepdim=keepdims, correction=correction
    ),
    "std": std,
    "vector_norm": lambda x, axes, keepdims, ord: paddle.linalg.vector_norm(
        x, float(ord), axes, keepdims
    ),
    "argmax": lambda x, axis, keepdims: paddle.argmax(x, axis, keepdims),
    "argmin": lambda x, axis, keepdims: paddle.argmin(x, axis, keepdims),
    # The public functions hide the kernels' last two attributes, and widen narrow integers first.
    "cumsum": lambda x, axis, exclusive, reverse: paddle._C_ops.cumsum(
        x, axis, False, exclusive, reverse
    ),
    "cumprod": lambda x, axis, exclusive, reverse: paddle._C_ops.cumprod(
        x, axis, exclusive, reverse
    ),
    "logcumsumexp": lambda x, axis: paddle.logcumsumexp(x, axis),
    "sort": lambda x, axis, descending: paddle.sort(x, axis, descending),
    "argsort": lambda x, axis, descending: paddle.argsort(x, axis, descending),
    "topk": lambda x, k, axis, largest: paddle.topk(x, k, axis, largest),
    "searchsorted": paddle.searchsorted,
    "isin": lambda x, members, invert: paddle.isin(x, members, invert=invert),
    "histogram": histogram,
    "unique": unique,
}
