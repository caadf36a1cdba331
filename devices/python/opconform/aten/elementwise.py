"""Arithmetic, comparison, selection and conversion."""

from __future__ import annotations

import functools
import math
from typing import Any

import torch
from torch import Tensor

from opconform import aten_twins
from opconform.aten.rules import (
    Number,
    Patterned,
    as_dtype,
    call,
    cast,
    dtype_name,
    float_dtype,
    promoted,
    promoted_dtype,
    rule,
    scaled,
)
from opconform.workload import need

_ON_BOOLS = {
    "add": "logical_or",
    "maximum": "logical_or",
    "mul": "logical_and",
    "minimum": "logical_and",
}
_ORDERINGS = ("less", "less_equal", "greater", "greater_equal")


def plain(op: str, *operands: Any) -> Any:
    dtype = promoted_dtype(*operands)
    if dtype == torch.bool:
        op, dtype = _ON_BOOLS.get(op, op), torch.uint8 if op in _ORDERINGS else dtype
    return call(op, *promoted(*operands, dtype=dtype))


def on_floats(op: str, *operands: Any) -> Any:
    return call(op, *promoted(*operands, dtype=float_dtype(*operands)))


for _op, _overload in aten_twins.TWINS.items():
    _ops = f"{_op} {_ON_BOOLS.get(_op, '')}"
    rule(_overload.partition(".")[0], _ops)(
        functools.partial(plain if _op in aten_twins.PLAIN else on_floats, _op)
    )
for _name, _op in {
    "floor_divide": "floor_divide",
    "__lshift__": "shift_left",
    "__rshift__": "shift_right",
}.items():
    rule(_name, _op)(functools.partial(plain, _op))
rule("conj_physical _conj_physical", "conj")(functools.partial(plain, "conj"))
rule("complex", "complex")(functools.partial(plain, "complex"))


@rule("sgn", "sign")
def sgn(x: Tensor) -> Any:
    need(not x.is_complex(), "the sign of a complex number")
    return call("sign", x)


@rule("round", "round mul div")
def round_(x: Tensor, decimals: int = 0) -> Any:
    rounded = call("round", scaled(x, 10.0**decimals))
    return on_floats("div", rounded, 10.0**decimals) if decimals else rounded


@rule("add", "add mul logical_or")
def add(x: Any, y: Any, alpha: Number = 1) -> Any:
    if alpha != 1 and isinstance(y, Tensor):
        y = cast(y, promoted_dtype(x, y))
    return plain("add", x, scaled(y, alpha))


@rule("sub", "sub mul")
def sub(x: Any, y: Any, alpha: Number = 1) -> Any:
    if alpha != 1 and isinstance(y, Tensor):
        y = cast(y, promoted_dtype(x, y))
    return plain("sub", x, scaled(y, alpha))


@rule("rsub", "sub mul")
def rsub(x: Tensor, y: Any, alpha: Number = 1) -> Any:
    return sub(y, x, alpha)


@rule("div", "div floor_divide trunc fmod sub")
def div(x: Any, y: Any, rounding_mode: str | None = None) -> Any:
    if rounding_mode is None:
        return on_floats("div", x, y)
    if rounding_mode == "floor":
        return plain("floor_divide", x, y)
    if promoted_dtype(x, y).is_floating_point:
        return call("trunc", plain("div", x, y))
    return plain("floor_divide", plain("sub", x, plain("fmod", x, y)), y)


@rule("pow", "pow square")
def pow_(x: Any, y: Any) -> Any:
    dtype = promoted_dtype(x, y)
    base = as_dtype(x, dtype)
    if isinstance(y, Tensor):
        return call("pow", base, cast(y, dtype))
    if y == 2:
        return call("square", base)
    # The op's ordinary bases are positive, and a whole exponent also takes negative ones.
    if isinstance(base, Tensor) and dtype.is_floating_point and float(y).is_integer():
        base = Patterned(base, "range=-4,4")
    return call("pow", base, as_dtype(y, dtype))


