"""Gathers and scatters."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional

from opconform.claim import Function
from opconform.torch_ops.shape import at_least_1d


def _non_negative(indices: Tensor, x: Tensor, axis: int) -> Tensor:
    """Of torch's gathers and scatters, only subscripts take negative indices."""
    return torch.where(indices < 0, indices + at_least_1d(x).size(axis), indices)


def gather(x: Tensor, indices: Tensor, axis: int) -> Tensor:
    positions = _non_negative(indices, x, axis).flatten()
    selected = torch.index_select(at_least_1d(x), axis, positions)
    axis %= selected.ndim
    return selected.reshape((*x.shape[:axis], *indices.shape, *x.shape[axis + 1 :]))


def take_along_axis(x: Tensor, indices: Tensor, axis: int) -> Tensor:
    return torch.take_along_dim(x, _non_negative(indices, x, axis).long(), axis)


def put_along_axis(x: Tensor, indices: Tensor, values: Tensor, axis: int, reduce: str) -> Tensor:
    indices = _non_negative(indices, x, axis)
    if reduce == "none":
        return torch.scatter(x, axis, indices, values)
    name = {"add": "sum", "mul": "prod", "max": "amax", "min": "amin"}[reduce]
    return torch.scatter_reduce(x, axis, indices, values, name)


def scatter_nd_add(x: Tensor, indices: Tensor, updates: Tensor) -> Tensor:
    return torch.index_put(x, indices.unbind(-1), updates, accumulate=True)


def embedding(weight: Tensor, indices: Tensor, padding_index: int | None) -> Tensor:
    return functional.embedding(_non_negative(indices, weight, 0), weight, padding_index)


OPS: dict[str, Function] = {
    "gather": gather,
    "take_along_axis": take_along_axis,
    "gather_nd": lambda x, indices: x[indices.unbind(-1)],
    "put_along_axis": put_along_axis,
    "scatter_nd_add": scatter_nd_add,
    "embedding": embedding,
    "masked_select": torch.masked_select,
    "nonzero": torch.argwhere,
}
