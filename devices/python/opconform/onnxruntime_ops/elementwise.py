"""Elementwise ops and conversions."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from opconform.axes import Ints
from opconform.claim import Function
from opconform.errors import Unsupported
from opconform.onnxruntime_ops.node import Array, at_least, constant, element_type, reshaped, run

_SAME_NAME = """
    Abs Acos Acosh Add Asin Asinh Atan Atanh Ceil Cos Cosh Div Equal Erf Exp Floor Greater HardSwish
    IsInf IsNaN Less Log Mish Mul Neg Pow Reciprocal Relu Round Selu Sigmoid Sign Sin Sinh Softplus
    Softsign Sqrt Sub Tan Tanh Where"""
_OPERATORS = {operator.lower(): operator for operator in _SAME_NAME.split()} | {
    "maximum": "Max",
    "minimum": "Min",
    "greater_equal": "GreaterOrEqual",
    "less_equal": "LessOrEqual",
    "logical_and": "And",
    "logical_or": "Or",
    "logical_xor": "Xor",
    "logical_not": "Not",
}


def bitwise(operator: str, *inputs: Array) -> Any:
    return run(operator if inputs[0].dtype == np.bool_ else f"Bitwise{operator}", *inputs)


def shift(direction: str, x: Array, y: Array) -> Any:
    opset = at_least(28) if x.dtype.kind == "i" else None
    return run("BitShift", x, y, direction=direction, opset=opset)


def remainder(x: Array, y: Array) -> Any:
    return run("Mod", x, y, opset=None if x.dtype.kind in "iu" else at_least(28))


def prelu(x: Array, weight: Array) -> Any:
    """ONNX's slopes broadcast from the last axis."""
    shape = [weight.size] + [1] * (x.ndim - 2) if x.ndim else []
    return run("PRelu", x, reshaped(weight, shape))


def clip(x: Array, min: float | None, max: float | None) -> Any:
    """ONNX's default limits are the dtype's finite ends, which would clip an infinity."""
    if x.dtype.kind not in "iu":
        min, max = -np.inf if min is None else min, np.inf if max is None else max
    limits = [None if limit is None else constant(limit, x.dtype) for limit in (min, max)]
    return run("Clip", x, *limits)


def cast(x: Array, to: str) -> Any:
    """float8 does not saturate in the op, and does by default in ONNX."""
    saturate = 0 if to.startswith("float8") else None
    rounding = "nearest" if to == "float8_e8m0fnu" else None
    opset = at_least(24) if "float8_e8m0fnu" in (x.dtype.name, to) else None
    return run("Cast", x, to=element_type(to), saturate=saturate, round_mode=rounding, opset=opset)


def dequantize_blocks(
    elements: Array, scales: Array, tensor_scale: Array | None, block: Ints, to: str
) -> Any:
    """ONNX's blocks lie along one axis, so a scale is repeated along the other.

    Scales are given as float32, which holds those of every dtype.
    """
    if tensor_scale is not None:
        raise Unsupported("DequantizeLinear has one scale for an element")
    rows, columns = (size or max(n, 1) for size, n in zip(block, elements.shape, strict=True))
    per_row = np.repeat(scales.astype(np.float32), rows, axis=0)
    # A row without elements has one scale in the op, and none in ONNX.
    per_row = per_row[: elements.shape[0], : elements.shape[1]]
    return run(
        "DequantizeLinear",
        *(elements, per_row),
        axis=1,
        block_size=columns,
        output_dtype=element_type(to),
    )


OPS: dict[str, Function] = {op: partial(run, operator) for op, operator in _OPERATORS.items()}
OPS |= {
    "bitwise_and": partial(bitwise, "And"),
    "bitwise_or": partial(bitwise, "Or"),
    "bitwise_xor": partial(bitwise, "Xor"),
    "bitwise_not": partial(bitwise, "Not"),
    "shift_left": partial(shift, "LEFT"),
    "shift_right": partial(shift, "RIGHT"),
    "fmod": partial(run, "Mod", fmod=1),
    "remainder": remainder,
    "square": lambda x: run("Mul", x, x),
    "elu": partial(run, "Elu"),
    "gelu": partial(run, "Gelu"),
    "hardsigmoid": partial(run, "HardSigmoid", alpha=1 / 6, beta=0.5),
    "leaky_relu": lambda x, slope: run("LeakyRelu", x, alpha=slope),
    "prelu": prelu,
    "silu": lambda x: run("Swish", x, opset=at_least(24)),
    "swiglu": lambda gate, x: run("SwiGLU", gate, x, opset=at_least(28)),
    "clip": clip,
    "cast": cast,
    "quantize": partial(run, "QuantizeLinear"),
    "dequantize": partial(run, "DequantizeLinear"),
    "dequantize_blocks": dequantize_blocks,
}
