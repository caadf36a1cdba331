"""Traces a PyTorch function, at one set of shapes, into steps of the catalogue's ops.

The function gets CPU tensors that are never read or written, so their size costs nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor
from torch._ops import OpOverload
from torch.utils._python_dispatch import _disable_current_modes
from torch.utils._pytree import tree_map_only
from torch.utils.weak import WeakIdKeyDictionary

from opconform import torch_ops
from opconform.aten.dispatch import AtenCall, ComputingCalls
from opconform.aten.rules import Input, MappedCall, dtype_name, tensor_of
from opconform.aten.translate import evaluate_forward, translate
from opconform.fallback import instances_in
from opconform.fusing.views import steps_of_view
from opconform.workload import Unmapped, need

_CPU, _META = torch.device("cpu"), torch.device("meta")
# The axis of the first input that an op indexes, unless an attribute names it.
_INDEXED_AXES = {"embedding": 0, "nll_loss": -1, "gather": None, "take_along_axis": None}
_MOVES = ("reshape", "transpose", "broadcast_to", "slice", "cast")


class Untraceable(Exception):
    """The function does something that no spec can say."""


@dataclass(frozen=True)
class Step:
    op: str
    inputs: list[str | None]
    attributes: dict[str, Any]
    outputs: list[str]


@dataclass
class Graph:
    steps: list[Step] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    output_shapes: list[list[int]] = field(default_factory=list)
    index_extents: dict[str, int] = field(default_factory=dict)
    """For each input that holds indices, the extent that they address."""
    detaches: bool = False

    def used_values(self) -> set[str | None]:
        return {*self.outputs, *(name for step in self.steps for name in step.inputs)}


def _blank(x: Tensor, device: torch.device) -> Tensor:
    return torch.empty_strided(x.shape, x.stride(), dtype=x.dtype, device=device)


def _without_data(function: Callable[..., Any], *arguments: Any) -> Any:
    with _disable_current_modes():
        result = function(*tree_map_only(Tensor, lambda x: _blank(x, _META), arguments))
        return tree_map_only(Tensor, lambda x: _blank(x, _CPU), result)


def _as_list(result: Any) -> list[Any]:
    return list(result) if isinstance(result, tuple | list) else [result]


class _StepTracer(ComputingCalls):
    def __init__(self, inputs: Mapping[str, Tensor]) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.graph = Graph()
        self._names = WeakIdKeyDictionary({x: name for name, x in inputs.items()})
        self._lost = WeakIdKeyDictionary()
        self._moved_from = {name: name for name in inputs}
        self._depth_of_rules = 0

    def name_of(self, operand: Input) -> str | None:
        x = tensor_of(operand)
        if x is None or x in self._names:
            return None if x is None else str(self._names[x])
        need(x not in self._lost, self._lost.get(x))
        need(x.numel() == 1, "a tensor that is not among its inputs; pass it as one")
        with _disable_current_modes():
            value = x.item() + 0
        attributes = {"shape": list(x.shape), "value": value, "dtype": dtype_name(x.dtype)}
        return self.add_step("full", [], attributes, 1)[0]

    def add_step(
        self, op: str, inputs: list[str | None], attributes: dict[str, Any], count: int
    ) -> list[str]:
        outputs = [f"_{len(self.graph.steps)}_{i}" for i in range(count)]
        self.graph.steps.append(Step(op, inputs, attributes, outputs))
        if op in _MOVES and inputs[0] in self._moved_from:
            self._moved_from[outputs[0]] = self._moved_from[inputs[0]]
        return outputs

    def _evaluate(self, mapped: MappedCall) -> Any:
        need(mapped.cotangent is None, "a gradient")
        need(
            mapped.op not in torch_ops.draws.random_ops(_CPU), "random numbers; call .eval() first"
        )
        inputs = list(map(self.name_of, mapped.flat_inputs))
        result = _without_data(
            lambda *tensors: evaluate_forward(
                MappedCall(mapped.op, tensors, mapped.attributes), _META
            ),
            *mapped.tensors,
        )
        need(result is not None, "a shape that depends on the data")
        first = mapped.tensors[0] if mapped.inputs else None
        if mapped.op == "cast" and first is not None and result.dtype == first.dtype:
            self._names[result] = inputs[0]
            return result
        results = _as_list(result)
        names = self.add_step(mapped.op, inputs, mapped.attributes, len(results))
        self._names.update(zip(results, names, strict=True))
        if mapped.op in _INDEXED_AXES and inputs[1] in self._moved_from:
            axis = mapped.attributes.get("axis", _INDEXED_AXES[mapped.op])
            self.graph.index_extents[self._moved_from[inputs[1]]] = mapped.tensors[0].size(axis)
        return result

    def _is_traced(self, x: Tensor) -> bool:
        return x in self._names or x in self._lost

    def visit_idle(self, func: OpOverload, args: Sequence[Any], run: Callable[[], Any]) -> Any:
        x = args[0] if args and isinstance(args[0], Tensor) else None
        is_allocation = "empty" in func.__name__
        if is_allocation or x is None or not self._is_traced(x):
            result = run()
            if is_allocation and not self._depth_of_rules:
                self._lost[result] = "a tensor that is filled piece by piece"
            return result
        need(func is not torch.ops.aten._local_scalar_dense.default, "the value of a tensor")
        self.graph.detaches |= func is torch.ops.aten.detach.default
        source = self.name_of(x)
        before = x.shape
        result = x.detach() if func is torch.ops.aten._to_copy.default else run()
        views = instances_in(result, Tensor)
        for view, steps in zip(views, steps_of_view(func, before, args, views), strict=True):
            name = source
            for op, attributes in steps:
                (name,) = self.add_step(op, [name], attributes, 1)
            self._names[view] = name
        return result

    def visit(self, calls: list[AtenCall], run: Callable[[], Any]) -> Any:
        need(len(calls) == 1 and calls[0].overload is not None, f"{calls[0].source} of this kind")
        (call,) = calls
        # Rules prepare their scalars with PyTorch, and so may the function itself.
        is_constant = call.tensors or self._depth_of_rules
        if is_constant and not any(map(self._is_traced, call.tensors)):
            return run()
        self._depth_of_rules += 1
        try:
            with self:
                _, mapped = translate(call, _CPU, self._evaluate)
        except Unmapped as error:
            raise Unmapped(f"{call.source}: {error}") from None
        finally:
            self._depth_of_rules -= 1
        need(all(isinstance(x, Tensor) for x in _as_list(mapped)), "the value of a tensor")
        names = list(map(self.name_of, _as_list(mapped)))
        if call.target is not None:
            self._overwrite(call.target, names[0])
            return call.target
        result = self._result_of(call)
        for i, x in enumerate(instances_in(result, Tensor)):
            if i < len(names):
                self._names[x] = names[i]
            else:
                self._lost[x] = f"result {i} of {call.source}"
        return result

    @staticmethod
    def _result_of(call: AtenCall) -> Any:
        """As ATen lays it out, since the views that follow depend on that."""
        overload: Any = call.overload
        takes_device = any(argument.name == "device" for argument in overload._schema.arguments)
        where = {"device": _META} if takes_device else {}
        return _without_data(
            lambda args, kwargs: overload(*args, **kwargs, **where), call.args, call.kwargs
        )

    def _overwrite(self, target: Tensor, name: str | None) -> None:
        storage = target.untyped_storage()._cdata
        for other in [x for x in self._names if x.untyped_storage()._cdata == storage]:
            del self._names[other]
            self._lost[other] = "a tensor that was changed in place through another view of it"
        self._names[target] = name


def _without_unused_steps(graph: Graph) -> Graph:
    needed: set[str | None] = set(graph.outputs)
    kept = []
    for step in reversed(graph.steps):
        if needed.intersection(step.outputs):
            kept.append(step)
            needed.update(step.inputs)
    graph.steps = kept[::-1]
    return graph


def trace_steps(
    function: Callable[..., Any], inputs: Mapping[str, tuple[Sequence[int], torch.dtype]]
) -> Graph:
    """The function takes the tensors by position. Raises Untraceable, or what the function does."""
    tensors = {
        name: torch.empty(shape, dtype=dtype, device=_CPU)
        for name, (shape, dtype) in inputs.items()
    }
    tracer = _StepTracer(tensors)
    graph = tracer.graph
    try:
        with torch.no_grad(), torch.compiler.set_stance("force_eager"), tracer:
            results = _as_list(function(*tensors.values()))
        for result in results:
            need(isinstance(result, Tensor), f"a result that is a {type(result).__name__}")
            # An output must be a step's own result.
            copy = {"to": dtype_name(result.dtype)}
            name = tracer.name_of(result)
            is_own = name not in inputs and name not in graph.outputs
            graph.outputs += [str(name)] if is_own else tracer.add_step("cast", [name], copy, 1)
            graph.output_shapes.append(list(result.shape))
    except Unmapped as error:
        raise Untraceable(f"the reference cannot be traced, because of {error}") from None
    return _without_unused_steps(graph)
