"""Products, normalisations and attention."""

from __future__ import annotations

import functools
import math
from typing import Any

import jax.numpy as jnp
from jax import Array, lax, nn

from opconform.axes import extents_from
from opconform.claim import Function
from opconform.jax_ops.shape import keeping_scalars


def matmul(x: Array, y: Array, transpose_x: bool, transpose_y: bool, dtype: Any = None) -> Array:
    return jnp.matmul(
        x.mT if transpose_x and x.ndim > 1 else x,
        y.mT if transpose_y and y.ndim > 1 else y,
        preferred_element_type=dtype,
    )


def grouped_matmul(x: Array, weight: Array, ends: Array) -> Array:
    return lax.ragged_dot(x, weight, jnp.diff(ends, prepend=0).astype(jnp.int32))


def _standardized(x: Array, axes: range | tuple[int, ...], epsilon: float) -> Array:
    # The default algorithm subtracts the squared mean from the mean square, which cancels.
    return nn.standardize(x, tuple(axes), epsilon=epsilon, algorithm="stable")


def _affine(x: Array, weight: Array | None, bias: Array | None, shape: list[int]) -> Array:
    x = x if weight is None else x * weight.reshape(shape)
    return x if bias is None else x + bias.reshape(shape)


def _per_channel(x: Array) -> list[int]:
    return [x.shape[1], *[1] * (x.ndim - 2)]


def layer_norm(
    x: Array, weight: Array | None, bias: Array | None, axis: int, epsilon: float
) -> Array:
    rows = jnp.atleast_1d(x)
    shape = extents_from(rows.shape, axis)
    standardized = _standardized(rows, range(-len(shape), 0), epsilon)
    return _affine(standardized, weight, bias, shape).reshape(x.shape)


def group_norm(
    x: Array, weight: Array | None, bias: Array | None, groups: int, epsilon: float
) -> Array:
    grouped = x.reshape(x.shape[0], groups, x.shape[1] // groups, math.prod(x.shape[2:]))
    standardized = _standardized(grouped, (2, 3), epsilon).reshape(x.shape)
    return _affine(standardized, weight, bias, _per_channel(x))


def batch_norm(
    x: Array,
    mean: Array,
    variance: Array,
    weight: Array | None,
    bias: Array | None,
    epsilon: float,
    training: bool,
) -> Array:
    shape = _per_channel(x)
    mean, variance = mean.reshape(shape), variance.reshape(shape)
    if training:
        return _affine(_standardized(x, (0, *range(2, x.ndim)), epsilon), weight, bias, shape)
    return _affine(nn.standardize(x, 0, mean, variance, epsilon), weight, bias, shape)


def _with_zeros(x: Array, columns: int) -> Array:
    return jnp.pad(x, [(0, 0), (0, 0), (0, 0), (0, columns)])


def attention(
    q: Array, k: Array, v: Array, mask: Array | None, causal: bool, scale: float | None
) -> Array:
    key_width, value_width = k.shape[-1], v.shape[-1]
    # JAX takes only values as wide as the keys, so the narrower get columns of zeros.
    if key_width > value_width:
        v = _with_zeros(v, key_width - value_width)
    elif key_width < value_width:
        q, k = (_with_zeros(x, value_width - key_width) for x in (q, k))
        scale = max(key_width, 1) ** -0.5 if scale is None else scale
    bias, keeps = (None, mask) if mask is None or mask.dtype == bool else (mask, None)
    # JAX has the heads after the length.
    q, k, v = (x.swapaxes(1, 2) for x in (q, k, v))
    out = nn.dot_product_attention(q, k, v, bias, keeps, scale=scale, is_causal=causal)
    return out.swapaxes(1, 2)[..., :value_width]


OPS: dict[str, Function] = {
    "matmul": matmul,
    "matmul.half_x": matmul,
    "matmul.half_y": matmul,
    "matmul.wide": functools.partial(matmul, dtype="float32"),
    "grouped_matmul": grouped_matmul,
    "softmax": keeping_scalars(nn.softmax),
    "log_softmax": keeping_scalars(nn.log_softmax),
    "layer_norm": layer_norm,
    "group_norm": group_norm,
    "batch_norm": batch_norm,
    "attention": attention,
}
