"""Random ops."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from opconform.aten.elementwise import plain
from opconform.aten.rules import Patterned, call, cast, dtype_name, rule, scaled, stand_in
from opconform.workload import need

DType = torch.dtype | None


def _draw(op: str, size: Sequence[int], dtype: DType, **attributes: Any) -> Any:
    name = dtype_name(dtype or torch.get_default_dtype())
    return call(op, shape=list(size), seed=0, dtype=name, **attributes)


def _add_standard(name: str, op: str, **attributes: float) -> None:
    rule(name, op)(lambda size, dtype=None: _draw(op, size, dtype, **attributes))
    rule(f"{name}_like", op)(
        lambda x, dtype=None: _draw(op, x.shape, dtype or x.dtype, **attributes)
    )


_add_standard("rand", "uniform", low=0, high=1)
_add_standard("randn", "normal", mean=0, std=1)


@rule("uniform", "uniform")
def uniform(x: Tensor, low: float, high: float) -> Any:
    return _draw("uniform", x.shape, x.dtype, low=low, high=high)


@rule("normal", "normal mul add")
def normal(first: Any, second: Any, third: Any = None, dtype: DType = None) -> Any:
    if third is None:
        mean, std = first, second
        shapes = [x.shape for x in (mean, std) if isinstance(x, Tensor)]
        shape = torch.broadcast_shapes(*shapes)
        standard = stand_in(shape, torch.result_type(mean, std))
        _draw("normal", shape, standard.dtype, mean=0, std=1)
        return plain("add", plain("mul", standard, std), mean)
    if isinstance(first, Tensor):
        return _draw("normal", first.shape, first.dtype, mean=second, std=third)
    return _draw("normal", third, dtype, mean=first, std=second)


@rule("exponential", "uniform log mul")
def exponential(x: Tensor, rate: float) -> Any:
    uniform(x, 0, 1)
    return scaled(call("log", stand_in(x.shape, x.dtype)), -1 / rate)


@rule("randint", "randint")
def randint(*args: Any, dtype: DType = None) -> Any:
    low, high, size = args[0] if len(args) == 3 else 0, args[-2], args[-1]
    dtype = dtype or torch.int64
    drawn = torch.int64 if dtype.is_floating_point or dtype == torch.bool else dtype
    _draw("randint", size, drawn, low=low, high=high)
    return cast(stand_in(size, drawn), dtype)


@rule("randint_like", "randint")
def randint_like(x: Tensor, *ends: int, dtype: DType = None) -> Any:
    return randint(*ends, x.shape, dtype=dtype or x.dtype)


@rule("random", "randint")
def random(x: Tensor, *ends: int | None) -> Any:
    # Without an end, as when a DataLoader draws its seed, all that the dtype holds can come.
    need(None not in ends and (ends or not x.is_floating_point()), "floats without a range")
    return randint(*(ends or [min(torch.iinfo(x.dtype).max, 2**62)]), x.shape, dtype=x.dtype)


@rule("randperm", "randperm")
def randperm(n: int, dtype: DType = None) -> Any:
    return call("randperm", n=n, seed=0, dtype=dtype_name(dtype or torch.int64))


@rule("bernoulli", "bernoulli")
def bernoulli(x: Tensor, p: Any = None) -> Any:
    if p is None or isinstance(p, Tensor):
        return call("bernoulli", x if p is None else p.expand(x.shape), seed=0)
    chances = stand_in(x.shape, x.dtype if x.is_floating_point() else torch.float32)
    return call("bernoulli", Patterned(chances, f"range={p},{p}"), seed=0)


@rule("native_dropout", "dropout")
def dropout(x: Tensor, p: float, training: bool | None) -> Any:
    return call("dropout", x, p=p, training=training is not False, seed=0)


@rule("native_dropout_backward", "mul")
def dropout_backward(grad: Tensor, mask: Tensor, scale: float) -> Any:
    return scaled(plain("mul", grad, mask), scale)


@rule("multinomial", "multinomial")
def multinomial(weights: Tensor, samples: int, replacement: bool) -> Any:
    return call("multinomial", weights, samples=samples, replacement=replacement, seed=0)
