"""One small valid call of each built-in op and dtype, which the build writes (harness/samples)."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

from opconform.installation import DATA

_FILE = DATA / "samples.json"


@dataclass(frozen=True)
class Operand:
    dtype: str
    shape: list[int]
    is_index: bool
    differentiable: bool


@dataclass(frozen=True)
class Sample:
    dtype: str
    has_backward: bool
    inputs: list[Operand | list[Operand] | None]
    """None for an absent optional input, and a list for a variadic one."""
    attributes: dict[str, Any]


def _input(entry: Any) -> Any:
    if entry is None:
        return None
    return [Operand(**one) for one in entry] if isinstance(entry, list) else Operand(**entry)


def _attribute(entry: Any) -> Any:
    return float(entry["real"]) if isinstance(entry, dict) else entry


def _sample(entry: Any) -> Sample:
    inputs = [_input(one) for one in entry["inputs"]]
    attributes = {name: _attribute(value) for name, value in entry["attributes"].items()}
    return Sample(entry["dtype"], entry["has_backward"], inputs, attributes)


def read_samples() -> dict[str, list[Sample]]:
    """For each op, a sample per dtype."""
    by_op = json.loads(_FILE.read_bytes())
    return {op: [_sample(entry) for entry in entries] for op, entries in by_op.items()}
