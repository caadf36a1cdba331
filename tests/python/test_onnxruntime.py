"""The shipped onnxruntime device, on the CPU provider."""

import os
import sys

import pytest
from command_line import PACKAGE, execute

ONE_WORKER = ("--jobs", "1")
ONE_CASE = ("--case", "abs/float32/forward/x=5")


def test_float32_conforms_and_has_no_gradients(run_device):
    run = run_device("onnxruntime", "--dtype", "float32", *ONE_WORKER)
    run.assert_passes()
    cells = run.report["cells"]
    assert len({cell["op"] for cell in cells}) >= 155
    assert {(cell["direction"], cell["mode"]) for cell in cells if cell["op"] != "graph"} == {
        ("forward", "eager")
    }


def test_dtypes_that_numpy_lacks_reach_the_kernels_and_departures_are_known(run_device):
    verdicts = {
        "cast/int4/forward/x=3x5/to=bfloat16": "pass",
        "cast/int8/forward/x=3x5:range=0,7/to=uint4": "pass",
        "fft/complex64/forward/x=3x8": "pass",
        "sigmoid/float32/forward/x=1:data=-10": "relaxed",
        "bernoulli/float32/forward/p=scalar:data=1": "known",
        "layer_norm/float64/forward/x=3x5": "unsupported",
    }
    cases = [word for case in verdicts for word in ("--case", case)]
    run = run_device("onnxruntime:probe=off", *cases, *ONE_WORKER)
    assert {case["id"]: case["verdict"] for case in run.cases} == verdicts


@pytest.mark.parametrize("name", ["CPU", "CPUExecutionProvider"])
def test_a_provider_has_several_spellings(run_device, name):
    run = run_device(f"onnxruntime:provider={name},probe=off", *ONE_CASE)
    run.assert_passes()
    assert run.report["devices"][0]["instruction_set"] == "cpu"


def test_an_unknown_provider_names_those_that_there_are(run_device):
    run = run_device("onnxruntime:provider=abacus")
    run.assert_unavailable('no provider "abacus"')
    run.assert_unavailable("cpu")


def test_a_node_does_not_fall_back_to_the_cpu(run_device):
    # The CPU build comes with this provider, which has no kernel for a standard operator.
    run = run_device("onnxruntime:provider=azure,probe=off", *ONE_CASE)
    (cell,) = run.report["cells"]
    (reason,) = cell["declined"]
    assert "fallback to CPU EP has been explicitly disabled" in reason


@pytest.mark.parametrize("package", ["onnx", "onnxruntime"])
def test_a_missing_package_is_named(run_device, python_without, package):
    run = run_device("onnxruntime", python=python_without(package))
    run.assert_unavailable(f"has no {package};")


def test_a_lacking_dtype_is_declined(run_device):
    case = "cast/float32/forward/x=5/to=float64"
    run = run_device("onnxruntime:lacks=float64,probe=off", "--case", case)
    assert run.report["cells"][0]["declined"] == {"the device has no float64": 1}


def test_a_bad_opset_is_a_usage_error(run_device):
    run_device("onnxruntime:opset=new").assert_exits(2, "opset must be")


def test_a_wrong_operator_fails(run_source):
    source = """
        import opconform.onnxruntime
        from opconform.onnxruntime_ops.node import run

        device = opconform.onnxruntime.Device("mine", provider="cpu", opset=24)
        device.forward("floor", ["float32"])(lambda x: run("Round", x))
    """
    run = run_source(source, "--case", "floor/float32/forward/x=2:data=1.25,1.75")
    run.assert_fails("value", "got 2, want 1")


def test_the_prelude_of_a_reproducer_calls_an_op_function():
    script = """if True:
        import numpy as np
        import opconform.onnxruntime
        from opconform.onnxruntime_ops import functions

        exec(opconform.onnxruntime.Device("mine", provider="cpu", opset=24).script_prelude())
        x = tensor(np.array([[-2.5, 0.0]], np.float32), "bfloat16", (2, 1), 3)
        result = values(call(functions()["sign"], [x], False))
        print(result.dtype, result.tolist())
    """
    result = execute(
        sys.executable, "-B", "-c", script, env=os.environ | {"PYTHONPATH": str(PACKAGE)}
    )
    assert result.stdout == "float32 [[-1.0, 0.0]]\n"
