"""Unary and binary functions, activations, logic, selection and conversion."""

from __future__ import annotations

import math

import torch
from torch import Tensor
from torch.nn import functional

from opconform.axes import non_negative_axes
from opconform.claim import Function
from opconform.dtypes import framework_dtype

_IN_TORCH = """
    abs neg sign square sqrt rsqrt reciprocal exp exp2 expm1 log log2 log10 log1p sin cos tan asin
    acos atan sinh cosh tanh asinh acosh atanh erf erfc erfinv lgamma digamma floor ceil round trunc
    isnan isinf isfinite signbit relu sigmoid prelu selu logit add sub mul div
    remainder fmod pow maximum minimum atan2 hypot copysign logaddexp not_equal less less_equal
    greater greater_equal logical_and logical_or logical_xor logical_not bitwise_and bitwise_or
    bitwise_xor bitwise_not where lerp"""
_IN_SPECIAL = "i0 i0e i1 i1e"
_IN_FUNCTIONAL = "gelu elu silu softsign mish hardsigmoid hardswish"


def softplus(x: Tensor) -> Tensor:
    # The op has no threshold. From 40 on, log1p(exp(x)) rounds to x in every dtype.
    return functional.softplus(x, threshold=40)


def as_scalar_of(x: Tensor, value: float) -> float:
    """Attributes are floats, and a float would promote an integer tensor."""
    return value if x.is_floating_point() else int(value)


def clip(x: Tensor, min: float | None, max: float | None) -> Tensor:
    # torch wants at least one bound.
    if min is None and max is None:
        return torch.clamp(x, -math.inf if x.is_floating_point() else torch.iinfo(x.dtype).min)
    low, high = (None if bound is None else as_scalar_of(x, bound) for bound in (min, max))
    return torch.clamp(x, low, high)


def quantize(x: Tensor, scale: Tensor, zero_point: Tensor, axis: int | None) -> Tensor:
    dtype = framework_dtype(torch, str(zero_point.dtype).replace("torch.", "q"))
    if axis is None:
        return torch.quantize_per_tensor(x, scale, zero_point, dtype).int_repr()
    (axis,) = non_negative_axes([axis], x.ndim)
    return torch.quantize_per_channel(x, scale, zero_point, axis, dtype).int_repr()


def dequantize(x: Tensor, scale: Tensor, zero_point: Tensor, axis: int | None) -> Tensor:
    if axis is None:
        quantized = torch._make_per_tensor_quantized_tensor(x, float(scale), int(zero_point))
    else:
        (axis,) = non_negative_axes([axis], x.ndim)
        quantized = torch._make_per_channel_quantized_tensor(x, scale, zero_point, axis)
    return quantized.dequantize()


OPS: dict[str, Function] = {
    **{name: getattr(torch, name) for name in _IN_TORCH.split()},
    **{name: getattr(torch.special, name) for name in _IN_SPECIAL.split()},
    **{name: getattr(functional, name) for name in _IN_FUNCTIONAL.split()},
    "leaky_relu": lambda x, slope: functional.leaky_relu(x, slope),
    "log_sigmoid": functional.logsigmoid,
    "softplus": softplus,
    "floor_divide": lambda x, y: torch.div(x, y, rounding_mode="floor"),
    "equal": torch.eq,
    "shift_left": torch.bitwise_left_shift,
    "shift_right": torch.bitwise_right_shift,
    "ldexp": torch.ldexp,
    "clip": clip,
    "cast": lambda x, to: x.to(framework_dtype(torch, to)),
    "quantize": quantize,
    "dequantize": dequantize,
}
