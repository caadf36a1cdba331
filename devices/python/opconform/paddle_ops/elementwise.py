"""Unary and binary functions, activations, logic, selection and conversion."""

from __future__ import annotations

import paddle
from paddle import Tensor
from paddle.nn import functional

from opconform.claim import Function
from opconform.dtypes import framework_dtype
from opconform.errors import Unsupported, UnsupportedDtype

_IN_PADDLE = """
    abs neg sign square sqrt rsqrt reciprocal exp expm1 log log2 log10 log1p sin cos tan asin acos
    atan sinh cosh tanh asinh acosh atanh erf erfinv lgamma i0 i0e i1 i1e floor ceil round
    trunc isnan isinf isfinite signbit logit add floor_divide remainder pow maximum minimum atan2
    hypot copysign logaddexp equal not_equal less_equal greater_equal logical_and logical_or
    logical_xor logical_not bitwise_and bitwise_or bitwise_xor bitwise_not where"""
_IN_FUNCTIONAL = "relu sigmoid prelu elu selu log_sigmoid silu softsign mish hardswish"


def softplus(x: Tensor) -> Tensor:
    # The op has no threshold. From 40 on, log1p(exp(x)) rounds to x in every dtype.
    return functional.softplus(x, threshold=40)


def ldexp(x: Tensor, y: Tensor) -> Tensor:
    if x.element_size() == 2:
        raise UnsupportedDtype("Paddle's ldexp gives float32 for a narrower input")
    return paddle.ldexp(x, y)


def digamma(x: Tensor) -> Tensor:
    # Listing this as a known failure would still make each such case wait for the time limit.
    on_cpu = paddle.in_dynamic_mode() and x.place.is_cpu_place()
    if on_cpu and not x.stop_gradient and (x.numpy() < -1e5).any():
        raise Unsupported("Paddle's gradient of digamma takes time in proportion to -x")
    return paddle.digamma(x)


def lerp(x: Tensor, y: Tensor, weight: Tensor) -> Tensor:
    if not weight.stop_gradient:
        raise Unsupported("Paddle's lerp has no gradient for its weight")
    return paddle.lerp(x, y, weight)


def clip(x: Tensor, min: float | None, max: float | None) -> Tensor:
    # Attributes are floats, and a float would promote an integer tensor.
    scalar = float if "float" in str(x.dtype).lower() else int
    return paddle.clip(x, *(None if bound is None else scalar(bound) for bound in (min, max)))


OPS: dict[str, Function] = {
    **{name: getattr(paddle, name) for name in _IN_PADDLE.split()},
    **{name: getattr(functional, name) for name in _IN_FUNCTIONAL.split()},
    "digamma": digamma,
    "gelu": lambda x, approximate: functional.gelu(x, approximate == "tanh"),
    "leaky_relu": lambda x, slope: functional.leaky_relu(x, slope),
    "softplus": softplus,
    "hardsigmoid": lambda x: functional.hardsigmoid(x, slope=1 / 6),
    "sub": paddle.subtract,
    "mul": paddle.multiply,
    "div": paddle.divide,
    "less": paddle.less_than,
    "greater": paddle.greater_than,
    "shift_left": paddle.bitwise_left_shift,
    "shift_right": paddle.bitwise_right_shift,
    "ldexp": ldexp,
    "clip": clip,
    "lerp": lerp,
    "cast": lambda x, to: paddle.cast(x, framework_dtype(paddle, to)),
}
