"""Traces scripts that the tests write."""

import json
import sys
import textwrap

import jsonschema
from command_line import BUILD, opconform

SCHEMA = json.loads((BUILD / "share/opconform/workload.schema.json").read_text())


def trace(folder, *words, status=0):
    return opconform("trace", "--python", sys.executable, *words, cwd=folder, status=status)


def read_workload(file):
    workload = json.loads(file.read_text())
    jsonschema.validate(workload, SCHEMA)
    return workload


def traced(folder, source, *options, arguments=()):
    """Writes w.json, and returns it."""
    (folder / "model.py").write_text("import torch\n" + textwrap.dedent(source))
    trace(folder, "--out", "w.json", *options, "model.py", *arguments)
    return read_workload(folder / "w.json")


def calls_of(workload, op, direction="forward"):
    return [
        call
        for call in workload["calls"]
        if (call["op"], call.get("direction", "forward")) == (op, direction)
    ]


def shapes_of(call):
    return [x and x["shape"] for x in call["inputs"]]
