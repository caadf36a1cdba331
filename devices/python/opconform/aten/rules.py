"""The table of rules, and what they are written with.

A rule takes an ATen op's arguments, and returns its result. It computes only through `call` and
`gradient`. Whatever else it does to a tensor must be a view, or the arranging of indices.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar

import torch
from torch import Tensor

from opconform.workload import need

Number = bool | int | float
Rule = Callable[..., Any]
_AnyRule = TypeVar("_AnyRule", bound=Rule)

RULES: dict[str, Rule] = {}
"""By the name of the functional op, without its overload."""
OPS_OF_RULES: dict[str, list[str]] = {}
"""The ops that each rule may call, besides those that promote a dtype."""


@dataclass(frozen=True)
class Patterned:
    """An operand for which ordinary data would not do, and the value pattern that does."""

    tensor: Tensor
    values: str


Input = Tensor | Patterned | None


def tensor_of(operand: Input) -> Any:
    return operand.tensor if isinstance(operand, Patterned) else operand


@dataclass
class MappedCall:
    op: str
    inputs: Sequence[Input | list[Tensor]]
    attributes: dict[str, Any]
    cotangent: Tensor | None = None
    wanted: Sequence[bool] = ()
    result: Any = None

    @property
    def flat_inputs(self) -> list[Input]:
        return [x for item in self.inputs for x in (item if isinstance(item, list) else [item])]

    @property
    def tensors(self) -> list[Any]:
        return [item if isinstance(item, list) else tensor_of(item) for item in self.inputs]


@dataclass
class Translation:
    """The calls that a rule has made so far."""

    evaluate: Callable[[MappedCall], Any]
    device: torch.device
    calls: list[MappedCall] = field(default_factory=list)

    def add(self, mapped: MappedCall) -> Any:
        self.calls.append(mapped)
        mapped.result = self.evaluate(mapped)
        return mapped.result


current: ContextVar[Translation] = ContextVar("current")


def rule(names: str, ops: str) -> Callable[[_AnyRule], _AnyRule]:
    def register(function: _AnyRule) -> _AnyRule:
        for name in names.split():
            RULES[name], OPS_OF_RULES[name] = function, ops.split()
        return function

    return register


def call(op: str, *inputs: Input | list[Tensor], **attributes: Any) -> Any:
    """Every attribute must be given."""
    return current.get().add(MappedCall(op, inputs, attributes))


def gradient(
    op: str, cotangent: Tensor, *inputs: Input, wanted: Sequence[bool] = (True,), **attributes: Any
) -> Any:
    """A gradient or None for each input. Those past the end of `wanted` get none."""
    flags = [x is not None and i < len(wanted) and wanted[i] for i, x in enumerate(inputs)]
    return current.get().add(MappedCall(op, inputs, attributes, cotangent, flags))


def dtype_name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


def stand_in(shape: Sequence[int], dtype: torch.dtype) -> Tensor:
    """For an input of the forward call that a gradient does not depend on, and ATen leaves out."""
    return torch.ones(shape, dtype=dtype, device=current.get().device)


def constant(value: Number, dtype: torch.dtype) -> Patterned:
    need(not isinstance(value, complex), "a complex scalar")
    exact = torch.tensor(value, dtype=torch.float64 if isinstance(value, float) else torch.int64)
    stored = exact.to(dtype)
    number = stored.real.item()
    if isinstance(number, float) and math.isfinite(number):
        number = float(value)
    text = f"data={number + 0 if isinstance(number, bool) else number}"
    return Patterned(stored.to(current.get().device), text + (",0" if dtype.is_complex else ""))


def cast(x: Tensor, dtype: torch.dtype | None) -> Tensor:
    if dtype is None or x.dtype == dtype:
        return x
    if dtype.is_complex and not x.is_complex():
        real = cast(x, dtype.to_real())
        zeros = call("full", shape=list(x.shape), value=0, dtype=dtype_name(real.dtype))
        converted: Tensor = call("complex", real, zeros)
    else:
        converted = call("cast", x, to=dtype_name(dtype))
    return converted


def as_dtype(operand: Tensor | Number, dtype: torch.dtype) -> Tensor | Patterned:
    return cast(operand, dtype) if isinstance(operand, Tensor) else constant(operand, dtype)


def promoted_dtype(*operands: Any) -> torch.dtype:
    if len(operands) == 1:
        dtype: torch.dtype = operands[0].dtype
        return dtype
    first, second, *rest = operands
    dtype = torch.result_type(first, second)
    if not rest:
        return dtype
    has_axes = any(isinstance(x, Tensor) and x.ndim > 0 for x in (first, second))
    return promoted_dtype(torch.empty([1] if has_axes else [], dtype=dtype, device="meta"), *rest)


def float_dtype(*operands: Any) -> torch.dtype:
    dtype = promoted_dtype(*operands)
    return dtype if dtype.is_floating_point or dtype.is_complex else torch.get_default_dtype()


def promoted(*operands: Any, dtype: torch.dtype | None = None) -> list[Any]:
    dtype = dtype or promoted_dtype(*operands)
    return [as_dtype(operand, dtype) for operand in operands]


def scaled(x: Any, factor: Number) -> Any:
    if factor == 1:
        return x
    return call("mul", *promoted(x, factor)) if isinstance(x, Tensor) else x * factor


def per_axis(values: Sequence[int], rank: int) -> list[int]:
    return list(values) * rank if len(values) == 1 else list(values)
