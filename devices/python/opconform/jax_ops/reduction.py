"""Reductions, scans, ordering and Fourier transforms."""

from __future__ import annotations

import functools
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax, nn

from opconform.axes import Ints, non_negative_axes
from opconform.claim import Function
from opconform.jax_ops.shape import keeping_scalars


def _over_axes(function: Function) -> Function:
    def reduce(x: Array, axes: Ints | None, **attributes: Any) -> Any:
        return function(x, axis=None if axes is None else tuple(axes), **attributes)

    return keeping_scalars(reduce)


def _wide_dtype(x: Array) -> Any:
    return jnp.float32 if jnp.issubdtype(x.dtype, jnp.floating) else jnp.int64


def _scan(inclusive: Function, identity: int) -> Function:
    """JAX's scans are inclusive. An exclusive one scans a shifted input."""

    def scan(x: Array, axis: int, exclusive: bool, reverse: bool) -> Any:
        (axis,) = non_negative_axes([axis], x.ndim)
        if exclusive and x.size > 0:
            widths = [(0, 0, 0)] * x.ndim
            widths[axis] = (-1, 1, 0) if reverse else (1, -1, 0)
            x = lax.pad(x, jnp.asarray(identity, x.dtype), widths)
        return inclusive(x, axis, reverse)

    return keeping_scalars(scan)


def logcumsumexp(x: Array, axis: int) -> Array:
    (axis,) = non_negative_axes([axis], x.ndim)
    return lax.cumlogsumexp(x, axis)


def topk(x: Array, k: int, axis: int, largest: bool) -> tuple[Array, Array]:
    if not largest:
        raise NotImplementedError("top_k gives only the largest values")
    values, indices = lax.top_k(x, k, axis=axis)
    return values, indices.astype(jnp.int64)


def argsort(x: Array, axis: int, descending: bool) -> Array:
    return jnp.argsort(x, axis, descending=descending).astype(jnp.int64)


def searchsorted(sorted: Array, values: Array, right: bool) -> Array:
    def search(row: Array, wanted: Array) -> Array:
        return jnp.searchsorted(row, wanted, "right" if right else "left")

    by_rows: Function = search
    for _ in sorted.shape[:-1]:
        by_rows = jax.vmap(by_rows)
    positions: Array = by_rows(sorted, values)
    return positions.astype(jnp.int64)


def histogram(
    x: Array,
    edges: Array | None,
    weight: Array | None,
    bins: int,
    min: float | None,
    max: float | None,
    density: bool,
) -> Any:
    ends = [end for end in (min, max) if end is not None]
    if edges is not None and ends:
        raise ValueError("edges cannot come with a range")
    counts, edges = jnp.histogram(
        x, bins if edges is None else edges, ends or None, weight, density
    )
    return counts, edges


def unique(x: Array) -> Any:
    return jnp.unique(x, return_inverse=True, return_counts=True, equal_nan=False)


OPS: dict[str, Function] = {
    **{name: _over_axes(getattr(jnp, name)) for name in ("mean", "max", "min", "all", "any")},
    # With `dtype` in its place, JAX would not widen halves.
    "sum": _over_axes(functools.partial(jnp.sum, promote_integers=False)),
    "prod": _over_axes(functools.partial(jnp.prod, promote_integers=False)),
    "sum.wide": _over_axes(lambda x, **others: jnp.sum(x, dtype=_wide_dtype(x), **others)),
    "var": _over_axes(jnp.var),
    "std": _over_axes(jnp.std),
    "logsumexp": _over_axes(nn.logsumexp),
    "vector_norm": _over_axes(jnp.linalg.vector_norm),
    "argmax": keeping_scalars(jnp.argmax),
    "argmin": keeping_scalars(jnp.argmin),
    "cumsum": _scan(lax.cumsum, 0),
    "cumsum.wide": _scan(lambda x, *others: lax.cumsum(x.astype(_wide_dtype(x)), *others), 0),
    "cumprod": _scan(lax.cumprod, 1),
    "logcumsumexp": keeping_scalars(logcumsumexp),
    "sort": keeping_scalars(jnp.sort),
    "argsort": keeping_scalars(argsort),
    "topk": keeping_scalars(topk),
    "searchsorted": searchsorted,
    "isin": jnp.isin,
    "histogram": histogram,
    "unique": unique,
    **{name: getattr(jnp.fft, name) for name in ("fft", "ifft", "rfft", "irfft")},
}
