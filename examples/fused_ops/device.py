"""Two fused ops in NumPy, forward and backward. From the top of the source tree:

    build/bin/opconform run --specs examples/fused_ops --device examples/fused_ops/device.py

It computes in float32. With the option `round=on` it rounds to the storage type between the steps,
as separate kernels would. Both conform.
"""

from typing import Any

import numpy as np
import opconform
from numpy.typing import NDArray

Array = NDArray[Any]

DTYPES = ["float16", "float32"]
ROUNDS = opconform.read_options(round="off")["round"] == "on"
SCALE = (2 / np.pi) ** 0.5
CUBIC = 0.044715

device = opconform.Device("fused")
np.seterr(all="ignore")


def wide(x: Array) -> Array:
    return x.astype(np.float32)


def between_steps(value: Array, like: Array) -> Array:
    return wide(value.astype(like.dtype)) if ROUNDS else value


def row_means(x: Array) -> Array:
    return np.asarray(x.sum(axis=-1, keepdims=True) / x.shape[-1])


def column_sums(x: Array) -> Array:
    return np.asarray(x.sum(axis=tuple(range(x.ndim - 1))))


@device.forward("bias_gelu", dtypes=DTYPES)
def bias_gelu(x: Array, bias: Array) -> Array:
    t = between_steps(wide(x) + bias, x)
    y: Array = 0.5 * t * (1 + np.tanh(SCALE * (t + CUBIC * t * t * t)))
    return y.astype(x.dtype)


@device.backward("bias_gelu", dtypes=DTYPES)
def bias_gelu_backward(grads: Any, inputs: Any, outputs: Any) -> tuple[Array, Array]:
    x, bias = inputs
    t = between_steps(wide(x) + bias, x)
    tanh = np.tanh(SCALE * (t + CUBIC * t * t * t))
    slope = 0.5 * (1 + tanh) + 0.5 * t * (1 - tanh * tanh) * SCALE * (1 + 3 * CUBIC * t * t)
    grad_t = between_steps(grads[0] * slope, x)
    return grad_t.astype(x.dtype), column_sums(grad_t).astype(x.dtype)


@device.forward("add_rms_norm", dtypes=DTYPES)
def add_rms_norm(
    x: Array, residual: Array, weight: Array | None, epsilon: float
) -> tuple[Array, Array]:
    total = between_steps(wide(x) + residual, x)
    y = total / np.sqrt(row_means(total * total) + epsilon)
    return (y if weight is None else y * weight).astype(x.dtype), total.astype(x.dtype)


@device.backward("add_rms_norm", dtypes=DTYPES)
def add_rms_norm_backward(
    grads: Any, inputs: Any, outputs: Any, epsilon: float
) -> tuple[Array, Array, Array]:
    x, residual, weight = inputs
    grad_y, grad_sum = map(wide, grads)
    total = between_steps(wide(x) + residual, x)
    scale = 1 / np.sqrt(row_means(total * total) + epsilon)
    unit = total * scale
    grad_unit = grad_y if weight is None else grad_y * weight
    through_norm = between_steps(scale * (grad_unit - unit * row_means(grad_unit * unit)), x)
    grad_x = (through_norm + grad_sum).astype(x.dtype)
    return grad_x, grad_x, column_sums(grad_y * unit).astype(x.dtype)
