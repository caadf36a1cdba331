"""A registered function and the cases that it is for."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypedDict

from opconform import abi
from opconform.errors import ContractError

Function = Callable[..., Any]
Scalar = bool | int | float | str | None

GRAPH_OP = "graph"
"""In place of an op, for a claim of whole graphs."""

_LIMITS = ("min_rank", "max_rank", "min_extent", "max_extent", "last_extent_multiple")


class ClaimKeywords(TypedDict, total=False):
    """What a registration may add to its op and dtypes. Limits hold for every input."""

    out: bool
    """The function writes into `out`, a tuple of guarded arrays, and returns nothing."""
    wanted: bool
    """A backward function also gets `wanted`, a bool for each input."""
    validates: bool
    relaxations: Iterable[str]
    ulp: Mapping[str, float]
    """How many ULPs each function can be off. A figure replaces the device's for that function."""
    absolute_error: Mapping[str, float]
    operand_dtypes: Mapping[str, Iterable[str]]
    attribute_values: Mapping[str, Iterable[Scalar]]
    min_rank: int
    max_rank: int
    min_extent: int
    max_extent: int
    last_extent_multiple: int


def name_list(names: Iterable[str], what: str) -> list[str]:
    """A single string is split at spaces, not into letters."""
    items = names.split() if isinstance(names, str) else list(names)
    for item in items:
        if not isinstance(item, str):
            raise ContractError(f"{what} are given by name, but one is {item!r}")
    return items


def figures_text(figures: Mapping[str, float] | None, keyword: str) -> bytes:
    """The ABI's list, such as "exp=40.0". The harness checks the names and the range."""
    if figures is None:
        return b""
    if not isinstance(figures, Mapping):
        raise ContractError(
            f'{keyword} gives each function its figure, as in {keyword}={{"exp": {figures!r}}}'
            if isinstance(figures, numbers.Real)
            else f"{keyword} is a dict from a function's name to its figure, not {figures!r}"
        )
    for function, figure in figures.items():
        if not isinstance(function, str) or not function.isidentifier():
            raise ContractError(f'{keyword}: a function has a name such as "exp", not {function!r}')
        if isinstance(figure, bool) or not isinstance(figure, numbers.Real):
            raise ContractError(f"{keyword}: the figure of {function} is a number, not {figure!r}")
    return " ".join(f"{name}={float(figure)!r}" for name, figure in figures.items()).encode()


def _scalar_text(value: Scalar) -> str:
    if value is None:
        return "null"
    return str(value).lower() if isinstance(value, bool) else str(value)


def _choices_text(choices: Mapping[str, Iterable[Scalar]]) -> bytes:
    def listed(values: Iterable[Scalar]) -> str:
        return values if isinstance(values, str) else ",".join(map(_scalar_text, values))

    return " ".join(f"{name}={listed(values)}" for name, values in choices.items()).encode()


@dataclass
class Claim:
    op: str
    dtypes: list[str]
    direction: int
    mode: int
    function: Function
    keywords: ClaimKeywords
    graph_ops: dict[str, list[str]] = field(default_factory=dict)
    """For a claim of graphs: the ops of their steps, each with its dtypes."""
    dynamic: bool = False

    def __post_init__(self) -> None:
        for name in self.keywords:
            if name not in ClaimKeywords.__annotations__:
                raise ContractError(
                    f'the registration of {self.op} has an unknown keyword "{name}"; '
                    f"it takes dtypes, {', '.join(ClaimKeywords.__annotations__)}"
                )

    @property
    def writes_out(self) -> bool:
        return self.keywords.get("out", False)

    def to_abi(self, index: int) -> abi.Claim:
        features = abi.HOST_SHAPES if self.writes_out else abi.OWN_OUTPUTS
        # A compile function returns no shapes, so they are only judged when it is executed.
        if self.mode == abi.GRAPH:
            features |= abi.HOST_SHAPES
        if self.keywords.get("validates"):
            features |= abi.VALIDATES
        if self.dynamic:
            features |= abi.DYNAMIC_EXTENTS
        relaxations = name_list(self.keywords.get("relaxations", ()), "relaxations")
        return abi.Claim(
            struct_size=abi.CLAIM_SIZE,
            op=self.op.encode(),
            dtypes=" ".join(self.dtypes).encode(),
            directions=self.direction,
            modes=self.mode,
            operand_dtypes=_choices_text(self.keywords.get("operand_dtypes", {})),
            attribute_values=_choices_text(self.keywords.get("attribute_values", {})),
            relaxations=" ".join(relaxations).encode(),
            features=features,
            user=index,
            ulp=figures_text(self.keywords.get("ulp"), "ulp"),
            absolute_error=figures_text(self.keywords.get("absolute_error"), "absolute_error"),
            graph_ops=_choices_text(self.graph_ops),
            **{limit: self.keywords.get(limit, 0) for limit in _LIMITS},
        )
