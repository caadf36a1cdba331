"""Nodes that shape, create and index tensors."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from opconform.onnx_ops.rules import Array, NodeCall, call, rule, scalar
from opconform.workload import need

rule("Concat", "concat")(lambda *xs, axis: call("concat", *xs, axis=axis))
rule("Squeeze", "squeeze", 1)(lambda x, axes: call("squeeze", x, axes=axes))
rule("Unsqueeze", "unsqueeze", 1)(lambda x, axes: call("unsqueeze", x, axes=axes))
rule("Tile", "tile", 1)(lambda x, repeats: call("tile", x, repeats=repeats))
rule("Gather", "gather")(lambda x, indices, axis=0: call("gather", x, indices, axis=axis))
rule("NonZero", "nonzero")(lambda x: call("nonzero", x).giving(lambda outputs: [outputs[0].T]))


@rule("Transpose", "transpose")
def transpose(x: Array, perm: list[int] | None = None) -> NodeCall:
    return call("transpose", x, perm=perm or [*range(x.ndim)][::-1])


@rule("Trilu", "triu tril", settings_from=1)
def triangle(x: Array, k: Any = None, upper: int = 1) -> NodeCall:
    return call("triu" if upper else "tril", x, k=scalar(k) or 0)


@rule("Expand", "broadcast_to", settings_from=1)
def expand(x: Array, shape: Any) -> NodeCall:
    return call("broadcast_to", x, shape=np.broadcast_shapes(x.shape, shape))


@rule("ConstantOfShape", "full", settings_from=0)
def constant_of_shape(shape: Array, value: Array | None = None) -> NodeCall:
    value = np.zeros(1, np.float32) if value is None else value
    return call("full", shape=shape, value=scalar(value) + 0, dtype=value.dtype.name)


@rule("Range", "arange", settings_from=0)
def range_(start: Array, stop: Array, step: Array) -> NodeCall:
    ends = {"start": scalar(start), "stop": scalar(stop), "step": scalar(step)}
    return call("arange", **ends, dtype=step.dtype.name)


@rule("Shape", "shape")
def shape(x: Array, **part: int) -> NodeCall:
    need(not part, "a part of the shape")
    return call("shape", x)


@rule("Reshape", "reshape", settings_from=1)
def reshape(x: Array, shape: Array, allowzero: int = 0) -> NodeCall:
    need(allowzero or 0 not in shape, "a 0 that copies an extent")
    return call("reshape", x, shape=shape)


@rule("Flatten", "flatten")
def flatten(x: Array, axis: int = 1) -> NodeCall:
    need(axis % x.ndim in (1, x.ndim - 1), "two runs of axes")
    start, end = (1, -1) if axis % x.ndim == 1 else (0, axis - 1)
    return call("flatten", x, start_axis=start, end_axis=end)


@rule("Split", "split", settings_from=1)
def split_(x: Array, split: Any = None, axis: int = 0, num_outputs: int = 0) -> NodeCall:
    need(split is not None or num_outputs, "no number of parts")
    if split is None:
        size = math.ceil(x.shape[axis] / num_outputs)
        split = [size] * (num_outputs - 1) + [x.shape[axis] - size * (num_outputs - 1)]
    return call("split", x, sizes=split, axis=axis).giving(list)


@rule("Slice", "slice", settings_from=1)
def slice_(x: Array, starts: Any, ends: Any, axes: Any = None, steps: Any = None) -> NodeCall:
    axes = list(range(len(starts))) if axes is None else axes
    steps = [1] * len(starts) if steps is None else steps
    return call("slice", x, starts=starts, ends=ends, axes=axes, steps=steps)


@rule("Pad", "pad", settings_from=1)
def pad(
    x: Array, pads: Any, value: Any = None, axes: Any = None, mode: str = "constant"
) -> NodeCall:
    need(min(pads, default=0) >= 0, "a negative width")
    widths = np.zeros((2, x.ndim), int)
    widths[:, slice(None) if axes is None else axes] = np.reshape(pads, (2, -1))
    return call("pad", x, before=widths[0], after=widths[1], mode=mode, value=scalar(value) or 0)


@rule("OneHot", "one_hot", settings_from=1)
def one_hot(indices: Array, depth: Array, off_and_on: Array, axis: int = -1) -> NodeCall:
    classes = int(depth.item())
    need(((indices >= 0) & (indices < classes)).all(), "a class that is negative or too high")
    return call("one_hot", indices.astype(np.int64), classes=classes).giving(
        lambda outputs: [(np.moveaxis(outputs[0], axis, -1) == off_and_on[1]).astype(np.int64)]
    )


def _need_same_other_extents(x: Array, indices: Array, axis: int) -> None:
    same = np.delete(x.shape, axis) == np.delete(indices.shape, axis)
    need(same.all(), "indices that are shorter than x along another axis")


@rule("GatherElements", "take_along_axis")
def gather_elements(x: Array, indices: Array, axis: int = 0) -> NodeCall:
    _need_same_other_extents(x, indices, axis)
    return call("take_along_axis", x, indices, axis=axis)


@rule("Scatter ScatterElements", "put_along_axis")
def scatter_elements(
    x: Array, indices: Array, values: Array, axis: int = 0, reduction: str = "none"
) -> NodeCall:
    need(reduction != "mean", "a mean")
    _need_same_other_extents(x, indices, axis)
    return call("put_along_axis", x, indices, values, axis=axis, reduce=reduction)


@rule("GatherND", "gather_nd")
def gather_nd(x: Array, indices: Array, batch_dims: int = 0) -> NodeCall:
    need(not batch_dims, "batch dimensions")
    return call("gather_nd", x, indices)


@rule("ScatterND", "index_put scatter_nd_add")
def scatter_nd(x: Array, indices: Array, updates: Array, reduction: str = "none") -> NodeCall:
    need(reduction in ("none", "add"), f"the reduction {reduction}")
    return call("index_put" if reduction == "none" else "scatter_nd_add", x, indices, updates)


@rule("Compress", "masked_select")
def compress(x: Array, mask: Array, axis: int | None = None) -> NodeCall:
    need(axis is None, "an axis")
    whole_mask = np.pad(mask, (0, x.size - mask.size)).reshape(x.shape)
    return call("masked_select", x, whole_mask)
