"""A device on a framework that differentiates and compiles functions by itself."""

from __future__ import annotations

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from opconform.claim import ClaimKeywords, Function
from opconform.device import Decorator, Device, GraphOps, Registered
from opconform.fallback import Watch
from opconform.graph import Graph
from opconform.memory import TensorType

if TYPE_CHECKING:
    from typing_extensions import Unpack

FlatFunction = Callable[..., Sequence[Any]]
"""A function from tensors, by position, to a sequence of tensors."""

DynamicAxes = Sequence[Sequence[int]]
"""For each input, the axes whose extents differ between calls. Empty if no input has any."""


def flattened(operands: Iterable[Any]) -> list[Any]:
    """Replaces a variadic input's list with the tensors in it."""
    return [one for item in operands for one in (item if isinstance(item, list) else [item])]


def grouped_like(operands: Iterable[Any], flat: Iterable[Any]) -> tuple[Any, ...]:
    items: Iterator[Any] = iter(flat)
    return tuple(
        [next(items) for _ in operand] if isinstance(operand, list) else next(items)
        for operand in operands
    )


def flat_function(
    function: Function, inputs: Sequence[Any], attributes: dict[str, Any]
) -> FlatFunction:
    """The op as a framework's autograd and compiler want it: tensors in, tensors out."""
    pattern = [[None] * len(item) if isinstance(item, list) else None for item in inputs]

    def flat(*tensors: Any) -> Sequence[Any]:
        outputs = function(*grouped_like(pattern, tensors), **attributes)
        return tuple(outputs) if isinstance(outputs, (tuple, list)) else (outputs,)

    return flat


@dataclass(frozen=True)
class GradientRequest:
    """Which gradients a backward call asks for. Absent tensors are None."""

    cotangents: Sequence[TensorType | None]
    wanted: Sequence[bool]


def _registering(register: Decorator, wrap: Callable[[Function], Function]) -> Decorator:
    """Registers the wrapped function, and leaves the plain one for a decorator above."""

    def register_wrapped(function: Registered) -> Registered:
        register(wrap(function))
        return function

    return register_wrapped


