"""Ops that rearrange a tensor, or make one."""

from __future__ import annotations

import math

import torch
from torch import Tensor
from torch.nn import functional

from opconform.axes import Ints, distinct_axes, non_negative_axes, slices
from opconform.claim import Function
from opconform.errors import Unsupported

_PAD_MODES = {"reflect": "reflect", "edge": "replicate", "wrap": "circular"}
_MOST_PADDED_AXES = 3


def at_least_1d(x: Tensor) -> Tensor:
    return x if x.ndim > 0 else x[None]


def squeeze(x: Tensor, axes: Ints) -> Tensor:
    # The op allows an axis twice, also once as a negative number; torch does not.
    return x.squeeze(tuple(set(non_negative_axes(axes, x.ndim)))) if axes else x.squeeze()


def unsqueeze(x: Tensor, axes: Ints) -> Tensor:
    for axis in axes if len(axes) == 1 else sorted(distinct_axes(axes, x.ndim + len(axes))):
        x = x.unsqueeze(axis)
    return x


def strided_slice(x: Tensor, starts: Ints, ends: Ints, axes: Ints, steps: Ints) -> Tensor:
    for axis, part in enumerate(slices(x.ndim, starts, ends, axes, steps)):
        # torch takes no negative step. Position i is position -1 - i of the flipped axis.
        if (part.step or 0) < 0:
            x, part = x.flip(axis), slice(-1 - part.start, -1 - part.stop, -part.step)
        x = x[(*[slice(None)] * axis, part)]
    return x


def _widths(axes: Ints, before: Ints, after: Ints) -> Ints:
    return [width for axis in reversed(axes) for width in (before[axis], after[axis])]


def pad(x: Tensor, before: Ints, after: Ints, mode: str, value: float) -> Tensor:
    if not len(before) == len(after) == x.ndim:
        raise ValueError("there must be a pair of widths for each axis")
    if mode == "constant":
        return functional.pad(x, _widths(list(range(x.ndim)), before, after), value=value)
    padded = [axis for axis in range(x.ndim) if before[axis] or after[axis]]
    for axis in padded:
        most = {"reflect": x.size(axis) - 1, "wrap": x.size(axis)}.get(mode, math.inf)
        if x.size(axis) > 0 and max(before[axis], after[axis]) > most:
            raise Unsupported("torch reflects or wraps only once")
    # In these modes torch pads the last few axes of a batch of channels.
    for first in range(0, len(padded), _MOST_PADDED_AXES):
        axes = padded[first : first + _MOST_PADDED_AXES]
        last = list(range(-len(axes), 0))
        moved = x.movedim(axes, last)
        batch, image = moved.shape[: last[0]], moved.shape[last[0] :]
        images = moved.reshape(math.prod(batch), 1, *image)
        images = functional.pad(images, _widths(axes, before, after), _PAD_MODES[mode])
        x = images.reshape((*batch, *images.shape[2:])).movedim(last, axes)
    return x


def creation_ops(device: torch.device) -> dict[str, Function]:
    def full(shape: Ints, value: float, dtype: str) -> Tensor:
        return torch.full(shape, value, dtype=getattr(torch, dtype), device=device)

    def arange(start: float, stop: float, step: float, dtype: str) -> Tensor:
        if (stop - start) * step < 0:
            raise Unsupported("torch's arange takes no step that points away from stop")
        if not getattr(torch, dtype).is_floating_point:
            start, stop, step = int(start), int(stop), int(step)
        return torch.arange(start, stop, step, dtype=getattr(torch, dtype), device=device)

    return {"full": full, "arange": arange}


OPS: dict[str, Function] = {
    "size": lambda x: torch.tensor(x.numel()),
    "shape": lambda x: torch.tensor(x.shape, dtype=torch.int64),
    "reshape": lambda x, shape: x.reshape(shape),
    "flatten": lambda x, start_axis, end_axis: x.flatten(start_axis, end_axis),
    "squeeze": squeeze,
    "unsqueeze": unsqueeze,
    "transpose": lambda x, perm: x.permute(perm),
    "broadcast_to": lambda x, shape: x.broadcast_to(shape),
    "tile": lambda x, repeats: x.tile(repeats),
    "concat": lambda xs, axis: torch.cat(xs, axis),
    "stack": lambda xs, axis: torch.stack(xs, axis),
    "split": lambda x, sizes, axis: x.split(sizes, axis),
    "slice": strided_slice,
    "slice_scatter": lambda x, source, axis, start, end, step: torch.slice_scatter(
        x, source, axis, start, end, step
    ),
    "flip": lambda x, axes: x.flip(axes),
    "roll": lambda x, shifts, axes: x.roll(shifts, axes),
    "pad": pad,
    "tril": lambda x, k: x.tril(k),
    "triu": lambda x, k: x.triu(k),
    "diagonal": lambda x, offset, axis1, axis2: x.diagonal(offset, axis1, axis2),
    "one_hot": lambda indices, classes: functional.one_hot(indices.long(), classes),
}
