"""Unary and binary functions, activations, logic, selection and conversion."""

from __future__ import annotations

import jax.numpy as jnp
from jax import Array, lax, nn
from jax.scipy import special

from opconform.claim import Function
from opconform.jax_ops.shape import scalar_for

_IN_NUMPY = """
    abs acos acosh asin asinh atan atanh bitwise_not cbrt ceil cos cosh exp exp2 expm1 floor
    isfinite isinf isnan log log10 log1p log2 logical_not reciprocal round sign signbit sin sinh
    sqrt square tan tanh trunc add atan2 copysign floor_divide fmod hypot ldexp logaddexp maximum
    minimum pow remainder bitwise_and bitwise_or bitwise_xor equal greater greater_equal less
    less_equal logical_and logical_or logical_xor not_equal where real imag conj"""
_IN_SPECIAL = "digamma erf erfc erfinv i0 i0e i1 i1e logit"
_IN_NN = "elu log_sigmoid mish relu selu sigmoid silu softplus"


def prelu(x: Array, weight: Array) -> Array:
    if weight.size == 1:
        return nn.leaky_relu(x, weight.reshape(()))
    return nn.leaky_relu(x, weight.reshape(x.shape[1], *[1] * (x.ndim - 2)))


def clip(x: Array, min: float | None, max: float | None) -> Array:
    low, high = (None if limit is None else scalar_for(x.dtype, limit) for limit in (min, max))
    return jnp.clip(x, low, high)


def cast(x: Array, to: str) -> Array:
    return x.astype(to)


OPS: dict[str, Function] = {
    **{name: getattr(jnp, name) for name in _IN_NUMPY.split()},
    **{name: getattr(special, name) for name in _IN_SPECIAL.split()},
    **{name: getattr(nn, name) for name in _IN_NN.split()},
    "neg": jnp.negative,
    "rsqrt": lax.rsqrt,
    "lgamma": special.gammaln,
    "sub": jnp.subtract,
    "mul": jnp.multiply,
    "div": jnp.divide,
    "shift_left": jnp.left_shift,
    "shift_right": jnp.right_shift,
    "complex": lambda x, y: lax.complex(*jnp.broadcast_arrays(x, y)),
    "gelu": lambda x, approximate: nn.gelu(x, approximate == "tanh"),
    "hardsigmoid": nn.hard_sigmoid,
    "hardswish": nn.hard_swish,
    "softsign": nn.soft_sign,
    "leaky_relu": lambda x, slope: nn.leaky_relu(x, slope),
    "prelu": prelu,
    "clip": clip,
    "cast": cast,
}
