"""What the specs say about an op that a call does not."""

from __future__ import annotations

import json
from functools import cache
from pathlib import Path


@cache
def variadic_position(specs: Path, op: str) -> int | None:
    """Where the op's variadic input starts among a call's inputs, if it has one."""
    for file in specs.glob(f"*/{op}.json"):
        spec = json.loads(file.read_bytes())
        family = json.loads((specs / "families.json").read_bytes()).get(spec.get("family"), {})
        inputs = (family | spec).get("inputs", [])
        if inputs and inputs[-1].get("variadic"):
            return len(inputs) - 1
    return None