@rule("addcmul", "mul add")
def addcmul(x: Tensor, y: Tensor, z: Tensor, value: Number = 1) -> Any:
    return add(x, plain("mul", y, z), value)


@rule("addcdiv", "div mul add")
def addcdiv(x: Tensor, y: Tensor, z: Tensor, value: Number = 1) -> Any:
    return add(x, on_floats("div", y, z), value)


@rule("lerp", "lerp")
def lerp(x: Tensor, y: Tensor, weight: Any) -> Any:
    return plain("lerp", x, y, weight)


@rule("clamp", "clip maximum minimum")
def clamp(x: Tensor, low: Any, high: Any) -> Any:
    given = [limit for limit in (low, high) if limit is not None]
    x = cast(x, promoted_dtype(x, *given))
    if not any(isinstance(limit, Tensor) for limit in given):
        return call("clip", x, min=low, max=high)
    x = x if low is None else plain("maximum", x, low)
    return x if high is None else plain("minimum", x, high)


@rule("hardtanh", "clip")
def hardtanh(x: Tensor, low: float, high: float) -> Any:
    return clamp(x, low, high) if x.is_floating_point() else clamp(x, int(low), int(high))


def _ignoring_nan(op: str, x: Tensor, y: Tensor) -> Any:
    if promoted_dtype(x, y).is_floating_point:
        x, y = promoted(x, y)
        x, y = where(call("isnan", x), y, x), where(call("isnan", y), x, y)
    return plain(op, x, y)


rule("fmax", "maximum isnan where logical_or")(functools.partial(_ignoring_nan, "maximum"))
rule("fmin", "minimum isnan where logical_and")(functools.partial(_ignoring_nan, "minimum"))


@rule("clamp_min", "clip maximum")
def clamp_min(x: Tensor, low: Any) -> Any:
    return clamp(x, low, None)


@rule("clamp_max", "clip minimum")
def clamp_max(x: Tensor, high: Any) -> Any:
    return clamp(x, None, high)


@rule("where", "where")
def where(condition: Tensor, x: Any, y: Any) -> Any:
    return call("where", cast(condition, torch.bool), *promoted(x, y))


@rule("masked_fill", "where")
def masked_fill(x: Tensor, mask: Tensor, value: Any) -> Any:
    return call("where", mask, as_dtype(value, x.dtype), x)


@rule("isposinf", "equal")
def isposinf(x: Tensor) -> Any:
    return on_floats("equal", x, math.inf)


@rule("isneginf", "equal")
def isneginf(x: Tensor) -> Any:
    return on_floats("equal", x, -math.inf)


@rule("nan_to_num", "where isnan equal")
def nan_to_num(x: Tensor, nan: float | None, posinf: float | None, neginf: float | None) -> Any:
    if not x.is_floating_point():
        return clone(x)
    largest = torch.finfo(x.dtype).max
    result = masked_fill(x, call("isnan", x), nan or 0.0)
    result = masked_fill(result, isposinf(x), largest if posinf is None else posinf)
    return masked_fill(result, isneginf(x), -largest if neginf is None else neginf)


@rule("polar", "cos sin mul complex")
def polar(length: Tensor, angle: Tensor) -> Any:
    return call("complex", *(call("mul", length, call(op, angle)) for op in ("cos", "sin")))


@rule("clone _to_copy lift_fresh_copy", "cast reshape")
def clone(x: Tensor, dtype: torch.dtype | None = None) -> Any:
    if dtype not in (None, x.dtype):
        return cast(x, dtype)
    if x.is_complex():
        return call("reshape", x, shape=list(x.shape))
    return call("cast", x, to=dtype_name(x.dtype))


@rule("copy", "cast reshape")
def copy(x: Tensor, source: Tensor, non_blocking: bool = False) -> Any:
    return clone(source.expand(x.shape), x.dtype)
