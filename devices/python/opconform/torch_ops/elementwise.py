"""Unary and binary functions, activations, logic, selection and conversion."""

from __future__ import annotations

import math
from operator import attrgetter

import torch
from torch import Tensor
from torch.nn import functional

from opconform.aten_twins import TWINS
from opconform.axes import non_negative_axes
from opconform.claim import Function
from opconform.dtypes import framework_dtype

_IN_TORCH = "square isfinite prelu selu logit where lerp"
_IN_FUNCTIONAL = "gelu elu softsign"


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
    **{op: attrgetter(overload)(torch.ops.aten) for op, overload in TWINS.items()},
    **{name: getattr(functional, name) for name in _IN_FUNCTIONAL.split()},
    "leaky_relu": lambda x, slope: functional.leaky_relu(x, slope),
    "log_sigmoid": functional.logsigmoid,
    "softplus": softplus,
    "floor_divide": lambda x, y: torch.div(x, y, rounding_mode="floor"),
    "ldexp": torch.ldexp,
    "clip": clip,
    "cast": lambda x, to: x.to(framework_dtype(torch, to)),
    "quantize": quantize,
    "dequantize": dequantize,
}
