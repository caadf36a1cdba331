"""The table of rules. Each takes a node's inputs by position, and its attributes by keyword."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from numpy.typing import NDArray

Array = NDArray[Any]
Arrays = Sequence[Array]


@dataclass(frozen=True)
class NodeCall:
    op: str
    inputs: Sequence[Array | None]
    attributes: dict[str, Any]
    outputs: Callable[[Arrays], Arrays] = lambda outputs: outputs[:1]
    """Arranges the node's outputs as the op gives them."""

    def giving(self, outputs: Callable[[Arrays], Arrays]) -> NodeCall:
        return replace(self, outputs=outputs)


Rule = Callable[..., NodeCall]
_AnyRule = TypeVar("_AnyRule", bound=Rule)

RULES: dict[str, Rule] = {}
OPS_OF_RULES: dict[str, list[str]] = {}
SETTINGS: dict[str, int] = {}
"""From this position on, a rule reads the values of a node's inputs, so they must be known."""


def rule(names: str, ops: str, settings_from: int | None = None) -> Callable[[_AnyRule], _AnyRule]:
    def register(function: _AnyRule) -> _AnyRule:
        for name in names.split():
            RULES[name], OPS_OF_RULES[name] = function, ops.split()
            if settings_from is not None:
                SETTINGS[name] = settings_from
        return function

    return register


def call(op: str, *inputs: Array | None, **attributes: Any) -> NodeCall:
    return NodeCall(op, inputs, attributes)


def scalar(value: Any) -> Any:
    """Older operator sets have as an attribute what newer ones have as an input."""
    return value.item() if hasattr(value, "item") else value
