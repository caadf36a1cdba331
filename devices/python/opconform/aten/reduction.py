"""Reductions, scans and ordering."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from opconform.aten.elementwise import plain
from opconform.aten.rules import call, cast, float_dtype, promoted, rule
from opconform.workload import need

Axes = int | Sequence[int] | None


def _over(op: str, x: Tensor, dim: Axes, keepdim: bool, **attributes: Any) -> Any:
    """No axes mean all of them."""
    axes = [dim] if isinstance(dim, int) else list(dim) if dim else None
    return call(op, x, axes=axes, keepdims=keepdim, **attributes)


def _accumulated(x: Tensor, dtype: torch.dtype | None) -> Tensor:
    is_whole = not (x.is_floating_point() or x.is_complex())
    return cast(x, dtype or (torch.int64 if is_whole else x.dtype))


def _ordered(x: Tensor) -> Tensor:
    return cast(x, torch.uint8) if x.dtype == torch.bool else x


def _total(
    op: str, x: Tensor, dim: Axes = None, keepdim: bool = False, *, dtype: torch.dtype | None = None
) -> Any:
    return _over(op, _accumulated(x, dtype), dim, keepdim)


def _scan(op: str, x: Tensor, dim: int, *, dtype: torch.dtype | None = None) -> Any:
    return call(op, _accumulated(x, dtype), axis=dim, exclusive=False, reverse=False)


def _truth(op: str, x: Tensor, dim: Axes = None, keepdim: bool = False) -> Any:
    truths = cast(x, torch.bool) if dim == [] else _over(op, x, dim, keepdim)
    return cast(truths, torch.uint8 if x.dtype == torch.uint8 else torch.bool)


def _extreme(op: str, x: Tensor, dim: Axes = None, keepdim: bool = False) -> Any:
    return _over({"max": "any", "min": "all"}[op] if x.dtype == torch.bool else op, x, dim, keepdim)


def _max_or_min(op: str, x: Tensor, dim: int | None = None, keepdim: bool = False) -> Any:
    if dim is None:
        return _extreme(op, x)
    values, indices = _over(f"{op}.indices", _ordered(x), dim, keepdim)
    return cast(values, x.dtype), indices


def _position(op: str, x: Tensor, dim: int | None, keepdim: bool) -> Any:
    return call(op, _ordered(x), axis=dim, keepdims=keepdim)


def _spread(
    op: str, x: Tensor, dim: Axes = None, *, correction: float | None = None, keepdim: bool = False
) -> Any:
    correction = 1 if correction is None else correction
    need(correction == int(correction), "a correction that is no whole number")
    return _over(op, x, dim, keepdim, correction=int(correction))


def _spread_and_mean(op: str, x: Tensor, dim: Axes = None, **keywords: Any) -> Any:
    return _spread(op, x, dim, **keywords), _over("mean", x, dim, keywords.get("keepdim", False))


for _op in ("sum", "mean", "prod"):
    rule(_op, _op)(functools.partial(_total, _op))
for _op in ("cumsum", "cumprod"):
    rule(_op, _op)(functools.partial(_scan, _op))
for _op in ("all", "any"):
    rule(f"{_op} _is_{_op}_true", _op)(functools.partial(_truth, _op))
for _op, _on_bools in (("max", "any"), ("min", "all")):
    rule(f"a{_op}", f"{_op} {_on_bools}")(functools.partial(_extreme, _op))
    rule(_op, f"{_op} {_op}.indices {_on_bools}")(functools.partial(_max_or_min, _op))
    rule(f"arg{_op}", f"arg{_op}")(functools.partial(_position, f"arg{_op}"))
for _op in ("var", "std"):
    rule(_op, _op)(functools.partial(_spread, _op))
    rule(f"{_op}_mean", f"{_op} mean")(functools.partial(_spread_and_mean, _op))


@rule("equal", "equal all")
def equal(x: Tensor, y: Tensor) -> Any:
    return x.shape == y.shape and _over("all", plain("equal", x, y), None, False)


@rule("count_nonzero", "sum")
def count_nonzero(x: Tensor, dim: Axes = None) -> Any:
    return _total("sum", cast(x, torch.bool), dim)


@rule("logsumexp", "logsumexp")
def logsumexp(x: Tensor, dim: Axes, keepdim: bool) -> Any:
    return _over("logsumexp", cast(x, float_dtype(x)), dim, keepdim)


@rule("logcumsumexp _logcumsumexp", "logcumsumexp")
def logcumsumexp(x: Tensor, dim: int) -> Any:
    return call("logcumsumexp", x, axis=dim)


@rule("linalg_vector_norm", "vector_norm abs pow sum")
def vector_norm(
    x: Tensor, order: float, dim: Axes, keepdim: bool, dtype: torch.dtype | None = None
) -> Any:
    x = cast(x, dtype)
    if order in (1, 2, math.inf):
        return _over("vector_norm", x, dim, keepdim, ord=order)
    need(order not in (0, -math.inf), f"a norm of order {order}")
    powers = plain("pow", call("abs", x), order)
    return plain("pow", _over("sum", powers, dim, keepdim), 1 / order)


@rule("norm", "vector_norm abs pow sum")
def norm(x: Tensor, order: float | None = 2, *rest: Any, dtype: torch.dtype | None = None) -> Any:
    # The _foreach form has no axes, and its dtype in their place.
    if len(rest) == 1:
        dtype, rest = rest[0], ()
    dim, keepdim = rest or (None, False)
    return vector_norm(x, 2 if order is None else order, dim, keepdim, dtype)


@rule("sort", "sort.indices")
def sort(x: Tensor, dim: int = -1, descending: bool = False, stable: bool | None = False) -> Any:
    return call("sort.indices", x, axis=dim, descending=descending)


@rule("topk", "topk")
def topk(x: Tensor, k: int, dim: int, largest: bool, is_sorted: bool) -> Any:
    return tuple(call("topk", x, k=k, axis=dim, largest=largest))


@rule("_unique _unique2", "unique")
def unique(x: Tensor, *wishes: bool) -> Any:
    found = call("unique", x)
    return found and found[0]


@rule("isin", "isin")
def isin(x: Any, members: Any, assume_unique: bool = False, invert: bool = False) -> Any:
    return call("isin", *promoted(x, members), invert=invert)


@rule("searchsorted", "searchsorted")
def searchsorted(
    row: Tensor, values: Any, out_int32: bool = False, right: bool = False, side: str | None = None
) -> Any:
    places = call("searchsorted", *promoted(row, values), right=right or side == "right")
    return cast(places, torch.int32 if out_int32 else torch.int64)


@rule("bucketize", "searchsorted")
def bucketize(values: Any, row: Tensor, out_int32: bool = False, right: bool = False) -> Any:
    return searchsorted(row, values, out_int32, right)


@rule("histc", "histogram")
def histc(x: Tensor, bins: int, low: float, high: float) -> Any:
    ends = {"min": low, "max": high} if low < high else {"min": None, "max": None}
    counts, _ = call(
        "histogram", cast(x, float_dtype(x)), None, None, bins=bins, density=False, **ends
    )
    return cast(counts, x.dtype)
