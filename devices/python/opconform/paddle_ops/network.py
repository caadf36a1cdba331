"""Products, convolutions, pools, resampling, normalisations, losses and transformer ops."""

from __future__ import annotations

import math

import paddle
from paddle import Tensor
from paddle.nn import functional

from opconform.axes import extents_from
from opconform.claim import Function
from opconform.errors import Unsupported

_IN_FUNCTIONAL = "conv1d conv2d conv3d grid_sample softmax log_softmax mse_loss swiglu"


def cdist(x: Tensor, y: Tensor, p: float, allow_matmul: bool) -> Tensor:
    if allow_matmul:
        return paddle.cdist(x, y, p)
    return paddle.cdist(x, y, p, "donot_use_mm_for_euclid_dist")


def _max_pool(function: Function) -> Function:
    return lambda x, kernel, stride, padding, dilation, ceil_mode: function(
        x, kernel, stride, padding, ceil_mode=ceil_mode
    )


def _average_pool(function: Function) -> Function:
    return lambda x, kernel, stride, padding, ceil_mode, count_include_pad: function(
        x, kernel, stride, padding, ceil_mode, exclusive=not count_include_pad
    )


def layer_norm(
    x: Tensor, weight: Tensor | None, bias: Tensor | None, axis: int, epsilon: float
) -> Tensor:
    shape = extents_from(x.shape, axis)
    if len(shape) == x.ndim:
        raise Unsupported("Paddle's layer_norm needs an axis that is not normalised")
    weight, bias = (None if given is None else given.flatten() for given in (weight, bias))
    return functional.layer_norm(x, shape, weight, bias, epsilon)


def rms_norm(x: Tensor, weight: Tensor | None, axis: int, epsilon: float) -> Tensor:
    return functional.rms_norm(x, extents_from(x.shape, axis), weight, epsilon)[0]


def group_norm(
    x: Tensor, weight: Tensor | None, bias: Tensor | None, groups: int, epsilon: float
) -> Tensor:
    return functional.group_norm(x, groups, epsilon, weight, bias)


def batch_norm(
    x: Tensor,
    mean: Tensor,
    variance: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    epsilon: float,
    training: bool,
) -> Tensor:
    if sum(given is not None and not given.stop_gradient for given in (weight, bias)) == 1:
        raise Unsupported("Paddle's batch_norm has gradients for weight and bias only together")
    # In training Paddle updates the statistics that it is given, and does not read them.
    if training:
        mean, variance = paddle.zeros_like(mean), paddle.ones_like(variance)
    return functional.batch_norm(x, mean, variance, weight, bias, training, epsilon=epsilon)


def cross_entropy(logits: Tensor, target: Tensor, reduction: str, **others: float) -> Tensor:
    loss = functional.cross_entropy(logits, target, reduction=reduction, **others)
    # With label smoothing, Paddle keeps the axis of classes.
    return loss.flatten() if reduction == "none" else loss


def binary_cross_entropy_with_logits(logits: Tensor, target: Tensor, reduction: str) -> Tensor:
    if not target.stop_gradient:
        raise Unsupported("Paddle's binary cross entropy has no gradient for its target")
    return functional.binary_cross_entropy_with_logits(logits, target, reduction=reduction)


def nll_loss(
    x: Tensor, target: Tensor, weight: Tensor | None, reduction: str, ignore_index: int
) -> Tensor:
    return functional.nll_loss(x, target.astype("int64"), weight, ignore_index, reduction)


def huber_loss(x: Tensor, target: Tensor, reduction: str, delta: float) -> Tensor:
    return functional.smooth_l1_loss(x, target, reduction, delta)


def kl_div(x: Tensor, target: Tensor, reduction: str, log_target: bool) -> Tensor:
    if not target.stop_gradient:
        raise Unsupported("Paddle's kl_div has no gradient for its target")
    return functional.kl_div(x, target, reduction, log_target)


def attention(
    q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None, causal: bool, scale: float | None
) -> Tensor:
    # Paddle takes a mask or the causal flag, but not both.
    if causal and mask is not None:
        visible = paddle.ones([q.shape[-2], k.shape[-2]], "bool").tril()
        hidden = paddle.full([], False if mask.dtype == paddle.bool else -math.inf, mask.dtype)
        mask, causal = paddle.where(visible, mask, hidden), False
    # Paddle's order of axes is [batch, length, heads, width].
    q, k, v = (operand.transpose([0, 2, 1, 3]) for operand in (q, k, v))
    attended = functional.scaled_dot_product_attention(q, k, v, mask, is_causal=causal, scale=scale)
    return attended.transpose([0, 2, 1, 3])


OPS: dict[str, Function] = {
    **{name: getattr(functional, name) for name in _IN_FUNCTIONAL.split()},
    "matmul": paddle.matmul,
    "addmm": paddle.addmm,
    "conv_transpose1d": functional.conv1d_transpose,
    "conv_transpose2d": functional.conv2d_transpose,
    "conv_transpose3d": functional.conv3d_transpose,
    "unfold": lambda x, kernel, dilation, padding, stride: functional.unfold(
        x, kernel, stride, padding, dilation
    ),
    "fold": lambda x, size, kernel, dilation, padding, stride: functional.fold(
        x, size, kernel, stride, padding, dilation
    ),
    "cdist": cdist,
    "pdist": paddle.pdist,
    "max_pool2d": _max_pool(functional.max_pool2d),
    "max_pool3d": _max_pool(functional.max_pool3d),
    "avg_pool2d": _average_pool(functional.avg_pool2d),
    "avg_pool3d": _average_pool(functional.avg_pool3d),
    "adaptive_avg_pool2d": lambda x, size: functional.adaptive_avg_pool2d(x, size),
    "adaptive_avg_pool3d": lambda x, size: functional.adaptive_avg_pool3d(x, size),
    "interpolate": functional.interpolate,
    "layer_norm": layer_norm,
    "rms_norm": rms_norm,
    "group_norm": group_norm,
    "batch_norm": batch_norm,
    "cross_entropy": cross_entropy,
    "binary_cross_entropy_with_logits": binary_cross_entropy_with_logits,
    "nll_loss": nll_loss,
    "huber_loss": huber_loss,
    "kl_div": kl_div,
    "attention": attention,
}