class FrameworkDevice(Device, ABC):
    watch = Watch()
    """Makes every call, so that one which falls back to the CPU is declined."""

    functions: Mapping[str, Function] = {}
    """Each op's forward function, unwrapped. A stand-alone reproducer quotes its source."""

    embeds_constants = False
    """A graph's constants are part of the function that is compiled, and not its arguments."""

    script_compiler: Function | None = None
    """Runs a graph in a reproducer, in place of `call`. It takes `(function, inputs, dynamic)`."""

    def script_prelude(self) -> str:
        """For a reproducer: Python that needs only NumPy, as `np`, and the framework. It defines

        - `tensor(array, dtype, strides, offset)`, from a NumPy array of a dtype at least as wide,
        - `values(tensor)`, which gives a NumPy array, with narrow floats widened,
        - `call(function, inputs, graph)`, which runs a function as the device does, and
        - `gradients(function, inputs, cotangents, wanted, graph)`, with None where none is wanted.

        If the device claims dynamic extents, the last two also take `dynamic`, a `DynamicAxes`.

        Empty if the device has no stand-alone reproducers.
        """
        return ""

    @abstractmethod
    def gradients(
        self,
        function: FlatFunction,
        inputs: Sequence[Any],
        cotangents: Sequence[Any],
        wanted: Sequence[bool],
    ) -> Sequence[Any]:
        """Runs the function and its autograd. One entry per input, None where not wanted."""

    @abstractmethod
    def build(
        self,
        function: FlatFunction,
        inputs: Sequence[TensorType | None],
        backward: GradientRequest | None,
        dynamic: DynamicAxes = (),
    ) -> FlatFunction:
        """Compiles the function. The result must look out for fallbacks itself.

        With `backward`, the result takes the inputs and then the cotangents, and returns gradients.
        """

    def forward(
        self, op: str, dtypes: Iterable[str] = (), **keywords: Unpack[ClaimKeywords]
    ) -> Decorator:
        return _registering(super().forward(op, dtypes, **keywords), self._watched)

    def backward(
        self, op: str, dtypes: Iterable[str] = (), **keywords: Unpack[ClaimKeywords]
    ) -> Decorator:
        return _registering(super().backward(op, dtypes, **keywords), self._watched)

    def compile(
        self,
        op: str,
        dtypes: Iterable[str] = (),
        *,
        direction: Literal["forward", "backward"] = "forward",
        **keywords: Unpack[ClaimKeywords],
    ) -> Decorator:
        register = super().compile(op, dtypes, direction=direction, **keywords)
        return _registering(register, self._with_watched_result)

    def compile_graph(
        self,
        ops: GraphOps = (),
        dtypes: Iterable[str] = (),
        *,
        direction: Literal["forward", "backward"] = "forward",
        dynamic: bool = False,
        **keywords: Unpack[ClaimKeywords],
    ) -> Decorator:
        register = super().compile_graph(
            ops, dtypes, direction=direction, dynamic=dynamic, **keywords
        )
        return _registering(register, self._with_watched_result)

    def _with_watched_result(self, compiler: Function) -> Function:
        def compile_watched(*arguments: Any, **attributes: Any) -> Any:
            executable = compiler(*arguments, **attributes)
            return self._watched(executable) if callable(executable) else executable

        return compile_watched

    def _watched(self, function: Function) -> Function:
        return functools.partial(self.watch.run, function)

    def autograd(
        self, op: str, dtypes: Iterable[str] = (), **keywords: Unpack[ClaimKeywords]
    ) -> Decorator:
        """Registers the backward pass that the framework derives from a forward function."""
        keywords["wanted"] = True
        register_backward = self.backward(op, dtypes, **keywords)

        def register(function: Registered) -> Registered:
            @register_backward
            def run_backward(
                grads: Any, inputs: Any, _: Any, wanted: Any, **attributes: Any
            ) -> Any:
                flat = flat_function(function, inputs, attributes)
                gradients = self.gradients(flat, flattened(inputs), grads, flattened(wanted))
                return grouped_like(inputs, gradients)

            return function

        return register

    def graph(
        self, op: str, dtypes: Iterable[str] = (), **keywords: Unpack[ClaimKeywords]
    ) -> Decorator:
        """Registers a forward function, as the framework compiles it, for graph mode."""
        register_compiler = super().compile(op, dtypes, **keywords)

        def register(function: Registered) -> Registered:
            @register_compiler
            def compile_forward(*inputs: Any, **attributes: Any) -> Function:
                flat = flat_function(function, inputs, attributes)
                executable = self.build(flat, flattened(inputs), None)
                return lambda *tensors: tuple(executable(*flattened(tensors)))

            return function

        return register

    def graph_autograd(
        self, op: str, dtypes: Iterable[str] = (), **keywords: Unpack[ClaimKeywords]
    ) -> Decorator:
        """Registers the compiled backward pass of a forward function, for graph mode."""
        keywords["wanted"] = True
        register_compiler = super().compile(op, dtypes, direction="backward", **keywords)

        def register(function: Registered) -> Registered:
            @register_compiler
            def compile_backward(
                grads: Any, inputs: Any, _: Any, wanted: Any, **attributes: Any
            ) -> Function:
                flat = flat_function(function, inputs, attributes)
                request = GradientRequest(grads, flattened(wanted))
                executable = self.build(flat, flattened(inputs), request)
                return lambda cotangents, tensors, _: grouped_like(
                    inputs, executable(*flattened(tensors), *cotangents)
                )

            return function

        return register

    def claim_graphs(
        self,
        ops: GraphOps,
        dtypes: Iterable[str] = (),
        *,
        direction: Literal["forward", "backward"] = "forward",
        dynamic: bool = False,
        **keywords: Unpack[ClaimKeywords],
    ) -> None:
        """Registers the framework's compiler for graphs of these ops, which `functions` has."""
        super().compile_graph(ops, dtypes, direction=direction, dynamic=dynamic, **keywords)(
            self._build_graph
        )

    def _build_graph(self, graph: Graph) -> Function:
        embedded = graph.constants if self.embeds_constants else {}
        names = [name for name in graph.inputs if name not in embedded]
        functions = {step.op: self.functions[step.op] for step in graph.steps}

        def passed(per_input: Sequence[Any]) -> list[Any]:
            return [x for name, x in zip(graph.inputs, per_input, strict=True) if name in names]

        def per_input(given: Sequence[Any], others: Mapping[str, Any]) -> list[Any]:
            remaining = iter(given)
            return [next(remaining) if name in names else others.get(name) for name in graph.inputs]

        def function(*tensors: Any) -> Sequence[Any]:
            return graph.run(functions, *per_input(tensors, embedded))

        types = [graph.types[name] for name in names]
        dynamic = [graph.dynamic_axes.get(name, ()) for name in names] if graph.dynamic_axes else []
        if not any(graph.wanted):
            forward = self.build(function, types, None, dynamic)
            return lambda *tensors: tuple(forward(*passed(tensors)))
        request = GradientRequest(graph.cotangents, passed(graph.wanted))
        backward = self.build(function, types, request, dynamic)
        return lambda grads, tensors, _: per_input(backward(*passed(tensors), *grads), {})
