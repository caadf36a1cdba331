"""Random ops. Each call makes a key from its seed."""

from __future__ import annotations

import jax.numpy as jnp
from jax import Array, random

from opconform.axes import Ints
from opconform.claim import Function


def uniform(shape: Ints, low: float, high: float, seed: int, dtype: str) -> Array:
    return random.uniform(random.key(seed), shape, dtype, low, high)


def normal(shape: Ints, mean: float, std: float, seed: int, dtype: str) -> Array:
    return mean + std * random.normal(random.key(seed), shape, dtype)


def randint(shape: Ints, low: int, high: int, seed: int, dtype: str) -> Array:
    return random.randint(random.key(seed), shape, low, high, dtype)


def randperm(n: int, seed: int, dtype: str) -> Array:
    return random.permutation(random.key(seed), jnp.arange(n, dtype=dtype))


def bernoulli(p: Array, seed: int) -> Array:
    return random.bernoulli(random.key(seed), p).astype(p.dtype)


def multinomial(weights: Array, samples: int, replacement: bool, seed: int) -> Array:
    shape = (samples, *weights.shape[:-1])
    drawn = random.categorical(random.key(seed), jnp.log(weights), -1, shape, replacement)
    return jnp.moveaxis(drawn, 0, -1).astype(jnp.int64)


OPS: dict[str, Function] = {
    "uniform": uniform,
    "normal": normal,
    "randint": randint,
    "randperm": randperm,
    "bernoulli": bernoulli,
    "multinomial": multinomial,
}
