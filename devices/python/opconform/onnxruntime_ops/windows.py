"""Convolutions, pools and resampling."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

from opconform.axes import Ints
from opconform.claim import Function
from opconform.errors import Unsupported
from opconform.onnxruntime_ops.node import Array, run


def window(
    stride: Ints | None,
    padding: Ints,
    padding_end: Ints | None = None,
    dilation: Ints | None = None,
    kernel: Ints | None = None,
    groups: int | None = None,
    **same_names: Any,
) -> dict[str, Any]:
    """A window's attributes by ONNX's names."""
    return same_names | {
        "strides": stride or kernel,
        "pads": padding + (padding_end or padding),
        "dilations": dilation,
        "kernel_shape": kernel,
        "group": groups,
    }


def slide(operator: str, *inputs: Array | None, **attributes: Any) -> Any:
    return run(operator, *inputs, **window(**attributes))


def max_pool_with_indices(x: Array, **attributes: Any) -> Any:
    """ONNX counts positions in the whole of x, and the op within a channel."""
    out, positions = run("MaxPool", x, outputs=2, **window(**attributes))
    return out, positions % math.prod(x.shape[2:])


def adaptive_avg_pool(x: Array, size: Ints) -> Any:
    if set(size) == {1}:
        return run("GlobalAveragePool", x)
    extents = list(zip(x.shape[2:], size, strict=True))
    if any(count == 0 or extent % count for extent, count in extents):
        raise Unsupported("ONNX has no pool with windows of several sizes")
    kernel = [extent // count for extent, count in extents]
    return run("AveragePool", x, kernel_shape=kernel, strides=kernel)


def fold(x: Array, size: Ints, kernel: Ints, **attributes: Any) -> Any:
    return run("Col2Im", x, size, kernel, **window(**attributes))


def interpolate(x: Array, size: Ints, mode: str, align_corners: bool) -> Any:
    centres = "align_corners" if align_corners else "half_pixel"
    return run(
        "Resize",
        *(x, None, None, [*x.shape[:2], *size]),
        mode=mode.removeprefix("bi"),
        coordinate_transformation_mode="asymmetric" if mode == "nearest" else centres,
        nearest_mode="floor",
    )


def grid_sample(x: Array, grid: Array, mode: str, **same_names: Any) -> Any:
    return run("GridSample", x, grid, mode=mode.removeprefix("bi"), **same_names)


_WINDOWED: dict[str, Function] = {
    **{f"conv{rank}d": partial(slide, "Conv") for rank in (1, 2, 3)},
    **{f"conv_transpose{rank}d": partial(slide, "ConvTranspose") for rank in (1, 2, 3)},
    **{f"max_pool{rank}d": partial(slide, "MaxPool") for rank in (2, 3)},
    **{f"avg_pool{rank}d": partial(slide, "AveragePool") for rank in (2, 3)},
}

OPS: dict[str, Function] = {
    **_WINDOWED,
    **{f"{op}.asymmetric": function for op, function in _WINDOWED.items()},
    "max_pool2d.indices": max_pool_with_indices,
    "max_pool3d.indices": max_pool_with_indices,
    "adaptive_avg_pool2d": adaptive_avg_pool,
    "adaptive_avg_pool3d": adaptive_avg_pool,
    "fold": fold,
    "interpolate": interpolate,
    "grid_sample": grid_sample,
}
