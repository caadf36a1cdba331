"""Whole graphs through the frameworks' compilers, and the scripts that reproduce their bugs."""

import sys
from pathlib import Path

import pytest
from command_line import execute, opconform

pytestmark = pytest.mark.usefixtures("in_tmp_path")

STEPS = "t1=matmul:x1,c1/t2=concat:t1,t1:axis=1/t3=softmax:t2/outputs=t3,x1"
FORWARD = f"graph/float32/forward/x1=Nx3/c1=3x4:const/{STEPS}/N=4,7"
BACKWARD = f"graph/float32/backward/c1=3x4:const/x1=2x3/{STEPS}"

# Its compiler is wrong for any size but the one that it was compiled for.
TORCH_DEVICE = """
import opconform.torch
import torch

device = opconform.torch.Device("acme", backend="aot_eager")
device.functions = {"relu": lambda x: x.relu() * (x.shape[0] // 4), "mul": torch.mul}
device.claim_graphs(["relu", "mul"], ["float32"], dynamic=True)
"""
JAX_DEVICE = """
import jax.numpy as jnp
import opconform.jax

device = opconform.jax.Device("acme")
device.functions = {"neg": jnp.positive, "mul": jnp.multiply}
device.claim_graphs(["neg", "mul"], ["float32"], direction="backward")
"""


def verdicts(run_device, device, *cases):
    named = [word for case in cases for word in ("--case", case)]
    run = run_device(device, "--mode", "graph", "--jobs", "1", "--diagnose", "0", *named)
    return [case["verdict"] for case in run.cases]


def reproducer(case, device, *options):
    """The script for a failing case, after checking that it fails in the same way."""
    words = ("--device", device, "--mode", "graph", "--python", sys.executable, *options)
    opconform("explain", case, *words, "--save", "saved", cwd=".", status=1)
    script = Path("saved/reproduce.py").read_text()
    assert "import opconform" not in script
    ended = execute(sys.executable, "-I", "saved/reproduce.py")
    assert ended.returncode == 1 and "AssertionError" in ended.stdout, ended.stdout
    return script


@pytest.mark.parametrize(
    "device", ["torch:graph=on,backend=aot_eager,", "paddle:graph=on,", "jax:"]
)
def test_a_graph_and_its_gradient_are_compiled(run_device, device):
    assert verdicts(run_device, f"{device}probe=off", FORWARD, BACKWARD) == ["pass", "pass"]


def test_a_step_that_torch_declines_is_no_failure_of_its_compiler(run_device):
    case = "graph/float32/forward/x=2/t=pad:x:before=3:after=0:mode=reflect/y=neg:t"
    device = "torch:graph=on,backend=aot_eager,probe=off"
    assert verdicts(run_device, device, case) == ["unsupported"]


def test_onnxruntime_conforms_on_generated_graphs(run_device):
    arguments = ("--op", "graph", "--mode", "graph", "--dtype", "float32", "--graphs", "200")
    run = run_device("onnxruntime", *arguments, "--jobs", "1")
    run.assert_passes()
    assert run.report["totals"]["pass"] >= 180


def test_onnxruntime_rearranges_operands_within_the_model(run_device):
    """An operand that NumPy rearranged would be a constant, and wrong in the second call."""
    cases = [
        f"graph/float32/forward/x1=2x3x3/x2=3/x3=scalar/c1=2:int64:const:data=0,0/t1=neg:x1/{step}"
        f"/t3=neg:x3/t4=gather:t3,c1/t5=add:x2,x2/outputs=t2,t4,t5"
        for step in (
            "t2=stack:t1,x1",
            "t2=tile:t1:repeats=2,1,1,2",
            "t2=prelu:t1,x2",
            "t2=matmul:t1,x1:transpose_x=true:transpose_y=true",
            "t2=argmax:t1:keepdims=true",
        )
    ]
    assert verdicts(run_device, "onnxruntime:probe=off", FORWARD, *cases) == ["pass"] * 6


def test_a_wrong_fusion_of_onnxruntime_is_known_and_shows_without_opconform(run_device):
    case = "graph/float32/forward/x1=2x2/c1=2:const/t1=transpose:x1:perm=1,0/t2=matmul:t1,c1"
    assert verdicts(run_device, "onnxruntime:probe=off", case) == ["known"]
    script = reproducer(case, "onnxruntime:probe=off", "--no-known")
    assert "    t1 = transpose(x1, perm=[1, 0])\n    t2 = matmul(t1, c1, " in script

    unoptimised = script.replace("ORT_ENABLE_ALL", "ORT_DISABLE_ALL")
    Path("saved/reproduce.py").write_text(unoptimised)
    assert execute(sys.executable, "-I", "saved/reproduce.py").returncode == 0


def test_a_reproducer_runs_the_size_that_failed_after_the_first():
    Path("acme.py").write_text(TORCH_DEVICE)
    script = reproducer("graph/float32/forward/x1=N:range=1,2/t1=relu:x1/N=4,8", "acme.py")
    assert "def graph(x1):" in script


def test_a_reproducer_of_a_gradient_leaves_constants_out_of_the_arguments():
    Path("acme.py").write_text(JAX_DEVICE)
    case = "graph/float32/backward/c1=1:const/x1=1/t1=mul:c1,x1/t2=neg:t1"
    assert "gradients(graph, " in reproducer(case, "acme.py")
