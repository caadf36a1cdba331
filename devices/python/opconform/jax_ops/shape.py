"""Ops that rearrange an array, or make one."""

from __future__ import annotations

import math
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array, lax, nn

from opconform.axes import Ints, distinct_axes, non_negative_axes, slices
from opconform.claim import Function


def scalar_for(dtype: Any, value: float) -> float:
    """Attributes are floats, and a float would promote an integer array."""
    return int(value) if jnp.issubdtype(dtype, jnp.integer) else value


def keeping_scalars(function: Function) -> Function:
    """Ops take the axes 0 and -1 of a 0-D array. JAX does not, so it gets a vector of one."""

    def call(x: Array, **attributes: Any) -> Any:
        if x.ndim > 0:
            return function(x, **attributes)
        outputs = function(x[None], **attributes)
        if isinstance(outputs, (tuple, list)):
            return tuple(output.reshape(()) for output in outputs)
        return outputs.reshape(())

    return call


def flatten(x: Array, start_axis: int, end_axis: int) -> Array:
    (start,), (end,) = distinct_axes([start_axis], x.ndim), distinct_axes([end_axis], x.ndim)
    if start > end:
        raise ValueError("start_axis comes after end_axis")
    return lax.collapse(jnp.atleast_1d(x), start, end + 1)


def squeeze(x: Array, axes: Ints) -> Array:
    if not axes:
        return jnp.squeeze(x)
    # The op keeps a listed axis whose extent is not 1, and allows an axis twice. JAX does neither.
    x = jnp.atleast_1d(x)
    listed = set(non_negative_axes(axes, x.ndim))
    return jnp.squeeze(x, [axis for axis in listed if x.shape[axis] == 1])


def strided_slice(x: Array, starts: Ints, ends: Ints, axes: Ints, steps: Ints) -> Array:
    return x[tuple(slices(x.ndim, starts, ends, axes, steps))]


def slice_scatter(
    x: Array, source: Array, axis: int, start: int | None, end: int | None, step: int
) -> Array:
    if step < 1:
        raise ValueError("the step must be positive")
    chosen = [slice(None)] * x.ndim
    chosen[axis] = slice(start, end, step)
    return x.at[tuple(chosen)].set(source)


def pad(x: Array, before: Ints, after: Ints, mode: str, value: float) -> Array:
    widths = np.array([before, after], int).reshape(2, x.ndim).T
    if mode == "constant":
        return jnp.pad(x, widths, constant_values=scalar_for(x.dtype, value))
    return jnp.pad(x, widths, mode)


def arange(start: float, stop: float, step: float, dtype: str) -> Array:
    start, stop, step = (scalar_for(dtype, value) for value in (start, stop, step))
    return jnp.arange(start, stop, step, dtype)


OPS: dict[str, Function] = {
    "size": lambda x: jnp.asarray(math.prod(x.shape), jnp.int64),
    "shape": lambda x: jnp.asarray(x.shape, jnp.int64),
    "reshape": lambda x, shape: jnp.reshape(x, shape),
    "flatten": flatten,
    "squeeze": squeeze,
    "unsqueeze": lambda x, axes: jnp.expand_dims(x, axes),
    "transpose": lambda x, perm: jnp.transpose(x, perm),
    "broadcast_to": lambda x, shape: jnp.broadcast_to(x, shape),
    "tile": lambda x, repeats: jnp.tile(x, repeats),
    "concat": lambda xs, axis: jnp.concatenate(xs, axis),
    "stack": lambda xs, axis: jnp.stack(xs, axis),
    "split": lambda x, sizes, axis: lax.split(x, sizes, *non_negative_axes([axis], x.ndim)),
    "slice": strided_slice,
    "slice_scatter": slice_scatter,
    "flip": keeping_scalars(lambda x, axes: jnp.flip(x, axes)),
    "roll": keeping_scalars(lambda x, shifts, axes: jnp.roll(x, tuple(shifts), axes)),
    "pad": pad,
    "tril": jnp.tril,
    "triu": jnp.triu,
    "diagonal": jnp.diagonal,
    "full": lambda shape, value, dtype: jnp.full(shape, scalar_for(dtype, value), dtype),
    "arange": arange,
    "one_hot": lambda indices, classes: nn.one_hot(indices, classes, dtype=jnp.int64),
}
