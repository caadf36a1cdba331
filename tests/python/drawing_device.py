"""The random ops on NumPy's generators. `generator=` chooses one.

`flaws=A+B` spoils the calls whose seeds have the number of a flaw in bits 20 to 27, from 1 on.
"""

import numpy as np
import opconform

options = opconform.read_options(generator="PCG64", flaws="")
FLAWS = dict(enumerate(options["flaws"].split("+"), 1))
# The other generators go with the methods of GPU kernels, in float32.
is_like_a_gpu = options["generator"] != "PCG64"
device = opconform.Device("drawing")
FLOATS = ["float16", "float32", "float64"]


def flaw_of(seed):
    return FLAWS.get(seed >> 20 & 0xFF)


def generator(seed):
    if flaw_of(seed) == "low_bits_of_seed":
        seed &= 0xFFFF
    return np.random.Generator(getattr(np.random, options["generator"])(seed))


def units(seed, shape):
    if flaw_of(seed) == "seed_added_to_counter":
        return generator(0).random(seed % 4096 + np.prod(shape, dtype=int))[seed % 4096 :]
    draws = generator(seed).random(shape, np.float32 if is_like_a_gpu else np.float64).ravel()
    if flaw_of(seed) == "first_draw_follows_seed":
        draws[:1] = seed * 16807 % 2147483647 / 2147483647
    if flaw_of(seed) == "eight_bits":
        draws = np.floor(draws * 256) / 256
    if flaw_of(seed) == "antithetic":
        draws[1::2] = 1 - draws[: draws.size - 1 : 2]
    if flaw_of(seed) == "weak_lag":
        draws[4096::10] = (draws[:-4096:10] + 0.01) % 1
    if flaw_of(seed) == "stuck_lane":
        draws[63::64] /= 2
    if flaw_of(seed) == "one_draw_for_all_rows":
        draws = np.resize(draws[: shape[-1]], draws.size)
    return draws


def uniforms(seed, shape):
    return units(seed, shape).reshape(shape)


@device.forward("uniform", FLOATS)
def uniform(shape, low, high, seed, dtype):
    return np.asarray(low + (high - low) * uniforms(seed, shape)).astype(dtype)


