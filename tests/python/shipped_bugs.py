"""A NumPy device with one bug of a kind that has shipped. Each declines the calls that its bug
cannot touch, which keeps a run of the standard tier short."""

import numpy as np
import opconform

BUG = opconform.read_options(bug="", sound="no")
np.seterr(all="ignore")
device = opconform.Device("shipped_bugs")
IS_SOUND = BUG["sound"] == "yes"


def bug(name, op, dtype):
    def register(kernel):
        if name == BUG["bug"]:
            device.forward(op, dtypes=[dtype])(kernel)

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
