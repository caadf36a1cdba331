"""The serving ops in plain NumPy, written from their definitions and computed in float64."""

import itertools

import numpy as np
import opconform

device = opconform.Device("serving")
DTYPES = ["float16", "float32", "float64"]
np.seterr(all="ignore")


def weights_of(q, k, scale, causal, window=None, softcap=None):
    """[heads, queries, keys], for one sequence."""
    scores = np.einsum("qhe,khe->hqk", q, k) * (q.shape[2] ** -0.5 if scale is None else scale)
    if softcap is not None:
        scores = softcap * np.tanh(scores / softcap)
    behind = np.arange(len(q))[:, None] + len(k) - len(q) - np.arange(len(k))
    if causal:
        scores = np.where((behind >= 0) & (behind < (window or len(k))), scores, -np.inf)
    largest = scores.max(-1, keepdims=True, initial=-np.inf)
    weights = np.exp(scores - largest)
    return np.where(largest == -np.inf, 0, weights / weights.sum(-1, keepdims=True))


def widened(q, k, v):
    """In float64, with a head of k and of v for each head of q."""
    repeated = (x.astype(float).repeat(q.shape[1] // x.shape[1], 1) for x in (k, v))
    return q.astype(float), *repeated


def attend(q, k, v, *settings):
    q, k, v = widened(q, k, v)
    return np.einsum("hqk,khd->qhd", weights_of(q, k, *settings), v)


def slices(offsets):
    return [slice(*ends) for ends in itertools.pairwise(offsets)]


@device.forward("paged_attention", DTYPES)
def paged_attention(q, k_cache, v_cache, table, lengths, offsets, scale, window, softcap):
    out = np.empty((*q.shape[:2], v_cache.shape[3]), q.dtype)
    for b, own in enumerate(slices(np.arange(len(q) + 1) if offsets is None else offsets)):
        block, row = np.divmod(np.arange(lengths[b]), k_cache.shape[1])
        k, v = k_cache[table[b, block], row], v_cache[table[b, block], row]
        out[own] = attend(q[own], k, v, scale, True, window, softcap)
    return out


@device.forward("varlen_attention", DTYPES)
def varlen_attention(q, k, v, query_offsets, key_offsets, causal, scale):
    out = np.empty((*q.shape[:2], v.shape[2]), q.dtype)
    for queries, keys in zip(slices(query_offsets), slices(key_offsets), strict=True):
        out[queries] = attend(q[queries], k[keys], v[keys], scale, causal)
    return out


@device.forward("cache_write", [*DTYPES, "int8"])
def cache_write(k, v, k_cache, v_cache, slots):
    for rows, cache in ((k, k_cache), (v, v_cache)):
        cache[np.divmod(slots[slots >= 0], max(cache.shape[1], 1))] = rows[slots >= 0]


@device.forward("grouped_matmul", DTYPES)
def grouped_matmul(x, weight, ends):
    out = np.empty((len(x), weight.shape[2]), x.dtype)
    for rows, matrix in zip(slices([0, *ends]), weight, strict=True):
        out[rows] = x[rows].astype(float) @ matrix.astype(float)
    return out