@device.forward("normal", FLOATS)
def normal(shape, mean, std, seed, dtype):
    draws = generator(seed).standard_normal(shape)
    if is_like_a_gpu or flaw_of(seed) == "radius_shared_by_four":
        radii, angles = uniforms(seed, (2, draws.size // 2 + 1))
        if flaw_of(seed) == "radius_shared_by_four":
            radii[1::2] = radii[:-1:2]
        points = np.sqrt(-2 * np.log(1 - radii)) * np.exp(2j * np.pi * angles)
        draws = np.column_stack([points.real, points.imag]).ravel()[: draws.size].reshape(shape)
    if flaw_of(seed) == "sum_of_twelve":
        draws = generator(seed).random((12, *shape), np.float32).sum(0) - 6
    if flaw_of(seed) == "clipped":
        draws = np.clip(draws, -3.5, 3.5)
    if flaw_of(seed) == "too_wide":
        draws = draws * 1.02
    return np.asarray(mean + std * draws).astype(dtype)


@device.forward("randint", ["int8", "uint8", "int32", "int64"])
def randint(shape, low, high, seed, dtype):
    count = high - low
    if flaw_of(seed) == "modulo" or (is_like_a_gpu and count <= 2**24):
        offsets = generator(seed).integers(2**32, size=shape) % count
    elif flaw_of(seed) == "scaled_float":
        offsets = (generator(seed).random(shape, np.float32).astype(float) * count).astype(int)
    else:
        offsets = generator(seed).integers(count, size=shape)
    return np.asarray(low + offsets).astype(dtype)


@device.forward("randperm", ["int32", "int64"])
def randperm(n, seed, dtype):
    order = generator(seed).permutation(n)
    if is_like_a_gpu or flaw_of(seed) == "short_keys":
        keys = generator(seed).integers(2**16 if flaw_of(seed) == "short_keys" else 2**32, size=n)
        order = np.argsort(keys, kind="stable")
    if flaw_of(seed) == "one_cycle":
        order = np.roll(order, -1)[np.argsort(order)]
    return order.astype(dtype)


@device.forward("bernoulli", FLOATS)
def bernoulli(p, seed):
    chances = p * 1.02 if flaw_of(seed) == "too_likely" else p
    return np.asarray(uniforms(seed, p.shape) < chances).astype(p.dtype)


def masked(values, is_kept, p):
    wide = values.astype(np.promote_types(values.dtype, np.float32))
    with np.errstate(all="ignore"):
        return np.asarray(wide * is_kept * (1 / (1 - p) if p < 1 else 0)).astype(values.dtype)


@device.forward("dropout", FLOATS)
def dropout(x, p, training, seed):
    p = p if training else 0
    return masked(x, uniforms(seed, x.shape) >= p, p)


@device.backward("dropout", FLOATS)
def dropout_gradient(grads, inputs, outputs, p, training, seed):
    p = p if training else 0
    (x,), (y,) = inputs, outputs
    is_kept = uniforms(seed, x.shape) >= p
    if flaw_of(seed) == "mask_in_another_order":
        is_kept = is_kept.reshape(x.shape[::-1]).T
    if flaw_of(seed) == "zeros_count_as_dropped":
        is_kept = y != 0
    elif is_like_a_gpu:
        is_kept = np.where(x == 0, is_kept, y != 0)
    return (masked(grads[0], is_kept, p),)


def by_running_sum(rows, samples, seed):
    sums = rows.cumsum(-1, np.float32 if is_like_a_gpu else np.float64)
    targets = uniforms(seed, (len(rows), samples)) * sums[:, -1:].astype(float)
    if samples == 1:
        return (sums <= targets).sum(-1)
    return np.array([np.searchsorted(*row, "right") for row in zip(sums, targets, strict=True)])


def as_result(indices, rows, samples):
    return indices.astype(np.int64).reshape((*rows.shape[:-1], samples))


@device.forward("multinomial", FLOATS)
def multinomial(weights, samples, replacement, seed):
    rows = weights.reshape(-1, weights.shape[-1]).astype(float)
    if flaw_of(seed) == "half_is_heavier":
        rows[:, : rows.shape[1] // 2] *= 1.02
    if replacement:
        return as_result(by_running_sum(rows, samples, seed), weights, samples)
    with np.errstate(divide="ignore"):
        noise = generator(seed).gumbel(size=rows.shape)
        keys = (rows if flaw_of(seed) == "gumbel_without_log" else np.log(rows)) + noise
    return as_result(np.argsort(-keys)[:, :samples], weights, samples)


@device.forward("sample_top_k_top_p", FLOATS)
def sample(logits, top_k, top_p, temperature, samples, seed):
    rows = logits.reshape(-1, logits.shape[-1]).astype(np.float32 if is_like_a_gpu else float)
    scores = rows / (temperature * 1.05 if flaw_of(seed) == "too_warm" else temperature)
    order = np.argsort(-scores, kind="stable")
    ranked = np.take_along_axis(scores, order, -1)
    weights = np.exp(ranked - ranked[:, :1])
    total = weights.sum(-1, keepdims=True)
    k = min(top_k or rows.shape[1], rows.shape[1])
    weights[ranked < ranked[:, k - 1 : k]] = 0
    if flaw_of(seed) == "no_ties_in_top_k":
        weights[:, k:] = 0
    if top_p < 1:
        sums = weights.cumsum(-1)
        bar = top_p * (total if flaw_of(seed) == "top_p_before_top_k" else sums[:, -1:])
        shift = 2 if flaw_of(seed) == "top_p_keeps_one_more" else 1
        weights[:, shift:][sums[:, :-shift] >= bar] = 0
    ranks = by_running_sum(weights, samples, seed).astype(int).reshape(-1, samples)
    return as_result(np.take_along_axis(order, ranks, -1), logits, samples)
