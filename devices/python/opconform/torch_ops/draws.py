"""Random ops. Each call seeds PyTorch's default generators first."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from opconform.axes import Ints
from opconform.claim import Function


def _seeded(function: Function) -> Function:
    def call(*inputs: Tensor, seed: int, **attributes: Any) -> Any:
        torch.manual_seed(seed)
        return function(*inputs, **attributes)

    return call


def sample_top_k_top_p(
    logits: Tensor, top_k: int | None, top_p: float, temperature: float, samples: int
) -> Tensor:
    """PyTorch has no such op. As in its users' samplers, halves are widened first."""
    if not (0 <= top_p <= 1 and temperature > 0 and (top_k is None or top_k > 0)):
        raise ValueError("top_k, top_p or temperature is out of range")
    scores = logits.to(torch.promote_types(logits.dtype, torch.float32)) / temperature
    if top_k is not None:
        kth = scores.topk(min(top_k, scores.size(-1))).values[..., -1:]
        scores = scores.masked_fill(scores < kth, -torch.inf)
    if top_p < 1:
        ascending, order = scores.sort()
        is_dropped = ascending.softmax(-1).cumsum(-1) <= 1 - top_p
        is_dropped[..., -1] = False
        scores = scores.masked_fill(is_dropped.scatter(-1, order, is_dropped), -torch.inf)
    return torch.multinomial(scores.softmax(-1), samples, replacement=True)


def random_ops(device: torch.device) -> dict[str, Function]:
    def empty(shape: Ints, dtype: str) -> Tensor:
        return torch.empty(shape, dtype=getattr(torch, dtype), device=device)

    functions: dict[str, Function] = {
        "uniform": lambda shape, low, high, dtype: empty(shape, dtype).uniform_(low, high),
        "normal": lambda shape, mean, std, dtype: empty(shape, dtype).normal_(mean, std),
        "randint": lambda shape, low, high, dtype: torch.randint(
            low, high, shape, dtype=getattr(torch, dtype), device=device
        ),
        "randperm": lambda n, dtype: torch.randperm(n, dtype=getattr(torch, dtype), device=device),
        "bernoulli": torch.bernoulli,
        "dropout": functional.dropout,
        "multinomial": lambda weights, samples, replacement: torch.multinomial(
            weights, samples, replacement
        ),
        "sample_top_k_top_p": sample_top_k_top_p,
    }
    return {op: _seeded(function) for op, function in functions.items()}
