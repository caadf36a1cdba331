"""Ops that make a tensor, or copy its elements into another arrangement."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from opconform.aten.elementwise import clone, copy, plain
from opconform.aten.rules import Number, call, cast, dtype_name, gradient, rule, scaled, stand_in
from opconform.workload import need

_PAD_MODES = {"reflection": "reflect", "replication": "edge"}
_NO_END = 2**31 - 1


def _dtype_of(*numbers: Number) -> torch.dtype:
    return torch.tensor(numbers, device="cpu").dtype


@rule("full", "full")
def full(size: Sequence[int], value: Number, dtype: torch.dtype | None = None) -> Any:
    need(not isinstance(value, complex), "a complex scalar")
    dtype = dtype or _dtype_of(value)
    real = dtype.to_real()
    stored = float(value) if real.is_floating_point else torch.tensor(value).to(real).item() + 0
    return cast(call("full", shape=list(size), value=stored, dtype=dtype_name(real)), dtype)


@rule("full_like fill", "full cast")
def full_like(x: Tensor, value: Any, dtype: torch.dtype | None = None) -> Any:
    return copy(x, value) if isinstance(value, Tensor) else full(x.shape, value, dtype or x.dtype)


@rule("new_full", "full")
def new_full(x: Tensor, size: list[int], value: Number, dtype: torch.dtype | None = None) -> Any:
    return full(size, value, dtype or x.dtype)


@rule("scalar_tensor", "full")
def scalar_tensor(value: Number, dtype: torch.dtype | None = None) -> Any:
    return full([], value, dtype or torch.get_default_dtype())


def _add_fills(word: str, value: float) -> None:
    rule(word, "full")(lambda size, dtype=None: full(size, value, dtype))
    rule(f"{word}_like", "full")(lambda x, dtype=None: full_like(x, value, dtype))
    rule(f"new_{word}", "full")(lambda x, size, dtype=None: new_full(x, size, value, dtype))


_add_fills("zeros", 0.0)
_add_fills("ones", 1.0)
rule("zero", "full")(lambda x: full_like(x, 0))


@rule("arange", "arange")
def arange(*ends: Number, dtype: torch.dtype | None = None) -> Any:
    start, stop, step = (0, ends[0], 1) if len(ends) == 1 else (*ends, 1)[:3]
    name = dtype_name(dtype or _dtype_of(*ends))
    need("int" not in name or all(end == int(end) for end in ends), "whole numbers from fractions")
    return call("arange", start=start, stop=stop, step=step, dtype=name)


@rule("hamming_window", "arange mul cos add")
def hamming_window(
    length: int, periodic: bool = True, alpha: float = 0.54, beta: float = 0.46, dtype: Any = None
) -> Any:
    if length < 2:
        return full([length], 1.0, dtype)
    places = arange(float(length), dtype=dtype)
    angles = scaled(places, 2 * math.pi / (length if periodic else length - 1))
    return plain("add", scaled(call("cos", angles), -beta), alpha)


@rule("hann_window", "arange mul cos add")
def hann_window(length: int, periodic: bool = True, dtype: Any = None) -> Any:
    return hamming_window(length, periodic, 0.5, 0.5, dtype)


def _of_one_dtype(tensors: list[Tensor]) -> list[Tensor]:
    dtype = functools.reduce(torch.promote_types, [x.dtype for x in tensors])
    return [cast(x, dtype) for x in tensors]


@rule("cat", "concat")
def cat(tensors: list[Tensor], dim: int) -> Any:
    # ATen skips a vector without elements, whatever the rank of the others.
    kept = [x for x in _of_one_dtype(tensors) if x.shape != (0,)]
    return call("concat", kept or tensors[:1], axis=dim if kept else 0)


@rule("stack", "stack")
def stack(tensors: list[Tensor], dim: int) -> Any:
    return call("stack", _of_one_dtype(tensors), axis=dim)


@rule("flip", "flip")
def flip(x: Tensor, dims: list[int]) -> Any:
    return call("flip", x, axes=dims)


@rule("roll", "roll")
def roll(x: Tensor, shifts: list[int], dims: list[int]) -> Any:
    if dims:
        return call("roll", x, shifts=shifts, axes=dims)
    return call("roll", x.flatten(), shifts=shifts, axes=[0]).view(x.shape)


@rule("repeat", "tile")
def repeat(x: Tensor, repeats: list[int]) -> Any:
    return call("tile", x, repeats=repeats)


rule("tril", "tril")(lambda x, diagonal: call("tril", x, k=diagonal))
rule("triu", "triu")(lambda x, diagonal: call("triu", x, k=diagonal))


def _widths(x: Tensor, padding: Sequence[int]) -> dict[str, list[int]]:
    """ATen lists pairs of widths from the last axis to the first."""
    pairs = [*padding, *[0] * (2 * x.ndim - len(padding))]
    return {"before": pairs[0::2][::-1], "after": pairs[1::2][::-1]}


def _pad(mode: str, x: Tensor, padding: list[int], value: Number = 0) -> Any:
    """A negative width crops."""
    need(mode == "constant" or min(padding) >= 0, "a negative width")
    for axis, (before, after) in enumerate(zip(*_widths(x, padding).values(), strict=True)):
        x = x.narrow(axis, max(-before, 0), x.size(axis) + min(before, 0) + min(after, 0))
    widths = _widths(x, [max(width, 0) for width in padding])
    return call("pad", x, mode=mode, value=value + 0, **widths)


def _pad_backward(mode: str, grad: Tensor, x: Tensor, padding: list[int]) -> Any:
    need(min(padding) >= 0, "a negative width")
    return gradient("pad", grad, x, wanted=[True], mode=mode, value=0, **_widths(x, padding))[0]


rule("constant_pad_nd", "pad")(functools.partial(_pad, "constant"))
for _word, _mode in _PAD_MODES.items():
    for _rank in (1, 2, 3):
        rule(f"{_word}_pad{_rank}d", "pad")(functools.partial(_pad, _mode))
        rule(f"{_word}_pad{_rank}d_backward", "pad")(functools.partial(_pad_backward, _mode))


@rule("slice_scatter", "slice_scatter")
def slice_scatter(
    x: Tensor, source: Tensor, dim: int, start: int | None, end: int | None, step: int
) -> Any:
    end = None if end is None or end >= _NO_END else end
    return call(
        "slice_scatter", x, cast(source, x.dtype), axis=dim, start=start, end=end, step=step
    )


@rule("select_scatter", "slice_scatter")
def select_scatter(x: Tensor, source: Tensor, dim: int, index: int) -> Any:
    index %= x.size(dim)
    return slice_scatter(x, source.unsqueeze(dim), dim, index, index + 1, 1)


@rule("slice_backward", "slice")
def slice_backward(
    grad: Tensor, sizes: list[int], dim: int, start: int, end: int, step: int
) -> Any:
    part = {"starts": [start], "ends": [min(end, sizes[dim])], "axes": [dim], "steps": [step]}
    return gradient("slice", grad, stand_in(sizes, grad.dtype), wanted=[True], **part)[0]


@rule("select_backward", "slice")
def select_backward(grad: Tensor, sizes: list[int], dim: int, index: int) -> Any:
    index %= sizes[dim]
    return slice_backward(grad.unsqueeze(dim), sizes, dim, index, index + 1, 1)


@rule("diagonal_backward", "diagonal")
def diagonal_backward(grad: Tensor, sizes: list[int], offset: int, dim1: int, dim2: int) -> Any:
    x = stand_in(sizes, grad.dtype)
    return gradient("diagonal", grad, x, offset=offset, axis1=dim1, axis2=dim2)[0]


@rule("pixel_shuffle", "cast")
def pixel_shuffle(x: Tensor, factor: int) -> Any:
    *batch, depth, height, width = x.shape
    channels = depth // factor**2
    blocks = x.reshape(*batch, channels, factor, factor, height, width)
    moved = clone(blocks.movedim((-4, -3), (-3, -1)))
    return moved.reshape(*batch, channels, height * factor, width * factor)
