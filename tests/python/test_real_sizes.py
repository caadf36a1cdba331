"""Bugs that need the sizes, layouts and masks of models, and calls that large."""

import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from command_line import PROGRAM, opconform

pytestmark = pytest.mark.usefixtures("without_ml_dtypes", "in_tmp_path")

DEVICE = Path(__file__).with_name("shipped_bugs.py")
BUGS = [
    "grouped_decoding",
    "partial_tile_of_keys",
    "left_padding",
    "tail_reads_next_row",
    "rows_apart",
    "scalar_negative_zero",
    "many_taps",
    "close_candidates",
]


@pytest.mark.parametrize("bug", BUGS)
def test_the_standard_tier_catches_a_bug_that_shipped(run_device, bug):
    run = run_device(f"{DEVICE}:bug={bug}", "--tier", "standard", "--jobs", "1")
    failed = [case["id"] for case in run.cases if case["verdict"] == "fail"]
    assert failed, run.output
    sound = run_device(f"{DEVICE}:bug={bug},sound=yes", *(f"--case={id}" for id in failed[:20]))
    assert sound.report["totals"]["fail"] == 0, sound.output


def case_options(subject, pattern):
    """The subject's generated cases whose ids match. Preparing the others would take long."""
    op, dtype, direction = subject.split("/")
    words = ("list", "cases", "--op", op, "--dtype", dtype, "--direction", direction)
    ids = opconform(*words, cwd=None).split()
    return [f"--case={id}" for id in ids if re.search(pattern, id) and "case=" not in id]


ADDITIVE_MASK = r"k=\d+x\d+x\d{2,3}x.*mask=[\dx]+:(leading|trailing)"
FURTHER_BUGS = {
    "reversed_long_axis": ("cumsum/float32/forward", ":reversed"),
    "batch_of_odd_depth": ("matmul/float32/forward", r"x=\d+x\d+x513/"),
    "rows_of_odd_width": ("softmax/float16/forward", r"x=\d+x\d\dx12[79]$"),
    "head_of_width_80": ("attention/float16/forward", r"q=1x1x\d{3}x80"),
    "large_patches": ("conv2d/float16/forward", r"weight=\d\d?x3x1[46]x"),
    "additive_mask": ("attention/float32/forward", ADDITIVE_MASK),
    "additive_mask_in_gradient": ("attention/float32/backward", ADDITIVE_MASK),
    "lost_middle_term": ("matmul/float16/forward", "14336"),
    "lost_middle_term_of_sum": ("sum/float32/forward", r"\d{4}"),
    "plan_by_volume": ("add/float32/forward", "/then/"),
}


def test_generated_cases_catch_bugs_of_further_kinds(run_device, tmp_path):
    # A known failure is not shrunk. With several calls, each step would start a new Python.
    entry = {"op": "add", "kind": "value", "max_error": {"absolute": 16}, "reason": "planted"}
    known = {"format": "opconform-known", "version": 1, "entries": [entry]}
    (tmp_path / "known.json").write_text(json.dumps(known))
    device = f"{DEVICE}:bug={'+'.join(FURTHER_BUGS)}"
    cases = [option for where in FURTHER_BUGS.values() for option in case_options(*where)]
    sound = f"--device={device},sound=yes,label=sound"
    run = run_device(f"{device},label=wrong", sound, "--known", "known.json", "--jobs", "1", *cases)
    assert run.kinds == {"value"}, run.output
    failed = [case for case in run.cases if case["verdict"] in ("fail", "known")]
    assert {case["device"] for case in failed} == {"wrong"}, run.output
    ids = "\n".join(case["id"] for case in failed)
    assert [bug for bug, (subject, _) in FURTHER_BUGS.items() if subject not in ids] == []
    for direction in ("forward", "backward"):
        for hiding in ("-inf", r"-1e\+39", "-10000"):
            assert re.search(f"attention/float32/{direction}/.*mask=.*,{hiding},", ids)


