"""Runs several ONNX operators as one model, with every optimisation on.

The model is made of the nodes that the ops' functions run, one by one, on real arrays. A reproducer
quotes these functions, as it does those of `node`.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx

from opconform.claim import Function
from opconform.onnxruntime_ops import node
from opconform.onnxruntime_ops.node import Array

Axes = Sequence[Sequence[int]]


class WholeModelError(Exception):
    """Each node has run alone, so even a missing kernel is the optimiser's fault."""


def recorded_model(function: Function, inputs: Sequence[Array], dynamic: Axes) -> bytes:
    """An array that is neither an input nor a node's result becomes an initializer."""
    nodes: list[Any] = []
    node.RECORDINGS.append(nodes)
    try:
        outputs = function(*inputs)
    finally:
        node.RECORDINGS.pop()

    graph = onnx.GraphProto(name="graph")
    names = {id(None): ""}
    for index, array in enumerate(inputs):
        names[id(array)] = f"input{index}"
        axes = dynamic[index] if dynamic else ()
        shape = ["N" if axis in axes else extent for axis, extent in enumerate(array.shape)]
        kind = node.element_type(array.dtype)
        graph.input.append(onnx.helper.make_tensor_value_info(f"input{index}", kind, shape))

    def name_of(operand: Any) -> str:
        if id(operand) not in names:
            names[id(operand)] = f"constant{len(names)}"
            dtype = operand.dtype if isinstance(operand, np.ndarray) else np.int64
            is_typed = isinstance(operand, onnx.TensorProto)
            graph.initializer.append(operand if is_typed else node.constant(operand, dtype))
            graph.initializer[-1].name = names[id(operand)]
        return names[id(operand)]

    for operator, operands, results, attributes, _ in nodes:
        read = list(map(name_of, operands))
        written = [names.setdefault(id(result), f"value{len(names)}") for result in results]
        graph.node.append(onnx.helper.make_node(operator, read, written, **attributes))
    graph.output.extend(onnx.helper.make_empty_tensor_value_info(name_of(y)) for y in outputs)
    return node.serialized(graph, max([node.TARGET["opset"], *(one[-1] for one in nodes)]))


@functools.lru_cache(maxsize=4)
def optimised_session(model: bytes, provider: str) -> Any:
    return node.new_session(model, provider, optimise=True)


def run_model(model: bytes, inputs: Sequence[Array]) -> tuple[Array, ...]:
    feed = {f"input{index}": node.to_runtime(array) for index, array in enumerate(inputs)}
    try:
        results = optimised_session(model, node.TARGET["provider"]).run_with_ort_values(None, feed)
    except Exception as error:
        raise WholeModelError(error) from None
    return tuple(map(node.from_runtime, results))


def run_as_one_model(
    function: Function, inputs: Sequence[Array], dynamic: Axes = ()
) -> tuple[Array, ...]:
    return run_model(recorded_model(function, inputs, dynamic), inputs)
