"""Specs with steps, from the command line to the verdict."""

import json
from pathlib import Path

import jsonschema
import pytest
from command_line import SOURCE, opconform

pytestmark = pytest.mark.usefixtures("without_ml_dtypes")

EXAMPLES = SOURCE / "examples/fused_ops"
HERE = Path(__file__).parent


def assert_verifies_both_ways(run, ops):
    run.assert_passes()
    totals = run.report["totals"]
    assert totals["unconstrained"] < totals["pass"] / 10
    cells = run.report["cells"]
    assert {(cell["op"], cell["direction"]) for cell in cells} == {
        (op, direction) for op in ops for direction in ("forward", "backward")
    }
    assert all(cell["numeric_gradient_cases"] for cell in cells if cell["direction"] == "backward")


@pytest.mark.parametrize("rounds", ["on", "off"])
def test_the_example_device_conforms_rounding_between_steps_or_not(run_device, rounds):
    run = run_device(f"{EXAMPLES}/device.py:round={rounds}", "--specs", EXAMPLES)
    assert_verifies_both_ways(run, ["bias_gelu", "add_rms_norm"])


BUGS = {
    "a constant cut short": ("0.044715", "0.0447", "bias_gelu", {"forward", "backward"}),
    "float16 between steps": (
        "wide(value.astype(like.dtype)) if ROUNDS else value",
        "wide(value.astype(np.float16))",
        "bias_gelu",
        {"forward", "backward"},
    ),
    "a slope without the bias": (
        "t = between_steps(wide(x) + bias, x)\n    tanh",
        "t = wide(x)\n    tanh",
        "bias_gelu",
        {"backward"},
    ),
    "a mean for the bias's gradient": ("x.sum(axis=tuple", "x.mean(axis=tuple", "*", {"backward"}),
    "epsilon outside the root": (
        "total / np.sqrt(row_means(total * total) + epsilon)",
        "total / (np.sqrt(row_means(total * total)) + epsilon)",
        "add_rms_norm",
        {"forward"},
    ),
    "a stale second output": ("total.astype(x.dtype)", "x.copy()", "add_rms_norm", {"forward"}),
    "a lost upstream gradient": (" + grad_sum", "", "add_rms_norm", {"backward"}),
}


@pytest.mark.parametrize("bug", BUGS)
def test_a_bug_in_the_example_device_is_found(run_source, bug):
    right, wrong, op, directions = BUGS[bug]
    source = (EXAMPLES / "device.py").read_text()
    assert source.count(right) == 1
    selection = ("--specs", EXAMPLES, "--op", op, "--dtype", "float32")
    run = run_source(source.replace(right, wrong), *selection)
    assert run.status == 1, run.output
    assert {finding["direction"] for finding in run.report["findings"]} == directions


@pytest.mark.parametrize("rounds", ["on", "off"])
@pytest.mark.needs_ml_dtypes
def test_steps_that_jump_rank_and_branch_raise_no_false_alarm(run_device, rounds):
    specs = HERE / "fused_specs"
    run = run_device(f"{specs}/device.py:round={rounds}", "--specs", specs)
    assert_verifies_both_ways(run, [file.stem for file in specs.glob("*.json")])


def test_the_schema_accepts_specs_with_steps():
    schema = json.loads((SOURCE / "op_specs/schema.json").read_text())
    for file in [*EXAMPLES.glob("*.json"), *(HERE / "fused_specs").glob("*.json")]:
        jsonschema.validate(json.loads(file.read_text()), schema)


def test_describe_gives_the_steps_and_the_outputs(tmp_path):
    text = opconform("describe", "add_rms_norm", "--specs", EXAMPLES, cwd=tmp_path)
    assert "add_rms_norm(x, residual, weight?; epsilon=1e-06) -> y, sum" in text
    assert "-> sum       the dtype of x" in text
    assert "y = rms_norm(sum, weight)" in text


def test_validate_names_the_step_whose_shapes_clash(tmp_path):
    spec = json.loads((EXAMPLES / "bias_gelu.json").read_text())
    spec["inputs"][1]["shape"] = ["m"]
    (tmp_path / "clash.json").write_text(json.dumps(spec))
    assert "clash.json: /steps/0: add(" in opconform("validate", ".", cwd=tmp_path, status=2)
