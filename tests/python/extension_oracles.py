"""The extensions that PyTorch has no function for, composed from their published definitions.

Each computes in float32 at least, and autograd gives its gradient. Where kernels differ, it takes
the way that the portable ones do not.
"""

import itertools
import math

import opconform.torch
import torch
from opconform import torch_ops
from torch.nn import functional

torch.set_num_threads(1)
device = opconform.torch.Device("oracles")
PLAIN = torch_ops.functions(device.torch_device)


def claim(op, function, dtypes=("float32",), backward=True):
    device.forward(op, dtypes)(function)
    if backward:
        device.autograd(op, dtypes)(function)


def attend(q, k, v, mask, causal, scale, bottom_right=True, **added):
    """On [..., heads, length, width]. Gives the output and the logsumexp."""
    k, v = (x.repeat_interleave(q.size(-3) // x.size(-3), -3) for x in (k, v))
    scores = q @ k.mT * (q.size(-1) ** -0.5 if scale is None else scale)
    if added.get("softcap"):
        scores = added["softcap"] * torch.tanh(scores / added["softcap"])
    queries, keys = scores.shape[-2:]
    behind = torch.arange(queries)[:, None] + (keys - queries) * bottom_right - torch.arange(keys)
    if "slopes" in added:
        # Causal kernels add the key's own position, which differs by a constant in each row.
        scores = scores + added["slopes"][:, None, None] * (
            torch.arange(keys) if causal else -behind.abs()
        )
    visible = (behind >= 0) | (not causal)
    for side, distance in (("window_left", behind), ("window_right", -behind)):
        if added.get(side, -1) >= 0:
            visible = visible & (distance <= added[side])
    if mask is not None and mask.dtype == torch.bool:
        visible = visible & mask
    elif mask is not None:
        scores = scores + mask
    scores = scores.masked_fill(~visible, -math.inf)
    if "sinks" in added:
        sinks = added["sinks"][:, None, None].expand(*scores.shape[:-1], 1)
        scores = torch.cat([scores, sinks], -1)
    is_empty = (scores == -math.inf).all(-1, keepdim=True)
    weights = scores.masked_fill(is_empty, 0).softmax(-1).masked_fill(is_empty, 0)
    return weights[..., :keys] @ v, scores.logsumexp(-1)


def attend_to_each(q, sequences, *settings, **added):
    """`sequences` has the queries' rows of q, the keys and the values of each."""
    parts = [
        attend(*(x.transpose(0, 1) for x in (q[rows], k, v)), None, *settings, **added)
        for rows, k, v in sequences
    ]
    return tuple(torch.cat([part[i].transpose(0, 1) for part in parts]) for i in (0, 1))


def slices(offsets):
    return [slice(*ends) for ends in itertools.pairwise(offsets.tolist())] or [slice(0)]


def varlen(q, k, v, query_offsets, key_offsets, causal, scale, **added):
    pairs = zip(slices(query_offsets), slices(key_offsets), strict=True)
    sequences = [(queries, k[keys], v[keys]) for queries, keys in pairs]
    return attend_to_each(q, sequences, causal, scale, **added)


def paged(q, k_cache, v_cache, table, lengths, offsets, scale, window, **added):
    sequences = []
    for b, rows in enumerate(slices(torch.arange(len(q) + 1) if offsets is None else offsets)):
        keys = torch.arange(lengths[b] if len(lengths) else 0)
        blocks = table[b, keys // k_cache.size(1)] if len(lengths) else keys
        sequences.append((rows, *(x[blocks, keys % x.size(1)] for x in (k_cache, v_cache))))
    return attend_to_each(q, sequences, True, scale, window_left=(window or 0) - 1, **added)


def attention_extension(base, heads_axis, extension):
    def function(q, k, v, *others, **attributes):
        if extension == "float8":
            *others, k_scale, v_scale = others
            shape = [-1] + [1] * (k.ndim - heads_axis - 1)
            k, v = k.to(q.dtype) * k_scale.reshape(shape), v.to(q.dtype) * v_scale.reshape(shape)
        elif extension in ("alibi", "sinks"):
            *others, attributes["slopes" if extension == "alibi" else "sinks"] = others
        if base is attend:
            attributes.setdefault("bottom_right", False)
        out, lse = base(q, k, v, *others, **attributes)
        return (out, lse) if extension == "lse" else out

    return function


for name, base, heads_axis, more in (
    ("attention", attend, 1, ["window", "softcap"]),
    ("varlen_attention", varlen, 1, ["window", "softcap"]),
    ("paged_attention", paged, 2, []),
):
    for extension in ["alibi", "sinks", "lse", "float8", *more]:
        function = attention_extension(base, heads_axis, extension)
        claim(f"{name}.{extension}", function, backward=base is not paged and extension != "float8")


def rms_norm_statistics(x, weight, axis, epsilon):
    axes = list(range(axis % max(x.ndim, 1), x.ndim))
    rstd = (x.square().mean(axes, keepdim=True) + epsilon).rsqrt()
    return x * rstd * (1 if weight is None else weight), rstd


def wide_matmul(x, y, **transposes):
    return PLAIN["matmul"](x.float(), y.float(), **transposes)


def rope_with_float32_tables(x, cos, sin, interleaved):
    return PLAIN["rope"](x.float(), cos, sin, interleaved).to(x.dtype)


def rope_at_positions(x, cos, sin, positions, interleaved):
    return PLAIN["rope"](x, cos[positions][:, None], sin[positions][:, None], interleaved)


def partial_rope(x, cos, sin, interleaved, rotary_width):
    rotated = PLAIN["rope"](x[..., :rotary_width], cos, sin, interleaved)
    return torch.cat([rotated, x[..., rotary_width:]], -1)


claim("rms_norm.statistics", rms_norm_statistics)
claim("rms_norm.statistics.with_gradient", rms_norm_statistics)
claim("varlen_attention.lse.with_gradient", varlen)
claim("matmul.wide", wide_matmul, ["float16"])
claim("matmul.half_x", wide_matmul, ["float16"])
claim("matmul.half_y", wide_matmul)
claim("rope.float32_tables", rope_with_float32_tables, ["float16"])
claim("rope.positions", rope_at_positions)
claim("rope.partial", partial_rope)


def padded(x, before, after, value=0.0):
    ends = [extent for pair in reversed(list(zip(before, after, strict=True))) for extent in pair]
    return functional.pad(x, ends, value=value)


def convolution(op):
    return lambda x, weight, bias, padding, padding_end, **others: PLAIN[op](
        padded(x, padding, padding_end), weight, bias, **others
    )


def transposed_convolution(op):
    def function(x, weight, bias, padding, padding_end, output_padding, **others):
        whole = PLAIN[op](x, weight, None, **others)
        # Whatever output_padding adds beyond the whole result is zero.
        longer = padded(whole, [0] * len(padding), output_padding)
        out = padded(longer, [-n for n in padding], [-n for n in padding_end])
        return out if bias is None else out + bias.reshape(-1, *[1] * len(padding))

    return function


def windows(x, value, beyond, kernel, stride, padding, padding_end, ceil_mode, dilation=None):
    """Each window's taps along a new last axis: `value` in the padding, and `beyond` past it."""
    extents, x = x.shape[2:], padded(x, padding, padding_end, value)
    for i, extent in enumerate(extents):
        step = dilation[i] if dilation else 1
        span = (kernel[i] - 1) * step + 1
        last = (x.size(2 + i) - span + (stride[i] - 1) * ceil_mode) // stride[i]
        last -= ceil_mode and last * stride[i] >= extent + padding[i]
        x = x.movedim(2 + i, -1)
        x = padded(x, [0], [last * stride[i] + span - x.size(-1)], beyond)
        x = x.movedim(-1, 2 + i).unfold(2 + i, span, stride[i])[..., ::step]
    return x.flatten(2 + len(extents))


def max_pool(x, **window):
    return windows(x, -math.inf, -math.inf, **window).amax(-1)


def average_pool(x, count_include_pad, **window):
    counts = windows(torch.ones_like(x), float(count_include_pad), 0, **window).sum(-1)
    return windows(x, 0, 0, **window).sum(-1) / counts


for rank in (1, 2, 3):
    claim(f"conv{rank}d.asymmetric", convolution(f"conv{rank}d"))
    claim(f"conv_transpose{rank}d.asymmetric", transposed_convolution(f"conv_transpose{rank}d"))
for rank in (2, 3):
    claim(f"max_pool{rank}d.asymmetric", max_pool)
    claim(f"avg_pool{rank}d.asymmetric", average_pool)


def in_place(op):
    def function(x, *others, **attributes):
        x.copy_(PLAIN[op](x, *others, **attributes))

    return function


for name in (
    "rope",
    "layer_norm",
    "rms_norm",
    "group_norm",
    "batch_norm",
    "softmax",
    "log_softmax",
):
    device.forward(f"{name}.in_place", ["float32"], min_rank=1, min_extent=1)(in_place(name))
claim("slice_scatter.in_place", in_place("slice_scatter"), backward=False)
