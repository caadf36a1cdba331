"""Which ops the torch device has to have. A new op that PyTorch lacks needs no entry here."""

import json
from pathlib import Path

SPECS = Path(__file__).resolve().parents[2] / "op_specs"


def ops_defined_by_torch():
    specs = (json.loads(file.read_text()) for file in SPECS.glob("*/*.json"))
    return {spec["name"] for spec in specs if spec.get("equals", "").startswith("torch.")}
