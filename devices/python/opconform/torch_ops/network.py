"""Products, convolutions, pools, resampling, normalisations, losses and transformer ops."""

from __future__ import annotations

import math

import torch
from torch import Tensor
from torch.nn import functional

from opconform.axes import Ints, extents_from
from opconform.claim import Function
from opconform.errors import Unsupported

_IN_FUNCTIONAL = """
    conv1d conv2d conv3d conv_transpose1d conv_transpose2d conv_transpose3d
    binary_cross_entropy_with_logits mse_loss huber_loss kl_div pdist"""


def matmul(x: Tensor, y: Tensor, transpose_x: bool, transpose_y: bool) -> Tensor:
    return torch.matmul(
        x.mT if transpose_x and x.ndim > 1 else x, y.mT if transpose_y and y.ndim > 1 else y
    )


def cdist(x: Tensor, y: Tensor, p: float, allow_matmul: bool) -> Tensor:
    mode = "use_mm_for_euclid_dist_if_necessary" if allow_matmul else "donot_use_mm_for_euclid_dist"
    distances: Tensor = torch.cdist(x, y, p, mode)
    return distances


def _pool(function: Function) -> Function:
    return lambda x, kernel, **others: function(x, kernel, **others)


def interpolate(x: Tensor, size: Ints, mode: str, align_corners: bool) -> Tensor:
    corners = align_corners or None
    resized: Tensor = functional.interpolate(x, size, mode=mode, align_corners=corners)
    return resized


def layer_norm(
    x: Tensor, weight: Tensor | None, bias: Tensor | None, axis: int, epsilon: float
) -> Tensor:
    return torch.layer_norm(x, extents_from(x.shape, axis), weight, bias, epsilon)


def rms_norm(x: Tensor, weight: Tensor | None, axis: int, epsilon: float) -> Tensor:
    return torch.rms_norm(x, extents_from(x.shape, axis), weight, epsilon)


def group_norm(
    x: Tensor, weight: Tensor | None, bias: Tensor | None, groups: int, epsilon: float
) -> Tensor:
    return torch.group_norm(x, groups, weight, bias, epsilon)


def batch_norm(
    x: Tensor,
    mean: Tensor,
    variance: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    epsilon: float,
    training: bool,
) -> Tensor:
    # In training torch would update the statistics that it is given.
    if training:
        return torch.batch_norm(x, weight, bias, None, None, True, 0, epsilon, True)
    return torch.batch_norm(x, weight, bias, mean, variance, False, 0, epsilon, True)


def cross_entropy(
    logits: Tensor, target: Tensor, reduction: str, ignore_index: int, label_smoothing: float
) -> Tensor:
    return functional.cross_entropy(
        logits,
        target.long(),
        reduction=reduction,
        ignore_index=ignore_index,
        label_smoothing=label_smoothing,
    )


def nll_loss(
    x: Tensor, target: Tensor, weight: Tensor | None, reduction: str, ignore_index: int
) -> Tensor:
    return functional.nll_loss(
        x, target.long(), weight, reduction=reduction, ignore_index=ignore_index
    )


def attention(
    q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None, causal: bool, scale: float | None
) -> Tensor:
    # torch takes a mask or the causal flag, but not both.
    if causal and mask is not None:
        visible = torch.ones(q.size(-2), k.size(-2), dtype=torch.bool, device=q.device).tril()
        mask = mask & visible if mask.dtype == torch.bool else mask.where(visible, -math.inf)
        causal = False
    return functional.scaled_dot_product_attention(
        q, k, v, mask, is_causal=causal, scale=scale, enable_gqa=q.size(1) != k.size(1)
    )


def rope(x: Tensor, cos: Tensor, sin: Tensor, interleaved: bool) -> Tensor:
    # torch has no such kernel with a gradient, so this is composed as models compose it.
    batch, heads, length, width = x.shape
    pairs, pair_axis = ((width // 2, 2), -1) if interleaved else ((2, width // 2), -2)
    first, second = x.reshape(batch, heads, length, *pairs).unbind(pair_axis)
    rotated = [first * cos - second * sin, first * sin + second * cos]
    return torch.stack(rotated, pair_axis).reshape(x.shape)


def grid_sample(
    x: Tensor, grid: Tensor, mode: str, padding_mode: str, align_corners: bool
) -> Tensor:
    if x.device.type == "cpu" and x.element_size() == 2 and math.prod(x.shape[2:]) > 2**15:
        raise Unsupported("a pixel's position becomes a 16-bit integer, which leaves the tensor")
    return functional.grid_sample(x, grid, mode, padding_mode, align_corners)


OPS: dict[str, Function] = {
    **{name: getattr(functional, name) for name in _IN_FUNCTIONAL.split()},
    "matmul": matmul,
    "addmm": torch.addmm,
    "cdist": cdist,
    "unfold": _pool(functional.unfold),
    "fold": lambda x, size, kernel, **others: functional.fold(x, size, kernel, **others),
    "max_pool2d": _pool(torch.max_pool2d),
    "max_pool3d": _pool(torch.max_pool3d),
    "avg_pool2d": _pool(functional.avg_pool2d),
    "avg_pool3d": _pool(functional.avg_pool3d),
    "adaptive_avg_pool2d": lambda x, size: functional.adaptive_avg_pool2d(x, size),
    "adaptive_avg_pool3d": lambda x, size: functional.adaptive_avg_pool3d(x, size),
    "grid_sample": grid_sample,
    "interpolate": interpolate,
    "softmax": lambda x, axis: torch.softmax(x, axis),
    "log_softmax": lambda x, axis: torch.log_softmax(x, axis),
    "layer_norm": layer_norm,
    "rms_norm": rms_norm,
    "group_norm": group_norm,
    "batch_norm": batch_norm,
    "cross_entropy": cross_entropy,
    "nll_loss": nll_loss,
    "attention": attention,
    "rope": rope,
    "swiglu": lambda gate, x: functional.silu(gate) * x,
}
