"""A graph of several ops, as a compile function gets it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from opconform.claim import Function
from opconform.errors import ContractError
from opconform.memory import TensorType


@dataclass(frozen=True)
class Step:
    """One op of a graph. Its tensors go by name, and an absent input is None."""

    op: str
    inputs: list[str | None]
    attributes: dict[str, Any]
    outputs: list[str]
    variadic_count: int = 0
    """How many of the last inputs make up the op's variadic input."""

    def arguments(self, values: Mapping[str, Any]) -> list[Any]:
        """The inputs as a function of this op takes them, with a variadic one as a list."""
        flat = [None if name is None else values[name] for name in self.inputs]
        fixed = len(flat) - self.variadic_count
        return [*flat[:fixed], flat[fixed:]] if self.variadic_count else flat


@dataclass(frozen=True)
class Graph:
    """The steps are in an order in which they can run. An output may be an input."""

    inputs: list[str]
    outputs: list[str]
    steps: list[Step]
    types: dict[str, TensorType]
    constants: dict[str, Any]
    """The arrays of the inputs that are the same in every call."""
    dynamic_axes: dict[str, tuple[int, ...]]
    """The axes whose extents differ between calls, for the values that have any."""
    wanted: list[bool]
    """For each input, whether its gradient is asked for."""
    cotangents: list[TensorType | None]
    """For each output, the type of its entry in `grads`, if it has one."""

    def run(self, functions: Mapping[str, Function], *arrays: Any) -> tuple[Any, ...]:
        """Gives the outputs, from an array for each input and a function for each op."""
        if len(arrays) != len(self.inputs):
            raise ContractError(f"the graph has {len(self.inputs)} inputs, not {len(arrays)}")
        values = dict(zip(self.inputs, arrays, strict=True))
        for step in self.steps:
            if step.op not in functions:
                raise ContractError(f"the graph has a step of {step.op}, which has no function")
            returned = functions[step.op](*step.arguments(values), **step.attributes)
            results = returned if isinstance(returned, (tuple, list)) else (returned,)
            if len(results) != len(step.outputs):
                raise ContractError(
                    f"the function of {step.op} returned {len(results)} outputs, "
                    f"not {len(step.outputs)}"
                )
            values.update(zip(step.outputs, results, strict=True))
        return tuple(values[name] for name in self.outputs)
