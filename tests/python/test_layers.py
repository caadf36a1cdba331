"""Ops that PyTorch has no single function for, against their published definitions."""

from pathlib import Path

import pytest
from command_line import SOURCE

pytestmark = pytest.mark.usefixtures("without_ml_dtypes")

PUBLISHED = Path(__file__).with_name("published_layers.py")
OPS = [
    "merge_attention",
    "causal_conv1d",
    "selective_scan",
    "gated_delta_rule",
    "moe_route",
    "moe_combine",
]

# States that decay slowly, so that errors have thousands of steps in which to add up.
LONG_SEQUENCES = [
    "selective_scan/float32/{}/x=1x2x2048/dt=1x2x2048/a=2x16:range=-0.1,0/b=1x16x2048/c=1x16x2048"
    "/dt_bias=2/softplus=true",
    "gated_delta_rule/float32/{}/q=1x2048x1x128/k=1x2048x1x128/v=1x2048x1x4"
    "/g=1x2048x1:range=-0.05,0/beta=1x2048x1/normalize=true",
]


def test_the_reference_agrees_with_the_published_definitions(run_device):
    run = run_device(PUBLISHED, "--dtype", "float64", "--jobs", "1")
    run.assert_passes()
    cells = run.report["cells"]
    assert {(cell["op"], cell["direction"]) for cell in cells if cell["counts"]["pass"] > 25} == {
        (op, direction) for op in OPS for direction in ("forward", "backward")
    }
    assert {cell["op"] for cell in cells if cell["numeric_gradient_cases"]} == set(OPS)


@pytest.mark.parametrize("device", [PUBLISHED, "torch"], ids=["step_by_step", "in_parallel"])
def test_long_recurrences_pass_either_way_and_keep_sharp_bounds(run_device, device):
    ids = [case.format(way) for case in LONG_SEQUENCES for way in ("forward", "backward")]
    run = run_device(device, "--jobs", "1", *(word for one in ids for word in ("--case", one)))
    assert run.report["totals"]["pass"] == len(ids)
    caught = {
        (cell["op"], cell["direction"]): cell["largest"]["error_caught"]
        for cell in run.report["cells"]
    }
    # The gradients of a and dt_bias add up the bounds of all steps, while their terms cancel.
    assert caught.pop(("selective_scan", "backward")) < 0.3
    assert max(caught.values()) < 0.01


def test_a_whole_layer_of_experts_is_constrained_at_the_widths_of_a_model(run_device):
    example = SOURCE / "examples/moe_layer"
    words = (example / "device.py", "--specs", example, "--jobs", "1")
    run_device(*words).assert_passes()
    shapes = "x=8x2048/logits=8x3/gate=3x2048x768/up=3x2048x768/down=3x768x2048"
    (cell,) = run_device(*words, "--case", f"moe_layer/float16/forward/{shapes}").report["cells"]
    assert cell["counts"]["pass"] == 1
    assert cell["largest"]["error_caught"] < 0.05
