"""Runs one ONNX operator as a model of one node.

A reproducer quotes these functions, so they refer only to modules, functions and plain constants.
"""

from __future__ import annotations

import ctypes
import functools
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray

from opconform.errors import Unsupported

Array = NDArray[Any]

TARGET: dict[str, Any] = {"provider": "CPUExecutionProvider", "opset": 24}
"""Set by the device."""

RECORDINGS: list[list[Any]] = []
"""While a model of several nodes is made, this holds the list of those that have run."""


def element_type(dtype: Any) -> int:
    return int(onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))


def constant(value: Any, dtype: Any) -> onnx.TensorProto:
    """An operand that is part of the model. A value beyond a float's range becomes infinite."""
    with np.errstate(over="ignore"):
        return onnx.numpy_helper.from_array(np.asarray(value).astype(dtype))


def at_least(opset: int) -> int:
    return max(opset, int(TARGET["opset"]))


def at_most(opset: int) -> int:
    return min(opset, int(TARGET["opset"]))


def new_session(model: bytes, provider: str, optimise: bool = False) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    # An optimiser could remove a lone node, or fold it on the CPU.
    levels = onnxruntime.GraphOptimizationLevel
    options.graph_optimization_level = levels.ORT_ENABLE_ALL if optimise else levels.ORT_DISABLE_ALL
    # Each cached session would keep the memory of its largest call.
    options.enable_cpu_mem_arena = False
    if provider != "CPUExecutionProvider":
        options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    # Without the last argument, Python's wrapper retries on the CPU after a provider's error.
    return onnxruntime.InferenceSession(model, options, [provider], enable_fallback=False)


@functools.lru_cache(maxsize=16)
def cached_session(model: bytes, provider: str) -> Any:
    return new_session(model, provider)


def serialized(graph: onnx.GraphProto, opset: int) -> bytes:
    imports = [onnx.helper.make_opsetid("", opset)]
    version = onnx.helper.find_min_ir_version_for(imports, ignore_unknown=True)
    model = onnx.helper.make_model(graph, opset_imports=imports, ir_version=version)
    return bytes(model.SerializeToString())


def one_node_model(
    operator: str, operands: list[Any], outputs: int, opset: int, attributes: dict[str, Any]
) -> bytes:
    """Shapes are fixed and settings are constants, as providers that compile need them."""
    graph = onnx.GraphProto(name=operator)
    names = ["" if operand is None else f"input{i}" for i, operand in enumerate(operands)]
    for name, operand in zip(names, operands, strict=True):
        if isinstance(operand, np.ndarray):
            kind = element_type(operand.dtype)
            graph.input.append(onnx.helper.make_tensor_value_info(name, kind, operand.shape))
        elif operand is not None:
            is_typed = isinstance(operand, onnx.TensorProto)
            graph.initializer.append(operand if is_typed else constant(operand, np.int64))
            graph.initializer[-1].name = name
    results = [f"output{i}" for i in range(outputs)]
    graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, results))
    graph.node.append(onnx.helper.make_node(operator, names, results, **attributes))
    return serialized(graph, opset)


def to_runtime(array: Array) -> Any:
    """A dense array of one of NumPy's own dtypes is used where it lies, between its guards."""
    if array.dtype.isbuiltin == 1:
        return onnxruntime.OrtValue.ortvalue_from_numpy(np.asarray(array, order="C"))
    value = onnxruntime.OrtValue.ortvalue_from_shape_and_type(
        list(array.shape), element_type(array.dtype)
    )
    packed = onnx.numpy_helper.from_array(array).raw_data
    if packed:
        ctypes.memmove(value.data_ptr(), packed, min(len(packed), value.tensor_size_in_bytes()))
    return value


def from_runtime(value: Any) -> Array:
    size = value.tensor_size_in_bytes()
    packed = ctypes.string_at(value.data_ptr(), size) if size else b""
    tensor = onnx.TensorProto(dims=value.shape(), data_type=value.element_type(), raw_data=packed)
    return onnx.numpy_helper.to_array(tensor)


def run(
    operator: str, *inputs: Any, outputs: int = 1, opset: int | None = None, **attributes: Any
) -> Any:
    """An input is an array, a `constant`, an int or list of ints for an int64 one, or None.

    An attribute of None is left out. Several outputs come as a tuple.
    """
    operands = list(inputs)
    while operands and operands[-1] is None:
        operands.pop()
    arrays = {f"input{i}": one for i, one in enumerate(operands) if isinstance(one, np.ndarray)}
    opset = opset or TARGET["opset"]
    model = one_node_model(operator, operands, outputs, opset, attributes)
    # A session's random generator goes on from one run to the next.
    session = (new_session if "seed" in attributes else cached_session)(model, TARGET["provider"])
    if any(array.dtype == np.float64 for array in arrays.values()):
        for name, value in attributes.items():
            if isinstance(value, float) and float(np.float32(value)) != value:
                raise Unsupported(f"ONNX would round {name} to float32")
    feed = {name: to_runtime(array) for name, array in arrays.items()}
    results = tuple(map(from_runtime, session.run_with_ort_values(None, feed)))
    for nodes in RECORDINGS:
        nodes.append((operator, operands, results, attributes, opset))
    return results[0] if outputs == 1 else results


# NumPy rearranges an operand of a lone node. In a model of several, only a node can.


def reshaped(x: Array, shape: list[int]) -> Any:
    return run("Reshape", x, shape, allowzero=0 in shape) if RECORDINGS else x.reshape(shape)


def expanded(x: Array, axes: list[int]) -> Any:
    if not axes:
        return x
    return run("Unsqueeze", x, axes) if RECORDINGS else np.expand_dims(x, axes)


def matrices_transposed(x: Array) -> Any:
    perm = [*range(x.ndim - 2), x.ndim - 1, x.ndim - 2]
    return run("Transpose", x, perm=perm) if RECORDINGS else x.transpose(perm)
