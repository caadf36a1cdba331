"""The torch device on a PrivateUse1 backend that silently falls back to the CPU."""

import pytest
from toy_build import TOYS, build_toy, case_options, claimed, outcomes

pytestmark = pytest.mark.usefixtures("without_ml_dtypes")

CONVOLUTION = "conv2d/float32/forward/x=1x4x3x3/weight=2x4x1x1"


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy")
    build_toy("torch", folder / "libtorch_toy.so", "lib", "torch_cpu", "c10")
    return folder


@pytest.fixture
def run_toy(libraries, run_device, monkeypatch):
    monkeypatch.setenv("TOY_LIBRARIES", str(libraries))
    monkeypatch.setenv("PYTHONPATH", str(TOYS), prepend=":")
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    return lambda options, *words: run_device(
        f"torch:device=toy,module=torch_toy,{options}", "--jobs", "1", *words
    )


def test_a_cell_whose_probe_falls_back_is_not_claimed(run_toy):
    ops = "exp,sin,cos,tan,sqrt,floor,ceil,round,tril,full,arange,size"
    others = "float16+bfloat16+float8_e4m3fn+float8_e5m2+int8+uint8+int16+int32+int64+bool"
    run = run_toy(f"lacks={others}", "--op", ops, "--max-shapes", "6")
    run.assert_passes()
    # The toy has no float64 either, and the gradient of sin needs cos.
    assert claimed(run) == {"exp float32 forward", "exp float32 backward", "sin float32 forward"}
    assert not any(case.get("output") for case in run.cases)


def test_no_case_passes_on_the_cpu(run_toy):
    in_both_modes = {
        "exp/float32/backward/x=5": "pass",
        "sin/float32/backward/x=5": "aten::cos fell back to the CPU",
        "swiglu/float32/forward/gate=5/x=5": "aten::silu fell back to the CPU",
        "tan/float32/forward/x=5": "aten::tan fell back to the CPU",
        "log/float32/forward/x=5": "aten::log fell back to the CPU",
    }
    run = run_toy("probe=off,graph=on,backend=aot_eager", *case_options(in_both_modes))
    assert outcomes(run) == in_both_modes
    assert outcomes(run, "graph") == in_both_modes


def test_each_way_to_the_cpu_is_seen_and_a_sound_kernel_is_not_accused(run_toy):
    expected = {
        "neg/float32/forward/x=5": "pass",
        "trunc/float32/forward/x=5": "pass",
        "trunc/float32/forward/x=5:stepped": "aten::trunc fell back to the CPU",
        "cos/float32/forward/x=5": "aten::cos fell back to the CPU",
        "cos/float32/forward/x=6": "aten::cos fell back to the CPU",
        "sqrt/float32/forward/x=scalar": "aten::sqrt fell back to the CPU",
        "floor/float32/forward/x=5": "aten::floor fell back to the CPU",
        "ceil/float32/forward/x=5": "aten::ceil fell back to the CPU",
        "ceil/float32/forward/x=scalar": "aten::ceil fell back to the CPU",
        "round/float32/forward/x=5": "aten::to fell back to the CPU",
        "tril/float32/forward/x=3x3": "aten::tril has no kernel for toy",
        "full/float32/forward/shape=2,3/value=1": "aten::full made its result on the CPU",
        "size/float32/forward/x=5": "the result is not on toy",
        "cast/float32/forward/x=5/to=float16": "pass",
        "cast/float32/forward/x=5/to=bfloat16": "aten::to fell back to the CPU",
        "cast/float32/forward/x=scalar/to=int32": "aten::to fell back to the CPU",
        "cast/float32/forward/x=5/to=float64": "the device has no float64",
        # The CPU's kernel refuses this call, which would count as a pass.
        "roll/float32/forward/invalid/case=axis_too_high/x=2x3/shifts=1/axes=2": (
            "aten::roll fell back to the CPU"
        ),
        # Within the strict bound only if HF32 has been switched off.
        CONVOLUTION: "pass",
    }
    assert outcomes(run_toy("probe=off", *case_options(expected))) == expected


def test_options_allow_a_fallback_and_declare_a_relaxation(run_toy):
    expected = {"cos/float32/forward/x=5": "pass", CONVOLUTION: "relaxed"}
    run = run_toy("probe=off,fallback=on,relaxations=matmul_tf32:conv*", *case_options(expected))
    assert outcomes(run) == expected
