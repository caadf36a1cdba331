"""Activations, and their gradients.

Where ATen passes a gradient only the result, an input that gives that result stands in.
"""

from __future__ import annotations

import functools
import math
from typing import Any

import torch
from torch import Tensor

from opconform.aten.elementwise import clamp, on_floats
from opconform.aten.rules import call, gradient, rule, scaled
from opconform.workload import need

_SELU = (1.6732632423543772, 1.0507009873554805)
# From here on softplus differs from x by less than float32 can show.
_LEAST_SOFTPLUS_THRESHOLD = 17


def _of_input(op: str, grad: Tensor, x: Tensor, **attributes: Any) -> Any:
    return gradient(op, grad, x, **attributes)[0]


for _op in ("silu", "mish", "hardsigmoid", "hardswish"):
    rule(f"{_op}_backward", _op)(functools.partial(_of_input, _op))


@rule("gelu", "gelu")
def gelu(x: Tensor, approximate: str = "none") -> Any:
    return call("gelu", x, approximate=approximate)


@rule("gelu_backward", "gelu")
def gelu_backward(grad: Tensor, x: Tensor, approximate: str = "none") -> Any:
    return _of_input("gelu", grad, x, approximate=approximate)


@rule("threshold_backward", "relu")
def threshold_backward(grad: Tensor, x: Tensor, threshold: float) -> Any:
    need(threshold == 0, "a threshold other than 0")
    return _of_input("relu", grad, x)


@rule("sigmoid_backward", "sigmoid")
def sigmoid_backward(grad: Tensor, result: Tensor) -> Any:
    return _of_input("sigmoid", grad, result.logit())


@rule("tanh_backward", "tanh")
def tanh_backward(grad: Tensor, result: Tensor) -> Any:
    return _of_input("tanh", grad, result.atanh())


@rule("hardtanh_backward", "clip")
def hardtanh_backward(grad: Tensor, x: Tensor, low: float, high: float) -> Any:
    return _of_input("clip", grad, x, min=low, max=high)


@rule("leaky_relu", "leaky_relu")
def leaky_relu(x: Tensor, slope: float) -> Any:
    return call("leaky_relu", x, slope=slope)


@rule("leaky_relu_backward", "leaky_relu")
def leaky_relu_backward(grad: Tensor, x: Tensor, slope: float, is_result: bool) -> Any:
    return _of_input("leaky_relu", grad, x, slope=slope)


def _elu_as_op(alpha: float, scale: float, input_scale: float) -> tuple[str, dict[str, float]]:
    need(input_scale == 1, "an input scale")
    if all(map(math.isclose, (alpha, scale), _SELU)):
        return "selu", {}
    need(scale == 1, "a scale")
    return "elu", {"alpha": alpha}


@rule("elu", "elu selu")
def elu(x: Tensor, alpha: float, scale: float, input_scale: float) -> Any:
    op, attributes = _elu_as_op(alpha, scale, input_scale)
    return call(op, x, **attributes)


@rule("elu_backward", "elu selu")
def elu_backward(
    grad: Tensor, alpha: float, scale: float, input_scale: float, is_result: bool, x: Tensor
) -> Any:
    op, attributes = _elu_as_op(alpha, scale, input_scale)
    if is_result:
        x = torch.where(x > 0, x / scale, (x / (alpha * scale)).log1p())
    return _of_input(op, grad, x, **attributes)


@rule("softplus", "softplus mul")
def softplus(x: Tensor, beta: float, threshold: float) -> Any:
    need(threshold >= _LEAST_SOFTPLUS_THRESHOLD, "a low threshold")
    return scaled(call("softplus", scaled(x, beta)), 1 / beta)


@rule("softplus_backward", "softplus mul")
def softplus_backward(grad: Tensor, x: Tensor, beta: float, threshold: float) -> Any:
    need(threshold >= _LEAST_SOFTPLUS_THRESHOLD, "a low threshold")
    return _of_input("softplus", grad, scaled(x, beta))


@rule("log_sigmoid_forward", "log_sigmoid")
def log_sigmoid(x: Tensor) -> Any:
    return call("log_sigmoid", x)


@rule("log_sigmoid_backward", "log_sigmoid")
def log_sigmoid_backward(grad: Tensor, x: Tensor, buffer: Tensor) -> Any:
    return _of_input("log_sigmoid", grad, x)


@rule("logit", "logit clip")
def logit(x: Tensor, epsilon: float | None) -> Any:
    need(epsilon is None or epsilon <= 0.5, "limits that cross")
    return on_floats("logit", x if epsilon is None else clamp(x, epsilon, 1 - epsilon))


@rule("_prelu_kernel", "prelu")
def prelu(x: Tensor, weight: Tensor) -> Any:
    return call("prelu", x, weight.flatten())
