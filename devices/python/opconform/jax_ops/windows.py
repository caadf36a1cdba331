"""Convolutions, pools and resampling."""

from __future__ import annotations

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from jax.scipy import ndimage

from opconform.axes import Ints
from opconform.claim import Function

Widths = list[tuple[int, int]]


def _widths(padding: Ints, padding_end: Ints | None) -> Widths:
    return list(zip(padding, padding if padding_end is None else padding_end, strict=True))


def _convolved(x: Array, weight: Array, bias: Array | None, *window: Any, groups: int) -> Array:
    y = lax.conv_general_dilated(x, weight, *window, feature_group_count=groups)
    return y if bias is None else y + bias.reshape(y.shape[1], *[1] * (y.ndim - 2))


def conv(
    x: Array,
    weight: Array,
    bias: Array | None,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    groups: int,
    padding_end: Ints | None = None,
) -> Array:
    widths = _widths(padding, padding_end)
    return _convolved(x, weight, bias, stride, widths, None, dilation, groups=groups)


def conv_transpose(
    x: Array,
    weight: Array,
    bias: Array | None,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    groups: int,
    output_padding: Ints,
    padding_end: Ints | None = None,
) -> Array:
    """lax.conv_transpose has no groups. Like it, this convolves a dilated input."""
    channels, per_group, *kernel = weight.shape
    swapped = weight.reshape(groups, channels // groups, per_group, *kernel).swapaxes(1, 2)
    swapped = swapped.reshape(groups * per_group, channels // groups, *kernel)
    axes = zip(kernel, dilation, _widths(padding, padding_end), output_padding, strict=True)
    widths = [
        (gap * (taps - 1) - start, gap * (taps - 1) - end + extra)
        for taps, gap, (start, end), extra in axes
    ]
    flipped = jnp.flip(swapped, range(2, weight.ndim))
    return _convolved(x, flipped, bias, [1] * len(kernel), widths, stride, dilation, groups=groups)


def unfold(x: Array, kernel: Ints, dilation: Ints, padding: Ints, stride: Ints) -> Array:
    widths = _widths(padding, None)
    patches = lax.conv_general_dilated_patches(x, kernel, stride, widths, rhs_dilation=dilation)
    return lax.collapse(patches, 2)


def _with_overhang(x: Array, kernel: Ints, stride: Ints, dilation: Ints, widths: Widths) -> Widths:
    """JAX has no ceil mode, so the far end is padded until the last window fits."""
    longer = []
    for extent, taps, step, gap, (start, end) in zip(
        x.shape[2:], kernel, stride, dilation, widths, strict=True
    ):
        room = start + extent + end - gap * (taps - 1) - 1
        last = math.ceil(room / step) * step
        longer.append((start, end + last - room if last < start + extent else end))
    return longer


def _pooled(
    x: Array, start: float, step: Function, kernel: Ints, stride: Ints, widths: Widths, gaps: Ints
) -> Any:
    window = [1, 1, *kernel], [1, 1, *stride], [(0, 0), (0, 0), *widths]
    # JAX knows a pool, and so its gradient, by a start that is a NumPy constant.
    return lax.reduce_window(x, np.array(start, x.dtype), step, *window, None, [1, 1, *gaps])


def max_pool(
    x: Array,
    kernel: Ints,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    ceil_mode: bool,
    padding_end: Ints | None = None,
) -> Any:
    widths = _widths(padding, padding_end)
    if ceil_mode:
        widths = _with_overhang(x, kernel, stride, dilation, widths)
    lowest = jnp.iinfo(x.dtype).min if jnp.issubdtype(x.dtype, jnp.integer) else -math.inf
    return _pooled(x, lowest, lax.max, kernel, stride, widths, dilation)


def avg_pool(
    x: Array,
    kernel: Ints,
    stride: Ints,
    padding: Ints,
    ceil_mode: bool,
    count_include_pad: bool,
    padding_end: Ints | None = None,
) -> Any:
    widths, gaps = _widths(padding, padding_end), [1] * len(kernel)
    longer = _with_overhang(x, kernel, stride, gaps, widths) if ceil_mode else widths
    counted, uncounted = jnp.ones((1, 1, *x.shape[2:])), longer
    if count_include_pad:
        counted = jnp.pad(counted, [(0, 0), (0, 0), *widths], constant_values=1)
        uncounted = [(0, far - end) for (_, far), (_, end) in zip(longer, widths, strict=True)]
    counts = _pooled(counted, 0, lax.add, kernel, stride, uncounted, gaps)
    return _pooled(x, 0, lax.add, kernel, stride, longer, gaps) / counts.astype(x.dtype)


def interpolate(x: Array, size: Ints, mode: str, align_corners: bool) -> Any:
    # Its nearest pixel and its cubic are not the op's.
    if mode != "bilinear" or align_corners:
        raise ValueError("resize has only the op's bilinear mode, without align_corners")
    return jax.image.resize(x, (*x.shape[:2], *size), "bilinear", antialias=False)


def grid_sample(x: Array, grid: Array, mode: str, padding_mode: str, align_corners: bool) -> Any:
    if mode != "bilinear":
        raise NotImplementedError("map_coordinates does not round ties to even")
    reflection = "mirror" if align_corners else "reflect"
    outside = {"zeros": "constant", "border": "nearest", "reflection": reflection}[padding_mode]

    def pixels(points: Array, extent: int) -> Array:
        return (points + 1) / 2 * (extent - 1) if align_corners else ((points + 1) * extent - 1) / 2

    def sample(plane: Array, points: Array) -> Any:
        columns, rows = jnp.unstack(points, axis=-1)
        height, width = plane.shape
        coordinates = [pixels(rows, height), pixels(columns, width)]
        return ndimage.map_coordinates(plane, coordinates, 1, outside)

    # A pixel's position need not fit in a half.
    wide_grid = grid.astype(jnp.promote_types(grid.dtype, jnp.float32))
    return jax.vmap(jax.vmap(sample, (0, None)))(x, wide_grid)


_BY_RANK: dict[str, Function] = {
    **dict.fromkeys(["conv1d", "conv2d", "conv3d"], conv),
    **dict.fromkeys(["conv_transpose1d", "conv_transpose2d", "conv_transpose3d"], conv_transpose),
    **dict.fromkeys(["max_pool2d", "max_pool3d"], max_pool),
    **dict.fromkeys(["avg_pool2d", "avg_pool3d"], avg_pool),
}

OPS: dict[str, Function] = {
    **_BY_RANK,
    **{f"{op}.asymmetric": function for op, function in _BY_RANK.items()},
    "unfold": unfold,
    "interpolate": interpolate,
    "grid_sample": grid_sample,
}
