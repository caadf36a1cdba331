"""The paddle device on a custom device that has three kernels."""

import pytest
from toy_build import build_toy, case_options, claimed, outcomes

pytestmark = pytest.mark.usefixtures("without_ml_dtypes", "toy")

ONE_WORKER = ("--jobs", "1")
SOME_FLOAT32 = ("--dtype", "float32", "--max-shapes", "8", *ONE_WORKER)


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy")
    build_toy("paddle", folder / "paddle_toy.so", "libs", "phi_core")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CUSTOM_DEVICE_ROOT", str(folder))
        yield


def test_a_cell_whose_probe_falls_back_is_not_claimed(run_device, monkeypatch):
    # This sends a kernel that the device has to the CPU, but only in a static program.
    monkeypatch.setenv("CUSTOM_DEVICE_BLACK_LIST", "square_grad")
    run = run_device("paddle:device=toy,graph=on", "--op", "abs,square,exp,full", *SOME_FLOAT32)
    run.assert_passes()
    forward = {"abs float32 forward", "square float32 forward"}
    assert claimed(run) == {*forward, "square float32 backward"}
    assert claimed(run, "graph") == forward


def test_a_static_program_has_the_gradient_of_max(run_device):
    case = "max/float32/backward/x=3x4"
    run = run_device("paddle:graph=on,probe=off", "--case", case, *ONE_WORKER)
    assert outcomes(run, "graph") == {case: "pass"}


def test_a_backend_without_stride_kernels(run_source, monkeypatch):
    monkeypatch.setenv("FLAGS_use_stride_kernel", "0")
    source = """
        import paddle
        import opconform.paddle

        device = opconform.paddle.Device("mine", device="toy")
        for register in (device.forward, device.autograd, device.graph, device.graph_autograd):
            register("square", ["float32"])(paddle.square)

        @device.forward("abs", ["float32"], out=True)
        def absolute(x, out):
            out[0].copy_(paddle.abs(x), True)

        every = "float16 bfloat16 float8_e4m3fn float64 int8 int64 bool"
        device.forward("reshape", every)(lambda x, shape: x.reshape(shape))
    """
    run = run_source(source, "--max-shapes", "8", *ONE_WORKER)
    run.assert_passes()
    assert sum(cell["op"] != "graph" for cell in run.report["cells"]) == 12
    assert {case["verdict"] for case in run.cases} == {"pass"}


def test_no_case_passes_on_the_cpu(run_source):
    source = """
        import paddle
        import opconform.paddle

        # An XPU build behaves as any other does with this flag on.
        paddle.is_compiled_with_xpu = lambda: True
        device = opconform.paddle.Device("mine", device="toy", validates=True)
        paddle.set_flags({"FLAGS_enable_api_kernel_fallback": True})

        def by_hand(x):
            if paddle.in_dynamic_mode():
                x.cpu()
            return paddle.square(x)

        for register in (device.forward, device.autograd, device.graph, device.graph_autograd):
            register("abs", ["float32"])(paddle.abs)
            register("square", ["float32"])(by_hand)
            register("relu", ["float32"])(lambda x: paddle.abs(paddle.nn.functional.relu(x)))
    """
    expected = {
        "abs/float32/forward/x=5": "pass",
        "abs/float32/backward/x=5": "abs_grad fell back to the CPU",
        "relu/float32/forward/x=5": "relu fell back to the CPU",
        "square/float32/forward/x=500": "a kernel copied its data to the CPU",
        "square/float32/forward/x=1": (
            "a kernel used the CPU's memory, and the call is too small to tell why"
        ),
    }
    run = run_source(source, *case_options(expected), *ONE_WORKER)
    assert outcomes(run) == expected
    assert outcomes(run, "graph") == expected


def test_an_xpu_build_that_logs_no_fallback_gets_no_verdict(run_source):
    source = """
        import paddle
        import opconform.paddle

        paddle.is_compiled_with_xpu = lambda: True
        del paddle.base.core.set_vlog_level
        device = opconform.paddle.Device("mine", device="toy")
    """
    run_source(source, *ONE_WORKER).assert_unavailable("a fallback could not be detected")


def test_a_dtype_whose_result_paddle_cannot_give_is_not_claimed(run_device):
    selection = ("--op", "ldexp,histogram", "--direction", "forward", "--tier", "smoke")
    run = run_device("paddle", *selection, "--dtype", "float16,float32,float64", *ONE_WORKER)
    assert claimed(run) == {
        "histogram float32 forward",
        "ldexp float32 forward",
        "ldexp float64 forward",
    }
