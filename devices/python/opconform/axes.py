"""Converts an op's axes and slices to the stricter forms that frameworks accept."""

from __future__ import annotations

from collections.abc import Sequence

Ints = list[int]


def non_negative_axes(axes: Sequence[int], rank: int) -> Ints:
    """An axis that is out of range is left unchanged, so that the framework refuses it."""
    rank = max(rank, 1)
    return [axis + rank if -rank <= axis < 0 else axis for axis in axes]


def distinct_axes(axes: Sequence[int], rank: int) -> Ints:
    """Refuses a repeated axis, which a framework cannot notice if it gets one axis at a time."""
    positions = non_negative_axes(axes, rank)
    if len(set(positions)) < len(positions) or not all(0 <= p < max(rank, 1) for p in positions):
        raise ValueError(f"{list(axes)} are not distinct axes of a tensor of rank {rank}")
    return positions


def extents_from(shape: Sequence[int], axis: int) -> Ints:
    """The extents from this axis on. Unlike a plain slice, it refuses an axis out of range."""
    return [shape[axis], *shape[axis:][1:]]


def slices(rank: int, starts: Ints, ends: Ints, axes: Ints, steps: Ints) -> list[slice]:
    """A slice for every axis. Those that `axes` leaves out are taken whole."""
    chosen = [slice(None)] * rank
    for axis, start, end, step in zip(distinct_axes(axes, rank), starts, ends, steps, strict=True):
        chosen[axis] = slice(start, end, step)
    return chosen
