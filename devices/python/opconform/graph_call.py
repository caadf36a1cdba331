"""Turns an oc_call that has a graph into a Python call."""

from __future__ import annotations

import math
from typing import Any

from opconform import abi, dtypes
from opconform.call import Call, read_attributes
from opconform.errors import ContractError
from opconform.graph import Graph, Step
from opconform.memory import TensorType, dense_strides

_ALIGNMENT = 64


def _step(step: abi.Step, names: list[str]) -> Step:
    return Step(
        step.op.decode(),
        [None if i == abi.ABSENT else names[i] for i in step.inputs[: step.input_count]],
        read_attributes(step),
        [names[i] for i in step.outputs[: step.output_count]],
        step.variadic_count,
    )


class GraphCall(Call):
    def _call_compiler(self) -> Any:
        return self._claim.function(self._graph())

    def _store_outputs(self, returned: Any) -> None:
        outputs = returned if isinstance(returned, (tuple, list)) else (returned,)
        count = self._raw.graph[0].output_count
        if len(outputs) != count:
            raise ContractError(
                f"a compiled graph must return an array for each name in graph.outputs, "
                f"which has {count}, but returned {len(outputs)}"
            )
        for index, value in enumerate(outputs):
            self._store(index, value, f"output {index} of the graph")

    def _graph(self) -> Graph:
        raw = self._raw.graph[0]
        values = {one[0].name.decode(): one[0] for one in raw.values[: raw.value_count]}
        names = list(values)
        inputs = names[: self._raw.input_count]
        outputs = [names[i] for i in raw.outputs[: raw.output_count]]
        arguments = self._arguments(self._type_of)
        cotangents, given = (
            arguments[:2] if self._is_backward else ([None] * len(outputs), arguments)
        )
        return Graph(
            inputs=inputs,
            outputs=outputs,
            steps=[_step(one[0], names) for one in raw.steps[: raw.step_count]],
            types={name: self._dense_type(value) for name, value in values.items()}
            | dict(zip(inputs, given, strict=True)),
            constants={
                name: self._constant(values[name]) for name in inputs if values[name].constant
            },
            dynamic_axes={
                name: tuple(axis for axis in range(value.rank) if value.dynamic_axes >> axis & 1)
                for name, value in values.items()
                if value.dynamic_axes
            },
            wanted=self._wanted() if self._is_backward else [False] * len(inputs),
            cotangents=list(cotangents),
        )

    def _dense_type(self, value: abi.Value) -> TensorType:
        shape = tuple(value.shape[: value.rank])
        dtype = self._memory.dtype(dtypes.NAMES[value.dtype])
        return TensorType(dtype, shape, dense_strides(shape), 0)

    def _constant(self, value: abi.Value) -> Any:
        """A copy, since the executable may keep it."""
        tensor = self._dense_type(value)
        size = math.prod(tensor.shape) * dtypes.bits_of(dtypes.NAMES[value.dtype]) // 8
        buffer = self._memory.allocate(max(size, _ALIGNMENT), _ALIGNMENT)
        self._memory.copy_in(buffer, 0, value.constant, size)
        return self._memory.view(buffer, tensor)
