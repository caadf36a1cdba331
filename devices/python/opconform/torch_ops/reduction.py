"""Reductions, scans and ordering."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from opconform.axes import Ints, distinct_axes
from opconform.claim import Function
from opconform.torch_ops.shape import at_least_1d


def _axes_or_all(x: Tensor, axes: Ints | None) -> Ints:
    return list(range(max(x.ndim, 1))) if axes is None else axes


def prod(x: Tensor, axes: Ints | None, keepdims: bool) -> Tensor:
    if axes is None and not keepdims:
        return torch.prod(x, dtype=x.dtype)
    reduced = distinct_axes(_axes_or_all(x, axes), x.ndim)
    if len(reduced) == 1:
        return torch.prod(x, reduced[0], keepdims, dtype=x.dtype)
    # torch takes one axis, so several are merged into the last.
    merged = x.movedim(reduced, list(range(-len(reduced), 0))).flatten(-len(reduced))
    product = torch.prod(merged, -1, dtype=x.dtype)
    kept = [1 if axis in reduced else extent for axis, extent in enumerate(x.shape)]
    return product.reshape(kept) if keepdims else product


def scan_from(inclusive: Function, identity: int) -> Function:
    """torch's scans are inclusive and run forwards. The others scan a shifted or flipped input."""

    def scan(x: Tensor, axis: int, exclusive: bool, reverse: bool) -> Tensor:
        if reverse:
            return scan(x.flip(axis), axis, exclusive, False).flip(axis)
        if exclusive and x.numel() > 0:
            rows = at_least_1d(x)
            start = torch.full_like(rows.narrow(axis, 0, 1), identity)
            x = torch.cat([start, rows.narrow(axis, 0, rows.size(axis) - 1)], axis).reshape(x.shape)
        scanned: Tensor = inclusive(x, axis, dtype=x.dtype)
        return scanned

    return scan


def _var_or_std(function: Function) -> Function:
    return lambda x, axes, keepdims, correction: function(
        x, axes, correction=correction, keepdim=keepdims
    )


def histogram(
    x: Tensor,
    edges: Tensor | None,
    weight: Tensor | None,
    bins: int,
    min: float | None,
    max: float | None,
    density: bool,
) -> tuple[Tensor, Tensor]:
    ends = [end for end in (min, max) if end is not None]
    # torch refuses a range that has one end, or comes with edges.
    keywords: dict[str, Any] = {"range": ends} if ends else {}
    keywords["bins"] = bins if edges is None else edges
    counts, bin_edges = torch.histogram(x, weight=weight, density=density, **keywords)
    return counts, bin_edges


OPS: dict[str, Function] = {
    "sum": lambda x, axes, keepdims: torch.sum(x, axes, keepdims, dtype=x.dtype),
    "mean": lambda x, axes, keepdims: torch.mean(x, axes, keepdims),
    "prod": prod,
    "max": lambda x, axes, keepdims: torch.amax(x, axes or (), keepdims),
    "min": lambda x, axes, keepdims: torch.amin(x, axes or (), keepdims),
    # For uint8, torch documents a result in uint8.
    "all": lambda x, axes, keepdims: torch.all(x, axes, keepdims).bool(),
    "any": lambda x, axes, keepdims: torch.any(x, axes, keepdims).bool(),
    "logsumexp": lambda x, axes, keepdims: torch.logsumexp(x, _axes_or_all(x, axes), keepdims),
    "var": _var_or_std(torch.var),
    "std": _var_or_std(torch.std),
    "vector_norm": lambda x, axes, keepdims, ord: torch.linalg.vector_norm(
        x, float(ord), axes, keepdims
    ),
    "argmax": lambda x, axis, keepdims: torch.argmax(x, axis, keepdims),
    "argmin": lambda x, axis, keepdims: torch.argmin(x, axis, keepdims),
    "cumsum": scan_from(torch.cumsum, 0),
    "cumprod": scan_from(torch.cumprod, 1),
    "logcumsumexp": lambda x, axis: torch.logcumsumexp(x, axis),
    "sort": lambda x, axis, descending: torch.sort(x, axis, descending).values,
    "argsort": lambda x, axis, descending: torch.argsort(x, axis, descending),
    "topk": lambda x, k, axis, largest: torch.topk(x, k, axis, largest),
    "searchsorted": torch.searchsorted,
    "isin": torch.isin,
    "histogram": histogram,
    "unique": lambda x: torch.unique(x, return_inverse=True, return_counts=True),
}
