"""Reads the calls of an ONNX model, without its weights and without running it."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx.inliner
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from opconform.onnx_ops import RULES, SETTINGS
from opconform.onnx_ops.rules import Array, NodeCall
from opconform.tracing.output import TraceError
from opconform.workload import Call, Layout, Operand, Place, Unmapped, UnmappedCall, Workload, need

_VIEWS = {"Identity", "Reshape", "Squeeze", "Unsqueeze", "Flatten", "Shape", "Size", "Constant"}
# Shapes are computed in tensors of no more elements, and from known values alone.
_MOST_FOLDED = 64
_USUAL_BATCH = 1
_USUAL_LENGTH = 128
_SOFTMAX_ALONG_ONE_AXIS = 13


def _plain(value: Any) -> Any:
    if isinstance(value, onnx.TensorProto):
        return numpy_helper.to_array(value)
    return value.decode() if isinstance(value, bytes) else value


def _hashable(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    return tuple(map(_hashable, value)) if isinstance(value, list | tuple) else value


def _parse_extents(settings: Sequence[str]) -> dict[str, int]:
    extents = {}
    for setting in (item for listed in settings for item in listed.split(",")):
        name, _, extent = setting.rpartition("=")
        if not name or not extent.strip().isdecimal():
            raise TraceError(f'--dim: expected NAME=EXTENT, found "{setting}"')
        extents[name.strip()] = int(extent)
    return extents


def _input_types(graph: onnx.GraphProto, given: dict[str, int]) -> dict[str, onnx.TypeProto]:
    weights = {tensor.name for tensor in graph.initializer}
    inputs = [value for value in graph.input if value.name not in weights]
    extents: dict[str, int] = {}
    for value in inputs:
        for axis, dim in enumerate(value.type.tensor_type.shape.dim):
            if not dim.HasField("dim_value") or dim.dim_value < 0:
                name = dim.dim_param or f"{value.name}.{axis}"
                usual = _USUAL_LENGTH if axis else _USUAL_BATCH
                dim.dim_value = extents.setdefault(name, given.get(name, usual))
    if unknown := sorted(given.keys() - extents.keys()):
        names = ", ".join(map(ascii, extents)) or "none"
        raise TraceError(f"--dim: the model has no open extent {unknown[0]!a}; it has: {names}")
    if assumed := [f"{name!a}={extents[name]}" for name in extents if name not in given]:
        print(f"Assuming {', '.join(assumed)}; --dim sets others", file=sys.stderr)
    return {value.name: value.type for value in inputs}


def _shape_of(kind: onnx.TypeProto | None) -> tuple[int, ...] | None:
    if kind is None or not kind.tensor_type.HasField("shape") or not kind.tensor_type.elem_type:
        return None
    dims = kind.tensor_type.shape.dim
    is_known = all(dim.HasField("dim_value") for dim in dims)
    return tuple(dim.dim_value for dim in dims) if is_known else None


def _module_of(node: onnx.NodeProto) -> str:
    """PyTorch's exporter names a node as in /encoder/layer.0/attention/MatMul."""
    return ".".join(filter(None, node.name.split("/")[:-1])) or node.name or node.op_type


