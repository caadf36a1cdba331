"""Random ops. Each call seeds Paddle's default generators first."""

from __future__ import annotations

from typing import Any

import paddle
from paddle import Tensor
from paddle.nn import functional

from opconform.axes import Ints
from opconform.claim import Function
from opconform.errors import Unsupported


def _seeded(function: Function) -> Function:
    def call(*inputs: Tensor, seed: int, **attributes: Any) -> Any:
        paddle.seed(seed)
        return function(*inputs, **attributes)

    return call


def randint(shape: Ints, low: int, high: int, dtype: str) -> Tensor:
    if low < -(2**31) or high >= 2**31:
        raise Unsupported("Paddle's randint takes only ends that fit 32 bits")
    return paddle.randint(low, high, shape, dtype)


_FUNCTIONS: dict[str, Function] = {
    "uniform": lambda shape, low, high, dtype: paddle.uniform(shape, dtype, low, high),
    "normal": lambda shape, mean, std, dtype: paddle.tensor.random.gaussian(
        shape, mean, std, dtype=dtype
    ),
    "randint": randint,
    "randperm": lambda n, dtype: paddle.randperm(n, dtype),
    "bernoulli": paddle.bernoulli,
    "dropout": lambda x, p, training: functional.dropout(x, p, training=training),
    "multinomial": lambda weights, samples, replacement: paddle.multinomial(
        weights, samples, replacement
    ),
}

OPS = {op: _seeded(function) for op, function in _FUNCTIONS.items()}
