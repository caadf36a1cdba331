"""Gathers and scatters."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional

from opconform.claim import Function
from opconform.torch_ops.shape import at_least_1d

REDUCTIONS = {"add": "sum", "mul": "prod", "max": "amax", "min": "amin"}


def non_negative(indices: Tensor, x: Tensor, axis: int) -> Tensor:
    """Of torch's gathers and scatters, only subscripts take negative indices."""
    return torch.where(indices < 0, indices + at_least_1d(x).size(axis), indices)


def gather(x: Tensor, indices: Tensor, axis: int) -> Tensor:
    positions = non_negative(indices, x, axis).flatten()
    selected = torch.index_select(at_least_1d(x), axis, positions)
    axis %= selected.ndim
    return selected.reshape((*x.shape[:axis], *indices.shape, *x.shape[axis + 1 :]))


def take_along_axis(x: Tensor, indices: Tensor, axis: int) -> Tensor:
    return torch.take_along_dim(x, non_negative(indices, x, axis).long(), axis)


def put_along_axis(x: Tensor, indices: Tensor, values: Tensor, axis: int, reduce: str) -> Tensor:
    indices = non_negative(indices, x, axis)
    if reduce == "none":
        return torch.scatter(x, axis, indices, values)
    return torch.scatter_reduce(x, axis, indices, values, REDUCTIONS[reduce])


def scatter_nd_add(x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    return torch.index_put(x, indices.unbind(-1), updates, accumulate=True)


def index_put(x: Tensor, indices: Tensor, values: Tensor, accumulate: bool) -> Tensor:
    return torch.index_put(x, indices.unbind(-1), values, accumulate)


def embedding(weight: Tensor, indices: Tensor, padding_index: int | None) -> Tensor:
    return functional.embedding(non_negative(indices, weight, 0), weight, padding_index)


def embedding_bag(
    weight: Tensor,
    indices: Tensor,
    offsets: Tensor,
    per_sample_weights: Tensor | None,
    mode: str,
    padding_index: int | None,
) -> Tensor:
    return functional.embedding_bag(
        indices,
        weight,
        offsets,
        mode=mode,
        per_sample_weights=per_sample_weights,
        padding_idx=padding_index,
    )


OPS: dict[str, Function] = {
    "gather": gather,
    "take_along_axis": take_along_axis,
    "gather_nd": lambda x, indices: x[indices.unbind(-1)],
    "put_along_axis": put_along_axis,
    "scatter_nd_add": scatter_nd_add,
    "index_put": index_put,
    "masked_scatter": torch.masked_scatter,
    "embedding": embedding,
    "embedding_bag": embedding_bag,
    "repeat_interleave": lambda x, repeats, axis: torch.repeat_interleave(x, repeats, axis),
    "masked_select": torch.masked_select,
    "nonzero": torch.argwhere,
}
