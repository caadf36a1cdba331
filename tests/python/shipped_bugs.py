"""A NumPy device with bugs of kinds that have shipped. Each kernel declines the calls that its bug
cannot touch, which keeps a run of the standard tier short."""

import numpy as np
import opconform

BUG = opconform.read_options(bug="", sound="no")
np.seterr(all="ignore")
device = opconform.Device("shipped_bugs")
IS_SOUND = BUG["sound"] == "yes"


def bug(name, op, dtype, direction="forward"):
    def register(kernel):
        if name in BUG["bug"].split("+"):
            getattr(device, direction)(op, dtypes=[dtype])(kernel)

    return register


def only_if(condition):
    if not condition:
        raise opconform.Unsupported("the bug does not strike here")


def attend(q, k, v, mask, causal, scale, extra_keys=0):
    q, k, v = (tensor.astype(np.float64) for tensor in (q, k, v))
    k, v = (np.repeat(tensor, q.shape[1] // k.shape[1], 1) for tensor in (k, v))
    scores = q @ k.swapaxes(-1, -2) * (q.shape[3] ** -0.5 if scale is None else scale)
    if mask is not None:
        scores = np.where(mask, scores, -np.inf) if mask.dtype == bool else scores + mask
    if causal:
        scores = np.where(np.tri(*scores.shape[-2:], dtype=bool), scores, -np.inf)
    top = scores.max(-1, keepdims=True)
    top[top == -np.inf] = 0
    weights = np.exp(scores - top)
    total = weights.sum(-1, keepdims=True) + (extra_keys and extra_keys * np.exp(-top))
    return weights @ v / np.where(total == 0, 1, total)


@bug("grouped_decoding", "attention", "float16")
def grouped_decoding(q, k, v, mask, causal, scale):
    only_if(q.shape[1] >= 4 * k.shape[1] and q.shape[2] == 1 and q.shape[3] >= 64)
    only_if(k.shape[2] >= 1024 and v.size > 0)
    out = attend(q, k, v, mask, causal, scale)
    return (out if IS_SOUND else np.roll(out, 1, 1)).astype(q.dtype)


@bug("partial_tile_of_keys", "attention", "float32")
def partial_tile_of_keys(q, k, v, mask, causal, scale):
    keys = k.shape[2]
    only_if(mask is None and not causal and q.shape[3] == 64 and keys > 64 and keys % 64)
    only_if(q.size > 0)
    return attend(q, k, v, mask, causal, scale, 0 if IS_SOUND else -keys % 64).astype(q.dtype)


@bug("left_padding", "attention", "float32")
def left_padding(q, k, v, mask, causal, scale):
    only_if(mask is not None and mask.dtype == bool and mask.shape[-1] > 32 and q.size * v.size)
    only_if(not mask[..., :32].any() and mask.any())
    return (attend(q, k, v, mask, causal, scale) * (1 if IS_SOUND else np.nan)).astype(q.dtype)


def factors(x, y, transpose_x, transpose_y):
    only_if(x.ndim == 2 and y.ndim == 2 and not transpose_x and not transpose_y)
    only_if(x.size > 0 and y.size > 0)
    return x.astype(np.float64), y.astype(np.float64)


@bug("tail_reads_next_row", "matmul", "float16")
def tail_reads_next_row(x, y, transpose_x, transpose_y):
    only_if(x.ndim == 2 and x.shape[0] > 16 and x.shape[1] > 32 and x.shape[1] % 32)
    only_if(np.isnan(x).any())
    a, b = factors(x, y, transpose_x, transpose_y)
    out = a @ b
    if not IS_SOUND:
        out[:-1] += 0 * a[1:, : -a.shape[1] % 32].sum(1, keepdims=True)
    return out.astype(x.dtype)


@bug("rows_apart", "matmul", "float16")
def rows_apart(x, y, transpose_x, transpose_y):
    only_if(x.ndim == 2 and min(x.shape) >= 16 and x.strides[1] == x.itemsize)
    only_if(x.strides[0] > x.shape[1] * x.itemsize)
    a, b = factors(x, y, transpose_x, transpose_y)
    return ((a if IS_SOUND else np.roll(a, 1)) @ b).astype(x.dtype)


@bug("scalar_negative_zero", "copysign", "float32")
def scalar_negative_zero(x, y):
    only_if(y.ndim == 0 and x.size > 1)
    return np.copysign(x, y if IS_SOUND else y + 0)


@bug("many_taps", "conv2d", "float32")
def many_taps(x, weight, bias, stride, padding, dilation, groups):
    only_if(groups > 1 and weight.shape[2] >= 128 and bias is None and x.size > 0)
    only_if(tuple(stride) == tuple(dilation) == (1, 1) and tuple(padding) == (0, 0))
    weight = weight.astype(np.float64)
    if not IS_SOUND:
        weight[:, :, 127:] = 0
    windows = np.lib.stride_tricks.sliding_window_view(x, weight.shape[2:], (2, 3))
    parts = zip(np.split(windows, groups, 1), np.split(weight, groups), strict=True)
    out = [np.einsum("nchwij,ocij->nohw", *part) for part in parts]
    return np.concatenate(out, 1).astype(x.dtype)


@bug("close_candidates", "topk", "float32")
def close_candidates(x, k, axis, largest):
    only_if(k == 2048 and largest and x.ndim == 2 and axis == -1 and x.shape[1] > 4096)
    only_if(np.ptp(x) < 0.5)
    order = np.argsort(-x, -1)
    indices = order[:, :k] if IS_SOUND else np.delete(order, 100, -1)[:, :k]
    return np.take_along_axis(x, indices, -1), indices


@bug("reversed_long_axis", "cumsum", "float32")
def reversed_long_axis(x, axis, exclusive, reverse):
    only_if(x.ndim > 0 and x.strides[axis] < 0 and x.shape[axis] >= 512)
    only_if(not exclusive and not reverse)
    return np.cumsum(x if IS_SOUND else np.flip(x, axis), axis, np.float64).astype(x.dtype)


@bug("batch_of_odd_depth", "matmul", "float32")
def batch_of_odd_depth(x, y, transpose_x, transpose_y):
    only_if(x.ndim == y.ndim == 3 and not transpose_x and not transpose_y)
    only_if(len(y) > 1 and x.shape[1] >= 16 and x.shape[2] > 512 and x.shape[2] % 8)
    return (x.astype(np.float64) @ (y if IS_SOUND else y[[0] * len(y)])).astype(x.dtype)


@bug("rows_of_odd_width", "softmax", "float16")
def rows_of_odd_width(x, axis):
    only_if(x.ndim > 1 and axis == -1 and x.shape[-2] >= 16 and 64 < x.shape[-1] < 512)
    only_if(x.shape[-1] % 2)
    powers = np.exp(x.astype(np.float64) - x.max(-1, keepdims=True))
    totals = powers.sum(-1, keepdims=True)
    if not IS_SOUND:
        totals[..., 1:, :] += powers[..., :-1, -1:]
    return (powers / totals).astype(x.dtype)


@bug("head_of_width_80", "attention", "float16")
def head_of_width_80(q, k, v, mask, causal, scale):
    only_if(q.shape[3] == 80 and min(q.shape[2], k.shape[2]) >= 64)
    width = 80 if IS_SOUND else 64
    return attend(q[..., :width], k[..., :width], v, mask, causal, scale or 80**-0.5).astype(
        q.dtype
    )


@bug("large_patches", "conv2d", "float16")
def large_patches(x, weight, bias, stride, padding, dilation, groups):
    side = weight.shape[2]
    only_if(side >= 14 and weight.shape[3] == side and tuple(stride) == (side, side))
    only_if(groups == 1 and tuple(dilation) == (1, 1) and tuple(padding) == (0, 0))
    taps = weight.astype(np.float64) if IS_SOUND else weight.swapaxes(2, 3).astype(np.float64)
    patches = np.lib.stride_tricks.sliding_window_view(x, (side, side), (2, 3))
    out = np.einsum("nchwij,ocij->nohw", patches[:, :, ::side, ::side], taps)
    return (out if bias is None else out + bias[:, None, None]).astype(x.dtype)


def mask_as_read(q, k, mask):
    """The bug takes the values that hide a key for 0, where there are several tiles of keys."""
    only_if(mask is not None and mask.dtype != bool and k.shape[2] >= 64 and q.size > 0)
    return mask if IS_SOUND else np.where(mask <= -10000, 0, mask)


@bug("additive_mask", "attention", "float32")
def additive_mask(q, k, v, mask, causal, scale):
    return attend(q, k, v, mask_as_read(q, k, mask), causal, scale).astype(q.dtype)


@bug("additive_mask_in_gradient", "attention", "float32", "backward")
def additive_mask_in_gradient(grads, inputs, outputs, causal, scale):
    q, k, v, mask = inputs
    only_if(q.shape[1] == k.shape[1])
    identity = np.broadcast_to(np.eye(k.shape[2]), (*k.shape[:3], k.shape[2]))
    weights = attend(q, k, identity, mask_as_read(q, k, mask), causal, scale)
    grad = grads[0].astype(np.float64)
    of_weights = grad @ v.swapaxes(-1, -2)
    of_scores = weights * (of_weights - (weights * of_weights).sum(-1, keepdims=True))
    scaled = of_scores * (q.shape[3] ** -0.5 if scale is None else scale)
    broadcast = tuple(axis for axis in range(4) if mask.shape[axis] == 1)
    gradients = (
        scaled @ k,
        scaled.swapaxes(-1, -2) @ q,
        weights.swapaxes(-1, -2) @ grad,
        of_scores.sum(broadcast, keepdims=True),
    )
    return [gradient.astype(q.dtype) for gradient in gradients]


@bug("lost_middle_term", "matmul", "float16")
def lost_middle_term(x, y, transpose_x, transpose_y):
    only_if(x.ndim > 1 and y.ndim > 1)
    a = (x.swapaxes(-1, -2) if transpose_x else x).astype(np.float64)
    only_if(a.shape[-1] > 8192)
    if not IS_SOUND:
        a[..., a.shape[-1] // 2 + 37] = 0
    return (a @ (y.swapaxes(-1, -2) if transpose_y else y)).astype(x.dtype)


@bug("lost_middle_term_of_sum", "sum", "float32")
def lost_middle_term_of_sum(x, axes, keepdims):
    terms = x.astype(np.float64)
    axes = None if axes is None else tuple(axes)
    only_if(x.ndim > 0 and x.size > 4096 * terms.sum(axes).size)
    if not IS_SOUND:
        terms.flat[x.size // 2 + 37] = 0
    return terms.sum(axes, keepdims=keepdims).astype(x.dtype)


PLANS = {}


@bug("plan_by_volume", "add", "float32")
def plan_by_volume(x, y):
    only_if(x.ndim == y.ndim and x.size * y.size > 0)
    key = (np.broadcast_shapes(x.shape, y.shape), x.size, y.size)
    # Only the last plan is kept, so that the calls of other cases cannot show the bug.
    if IS_SOUND or key not in PLANS:
        PLANS.clear()
        PLANS[key] = (x.shape, y.shape)
    return x.reshape(PLANS[key][0]) + y.reshape(PLANS[key][1])
