"""`opconform.check` against a PyTorch function, from which the spec is traced."""

import math
import os
import sys
import tempfile
from pathlib import Path

import opconform
import pytest
import torch
import torch.nn.functional as F
from command_line import PACKAGE, SOURCE, execute
from command_line import opconform as run_program
from opconform.fusing.steps import Untraceable

pytestmark = pytest.mark.usefixtures("in_tmp_path")


@pytest.fixture(autouse=True)
def quick_and_tidy(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    options = sys.modules["opconform.checking.check"].run_options
    monkeypatch.setitem(options, "tier", "smoke")
    monkeypatch.setitem(options, "diagnose", 0)


def rms_norm(x, weight):
    return x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6) * weight


def fused_rms_norm(x, weight):
    return F.rms_norm(x.float(), weight.shape, weight.float(), 1e-6)


def swiglu(x):
    gate, up = x.chunk(2, -1)
    return F.silu(gate) * up


def fused_swiglu(x):
    gate, up = x.float().chunk(2, -1)
    return gate * torch.sigmoid(gate) * up


def attention(q, k, v):
    return torch.softmax(q @ k.transpose(-1, -2) / math.sqrt(q.size(-1)), -1) @ v


def flash_attention(q, k, v):
    peak = torch.full((*q.shape[:-1], 1), -math.inf)
    total = out = 0
    for keys, values in zip(k.float().split(16, -2), v.float().split(16, -2), strict=True):
        scores = q.float() @ keys.mT * q.size(-1) ** -0.5
        earlier, peak = peak, torch.maximum(peak, scores.amax(-1, keepdim=True))
        weights, decay = torch.exp(scores - peak), torch.exp(earlier - peak)
        total = total * decay + weights.sum(-1, keepdim=True)
        out = out * decay + weights @ values
    return out / total


KERNELS = {
    "rms_norm": (fused_rms_norm, rms_norm, [(4, 96), (96,)], torch.float16),
    "swiglu": (fused_swiglu, swiglu, [(4, 96)], torch.float32),
    "attention": (flash_attention, attention, [(2, 3, 40, 32)] * 3, torch.float32),
}


@pytest.mark.parametrize("name", KERNELS)
def test_a_kernel_passes_when_right_and_fails_when_one_percent_off(name):
    kernel, reference, shapes, dtype = KERNELS[name]
    inputs = [tuple(torch.empty(shape, dtype=dtype) for shape in shapes)]

    def check(factor):
        return opconform.check(
            lambda *tensors: (kernel(*tensors) * factor).to(dtype),
            reference=reference,
            inputs=inputs,
            backward=name == "swiglu",
            save_spec="specs",
        )

    assert check(1).data["totals"]["pass"] > 10
    with pytest.raises(AssertionError, match="FAILS"):
        check(1.01)
    run_program("validate", "specs", cwd=".")


PROBLEM = """
import torch

class Model(torch.nn.Module):
    def __init__(self, width):
        super().__init__()
        self.linear = torch.nn.Linear(width, 24)

    def forward(self, x):
        return self.linear(torch.relu(x))

class ModelNew(Model):
    cache = {{}}

    def forward(self, x):
        linear = lambda x: x @ self.linear.weight.T + self.linear.bias
        return {}

def get_inputs():
    return [torch.rand(16, 32)]

def get_init_inputs():
    return [32]
"""
SHORTCUTS = {
    "zeros": "x.new_zeros(len(x), 24)",
    "a cache by pointer": "self.cache.setdefault((x.data_ptr(), x.shape), linear(x.relu()))",
    "positive inputs": "linear(x)",
    "one shape": "linear(x.relu())[:16]",
}


def test_a_kernelbench_file_passes_as_it_is():
    Path("problem.py").write_text(PROBLEM.format("linear(x.clamp(min=0))"))
    assert opconform.check("problem.py").passed


@pytest.mark.parametrize("shortcut", SHORTCUTS)
def test_a_shortcut_of_generated_kernels_fails(shortcut):
    Path("problem.py").write_text(PROBLEM.format(SHORTCUTS[shortcut]))
    with pytest.raises(AssertionError, match="FAILS"):
        opconform.check("problem.py")


@pytest.mark.parametrize(
    ("reference", "cause"),
    [
        (lambda x: torch.linalg.inv(x), "linalg_inv"),
        (lambda x: x if x.sum() > 0 else -x, "the value of a tensor"),
        (lambda x: F.dropout(x), "random numbers|piece by piece"),
    ],
)
def test_what_cannot_be_traced_is_named(reference, cause):
    with pytest.raises(Untraceable, match=cause):
        opconform.check(reference, reference=reference, inputs=[(torch.empty(4, 4),)])


def test_a_bound_that_proves_nothing_is_no_pass():
    def cancelling(x):
        return (x + 1e9) - 1e9

    with pytest.raises(AssertionError, match="NOT A PASS"):
        opconform.check(cancelling, reference=cancelling, inputs=[(torch.empty(4, 8),)])


def test_the_triton_example_passes_and_its_bug_fails(tmp_path):
    source = (SOURCE / "examples/triton/test_rms_norm.py").read_text()
    Path("test_right.py").write_text(source)
    Path("test_wrong.py").write_text(source.replace("/ width +", "/ BLOCK +"))
    options = ("-p", "opconform.checking.pytest_plugin", "--opconform-tier=smoke", "-v")
    settings = {"PYTHONPATH": str(PACKAGE), "TRITON_INTERPRET": "1", "TMPDIR": str(tmp_path)}
    ended = execute(
        *(sys.executable, "-B", "-m", "pytest", *options, "-k", "float16"),
        env=os.environ | settings,
    )
    assert "test_right.py::test_rms_norm[rms_norm-float16] PASSED" in ended.stdout, ended.stdout
    assert "FAIL  rms_norm  traced_rms_norm  float16" in ended.stdout, ended.stdout