class _Graph:
    """Goes through the nodes with the type of every tensor, and the values of small known ones."""

    def __init__(self, model: onnx.ModelProto, extents: dict[str, int]) -> None:
        self._model = model
        self._opsets = {
            one.domain.replace("ai.onnx", ""): one.version for one in model.opset_import
        }
        self._types = {value.name: value.type for value in model.graph.value_info}
        self._types |= _input_types(model.graph, extents)
        self._values: dict[str, Array] = {}
        for tensor in model.graph.initializer:
            self._types[tensor.name] = helper.make_tensor_type_proto(tensor.data_type, tensor.dims)
            is_inside = tensor.data_location != onnx.TensorProto.EXTERNAL
            if is_inside and math.prod(tensor.dims) <= _MOST_FOLDED:
                self._values[tensor.name] = numpy_helper.to_array(tensor)

    def visit(self, node: onnx.NodeProto) -> Call | UnmappedCall | None:
        """None for a node that computes nothing, or only a shape."""
        is_standard = node.domain in ("", "ai.onnx")
        source = f"{'onnx' if is_standard else node.domain}::{node.op_type}"
        try:
            need(is_standard, "an operator outside ONNX's own set")
            is_view = node.op_type in _VIEWS or (node.op_type == "Dropout" and len(node.input) < 3)
            if all(_shape_of(self._types.get(name)) is not None for name in node.input if name):
                self._infer(node)
                if not self._fold(node) and not is_view:
                    return self._describe(node, source)
            else:
                need(is_view, "the shape of an input is not known")
            return None
        except Unmapped as error:
            reason = str(error)
        except Exception as error:
            reason = f"the map failed with {type(error).__name__}: {error}".partition("\n")[0]
        shapes = [_shape_of(self._types.get(name)) or () for name in node.input]
        return UnmappedCall(source, reason, max(map(math.prod, shapes), default=0))

    def _array(self, name: str) -> Array:
        if name in self._values:
            return self._values[name]
        dtype = helper.tensor_dtype_to_np_dtype(self._types[name].tensor_type.elem_type)
        # Pages of zeros take no memory until they are written.
        return np.zeros(_shape_of(self._types[name]) or (), dtype)

    def _infer(self, node: onnx.NodeProto) -> None:
        names = [name for name in node.input if name]
        types = onnx.shape_inference.infer_node_outputs(
            onnx.defs.get_schema(node.op_type, self._opsets[""]),
            node,
            {name: self._types[name] for name in names},
            {n: numpy_helper.from_array(self._values[n]) for n in names if n in self._values},
            opset_imports=list(self._model.opset_import),
        )
        self._types |= {name: kind for name, kind in types.items() if _shape_of(kind) is not None}

    def _fold(self, node: onnx.NodeProto) -> bool:
        shapes = [_shape_of(self._types.get(name)) for name in node.output]
        names = [name for name in node.input if name]
        is_known = node.op_type in ("Shape", "Size") or self._values.keys() >= set(names)
        is_small = all(shape is not None and math.prod(shape) <= _MOST_FOLDED for shape in shapes)
        if not (is_known and is_small) or node.op_type.startswith("Random"):
            return False
        # Given a bare node, the evaluator would take the newest operator set.
        inputs, outputs = (
            [*map(helper.make_empty_tensor_value_info, some)] for some in (names, node.output)
        )
        graph = helper.make_graph([node], "folded", inputs, outputs)
        evaluator = ReferenceEvaluator(graph, opsets=self._opsets)
        results = evaluator.run(None, {name: self._array(name) for name in names})
        self._values |= dict(zip(node.output, map(np.asarray, results), strict=True))
        return True

    def _map(self, node: onnx.NodeProto) -> NodeCall:
        need(node.op_type in RULES, "the catalogue has no such op")
        settings = node.input[SETTINGS.get(node.op_type, len(node.input)) :]
        need(self._values.keys() >= set(filter(None, settings)), "a setting that depends on data")
        inputs: list[Any] = [self._array(name) if name else None for name in node.input]
        attributes = {one.name: _plain(helper.get_attribute_value(one)) for one in node.attribute}
        if node.op_type == "Split":
            attributes["num_outputs"] = len(node.output)
        if node.op_type.endswith("Softmax") and self._opsets[""] < _SOFTMAX_ALONG_ONE_AXIS:
            inputs = [inputs[0].reshape(*inputs[0].shape[: attributes.pop("axis", 1)], -1)]
        return RULES[node.op_type](*inputs, **attributes)

    def _describe(self, node: onnx.NodeProto, source: str) -> Call:
        mapped = self._map(node)
        known = [self._values[name] for name in node.input if name in self._values]

        def operand(x: Array | None) -> Operand | None:
            if x is None:
                return None
            strides = () if x.flags.c_contiguous else tuple(s // x.itemsize for s in x.strides)
            is_scalar = x.size == 1 and any(x is value for value in known)
            values = f"data={x.item() + 0}" if is_scalar else ""
            return Operand(x.dtype.name, x.shape, Layout(strides), values)

        attributes = tuple((name, _hashable(value)) for name, value in mapped.attributes.items())
        return Call(source, mapped.op, tuple(map(operand, mapped.inputs)), attributes)


def _load(file: Path) -> onnx.ModelProto:
    contents = file.read_bytes()
    try:
        model = onnx.load_model_from_string(contents)
    except Exception as error:
        raise TraceError(f"{file} is no ONNX model: {error}") from None
    if not (model.graph.node and model.opset_import):
        raise TraceError(f"{file} is no ONNX model: it has no nodes")
    return onnx.inliner.inline_local_functions(model) if model.functions else model


def read_model(file: Path, name: str, extents: Sequence[str]) -> Workload:
    """`extents` are the values of --dim."""
    model = _load(file)
    graph = _Graph(model, _parse_extents(extents))
    workload = Workload(name, {"onnx": onnx.__version__})
    for node in model.graph.node:
        if call := graph.visit(node):
            workload.entry_for(call).add(Place(_module_of(node)))
        else:
            workload.left_out["views"] += 1
    return workload
