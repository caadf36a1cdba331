"""The ops on ggml's blocks against the gguf package, and the example device without ggml."""

from pathlib import Path

import pytest
from command_line import SOURCE, command

pytestmark = pytest.mark.usefixtures("without_ml_dtypes")

GGUF = Path(__file__).with_name("gguf_device.py")
RELAXED = "relaxations=quantized_activations"
LONG_ROWS = [
    f"--case=ggml_matmul/float32/forward/x=8x4096/weight=32x{row_bytes}/format={name}"
    for name, row_bytes in [("Q8_0", 4352), ("Q4_0", 2304), ("Q4_K", 2304)]
]


def test_the_reference_decodes_and_multiplies_as_gguf_does(run_device):
    run = run_device(GGUF, "--jobs", "1")
    run.assert_passes()
    assert {cell["op"] for cell in run.report["cells"] if cell["counts"]["pass"] > 25} == {
        "ggml_dequantize",
        "ggml_matmul",
    }


def test_quantized_activations_pass_on_all_values_once_they_are_declared(run_device):
    selection = ("--op", "ggml_matmul", "--dtype", "float32", "--tier", "standard", "--jobs", "1")
    run = run_device(f"{GGUF}:activations=quantized,{RELAXED}", *selection)
    run.assert_passes()
    totals = run.report["totals"]
    assert totals["relaxed"] > 5 * (totals["pass"] + totals["unconstrained"])


def test_the_diagnosis_names_the_relaxation(run_device):
    run = run_device(f"{GGUF}:activations=quantized", "--op", "ggml_matmul", "--dtype", "float32")
    assert run.status == 1
    diagnoses = " ".join(finding["diagnosis"] for finding in run.report["findings"])
    assert "the relaxation quantized_activations would cover it" in diagnoses


@pytest.mark.parametrize(
    "options",
    [
        "factor=1.002",
        f"activations=quantized,factor=1.005,{RELAXED}",
        f"activations=truncated,{RELAXED}",
        f"activations=by_rows,{RELAXED}",
    ],
)
def test_small_errors_fail_in_every_format(run_device, options):
    run = run_device(f"{GGUF}:{options}", *LONG_ROWS, "--jobs", "1")
    assert run.report["totals"]["fail"] == len(LONG_ROWS)


def test_the_example_is_skipped_where_ggml_is_missing(tmp_path):
    example = SOURCE / "examples/ggml"
    without = "-DCMAKE_DISABLE_FIND_PACKAGE_ggml=ON"
    output = command("cmake", "-S", example, "-B", "build", without, cwd=tmp_path)
    assert "Skipping the ggml device" in output
