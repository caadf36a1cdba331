"""A device on a framework that differentiates and compiles functions by itself."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from opconform.claim import Function, Terms
from opconform.device import Decorator, Device, Registered
from opconform.memory import TensorType

if TYPE_CHECKING:
    from typing_extensions import Unpack

Flat = Callable[..., Sequence[Any]]
"""A function from tensors, by position, to a sequence of tensors."""


def flattened(operands: Iterable[Any]) -> list[Any]:
    """A variadic input's tensors take a place each."""
    return [one for item in operands for one in (item if isinstance(item, list) else [item])]


def _grouped_like(operands: Iterable[Any], flat: Iterable[Any]) -> tuple[Any, ...]:
    items: Iterator[Any] = iter(flat)
    return tuple(
        [next(items) for _ in operand] if isinstance(operand, list) else next(items)
        for operand in operands
    )


def flat_function(function: Function, inputs: Sequence[Any], attributes: dict[str, Any]) -> Flat:
    """The op as a framework's autograd and compiler want it: tensors in, tensors out."""
    pattern = [[None] * len(item) if isinstance(item, list) else None for item in inputs]

    def flat(*tensors: Any) -> Sequence[Any]:
        outputs = function(*_grouped_like(pattern, tensors), **attributes)
        return tuple(outputs) if isinstance(outputs, (tuple, list)) else (outputs,)

    return flat


@dataclass(frozen=True)
class Derivative:
    """Which gradients a backward call asks for. Absent tensors are None."""

    cotangents: Sequence[TensorType | None]
    wanted: Sequence[bool]


class FrameworkDevice(Device, ABC):
    @abstractmethod
    def gradients(
        self,
        function: Flat,
        inputs: Sequence[Any],
        cotangents: Sequence[Any],
        wanted: Sequence[bool],
    ) -> Sequence[Any]:
        """Runs the function and its autograd. One entry per input, None where not wanted."""

    @abstractmethod
    def build(
        self, function: Flat, inputs: Sequence[TensorType | None], derivative: Derivative | None
    ) -> Flat:
        """Compiles the function. With a derivative, inputs and then cotangents give gradients."""

    def autograd(self, op: str, dtypes: Iterable[str] = (), **terms: Unpack[Terms]) -> Decorator:
        """Registers the backward pass that the framework derives from a forward function."""
        terms["wanted"] = True
        register_backward = self.backward(op, dtypes, **terms)

        def register(function: Registered) -> Registered:
            @register_backward
            def backward(grads: Any, inputs: Any, _: Any, wanted: Any, **attributes: Any) -> Any:
                flat = flat_function(function, inputs, attributes)
                gradients = self.gradients(flat, flattened(inputs), grads, flattened(wanted))
                return _grouped_like(inputs, gradients)

            return function

        return register

    def graph(self, op: str, dtypes: Iterable[str] = (), **terms: Unpack[Terms]) -> Decorator:
        """Registers a forward function, as the framework compiles it, for graph mode."""
        register_compiler = self.compile(op, dtypes, **terms)

        def register(function: Registered) -> Registered:
            @register_compiler
            def compile_forward(*inputs: Any, **attributes: Any) -> Function:
                flat = flat_function(function, inputs, attributes)
                executable = self.build(flat, flattened(inputs), None)
                return lambda *tensors: tuple(executable(*flattened(tensors)))

            return function

        return register

    def graph_autograd(
        self, op: str, dtypes: Iterable[str] = (), **terms: Unpack[Terms]
    ) -> Decorator:
        """Registers the compiled backward pass of a forward function, for graph mode."""
        terms["wanted"] = True
        register_compiler = self.compile(op, dtypes, direction="backward", **terms)

        def register(function: Registered) -> Registered:
            @register_compiler
            def compile_backward(
                grads: Any, inputs: Any, _: Any, wanted: Any, **attributes: Any
            ) -> Function:
                flat = flat_function(function, inputs, attributes)
                derivative = Derivative(grads, flattened(wanted))
                executable = self.build(flat, flattened(inputs), derivative)
                return lambda cotangents, tensors, _: _grouped_like(
                    inputs, executable(*flattened(tensors), *cotangents)
                )

            return function

        return register
