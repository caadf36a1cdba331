"""Recurrences, mixtures of experts, and the merging of attention.

PyTorch has only the two cells and the grouped product. The others are composed as models compose
them: in float32 at least, and along a sequence in chunks or by a parallel scan.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from opconform.claim import Function

_CHUNK = 64


def _wide(x: Tensor) -> Tensor:
    return x.to(torch.promote_types(x.dtype, torch.float32))


def _require_shape(shape: Sequence[int], *tensors: Tensor | None) -> None:
    """Refuses what torch's functions would broadcast or pad."""
    for tensor in tensors:
        if tensor is not None and tuple(tensor.shape) != tuple(shape):
            raise ValueError(f"an input has shape {list(tensor.shape)}, not {list(shape)}")


def _or_zeros(given: Tensor | None, like: Tensor, *shape: int) -> Tensor:
    _require_shape(shape, given)
    return like.new_zeros(shape) if given is None else given


def merge_attention(x: Tensor, x_lse: Tensor, y: Tensor, y_lse: Tensor) -> tuple[Tensor, Tensor]:
    _require_shape(x.shape, y)
    _require_shape(x.shape[:2], x_lse, y_lse)
    x_log, y_log = _wide(x_lse), _wide(y_lse)
    lse = torch.logaddexp(x_log, y_log)
    shift = lse.masked_fill(lse == -math.inf, 0)
    out = (x_log - shift).exp()[..., None] * x + (y_log - shift).exp()[..., None] * y
    return out.to(x.dtype), lse.to(x_lse.dtype)


def lstm_cell(
    x: Tensor,
    weight_ih: Tensor,
    weight_hh: Tensor,
    bias_ih: Tensor | None,
    bias_hh: Tensor | None,
    h: Tensor | None,
    c: Tensor | None,
) -> tuple[Tensor, Tensor]:
    state = [_or_zeros(given, x, x.size(0), weight_hh.size(1)) for given in (h, c)]
    return torch.lstm_cell(x, state, weight_ih, weight_hh, bias_ih, bias_hh)


def gru_cell(
    x: Tensor,
    weight_ih: Tensor,
    weight_hh: Tensor,
    bias_ih: Tensor | None,
    bias_hh: Tensor | None,
    h: Tensor | None,
) -> Tensor:
    h = _or_zeros(h, x, x.size(0), weight_hh.size(1))
    return torch.gru_cell(x, h, weight_ih, weight_hh, bias_ih, bias_hh)


def causal_conv1d(
    x: Tensor, weight: Tensor, bias: Tensor | None, state: Tensor | None, silu: bool
) -> tuple[Tensor, Tensor]:
    batch, channels, length = x.shape
    window = weight.size(1)
    _require_shape((channels, max(window, 1)), weight)
    samples = _wide(torch.cat([_or_zeros(state, x, batch, channels, window - 1), x], -1))
    out = _wide(_or_zeros(bias, x, channels))[:, None]
    for i, tap in enumerate(_wide(weight).unbind(1)):
        out = out + tap[:, None] * samples[..., i : i + length]
    return (functional.silu(out) if silu else out).to(x.dtype), samples[..., length:].to(x.dtype)


