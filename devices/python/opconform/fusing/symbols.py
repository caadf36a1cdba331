"""Finds the extents of an example that may change, by tracing the function at other shapes."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import torch

from opconform.fusing.formulas import Extents, filled_in, template_of
from opconform.fusing.steps import Graph, trace_steps

Shape = tuple[int, ...]
Axis = tuple[Shape, int]
"""An axis of every input that has this shape. A kernel may rely on those staying alike."""

_MULTIPLES = (1, 2, 4, 8, 16, 32, 64)
_LISTED_EXTENTS = (1, 2, 3, 5, 8, 16, 17, 33, 64, 127, 130, 256)
_MOST_AXES_OF_ONE_EXTENT = 7
_POINTS = 5


@dataclass(frozen=True)
class Example:
    shape: Shape
    dtype: torch.dtype
    is_fixed: bool = False
    """It is a module's parameter or buffer."""


@dataclass
class Symbol:
    axes: Sequence[Axis]
    extent: int
    multiple: int
    allowed: list[int] = field(default_factory=list)
    """Empty if any extent from 1 on will do."""


class ShapeFamily:
    """The shapes around an example at which one spec says what the function does."""

    def __init__(self, function: Callable[..., Any], inputs: Mapping[str, Example]) -> None:
        self._function = function
        self.inputs = inputs
        self.symbols: dict[str, Symbol] = {}
        self.graph = self._trace({}, {})
        self.template: dict[str, Any] = asdict(self.graph)
        by_extent: dict[int, list[Axis]] = defaultdict(list)
        for shape in dict.fromkeys(x.shape for x in inputs.values() if not x.is_fixed):
            for axis, extent in enumerate(shape):
                by_extent[extent].append((shape, axis))
        for extent, axes in by_extent.items():
            if extent > 1:
                self._find_symbols(extent, axes)
        for name, symbol in self.symbols.items():
            self._limit(name, symbol)

    def shape_of(self, name: str) -> list[int | str]:
        return _shape(self.inputs[name], self.symbols, {symbol: symbol for symbol in self.symbols})

    def extents_for(self, inputs: Mapping[str, Example]) -> Extents | None:
        """Those of another example, if it belongs to this family."""
        extents: dict[str, int] = {}
        for name, other in inputs.items():
            own = self.shape_of(name)
            if len(own) != len(other.shape) or other.dtype != self.inputs[name].dtype:
                return None
            for entry, extent in zip(own, other.shape, strict=True):
                if (
                    extents.setdefault(entry, extent) if isinstance(entry, str) else entry
                ) != extent:
                    return None
        is_listed = all(not s.allowed or extents[n] in s.allowed for n, s in self.symbols.items())
        return extents if is_listed and self._agrees(extents, "steps") else None

    def _trace(self, symbols: Mapping[str, Symbol], extents: Extents) -> Graph:
        types = {name: (_shape(x, symbols, extents), x.dtype) for name, x in self.inputs.items()}
        return trace_steps(self._function, types)

    def _find_symbols(self, extent: int, axes: list[Axis]) -> None:
        """Each is a smallest set of axes that can change together."""
        sizes = range(1 if len(axes) <= _MOST_AXES_OF_ONE_EXTENT else len(axes), len(axes) + 1)
        multiples = [multiple for multiple in _MULTIPLES if extent % multiple == 0]
        free = set(axes)
        for together in itertools.chain(*(itertools.combinations(axes, size) for size in sizes)):
            if free.issuperset(together) and any(
                self._adopt(Symbol(together, extent, multiple)) for multiple in multiples
            ):
                free.difference_update(together)

    def _adopt(self, new: Symbol) -> bool:
        symbols = {**self.symbols, f"n{len(self.symbols)}": new}
        # Steps that are no multiples of one another, so that no wrong formula fits them all.
        points = [
            {
                name: symbol.extent
                + symbol.multiple * (point and (point * point * (i + 2) + i) % 23 + 1)
                for i, (name, symbol) in enumerate(symbols.items())
            }
            for point in range(_POINTS)
        ]
        try:
            graphs = [self.graph, *(self._trace(symbols, extents) for extents in points[1:])]
        except Exception:
            return False
        template = template_of(graphs, points)
        if template is not None:
            self.symbols, self.template = symbols, template
        return template is not None

    def _agrees(self, extents: Extents, part: str) -> bool:
        try:
            traced = asdict(self._trace(self.symbols, extents))
        except Exception:
            return False
        return bool(filled_in(traced[part], extents) == filled_in(self.template[part], extents))

    def _limit(self, name: str, symbol: Symbol) -> None:
        """At an extent of 1 PyTorch takes other views, so only the results can be compared."""
        usual = {other: one.extent for other, one in self.symbols.items()}
        listed = {symbol.multiple * extent for extent in _LISTED_EXTENTS}
        listed |= {symbol.extent, symbol.extent + symbol.multiple}
        allowed = [
            extent
            for extent in sorted(listed)
            if self._agrees(usual | {name: extent}, "output_shapes" if extent == 1 else "steps")
        ]
        if symbol.multiple > 1 or len(allowed) < len(listed):
            symbol.allowed = allowed


def _shape(
    example: Example, symbols: Mapping[str, Symbol], extents: Mapping[str, Any]
) -> list[Any]:
    shape: list[Any] = list(example.shape)
    for name, symbol in symbols.items():
        for own, axis in symbol.axes:
            if own == example.shape and not example.is_fixed:
                shape[axis] = extents[name]
    return shape
