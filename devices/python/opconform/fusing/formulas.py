"""Finds how the numbers in a graph, such as the extents of a reshape, follow from the symbols."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from fractions import Fraction
from typing import Any

from opconform.fusing.steps import Graph

Extents = Mapping[str, int]
_MOST_FACTORS = 4
_SMALL_NUMBERS = range(-8, 9)


@dataclass(frozen=True)
class Formula:
    """(The product of some symbols * factor + addend) / divisor, rounded down."""

    symbols: tuple[str, ...]
    factor: int = 1
    addend: int = 0
    divisor: int = 1

    def value(self, extents: Extents) -> int:
        product = math.prod(extents[symbol] for symbol in self.symbols)
        return (product * self.factor + self.addend) // self.divisor

    def __str__(self) -> str:
        """As a spec has it, to be worked out from left to right."""
        return (
            "*".join(self.symbols)
            + (f"*{self.factor}" if self.factor != 1 else "")
            + (f"{self.addend:+}" if self.addend else "")
            + (f"/{self.divisor}" if self.divisor != 1 else "")
        )


def _candidates(numbers: Sequence[int], points: Sequence[Extents]) -> Iterator[Formula]:
    for count in range(1, _MOST_FACTORS + 1):
        for symbols in itertools.combinations_with_replacement(points[0], count):
            first, second = (Formula(symbols).value(extents) for extents in points[:2])
            if first == second:
                continue
            slope = Fraction(numbers[1] - numbers[0], second - first)
            if slope > 0:
                addend = numbers[0] * slope.denominator - first * slope.numerator
                yield Formula(symbols, slope.numerator, addend, slope.denominator)
    # Halves, and the extents that strided windows leave.
    for symbol, addend, divisor in itertools.product(points[0], _SMALL_NUMBERS, (2, 3, 4)):
        yield Formula((symbol,), 1, addend, divisor)


def _fit(values: Sequence[Any], points: Sequence[Extents]) -> Any:
    first = values[0]
    if all(repr(value) == repr(first) for value in values):
        return first
    if any(type(value) is not type(first) for value in values):
        raise LookupError
    if isinstance(first, dict):
        return {key: _fit([value[key] for value in values], points) for key in first}
    if isinstance(first, list | tuple) and all(len(value) == len(first) for value in values):
        return [_fit(items, points) for items in zip(*values, strict=True)]
    if type(first) in (int, float) and all(float(value).is_integer() for value in values):
        numbers = [int(value) for value in values]
        for formula in _candidates(numbers, points):
            if [formula.value(extents) for extents in points] == numbers:
                return formula
    raise LookupError


def template_of(graphs: Sequence[Graph], points: Sequence[Extents]) -> dict[str, Any] | None:
    """The graphs as one, with a Formula for each number that differs. None if there is no such."""
    try:
        template: dict[str, Any] = _fit([asdict(graph) for graph in graphs], points)
    except LookupError:
        return None
    return template


def filled_in(template: Any, extents: Extents | None) -> Any:
    """With each formula's value, or without `extents` its text."""
    if isinstance(template, Formula):
        return str(template) if extents is None else template.value(extents)
    if isinstance(template, dict):
        return {key: filled_in(value, extents) for key, value in template.items()}
    if isinstance(template, list | tuple):
        return [filled_in(item, extents) for item in template]
    return template
