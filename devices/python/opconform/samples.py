"""One small valid call of each built-in op, to try a framework with, made from the op's spec."""

from __future__ import annotations

import json
import operator
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from opconform import dtypes

_SPECS = Path(__file__).parents[2] / "op_specs"

_GROUPS = {"floats": dtypes.FLOATS, "integers": dtypes.INTEGERS, "all": dtypes.ALL}
_ROLE_DTYPES = {"condition": ["bool"], "index": ["int64", "int32"]}
_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.floordiv}
_EXTENT = 2

Json = Mapping[str, Any]


@dataclass(frozen=True)
class Operand:
    dtype: str
    shape: tuple[int, ...]
    is_index: bool
    differentiable: bool


def _read(file: Path) -> Any:
    strings_and_comments = r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/'
    text = file.read_text(encoding="utf-8")
    return json.loads(re.sub(strings_and_comments, r"\1", text, flags=re.DOTALL))


def _dtypes_of(declared: Json) -> list[str]:
    """Empty for an input that has the cell's dtype."""
    names = declared.get("dtypes") or _ROLE_DTYPES.get(declared.get("role", "data"), [])
    return [dtype for name in names for dtype in _GROUPS.get(name, [name])]


class Sample:
    """The spec's first form, in which each symbol, and each run of extents, is one small extent."""

    def __init__(self, spec: Json) -> None:
        self._spec = spec
        self._inputs: Sequence[Json] = spec.get("inputs", [])
        self._form: Json = spec.get("shapes", [{}])[0]
        data = [one for one in self._inputs if one.get("role", "data") == "data"]
        self._names_cells = (data or self._inputs or [spec])[0]
        self.dtypes = _dtypes_of(self._names_cells)
        self.differentiable = any(one.get("differentiable") for one in self._inputs)

    def inputs(self, dtype: str) -> list[Operand | list[Operand] | None]:
        return [self._input(declared, dtype) for declared in self._inputs]

    def attributes(self, dtype: str) -> dict[str, Any]:
        chosen: dict[str, Any] = {}
        for declared in self._spec.get("attributes", []):
            value = self._attribute(declared, dtype, chosen)
            if declared["type"] == "per_dimension" and isinstance(value, int):
                value = [value] * declared["length"]
            chosen[declared["name"]] = value
        return chosen

    def _input(self, declared: Json, cell: str) -> Operand | list[Operand] | None:
        def operand(shape: Sequence[int | str]) -> Operand:
            own = [] if declared is self._names_cells else _dtypes_of(declared)
            dtype = own[0] if own and cell not in own else cell
            return Operand(
                dtype,
                tuple(map(self._extent, shape)),
                is_index=declared.get("role") == "index",
                differentiable=declared.get("differentiable", False) and dtype in dtypes.FLOATS,
            )

        if declared.get("optional"):
            return None
        shape = self._shape_of(declared)
        return [operand(one) for one in shape] if declared.get("variadic") else operand(shape)

    def _shape_of(self, declared: Json) -> Any:
        return declared["shape"] if "shape" in declared else self._form[declared["name"]]

    def _extent(self, expression: int | str) -> int:
        def term(text: str) -> int:
            if text.isdigit() or not text:
                return int(text or 0)
            return int(self._form.get("extents", {}).get(text, [_EXTENT])[0])

        first, *rest = re.split(r"([-+*/])", str(expression))
        extent = term(first)
        for sign, text in zip(rest[::2], rest[1::2], strict=True):
            extent = _OPERATORS[sign](extent, term(text))
        return extent

    def _attribute(self, declared: Json, dtype: str, earlier: Json) -> Any:
        tied = self._form.get("attributes", {})
        if declared["type"] == "dtype":
            return dtype
        if declared["name"] in tied:
            return self._resolved(tied[declared["name"]], symbolic=declared["type"] != "choice")
        if "default" in declared:
            return declared["default"]
        if "default_from" in declared:
            return earlier[declared["default_from"]]
        if "values" in declared:
            return declared["values"][0]
        if declared["type"] == "permutation":
            return list(range(len(self._shape_of(self._inputs[0]))))
        return [0] if declared["type"] == "axes" else 0

    def _resolved(self, value: Any, symbolic: bool) -> Any:
        if isinstance(value, dict):
            return self._resolved(value["any"][0], symbolic)
        if isinstance(value, list):
            return [self._resolved(item, symbolic) for item in value]
        if not symbolic or not isinstance(value, str):
            return value
        if value.startswith("@"):
            shape = self._shape_of(self._inputs[0])
            return (shape[0] if self._inputs[0].get("variadic") else shape).index(value[1:])
        return self._extent(value)


def read_samples() -> dict[str, Sample]:
    families = _read(_SPECS / "families.json")
    specs = map(_read, _SPECS.glob("*/*.json"))
    return {spec["name"]: Sample(families.get(spec.get("family"), {}) | spec) for spec in specs}
