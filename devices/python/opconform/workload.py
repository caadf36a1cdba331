"""A workload: the distinct calls of a model, and its file. docs/workloads.md gives the format."""

from __future__ import annotations

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

FORMAT = "opconform-workload"
VERSION = 1
# An optimiser's scalars change at every step, and would make every step's calls new ones.
_MOST_SETS_OF_SCALARS = 4
_SCHEDULED_ATTRIBUTES = {"adamw_step": ("step", "learning_rate")}


class Unmapped(Exception):
    """The catalogue has no way to say this call."""


def need(condition: object, reason: str) -> None:
    if not condition:
        raise Unmapped(reason)


def _json_value(value: Any) -> Any:
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _without_defaults(entry: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in entry.items() if value or key == "shape"}


@dataclass(frozen=True)
class Layout:
    strides: tuple[int, ...] = ()
    """Empty if the tensor is dense."""
    offset: int = 0

    def to_json(self) -> dict[str, Any]:
        return _without_defaults({"strides": self.strides, "offset": self.offset})


@dataclass(frozen=True)
class Operand:
    dtype: str
    shape: tuple[int, ...]
    layout: Layout = Layout()
    values: str = ""
    """A value pattern as case ids spell it, where ordinary data would not do."""
    wanted: bool = False

    def to_json(self) -> dict[str, Any]:
        rest = {"values": self.values, "wanted": self.wanted}
        return _without_defaults(
            {"dtype": self.dtype, "shape": self.shape, **self.layout.to_json(), **rest}
        )


@dataclass(frozen=True)
class Call:
    source: str
    """The framework's name for it, such as aten::mm."""
    op: str
    inputs: tuple[Operand | None, ...]
    attributes: tuple[tuple[str, Hashable], ...] = ()
    grad: Layout | None = None
    """That of the upstream gradient. None in a forward call."""
    out: Layout | None = None
    in_place: int | None = None
    is_part: bool = False
    """The source needed several calls."""

    def without_scalars(self) -> Call:
        scheduled = _SCHEDULED_ATTRIBUTES.get(self.op, ())
        return replace(
            self,
            inputs=tuple(x and (x if x.shape else replace(x, values="")) for x in self.inputs),
            attributes=tuple(item for item in self.attributes if item[0] not in scheduled),
        )

    def to_json(self) -> dict[str, Any]:
        entry: dict[str, Any] = {"source": self.source, "op": self.op}
        if self.grad is not None:
            entry |= {"direction": "backward", "grad": self.grad.to_json()}
        entry["inputs"] = [x and x.to_json() for x in self.inputs]
        entry["attributes"] = {name: _json_value(value) for name, value in self.attributes}
        entry |= {"out": self.out and self.out.to_json(), "part": self.is_part}
        in_place = {} if self.in_place is None else {"in_place": self.in_place}
        return _without_defaults(entry) | in_place


@dataclass(frozen=True)
class UnmappedCall:
    source: str
    reason: str
    elements: int
    """Of its largest tensor."""

    def to_json(self) -> dict[str, Any]:
        return {"source": self.source, "reason": self.reason, "elements": self.elements}


@dataclass(frozen=True)
class Place:
    """Where in the model a call was made."""

    module: str
    phase: str = "forward"


@dataclass(eq=False)
class Entry:
    """A distinct call, and its occurrences."""

    call: Call | UnmappedCall
    count: int = 0
    places: set[Place] = field(default_factory=set)
    follows: Entry | None = None
    """What the same site called before, at another size."""
    recorded: Sequence[str | None] = ()
    """The names of its inputs in the file of tensors, and last that of the upstream gradient."""

    def add(self, place: Place) -> None:
        self.count += 1
        self.places.add(place)


def module_patterns(names: Iterable[str]) -> list[str]:
    """Names that differ only in their numbers become one, with * for each number that differs."""
    alike = defaultdict(list)
    for name in sorted(names):
        pieces = re.split(r"(\d+)", name)
        alike[tuple(pieces[::2])].append(pieces)
    return [
        "".join(column[0] if len(set(column)) == 1 else "*" for column in zip(*group, strict=True))
        for group in alike.values()
    ]


class Workload:
    def __init__(self, name: str, made_with: dict[str, str]) -> None:
        self.name = name
        self.made_with = made_with
        self.left_out: Counter[str] = Counter()
        self._entries: dict[Call | UnmappedCall, Entry] = {}
        self._by_shape: dict[Call, list[Entry]] = defaultdict(list)

    @property
    def entries(self) -> list[Entry]:
        return [entry for entry in self._entries.values() if entry.count > 0]

    def entry_for(self, call: Call | UnmappedCall) -> Entry:
        if call in self._entries:
            return self._entries[call]
        alike = self._by_shape[call.without_scalars()] if isinstance(call, Call) else []
        if len(alike) < _MOST_SETS_OF_SCALARS:
            alike.append(self._entries.setdefault(call, Entry(call)))
        return alike[-1]

    def to_text(self, data_file: str = "") -> str:
        """JSON, with a line for each call."""
        mapped = [entry for entry in self.entries if isinstance(entry.call, Call)]
        unmapped = [entry for entry in self.entries if isinstance(entry.call, UnmappedCall)]
        positions = {entry: position for position, entry in enumerate(mapped)}

        def line(entry: Entry) -> str:
            item = entry.call.to_json() | {
                "count": entry.count,
                "modules": module_patterns({place.module for place in entry.places}),
                "phases": sorted({place.phase for place in entry.places}),
            }
            if entry in positions and entry.follows in positions:
                item["follows"] = positions[entry.follows]
            if any(entry.recorded):
                item["recorded"] = entry.recorded
            return "\n" + json.dumps(item, separators=(",", ":"))

        head = {"format": FORMAT, "version": VERSION, "name": self.name}
        rest = {"made_with": self.made_with, "data": data_file, "left_out": self.left_out}
        start = json.dumps(head | _without_defaults(rest)).removesuffix("}")
        calls, others = (",".join(map(line, some)) for some in (mapped, unmapped))
        return f'{start},\n"calls": [{calls}\n],\n"unmapped": [{others}\n]}}\n'
