"""`opconform.check` on functions of NumPy arrays, and in pytest."""

import os
import sys
import tempfile
import threading
import time

import numpy as np
import opconform
import pytest
from command_line import PACKAGE, execute

pytestmark = pytest.mark.usefixtures("in_tmp_path")


@pytest.fixture(autouse=True)
def temporary_files(tmp_path, monkeypatch):
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


def test_a_pass_returns_the_report_and_leaves_no_files(temporary_files):
    report = opconform.check(np.tanh, "tanh", dtypes=[np.float32, "float64"], tier="smoke", seed=7)
    assert {cell["dtype"] for cell in report.data["cells"]} == {"float32", "float64"}
    assert report.data["run"]["seed"] == 7
    assert "CONFORMS" in str(report)
    assert "&lt;title&gt;opconform report" in report._repr_html_()
    assert list(temporary_files.iterdir()) == []


def test_a_closure_fails_with_a_replay_that_works():
    factor = np.float32(1.01)
    with pytest.raises(AssertionError, match="smallest case") as failure:
        opconform.check(lambda x: np.tanh(x) * factor, "tanh", tier="smoke")
    replay = next(line for line in str(failure.value).splitlines() if line.startswith("  replay"))
    assert execute("bash", "-c", replay.removeprefix("  replay")).returncode == 1


def test_a_crash_does_not_reach_the_caller():
    with pytest.raises(AssertionError, match="SIGABRT"):
        opconform.check(lambda x: os.abort() if x.ndim == 0 else np.tanh(x), "tanh", tier="smoke")


def test_an_attribute_that_the_function_lacks_keeps_its_default():
    def softmax(x):
        weights = np.exp(x - x.max(-1, keepdims=True))
        return weights / weights.sum(-1, keepdims=True)

    assert opconform.check(softmax, "softmax", tier="smoke", min_rank=1, min_extent=1).passed


def test_a_gradient_of_the_wrong_sign_fails():
    def backward(sign):
        return lambda grads, inputs, outputs: (sign * grads[0] * np.cos(inputs[0]),)

    assert opconform.check(np.sin, "sin", backward=backward(1), tier="smoke").passed
    with pytest.raises(AssertionError, match="a wrong result on ordinary input, off by 200%"):
        opconform.check(np.sin, "sin", backward=backward(-1), tier="smoke")


def test_a_function_that_declines_everything_does_not_pass():
    def decline(x):
        raise opconform.Unsupported("not today")

    with pytest.raises(AssertionError, match="NO VERDICT"):
        opconform.check(decline, "tanh", tier="smoke")


def test_a_budget_limits_the_cases_and_says_so():
    def slow(x):
        time.sleep(0.01)
        return np.tanh(x)

    whole = opconform.check(np.tanh, "tanh")
    part = opconform.check(slow, "tanh", budget="500ms")
    assert 0 < part.data["totals"]["pass"] < whole.data["totals"]["pass"]
    assert "as far as the budget allowed" in str(part)


def test_bad_usage_names_its_cause():
    lock = threading.Lock()
    with pytest.raises(TypeError, match="cannot be sent to a worker"):
        opconform.check(lambda x: lock and x, "tanh")
    with pytest.raises(ValueError, match="tanh"):
        opconform.check(np.tanh, "tanhh")
    with pytest.raises(TypeError, match="no keyword dtype"):
        opconform.check(np.tanh, "tanh", dtype="float32")
    with pytest.raises(TypeError, match="either the name of an op"):
        opconform.check(np.tanh)


def test_pytest_gets_a_test_for_each_op_and_dtype(tmp_path):
    (tmp_path / "test_mine.py").write_text(
        "import numpy as np, opconform\n"
        "test_ops = opconform.as_tests({'sin': np.sin, 'cos': np.sin}, dtypes='float32 float64')\n"
    )
    options = ("-p", "opconform.checking.pytest_plugin", "--opconform-tier=smoke", "-v")
    ended = execute(
        *(sys.executable, "-B", "-m", "pytest", *options, "--opconform-seed=5"),
        env={**os.environ, "PYTHONPATH": str(PACKAGE)},
    )
    for phrase in ("[sin-float64] PASSED", "[cos-float32] FAILED", "smoke tier, seed 5"):
        assert phrase in ended.stdout
    assert "2 failed, 2 passed" in ended.stdout
