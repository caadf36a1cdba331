"""The ops that are one ATen overload with the same operands, and no attribute.

The `torch` device reads these tables from left to right, and `trace` from right to left.
"""

from __future__ import annotations


def _same_names(names: str, overload: str = "default") -> dict[str, str]:
    return {name: f"{name}.{overload}" for name in names.split()}


FLOAT_FUNCTIONS = _same_names(
    """sqrt rsqrt reciprocal exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh
    cosh tanh asinh acosh atanh erf erfc erfinv lgamma digamma i0 sigmoid silu mish hardsigmoid
    hardswish atan2 hypot logaddexp"""
) | {
    "copysign": "copysign.Tensor",
    **{name: f"special_{name}.default" for name in ("i0e", "i1", "i1e")},
}
"""ATen computes these in the default float dtype if no operand is a float."""

FLOAT_TESTS = _same_names("isnan isinf signbit")

PLAIN = (
    _same_names(
        """abs neg sign floor ceil round trunc relu maximum minimum logical_and logical_or
        logical_xor logical_not bitwise_not"""
    )
    | _same_names("add sub mul div remainder fmod bitwise_and bitwise_or bitwise_xor", "Tensor")
    | {
        "pow": "pow.Tensor_Tensor",
        "equal": "eq.Tensor",
        "not_equal": "ne.Tensor",
        "less": "lt.Tensor",
        "less_equal": "le.Tensor",
        "greater": "gt.Tensor",
        "greater_equal": "ge.Tensor",
        "shift_left": "bitwise_left_shift.Tensor",
        "shift_right": "bitwise_right_shift.Tensor",
    }
)

TWINS = FLOAT_FUNCTIONS | FLOAT_TESTS | PLAIN
