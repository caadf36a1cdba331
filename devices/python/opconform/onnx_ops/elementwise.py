"""Elementwise nodes and conversions."""

from __future__ import annotations

import functools
import math
from typing import Any

from onnx import helper

from opconform.onnx_ops.rules import Array, NodeCall, call, rule, scalar
from opconform.workload import need

_LOWER_CASE = """
    Abs Acos Acosh Add Asin Asinh Atan Atanh Ceil Cos Cosh Div Equal Erf Exp Expm1 Floor
    Greater HardSwish IsNaN Less Log Log1p MatMul Mish Mul Neg Reciprocal Relu Round Sigmoid Sign
    Sin Sinh Size Softplus Softsign Sqrt Sub Tan Tanh Where"""
_RENAMED = {name: name.lower() for name in _LOWER_CASE.split()} | {
    "And": "logical_and",
    "Or": "logical_or",
    "Xor": "logical_xor",
    "Not": "logical_not",
    "BitwiseAnd": "bitwise_and",
    "BitwiseOr": "bitwise_or",
    "BitwiseXor": "bitwise_xor",
    "BitwiseNot": "bitwise_not",
    "GreaterOrEqual": "greater_equal",
    "LessOrEqual": "less_equal",
}
for _name, _op in _RENAMED.items():
    rule(_name, _op)(functools.partial(call, _op))


def _of_two(op: str, *inputs: Array) -> NodeCall:
    need(len(inputs) == 2, "other than two inputs")
    need(inputs[0].dtype == inputs[1].dtype, "inputs of two dtypes")
    return call(op, *inputs)


for _name, _op in {"Max": "maximum", "Min": "minimum", "Sum": "add", "Pow": "pow"}.items():
    rule(_name, _op)(functools.partial(_of_two, _op))
rule("Mod", "remainder fmod")(lambda x, y, fmod=0: call("fmod" if fmod else "remainder", x, y))
rule("Elu", "elu")(lambda x, alpha=1.0: call("elu", x, alpha=alpha))
rule("Gelu", "gelu")(lambda x, approximate="none": call("gelu", x, approximate=approximate))
rule("LeakyRelu", "leaky_relu")(lambda x, alpha=0.01: call("leaky_relu", x, slope=alpha))


@rule("BitShift", "shift_left shift_right")
def bit_shift(x: Array, y: Array, direction: str) -> NodeCall:
    need(((y >= 0) & (y < 8 * x.itemsize)).all(), "a shift outside the width")
    return call(f"shift_{direction.lower()}", x, y)


@rule("IsInf", "isinf")
def is_inf(x: Array, detect_negative: int = 1, detect_positive: int = 1) -> NodeCall:
    need(detect_negative and detect_positive, "only one infinity")
    return call("isinf", x)


@rule("Selu", "selu")
def selu(x: Array, **constants: float) -> NodeCall:
    need(not constants, "constants of its own")
    return call("selu", x)


@rule("HardSigmoid", "hardsigmoid")
def hard_sigmoid(x: Array, alpha: float = 0.2, beta: float = 0.5) -> NodeCall:
    need(math.isclose(alpha, 1 / 6, rel_tol=1e-6) and beta == 0.5, "a slope other than 1/6")
    return call("hardsigmoid", x)


@rule("PRelu", "prelu")
def prelu(x: Array, slope: Array) -> NodeCall:
    # ONNX's slopes follow the last axes, and ours axis 1.
    spread = [axis for axis in range(-slope.ndim, 0) if slope.shape[axis] > 1] or [-1]
    shape = (-1, slope.size, math.prod(x.shape[x.ndim + spread[-1] + 1 :]))
    need(math.prod(x.shape[spread[0] :]) == shape[1] * shape[2] or slope.size == 1, "these slopes")
    return call("prelu", x.reshape(shape), slope.ravel()).giving(
        lambda outputs: [outputs[0].reshape(shape)]
    )


@rule("Swish", "silu")
def swish(x: Array, alpha: float = 1.0) -> NodeCall:
    need(alpha == 1, "an alpha")
    return call("silu", x)


@rule("SwiGLU", "swiglu")
def swiglu(gate: Array, x: Array, alpha: float = 1.0) -> NodeCall:
    need(alpha == 1, "an alpha")
    return call("swiglu", gate, x)


@rule("Clip", "clip", settings_from=1)
def clip(x: Array, min: Any = None, max: Any = None) -> NodeCall:
    return call("clip", x, min=scalar(min), max=scalar(max))


@rule("Cast", "cast")
def cast(x: Array, to: int, saturate: int = 1, round_mode: str | None = None) -> NodeCall:
    name = helper.tensor_dtype_to_np_dtype(to).name
    need(not (saturate and name.startswith("float8")), "a cast that saturates")
    if name.endswith("int4") and x.dtype.kind == "f":
        lowest = 0 if name == "uint4" else -8
        need(((x >= lowest) & (x < lowest + 16)).all(), "a cast beyond the range")
    return call("cast", x, to=name)


@rule("CastLike", "cast")
def cast_like(x: Array, like: Array, **settings: Any) -> NodeCall:
    return cast(x, helper.np_dtype_to_tensor_dtype(like.dtype), **settings)


def _quantisation(
    op: str,
    x: Array,
    scale: Array,
    zero_point: Any = None,
    axis: int = 1,
    block_size: int = 0,
    output_dtype: int = 0,
) -> NodeCall:
    need(not block_size, "blocks")
    need(zero_point is not None, "no zero point")
    need(zero_point.dtype.name in ("int8", "uint8"), "a dtype other than int8 and uint8")
    return call(op, x, scale, zero_point, axis=axis if scale.ndim else None)


rule("QuantizeLinear", "quantize")(functools.partial(_quantisation, "quantize"))
rule("DequantizeLinear", "dequantize")(functools.partial(_quantisation, "dequantize"))
