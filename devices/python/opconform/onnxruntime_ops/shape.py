"""Ops that shape and create tensors."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

from opconform.axes import Ints, non_negative_axes
from opconform.claim import Function
from opconform.errors import Unsupported
from opconform.onnxruntime_ops.node import Array, constant, expanded, run


def reshape(x: Array, shape: Ints) -> Any:
    """Without allowzero, a 0 would copy an extent of x."""
    return run("Reshape", x, shape, allowzero=0 in shape)


def flatten(x: Array, start_axis: int, end_axis: int) -> Any:
    """ONNX's Flatten gives only matrices."""
    start, end = non_negative_axes([start_axis, end_axis], x.ndim)
    return reshape(x, [*x.shape[:start], math.prod(x.shape[start : end + 1]), *x.shape[end + 1 :]])


def squeeze(x: Array, axes: Ints) -> Any:
    """ONNX refuses an axis whose extent is not 1."""
    if not axes:
        return run("Squeeze", x)
    ones = [axis for axis in axes if x.ndim and x.shape[axis] == 1]
    return run("Squeeze", x, ones) if ones else run("Identity", x)


def flip(x: Array, axes: Ints) -> Any:
    count = len(axes)
    return run("Slice", x, [-1] * count, [-(2**63)] * count, axes, [-1] * count)


def slice_(x: Array, starts: Ints, ends: Ints, axes: Ints, steps: Ints) -> Any:
    """Going backwards from before the first element, Python takes nothing and ONNX that element."""
    ends = [
        0 if step < 0 and start < -x.shape[axis] else end
        for start, end, axis, step in zip(starts, ends, axes, steps, strict=True)
    ]
    return run("Slice", x, starts, ends, axes, steps)


def tile(x: Array, repeats: Ints) -> Any:
    rank = max(x.ndim, len(repeats))
    lifted = expanded(x, list(range(rank - x.ndim)))
    return run("Tile", lifted, [1] * (rank - len(repeats)) + repeats)


def pad(x: Array, before: Ints, after: Ints, mode: str, value: float) -> Any:
    widths = zip(x.shape, before, after, strict=True)
    if mode == "reflect" and any(0 < extent <= max(ends) for extent, *ends in widths):
        raise Unsupported("ONNX Runtime reflects only once")
    filling = constant(value, x.dtype) if mode == "constant" else None
    return run("Pad", x, before + after, filling, mode=mode)


def split(x: Array, sizes: Ints, axis: int) -> Any:
    return run("Split", x, sizes, axis=axis, outputs=len(sizes))


def stack(xs: list[Array], axis: int) -> Any:
    return run("Concat", *(expanded(x, [axis]) for x in xs), axis=axis)


def transpose(x: Array, perm: Ints) -> Any:
    return run("Transpose", x, perm=non_negative_axes(perm, x.ndim) or None)


def arange(start: float, stop: float, step: float, dtype: str) -> Any:
    return run("Range", *(constant(value, dtype) for value in (start, stop, step)))


def full(shape: Ints, value: float, dtype: str) -> Any:
    return run("ConstantOfShape", shape, value=constant([value], dtype))


OPS: dict[str, Function] = {
    "reshape": reshape,
    "flatten": flatten,
    "squeeze": squeeze,
    "unsqueeze": lambda x, axes: run("Unsqueeze", x, axes),
    "broadcast_to": lambda x, shape: run("Expand", x, shape),
    "flip": flip,
    "slice": slice_,
    "tile": tile,
    "pad": pad,
    "split": split,
    "concat": lambda xs, axis: run("Concat", *xs, axis=axis),
    "stack": stack,
    "transpose": transpose,
    "tril": lambda x, k: run("Trilu", x, k, upper=False),
    "triu": lambda x, k: run("Trilu", x, k, upper=True),
    "shape": partial(run, "Shape"),
    "size": partial(run, "Size"),
    "arange": arange,
    "full": full,
    "one_hot": lambda indices, classes: run("OneHot", indices, classes, [0, 1]),
}
