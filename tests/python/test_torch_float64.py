"""The reference against float64 torch, forward and autograd, on every op that torch has."""

import json

import pytest
from command_line import opconform
from torch_coverage import ops_defined_by_torch

pytestmark = pytest.mark.usefixtures("without_ml_dtypes")

NO_FLOAT64_IN_TORCH = {"quantize"}
NO_GRADIENT_IN_TORCH = {"unique"}
# Of -0 torch gives 0.
RELAXED = {"i1", "i1e"}


def ops_with(verdict, run, direction):
    cells = [cell for cell in run.report["cells"] if cell["direction"] == direction]
    return {cell["op"] for cell in cells if cell["counts"][verdict]}


def test_float64_torch_agrees_with_the_reference(run_device, tmp_path):
    listed = json.loads(opconform("list", "ops", "--json", "--dtype", "float64", cwd=tmp_path))
    run = run_device("torch", "--dtype", "float64", "--jobs", "1")
    in_torch = {cell["op"] for cell in run.report["cells"]} | ops_defined_by_torch()
    ops = [op for op in listed if op["name"] in in_torch - NO_FLOAT64_IN_TORCH]
    forward = {op["name"] for op in ops}
    backward = {op["name"] for op in ops if op["differentiable"]} - NO_GRADIENT_IN_TORCH
    assert len(forward) >= 160
    assert len(backward) >= 130

    run.assert_passes()
    assert ops_with("pass", run, "forward") == forward | {"graph"}
    assert ops_with("pass", run, "backward") == backward | {"graph"}
    assert ops_with("relaxed", run, "forward") | ops_with("relaxed", run, "backward") <= RELAXED | {
        "graph"
    }
    totals = run.report["totals"]
    assert totals["known"] + totals["unconstrained"] + totals["unsupported"] < totals["pass"] / 25
    cells = run.report["cells"]
    assert {cell["op"] for cell in cells if cell["numeric_gradient_cases"]} == backward