@pytest.mark.parametrize(
    ("subject", "pattern", "mutation"),
    [
        ("all/bool/forward", r"\d{4}", "dropped_tail,form=0,size=64"),
        ("min/float32/forward", r"\d{4}", "dropped_tail,form=0,size=64"),
        # The operand is the number of ceil_mode among the attributes.
        ("max_pool2d/float32/forward", "/then/", "stale_cache,form=2,operand=4"),
        ("avg_pool2d/float32/forward", "/then/", "stale_cache,form=2,operand=3"),
    ],
)
def test_generated_cases_catch_ignored_last_terms_and_a_key_without_ceil_mode(
    run_device, subject, pattern, mutation
):
    device = f"faulty:mutation={mutation},op={subject.split('/')[0]}"
    run = run_device(device, "--mode", "eager", "--jobs", "1", *case_options(subject, pattern))
    run.assert_exits(1)


def test_a_mask_of_minus_infinity_frees_gradients_only_if_a_query_sees_no_key(run_device):
    call = "--case=attention/float32/backward/q=1x1x2x4/k=1x1x2x4/v=1x1x2x4/mask=2:data="
    verdicts = {
        "-inf,0": "pass",
        "-inf,0/causal=true": "unconstrained",
        "-inf,-inf": "unconstrained",
        "-inf,nan": "unconstrained",
    }
    run = run_device("faulty", "--mode", "eager", *(call + rest for rest in verdicts))
    assert {case["id"].split("data=")[1]: case["verdict"] for case in run.cases} == verdicts


def test_a_head_of_a_language_model_runs_and_the_cell_says_how_sharp_that_is(run_device):
    head = "matmul/bfloat16/forward/x=2x1024/y=128256x1024/transpose_y=true"
    small = "matmul/bfloat16/forward/x=2x3/y=3x2"
    run = run_device("faulty", "--mode", "eager", "--case", small, "--case", head)
    run.assert_passes()
    (cell,) = run.report["cells"]
    assert cell["largest"]["case"] == head
    assert cell["largest"]["multiply_adds"] == 2 * 1024 * 128256
    assert 2**-9 < cell["largest"]["error_caught"] < 0.01


def test_a_call_beyond_the_memory_is_skipped_with_the_reason(run_device):
    run = run_device("faulty", "--case", "matmul/float32/forward/x=200000x300000/y=300000x200000")
    run.assert_exits(3)
    assert {case["verdict"] for case in run.cases} == {"skipped"}
    assert "GiB of memory" in run.cases[0]["message"]


def test_explain_saves_whole_tensors_of_a_call_that_repeats_slices(tmp_path):
    case = "matmul/float32/forward/x=300x20/y=20x400"
    subprocess.run([PROGRAM, "explain", case, "--device", "faulty", "--save", "s"], check=True)
    x, y, expected, actual = (
        np.load(tmp_path / "s" / f"{name}.npy") for name in ("x", "y", "expected_out", "actual_out")
    )
    assert len(np.unique(x, axis=0)) < len(x) == 300
    np.testing.assert_allclose(expected, x.astype(np.float64) @ y, rtol=1e-6)
    np.testing.assert_allclose(actual, expected, atol=1e-3)


def checked(op, inputs, output):
    """What `check` prints, its exit code, and its peak memory in MiB."""
    words = [PROGRAM, "check", op, "--output", "out.npy"]
    np.save("out.npy", output)
    for i, tensor in enumerate(inputs):
        np.save(f"in{i}.npy", tensor)
        words += ["--input", f"in{i}.npy"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as process:
        text = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    return text, os.waitstatus_to_exitcode(status), usage.ru_maxrss / 1024


def test_check_judges_a_large_tensor_in_slices():
    x = np.random.default_rng(0).uniform(-4, 4, (2048, 4096)).astype(np.float32)
    y = x * x
    text, status, _ = checked("square", [x], y)
    assert status == 0
    assert "8,388,608 input elements" in text
    assert "would catch     a relative error of 6e-08" in text
    y[2000, 7] += 1
    text, status, _ = checked("square", [x], y)
    assert (status, "out[2000, 7] got" in text, "in all" in text) == (1, True, False)
    text, status, peak = checked("square", [x], -y - 1)
    assert (status, "8,388,608 wrong elements in all" in text) == (1, True)
    assert peak < 500


def test_check_cuts_a_product_along_rows_and_columns():
    random = np.random.default_rng(0)
    x, y = (random.uniform(-1, 1, shape).astype(np.float32) for shape in ((900, 64), (64, 1100)))
    out = x @ y
    assert checked("matmul", [x, y], out)[1] == 0
    out[899, 3] += 0.01
    assert "out[899, 3] got" in checked("matmul", [x, y], out)[0]
