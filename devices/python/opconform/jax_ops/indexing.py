"""Gathers and scatters."""

from __future__ import annotations

import jax.numpy as jnp
from jax import Array

from opconform.claim import Function


def take_along_axis(x: Array, indices: Array, axis: int) -> Array:
    if x.ndim == 0:
        return jnp.take_along_axis(x[None], indices[None], axis)[0]
    return jnp.take_along_axis(x, indices, axis)


def put_along_axis(x: Array, indices: Array, values: Array, axis: int, reduce: str) -> Array:
    if x.ndim == 0:
        return put_along_axis(x[None], indices[None], values[None], axis, reduce)[0]
    # jnp.put_along_axis has no reductions.
    if reduce == "none":
        return jnp.put_along_axis(x, indices, values, axis, inplace=False)
    positions = list(jnp.indices(indices.shape, sparse=True))
    positions[axis] = indices
    at = x.at[tuple(positions)]
    return {"add": at.add, "mul": at.multiply, "max": at.max, "min": at.min}[reduce](values)


def index_put(x: Array, indices: Array, values: Array, accumulate: bool) -> Array:
    at = x.at[jnp.unstack(indices, axis=-1)]
    return at.add(values) if accumulate else at.set(values)


def masked_scatter(x: Array, mask: Array, source: Array) -> Array:
    x, mask = jnp.broadcast_arrays(x, mask)
    if source.size == 0:
        raise NotImplementedError("place takes no empty source")
    return jnp.place(x, mask, source, inplace=False)


def masked_select(x: Array, mask: Array) -> Array:
    x, mask = jnp.broadcast_arrays(x, mask)
    return x[mask]


def embedding(weight: Array, indices: Array, padding_index: int | None) -> Array:
    if padding_index is not None:
        raise NotImplementedError("take has no padding index")
    return jnp.take(weight, indices, 0)


OPS: dict[str, Function] = {
    "gather": lambda x, indices, axis: jnp.take(jnp.atleast_1d(x), indices, axis),
    "gather_nd": lambda x, indices: x[jnp.unstack(indices, axis=-1)],
    "take_along_axis": take_along_axis,
    "embedding": embedding,
    "put_along_axis": put_along_axis,
    "index_put": index_put,
    "scatter_nd_add": lambda x, indices, updates: index_put(x, indices, updates, True),
    "masked_scatter": masked_scatter,
    "masked_select": masked_select,
    "repeat_interleave": lambda x, repeats, axis: jnp.repeat(x, repeats, axis),
    "nonzero": jnp.argwhere,
}