def _parallel_scan(decays: Tensor, terms: Tensor) -> Tensor:
    """h[t] = decays[t] * h[t - 1] + terms[t] along the last axis, by combining neighbours."""
    length = terms.size(-1)
    if length < 2:
        return terms
    pairs = length // 2
    early, late = (slice(first, 2 * pairs, 2) for first in (0, 1))
    odd = _parallel_scan(
        decays[..., late] * decays[..., early],
        decays[..., late] * terms[..., early] + terms[..., late],
    )
    later_even = decays[..., 2::2] * odd[..., : (length - 1) // 2] + terms[..., 2::2]
    even = torch.cat([terms[..., :1], later_even], -1)
    return torch.cat([torch.stack([even[..., :pairs], odd], -1).flatten(-2), even[..., pairs:]], -1)


def selective_scan(
    x: Tensor,
    dt: Tensor,
    a: Tensor,
    b: Tensor,
    c: Tensor,
    d: Tensor | None,
    z: Tensor | None,
    dt_bias: Tensor | None,
    state: Tensor | None,
    softplus: bool,
) -> tuple[Tensor, Tensor]:
    batch, channels, length = x.shape
    _require_shape(x.shape, dt, z)
    _require_shape((batch, a.size(1), length), b, c)
    state = _or_zeros(state, x, batch, channels, a.size(1))
    u = _wide(x)
    delta = _wide(dt) if dt_bias is None else _wide(dt) + _wide(dt_bias)[:, None]
    if softplus:
        # The default threshold of 20 is too low for float64.
        delta = functional.softplus(delta, threshold=40)
    # The initial state is the term of a step before the first.
    decays = functional.pad(delta[:, :, None] * _wide(a)[..., None], (1, 0)).exp()
    terms = torch.cat([_wide(state)[..., None], (delta * u)[:, :, None] * _wide(b)[:, None]], -1)
    h = _parallel_scan(decays, terms)
    y = (h[..., 1:] * _wide(c)[:, None]).sum(2)
    if d is not None:
        y = y + _wide(d)[:, None] * u
    if z is not None:
        y = y * functional.silu(_wide(z))
    return y.to(x.dtype), h[..., -1].to(state.dtype)


def _delta_rule_in_chunks(
    q: Tensor, k: Tensor, v: Tensor, g: Tensor, beta: Tensor, state: Tensor
) -> tuple[Tensor, Tensor]:
    """On [batch, heads, chunks, steps, width]. A chunk's corrections solve a triangular system."""
    steps = q.size(-2)
    causal = torch.ones(steps, steps, dtype=torch.bool, device=q.device).tril()
    logs = g.cumsum(-2)
    decays = (logs - logs.mT).masked_fill(~causal, -math.inf).exp()
    system = (beta * k @ k.mT * decays).tril(-1)
    targets, keys = (
        torch.linalg.solve_triangular(system, side, upper=False, unitriangular=True)
        for side in (beta * v, beta * k * logs.exp())
    )
    scores = (q @ k.mT * decays).tril()
    last = logs[..., -1:, :]
    parts = (targets, keys, scores, q * logs.exp(), k * (last - logs).exp(), last.exp())
    outputs = []
    for target, key, score, query, late_key, decay in zip(
        *(part.unbind(2) for part in parts), strict=True
    ):
        corrections = target - key @ state
        outputs.append(query @ state + score @ corrections)
        state = decay * state + late_key.mT @ corrections
    return torch.cat(outputs, 2), state


def gated_delta_rule(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    g: Tensor,
    beta: Tensor,
    state: Tensor | None,
    scale: float | None,
    normalize: bool,
) -> tuple[Tensor, Tensor]:
    batch, length, heads, width = q.shape
    _require_shape(q.shape, k)
    _require_shape(q.shape[:3], g, beta)
    state = _or_zeros(state, q, batch, heads, width, v.size(3))
    q, k = _wide(q), _wide(k)
    if normalize:
        q, k = (x * torch.rsqrt((x * x).sum(-1, keepdim=True) + 1e-6) for x in (q, k))
    q = q * (width**-0.5 if scale is None else scale)
    steps = max(min(length, _CHUNK), 1)
    chunks = max(math.ceil(length / steps), 1)

    def chunked(x: Tensor) -> Tensor:
        padded = functional.pad(_wide(x).transpose(1, 2), (0, 0, 0, chunks * steps - length))
        return torch.unflatten(padded, 2, (chunks, steps))

    out, final = _delta_rule_in_chunks(
        chunked(q),
        chunked(k),
        chunked(v),
        chunked(g[..., None]),
        chunked(beta[..., None]),
        _wide(state),
    )
    return out[:, :, :length].transpose(1, 2).to(v.dtype), final.to(state.dtype)


def moe_route(
    logits: Tensor,
    bias: Tensor | None,
    k: int,
    score: str,
    renormalize: bool,
    scale: float,
    groups: int,
    top_groups: int | None,
) -> tuple[Tensor, Tensor]:
    scores = _wide(logits).softmax(-1) if score == "softmax" else _wide(logits).sigmoid()
    keys = (scores if bias is None else scores + bias).detach()
    grouped = torch.unflatten(keys, 1, (groups, keys.size(1) // groups))
    if top_groups is not None:
        counted = 1 if bias is None else min(2, grouped.size(2))
        best = grouped.topk(counted).values.sum(-1).topk(top_groups).indices
        dropped = torch.ones_like(grouped[..., 0], dtype=torch.bool).scatter(1, best, False)
        keys = grouped.masked_fill(dropped[..., None], -math.inf).flatten(1)
    indices = keys.topk(k).indices
    weights = scores.gather(1, indices)
    if renormalize:
        weights = weights / (weights.sum(-1, keepdim=True) + 1e-20)
    return (weights * scale).to(logits.dtype), indices


def moe_combine(x: Tensor, indices: Tensor, weights: Tensor, ignore_index: int) -> Tensor:
    _require_shape(indices.shape, weights)
    dropped = indices == ignore_index
    rows = functional.embedding(indices.masked_fill(dropped, 0), _wide(x))
    terms = (
        rows.masked_fill(dropped[..., None], 0) * _wide(weights).masked_fill(dropped, 0)[..., None]
    )
    return terms.sum(1).to(x.dtype)


def _with_aligned_rows(x: Tensor) -> Tensor:
    """The grouped product takes only rows, or columns, that start at multiples of 16 bytes."""
    if x.stride(-1) != 1 and x.stride(-2) == 1:
        return _with_aligned_rows(x.mT).mT
    unit = 16 // x.element_size()
    *outer, last = x.stride()
    is_aligned = x.storage_offset() % unit == 0 and all(step % unit == 0 for step in outer)
    if last == 1 and is_aligned and outer[-1] >= max(x.size(-1), 1):
        return x
    return functional.pad(x, (0, unit - x.size(-1) % unit)).contiguous()[..., : x.size(-1)]


def grouped_matmul(x: Tensor, weight: Tensor, ends: Tensor) -> Tensor:
    if (x.ndim, weight.ndim) != (2, 3):
        raise ValueError("x must be a matrix, and weight a matrix for each expert")
    if x.dtype == torch.float64:
        raise NotImplementedError("the grouped product is not implemented for float64")
    ends = ends.to(torch.int32, memory_format=torch.contiguous_format, copy=True)
    product = torch._grouped_mm(_with_aligned_rows(x), _with_aligned_rows(weight), ends)
    if product.requires_grad:
        product.register_hook(_with_aligned_rows)
    return product


OPS: dict[str, Function] = {
    "grouped_matmul": grouped_matmul,
    "merge_attention": merge_attention,
    "lstm_cell": lstm_cell,
    "gru_cell": gru_cell,
    "causal_conv1d": causal_conv1d,
    "selective_scan": selective_scan,
    "gated_delta_rule": gated_delta_rule,
    "moe_route": moe_route,
    "moe_combine": moe_combine,
}
