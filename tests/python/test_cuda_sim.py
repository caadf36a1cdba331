"""The cuda device's kernels, and kernels with planted bugs, on the simulated GPU."""

import json
from collections import Counter

import pytest
from command_line import BUILD, opconform

pytestmark = pytest.mark.skipif(
    not (BUILD / "lib/opconform/devices/cuda_sim.so").exists(), reason="built without nvcc"
)

PLANTED = BUILD / "tests/plugins/planted_cuda.so"
# Rows that need several blocks, which the smoke tier has none of.
LONG_ROWS = [
    "sort/float32/forward/x=3x3001",
    "cumsum/int32/forward/x=70001",
    "sum/float64/forward/x=2x9001",
]


def options(name, values):
    return [word for value in values for word in (name, value)]


def test_the_kernels_conform_and_nearly_all_are_launched(run_device, tmp_path):
    device = "cuda_sim:launch_log=launches.txt"
    for arguments in ([], options("--case", LONG_ROWS)):
        run = run_device(device, *arguments)
        run.assert_passes()
        assert run.report["totals"]["unsupported"] == 0
    launches = Counter()
    for line in (tmp_path / "launches.txt").read_text().splitlines():
        count, kernel = line.split(" ", 1)
        launches[kernel] += int(count)
    idle = [kernel for kernel, count in launches.items() if count == 0]
    assert len(launches) > 600
    assert len(idle) <= 0.02 * len(launches), idle


def test_they_conform_in_reverse_and_with_the_errors_that_a_gpu_may_make(run_device):
    ops = "exp,tanh,erfinv,pow,rsqrt,softmax,cumsum,topk,scatter_nd_add"
    device = "cuda_sim:order=reversed,perturb=on"
    run_device(device, "--op", ops, "--dtype", "float32,float64").assert_passes()


def test_tf32_needs_its_relaxation(run_device):
    product = ["--op", "matmul", "--dtype", "float32", "--direction", "forward"]
    run = run_device("cuda_sim:tf32=on", *product)
    run.assert_passes()
    assert run.report["totals"]["relaxed"] > 0
    run_device("cuda_sim:tf32=on", "--strict", *product).assert_fails("value")


@pytest.mark.parametrize(
    "long", ["exp/float32/forward/x=100000", "matmul/float32/forward/x=64x2048/y=2048x64"]
)
def test_a_long_case_is_declined_and_the_next_one_runs(run_device, long):
    short = long.split("/x=")[0] + ("/x=5" if "exp" in long else "/x=2x3/y=3x2")
    run = run_device("cuda_sim:budget=1", *options("--case", [long, short]))
    assert sorted(case["verdict"] for case in run.cases) == ["pass", "unsupported"]
    assert "too long to interpret" in json.dumps(run.cases)
    run_device("cuda_sim:budget=1", "--case", long).assert_exits(3)


def test_it_runs_only_when_named(tmp_path):
    opconform("run", "--op", "neg", "--dtype", "int8", "--tier", "smoke", cwd=tmp_path)
    report = json.loads((tmp_path / "opconform-report/report.json").read_text())
    assert "cuda_sim" not in [device["name"] for device in report["devices"]]


def test_the_kernel_without_a_planted_bug_passes(run_device):
    run_device(PLANTED).assert_passes()


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("race", "a race: thread 0 wrote the same bytes"),
        ("missing_barrier", "with no barrier between (ld.shared"),
        ("overrun", "out of bounds: 4 bytes at offset"),
        ("use_after_free", "memory that has been freed"),
        ("host_pointer", "a host pointer"),
        ("misaligned", "not aligned to 4 bytes"),
        ("large_block", "beyond the limits"),
        ("default_stream", "a stream other than"),
    ],
)
def test_a_planted_bug_fails(run_device, fault, message):
    run = run_device(f"{PLANTED}:fault={fault}", "--case", "neg/float32/forward/x=100")
    run.assert_fails("device_error", message)
