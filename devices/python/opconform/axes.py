"""Spells an op's axes and slices in the narrower ways that frameworks take."""

from __future__ import annotations

from collections.abc import Sequence

Ints = list[int]


def from_front(axes: Sequence[int], rank: int) -> Ints:
    """An axis that is out of range stays so, for the framework to refuse."""
    rank = max(rank, 1)
    return [axis + rank if -rank <= axis < 0 else axis for axis in axes]


def distinct(axes: Sequence[int], rank: int) -> Ints:
    """For axes that reach the framework one by one, so that it cannot see a repeated one."""
    positions = from_front(axes, rank)
    if len(set(positions)) < len(positions) or not all(0 <= p < max(rank, 1) for p in positions):
        raise ValueError(f"{list(axes)} are not distinct axes of a tensor of rank {rank}")
    return positions


def from_axis(shape: Sequence[int], axis: int) -> Ints:
    """The extents from this axis on. A slice alone would accept any axis."""
    return [shape[axis], *shape[axis:][1:]]


def slices(rank: int, starts: Ints, ends: Ints, axes: Ints, steps: Ints) -> list[slice]:
    """One for every axis."""
    chosen = [slice(None)] * rank
    for axis, start, end, step in zip(distinct(axes, rank), starts, ends, steps, strict=True):
        chosen[axis] = slice(start, end, step)
    return chosen
