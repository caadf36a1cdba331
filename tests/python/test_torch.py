"""The torch helper and the shipped torch device, on the CPU."""

import pytest
from command_line import SOURCE
from torch_coverage import ops_defined_by_torch

pytestmark = pytest.mark.usefixtures("without_ml_dtypes")

# Each worker takes seconds to import torch.
ONE_WORKER = ("--jobs", "1")


def test_every_op_that_torch_has_conforms_in_eager_mode(run_device):
    run = run_device("torch", "--dtype", "float32,int8,complex64", *ONE_WORKER)
    run.assert_passes()
    cells = run.report["cells"]
    ops = {cell["op"] for cell in cells}
    assert len(ops) >= 168
    assert ops >= ops_defined_by_torch() - {"one_hot", "randperm"}
    assert {cell["op"] for cell in cells if cell["dtype"] == "int8"} >= {"add", "dequantize"}
    assert {cell["mode"] for cell in cells} == {"eager"}
    assert {cell["direction"] for cell in cells} == {"forward", "backward"}


def test_departures_are_known_and_the_bounds_hold_welfords_mean_over_zeros(run_device):
    row = "x=1x131073:rare=0/weight=131073/bias=131073/epsilon=0.25"
    verdicts = {
        "i0/float32/forward/x=1:data=89": "known",
        "fmod/float32/forward/x=32:range=1e29,1e30/y=32:range=1e-21,1e-20": "known",
        "put_along_axis/float32/backward/x=1/indices=2/values=2/axis=0": "known",
        f"layer_norm/float64/forward/{row}": "pass",
    }
    cases = [word for case in verdicts for word in ("--case", case)]
    run = run_device("torch:probe=off", *cases, *ONE_WORKER)
    by_op = {case.partition("/")[0]: verdict for case, verdict in verdicts.items()}
    assert {case["op"]: case["verdict"] for case in run.cases} == by_op


def test_graph_mode_is_claimed_with_its_option(run_device):
    run = run_device(
        "torch:graph=on,backend=aot_eager,probe=off",
        *ONE_WORKER,
        *("--mode", "graph", "--op", "mul", "--dtype", "float32", "--max-shapes", "10"),
    )
    run.assert_passes()
    assert {cell["direction"] for cell in run.report["cells"]} == {"forward", "backward"}


@pytest.mark.parametrize(("options", "status"), [("device=abacus", 2), ("device=meta", 3)])
def test_a_device_that_torch_cannot_use(run_device, options, status):
    run = run_device(f"torch:{options}")
    assert run.status == status, run.output
    assert options.removeprefix("device=") in run.output


def test_a_missing_kernel_is_declined_even_without_a_message(run_source):
    source = """
        import opconform.torch
        from opconform.probing import Prober

        def absolute(x):
            raise NotImplementedError

        device = opconform.torch.Device("mine")
        prober = Prober(device, lambda _: True, lambda *_: {}, [], graph=False, probe=False)
        prober.offer({"abs": absolute})
    """
    (cell,) = run_source(source, "--case", "abs/float32/forward/x=5").report["cells"]
    assert cell["declined"] == {"NotImplementedError": 1}


def test_the_helper_tests_a_custom_function_and_its_gradient(run_source):
    run = run_source("""
        import torch
        import opconform.torch

        class ExpWithoutSlope(torch.autograd.Function):
            @staticmethod
            def forward(context, x):
                return x.exp()

            @staticmethod
            def backward(context, gradient):
                return gradient

        device = opconform.torch.Device("mine")

        @device.forward("exp", dtypes=["float32", "bfloat16"])
        @device.autograd("exp", dtypes=["float32"])
        def exp(x):
            if not x.is_contiguous(): print("strided")
            return ExpWithoutSlope.apply(x)
    """)
    run.assert_fails("value")
    assert [finding["direction"] for finding in run.report["findings"]] == ["backward"]
    assert any("strided" in case.get("output", "") for case in run.cases)


def test_the_helper_guards_out_tensors(run_source):
    source = """
        import torch
        import opconform.torch

        device = opconform.torch.Device("mine")

        @device.forward("abs", dtypes=["float32"], out=True)
        def absolute(x, out):
            torch.abs(x, out=out[0])
            out[0].as_strided((x.numel() + 1,), (1,))[-1] = 0
    """
    run_source(source, "--case", "abs/float32/forward/x=5").assert_fails("out_of_bounds")


def test_the_entry_for_scatter_does_not_cover_a_gradient_of_zeros(run_source):
    source = """
        device = opconform.Device("mine", libraries={"torch": "2.16.0"})

        @device.backward("put_along_axis", dtypes=["float32"])
        def gradient(grads, inputs, outputs, axis, reduce):
            return np.zeros_like(inputs[0]), None, np.zeros_like(inputs[2])
    """
    known = ("--known", SOURCE / "devices/python/frameworks/torch.known.json")
    case = "put_along_axis/float32/backward/x=1/indices=2/values=2/axis=0"
    run = run_source(source, *known, "--case", case)
    run.assert_fails("value")
    assert "add up to 0," in run.cases[0]["message"]
