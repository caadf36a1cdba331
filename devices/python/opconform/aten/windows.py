"""Convolutions, pools and resampling, and their gradients."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

from torch import Tensor

from opconform.aten.rules import RULES, call, gradient, per_axis, rule, scaled, stand_in
from opconform.workload import need

Ints = Sequence[int]
Attributes = dict[str, Any]

_CONVOLUTIONS = "conv1d conv2d conv3d conv_transpose1d conv_transpose2d conv_transpose3d"
_GRID_MODES = ("bilinear", "nearest")
_GRID_PADDINGS = ("zeros", "border", "reflection")


def _convolution(
    x: Tensor,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    transposed: bool,
    output_padding: Ints,
    groups: int,
) -> tuple[str, Attributes]:
    rank = x.ndim - 2
    lists = {"stride": stride, "padding": padding, "dilation": dilation}
    lists |= {"output_padding": output_padding} if transposed else {}
    attributes = {name: per_axis(values, rank) for name, values in lists.items()}
    return f"conv{'_transpose' if transposed else ''}{rank}d", {**attributes, "groups": groups}


@rule("convolution _convolution", _CONVOLUTIONS)
def convolution(x: Tensor, weight: Tensor, bias: Tensor | None, *settings: Any) -> Any:
    op, attributes = _convolution(x, *settings[:6])
    return call(op, x, weight, bias, **attributes)


@rule("convolution_backward", _CONVOLUTIONS)
def convolution_backward(grad: Tensor, x: Tensor, weight: Tensor, _: Any, *settings: Any) -> Any:
    *geometry, wanted = settings
    op, attributes = _convolution(x, *geometry)
    bias = stand_in([grad.size(1)], grad.dtype) if wanted[2] else None
    return gradient(op, grad, x, weight, bias, wanted=wanted, **attributes)


def _window(rank: int, kernel: Ints, stride: Ints, padding: Ints) -> Attributes:
    lists = {"kernel": kernel, "stride": stride or kernel, "padding": padding}
    return {name: per_axis(values, rank) for name, values in lists.items()}


def _max_pool(
    rank: int, kernel: Ints, stride: Ints, padding: Ints, dilation: Ints, ceil_mode: bool, *_: Any
) -> Attributes:
    rest = {"dilation": per_axis(dilation, rank), "ceil_mode": ceil_mode}
    return _window(rank, kernel, stride, padding) | rest


def _avg_pool(
    rank: int,
    kernel: Ints,
    stride: Ints,
    padding: Ints,
    ceil_mode: bool,
    count_include_pad: bool,
    divisor: int | None,
) -> Attributes:
    need(divisor is None, "a divisor of its own, with ceil_mode or in a gradient")
    rest = {"ceil_mode": ceil_mode, "count_include_pad": count_include_pad}
    return _window(rank, kernel, stride, padding) | rest


def _on_batch(function: Callable[..., Any], rank: int, *images: Tensor) -> Any:
    """ATen also takes one image without the axis of the batch."""
    if images[0].ndim == rank + 2:
        return function(*images)
    return function(*(image[None] for image in images))[0]


def _pool(op: str, rank: int, read: Callable[..., Attributes], x: Tensor, *settings: Any) -> Any:
    return _on_batch(lambda x: call(op, x, **read(rank, *settings)), rank, x)


def _pool_backward(
    op: str, rank: int, read: Callable[..., Attributes], grad: Tensor, x: Tensor, *settings: Any
) -> Any:
    attributes = read(rank, *(settings or [grad.shape[-rank:]]))
    return _on_batch(lambda grad, x: gradient(op, grad, x, **attributes)[0], rank, grad, x)


for _rank in (2, 3):
    for _name, _op, _read in (
        (f"max_pool{_rank}d_with_indices", f"max_pool{_rank}d", _max_pool),
        (f"avg_pool{_rank}d", f"avg_pool{_rank}d", _avg_pool),
        (
            f"_adaptive_avg_pool{_rank}d",
            f"adaptive_avg_pool{_rank}d",
            lambda rank, size: {"size": per_axis(size, rank)},
        ),
    ):
        rule(_name, _op)(functools.partial(_pool, _op, _rank, _read))
        rule(f"{_name}_backward", _op)(functools.partial(_pool_backward, _op, _rank, _read))


def _add_sum_pool(rank: int) -> None:
    """With a divisor of its own, the pool is a multiple of the mean over whole windows."""
    op = f"avg_pool{rank}d"
    by_mean = RULES[op]

    @rule(op, f"{op} mul")
    def pool(x: Tensor, kernel: Ints, stride: Ints, padding: Ints, *rest: Any) -> Any:
        ceil_mode, _, divisor = rest
        if divisor is None or ceil_mode or not x.is_floating_point():
            return by_mean(x, kernel, stride, padding, *rest)
        mean = by_mean(x, kernel, stride, padding, False, True, None)
        return scaled(mean, math.prod(per_axis(kernel, rank)) / divisor)


_add_sum_pool(2)
_add_sum_pool(3)


def _even_windows(rank: int, x: Tensor, size: Ints) -> list[Any]:
    pairs = list(zip(x.shape[-rank:], per_axis(size, rank), strict=True))
    need(all(count > 0 and extent % count == 0 for extent, count in pairs), "uneven windows")
    return [[extent // count for extent, count in pairs], [], [0], [1], False]


@rule("adaptive_max_pool2d", "max_pool2d")
def adaptive_max_pool(x: Tensor, size: Ints) -> Any:
    return _pool("max_pool2d", 2, _max_pool, x, *_even_windows(2, x, size))


@rule("adaptive_max_pool2d_backward", "max_pool2d")
def adaptive_max_pool_backward(grad: Tensor, x: Tensor, indices: Tensor) -> Any:
    windows = _even_windows(2, x, grad.shape[-2:])
    return _pool_backward("max_pool2d", 2, _max_pool, grad, x, *windows)


def _columns(kernel: Ints, dilation: Ints, padding: Ints, stride: Ints) -> Attributes:
    return _window(2, kernel, stride, padding) | {"dilation": per_axis(dilation, 2)}


@rule("im2col", "unfold")
def im2col(x: Tensor, *settings: Ints) -> Any:
    return _on_batch(lambda x: call("unfold", x, **_columns(*settings)), 2, x)


@rule("col2im", "fold")
def col2im(x: Tensor, size: Ints, *settings: Ints) -> Any:
    return _on_batch(lambda x: call("fold", x, size=list(size), **_columns(*settings)), 1, x)


def _resizing(mode: str, shape: Ints, size: Ints, settings: Sequence[Any]) -> Attributes:
    """A line is resized as an image of one row."""
    align_corners, *scales = (False, *settings) if mode == "nearest" else settings
    for extent, resized, scale in zip(shape[2:], size, scales, strict=True):
        is_ratio = scale is None or align_corners or extent * scale == resized
        need(is_ratio, "a scale that is not the ratio of the sizes")
    return {"size": [1, *size][-2:], "mode": mode, "align_corners": align_corners}


def _as_images(x: Tensor) -> Tensor:
    return x if x.ndim == 4 else x.unsqueeze(2)


def _upsample(mode: str, x: Tensor, size: Ints, *settings: Any) -> Any:
    resized = call("interpolate", _as_images(x), **_resizing(mode, x.shape, size, settings))
    return resized if x.ndim == 4 else resized.squeeze(2)


def _upsample_backward(mode: str, grad: Tensor, size: Ints, shape: Ints, *settings: Any) -> Any:
    x = _as_images(stand_in(shape, grad.dtype))
    attributes = _resizing(mode, shape, size, settings)
    return gradient("interpolate", _as_images(grad), x, **attributes)[0].reshape(shape)


for _name, _mode in {
    "nearest1d": "nearest",
    "nearest2d": "nearest",
    "linear1d": "bilinear",
    "bilinear2d": "bilinear",
    "bicubic2d": "bicubic",
}.items():
    rule(f"upsample_{_name}", "interpolate")(functools.partial(_upsample, _mode))
    rule(f"upsample_{_name}_backward", "interpolate")(functools.partial(_upsample_backward, _mode))


def _sampling(mode: int, padding: int, align_corners: bool) -> Attributes:
    need(mode < len(_GRID_MODES), "bicubic sampling")
    names = {"mode": _GRID_MODES[mode], "padding_mode": _GRID_PADDINGS[padding]}
    return {**names, "align_corners": align_corners}


@rule("grid_sampler_2d", "grid_sample")
def grid_sample(x: Tensor, grid: Tensor, *settings: Any) -> Any:
    return call("grid_sample", x, grid, **_sampling(*settings))


@rule("grid_sampler_2d_backward", "grid_sample")
def grid_sample_backward(grad: Tensor, x: Tensor, grid: Tensor, *settings: Any) -> Any:
    return gradient("grid_sample", grad, x, grid, wanted=settings[3], **_sampling(*settings[:3]))
