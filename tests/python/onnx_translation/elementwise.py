"""Elementwise nodes and conversions."""

from onnx import helper

from onnx_translation.calls import TRANSLATIONS, call, need, scalar, translates, with_outputs

LOWER_CASE = """Abs Acos Acosh Add Asin Asinh Atan Atanh Ceil Cos Cosh Div Equal Erf Exp Expm1 Floor
    Greater HardSwish IsNaN Less Log Log1p MatMul Mish Mul Neg Reciprocal Relu Round Sigmoid Sign
    Sin Sinh Size Softplus Softsign Sqrt Sub Tan Tanh Where"""
RENAMED = {name: name.lower() for name in LOWER_CASE.split()} | {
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
for op_type, op in RENAMED.items():
    TRANSLATIONS[op_type] = lambda *inputs, op=op: call(op, *inputs)


def of_two(op):
    def translate(*inputs):
        need(len(inputs) == 2, "ours takes two inputs")
        need(inputs[0].dtype == inputs[1].dtype, "ours has no type promotion")
        return call(op, *inputs)

    return translate


TRANSLATIONS |= {
    "Max": of_two("maximum"),
    "Min": of_two("minimum"),
    "Sum": of_two("add"),
    "Pow": of_two("pow"),
    "Mod": lambda x, y, fmod=0: call("fmod" if fmod else "remainder", x, y),
    "Elu": lambda x, alpha=1.0: call("elu", x, alpha=alpha),
    "Gelu": lambda x, approximate="none": call("gelu", x, approximate=approximate),
    "LeakyRelu": lambda x, alpha=0.01: call("leaky_relu", x, slope=alpha),
    "CastLike": lambda x, like, **more: cast(
        x, helper.np_dtype_to_tensor_dtype(like.dtype), **more
    ),
}


@translates("BitShift")
def bit_shift(x, y, direction):
    need(((y >= 0) & (y < 8 * x.itemsize)).all(), "we leave shifts outside the width open")
    return call(f"shift_{direction.lower()}", x, y)


@translates("IsInf")
def is_inf(x, detect_negative=1, detect_positive=1):
    need(detect_negative and detect_positive, "ours finds both infinities")
    return call("isinf", x)


@translates("Selu")
def selu(x, **constants):
    need(not constants, "our constants are fixed")
    return call("selu", x)


@translates("PRelu")
def prelu(x, slope):
    # ONNX's slopes follow the last axes, and ours axis 1.
    return with_outputs(
        call("prelu", x.reshape(-1, slope.size), slope.ravel()),
        lambda outputs: [outputs[0].reshape(-1, slope.size)],
    )


@translates("Swish")
def swish(x, alpha=1.0):
    need(alpha == 1, "ours has no alpha")
    return call("silu", x)


@translates("SwiGLU")
def swiglu(gate, x, alpha=1.0):
    need(alpha == 1, "ours has no alpha")
    return call("swiglu", gate, x)


@translates("Clip")
def clip(x, low=None, high=None):
    return call("clip", x, min=scalar(low), max=scalar(high))


@translates("Cast")
def cast(x, to, saturate=1, round_mode=None):
    name = helper.tensor_dtype_to_np_dtype(to).name
    need(not (saturate and name.startswith("float8")), "our casts do not saturate")
    if name.endswith("int4") and x.dtype.kind == "f":
        lowest = 0 if name == "uint4" else -8
        need(((x >= lowest) & (x < lowest + 16)).all(), "we leave casts beyond the range open")
    return call("cast", x, to=name)


def quantisation(op):
    def translate(x, scale, zero_point=None, axis=1, block_size=0, output_dtype=0):
        need(not block_size, "ours has no blocks")
        need(zero_point is not None, "ours needs a zero point")
        need(zero_point.dtype.name in ("int8", "uint8"), "ours is for int8 and uint8")
        return call(op, x, scale, zero_point, axis=axis if scale.ndim else None)

    return translate


TRANSLATIONS["QuantizeLinear"] = quantisation("quantize")
TRANSLATIONS["DequantizeLinear"] = quantisation("dequantize")
