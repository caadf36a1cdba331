"""The torch helper and the shipped torch device, on the CPU."""

import pytest


def test_the_smoke_tier_conforms_in_eager_mode(run_device):
    run = run_device("torch")
    run.assert_passes()
    cells = run.report["cells"]
    assert {cell["op"] for cell in cells} == {op["name"] for op in run.report["ops"]}
    assert {cell["mode"] for cell in cells} == {"eager"}
    assert {cell["direction"] for cell in cells} == {"forward", "backward"}


def test_the_early_overflow_of_i0_is_found(run_device):
    run = run_device("torch", "--no-known", "--case", "i0/float32/forward/x=1:data=89")
    run.assert_fails("special_value", "got inf")


def test_graph_mode_is_claimed_with_its_option(run_device):
    run = run_device(
        "torch:graph=on,backend=aot_eager",
        *("--mode", "graph", "--op", "mul", "--dtype", "float32", "--max-shapes", "10"),
    )
    run.assert_passes()
    assert {cell["direction"] for cell in run.report["cells"]} == {"forward", "backward"}


@pytest.mark.parametrize(("options", "status"), [("device=abacus", 2), ("device=meta", 3)])
def test_a_device_that_torch_cannot_use(run_device, options, status):
    run = run_device(f"torch:{options}")
    assert run.status == status, run.output
    assert options.removeprefix("device=") in run.output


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
