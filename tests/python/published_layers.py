"""A device that follows the published definitions one step at a time, for ops that torch lacks."""

import math

import opconform.torch
import torch
from torch.nn.functional import silu as swish

device = opconform.torch.Device("published")
torch.set_num_threads(1)


def defined(function):
    for claim in (device.forward, device.autograd):
        claim(function.__name__, ["float32", "float64"])(function)


def stacked(steps, like, axis):
    return torch.stack(steps, axis) if steps else like.clone()


@defined
def merge_attention(x, x_lse, y, y_lse):
    logs = torch.stack([x_lse, y_lse])
    has_keys = (logs != -math.inf).any(0)
    weights = logs.softmax(0).where(has_keys, 0)[..., None]
    return weights[0] * x + weights[1] * y, logs.logsumexp(0)


@defined
def causal_conv1d(x, weight, bias, state, silu):
    window = x.new_zeros(*x.shape[:2], weight.size(1) - 1) if state is None else state
    steps = []
    for sample in x.unbind(2):
        window = torch.cat([window, sample[..., None]], 2)
        steps.append((window * weight).sum(2) + (0 if bias is None else bias))
        window = window[..., 1:]
    y = stacked(steps, x, 2)
    return swish(y) if silu else y, window


@defined
def selective_scan(x, dt, a, b, c, d, z, dt_bias, state, softplus):
    h = x.new_zeros(x.size(0), *a.shape) if state is None else state
    delta = dt if dt_bias is None else dt + dt_bias[:, None]
    delta = torch.logaddexp(delta, torch.zeros_like(delta)) if softplus else delta
    steps = []
    for t in range(x.size(2)):
        step = delta[:, :, t, None]
        h = (step * a).exp() * h + step * b[:, None, :, t] * x[:, :, t, None]
        steps.append((h * c[:, None, :, t]).sum(2))
    y = stacked(steps, x, 2) + (0 if d is None else d[:, None] * x)
    return y if z is None else y * swish(z), h


@defined
def gated_delta_rule(q, k, v, g, beta, state, scale, normalize):
    if normalize:
        q, k = (x / (x.square().sum(3, keepdim=True) + 1e-6).sqrt() for x in (q, k))
    q = q * (1 / math.sqrt(q.size(3)) if scale is None else scale)
    s = q.new_zeros(q.size(0), *q.shape[2:], v.size(3)) if state is None else state
    steps = []
    for t in range(q.size(1)):
        key = k[:, t, :, :, None]
        s = s * g[:, t, :, None, None].exp()
        s = s + key * (beta[:, t, :, None] * (v[:, t] - (s * key).sum(2)))[:, :, None]
        steps.append((s * q[:, t, :, :, None]).sum(2))
    return stacked(steps, v, 1), s


@defined
def moe_route(logits, bias, k, score, renormalize, scale, groups, top_groups):
    scores = logits.softmax(1) if score == "softmax" else logits.sigmoid()
    size = logits.size(1) // groups
    chosen = []
    for keys in (scores if bias is None else scores + bias).tolist():
        # Ties go to the last expert, which is not where the other devices send them.
        ranked = sorted(range(len(keys)), key=keys.__getitem__)[::-1]
        members = [[keys[e] for e in ranked if e // size == group] for group in range(groups)]
        worth = [sum(best[: 1 if bias is None else 2]) for best in members]
        kept = sorted(range(groups), key=worth.__getitem__)[::-1][:top_groups]
        chosen.append([e for e in ranked if e // size in kept][:k])
    indices = torch.tensor(chosen, dtype=torch.int64).reshape(-1, k)
    weights = scores.gather(1, indices)
    return scale * (weights / weights.sum(1, keepdim=True) if renormalize else weights), indices


@defined
def moe_combine(x, indices, weights, ignore_index):
    tokens, slots = (indices != ignore_index).nonzero(as_tuple=True)
    terms = x[indices[tokens, slots]] * weights[tokens, slots, None]
    return x.new_zeros(indices.size(0), x.size(1)).index_add(0, tokens, terms)
