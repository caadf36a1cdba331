"""What a cell has to pass to be verified, and what gives no verdict."""

import json
import os
import sys
from pathlib import Path

import pytest
from command_line import PROGRAM, execute, flawed, opconform
from conftest import PREAMBLE
from runs import ATAN, call, merge, write_entries
from runs import run as run_flawed

pytestmark = pytest.mark.usefixtures("in_tmp_path", "without_ml_dtypes")

SOFTMAX = """
np.seterr(all="ignore")
device = opconform.Device("mine")

@device.forward("softmax", dtypes=["float32"], {limits})
def softmax(x, axis):
    if not ({takes}):
        raise opconform.Unsupported("too hard")
    if x.size == 0 or x.ndim == 0:
        return x - x + np.float32(1)
    powers = np.exp(x.astype("f8") - x.max(axis, keepdims=True))
    return (powers / powers.sum(axis, keepdims=True)).astype("f4")
"""
MATMUL = """
np.seterr(all="ignore")
device = opconform.Device("mine")

@device.forward("matmul", dtypes=["float32"], {limits})
def matmul(x, y, transpose_x, transpose_y):
    if not ({takes}):
        raise opconform.Unsupported("too hard")
    x = x.swapaxes(-1, -2) if transpose_x and x.ndim > 1 else x
    y = y.swapaxes(-1, -2) if transpose_y and y.ndim > 1 else y
    return np.asarray({product}).astype("f4")
"""
REQUIRED = {"op": "softmax", "dtype": "float32", "direction": "forward"}


def softmax(takes="True", limits=""):
    return SOFTMAX.format(takes=takes, limits=limits)


def matmul(takes="True", limits="", product="x.astype('f8') @ y.astype('f8')"):
    return MATMUL.format(takes=takes, limits=limits, product=product)


def require(**more):
    return "--require", write_entries("require.json", "require", {**REQUIRED, **more})


def only_cell(run):
    (cell,) = run.report["cells"]
    return cell


def texts_of(run):
    return [run.output, *((run.folder / name).read_text() for name in ("junit.xml", "summary.md"))]


@pytest.mark.parametrize(
    "source",
    [
        softmax(takes="x.size == 1"),
        softmax(limits="max_extent=1"),
        matmul(takes="x.size == 0 or y.size == 0"),
    ],
    ids=["declines", "limits", "empty operands"],
)
def test_passing_only_trivial_cases_gives_no_verdict(run_source, source):
    run = run_source(source, "--tier", "standard").assert_exits(3, "only trivial ones")
    assert only_cell(run)["status"] in ("declined", "unverified")
    assert only_cell(run)["coverage"]["passed"] > 0
    assert "<error" in (run.folder / "junit.xml").read_text()


def test_a_trivial_case_that_was_asked_for_is_enough(run_source):
    run_source(
        softmax(takes="x.size == 1"), "--case", "softmax/float32/forward/x=1"
    ).assert_passes()


def test_a_trivial_case_meets_no_requirement(run_source):
    run = run_source(softmax(), "--case", "softmax/float32/forward/x=0", *require())
    run.assert_exits(1, "named cases only")


def test_limits_that_shut_out_ordinary_sizes_give_no_verdict(run_source):
    run_source(softmax(limits="max_extent=4")).assert_exits(3, "shut out all ordinary sizes")
    run_source(softmax(limits="max_extent=16")).assert_exits(0, "extents at most 16")


def test_a_cell_that_passes_under_half_is_partial_in_every_format(run_source):
    run = run_source(softmax(takes="x.ndim == 2 and x.size % 2")).assert_exits(0)
    cell = only_cell(run)
    passed, offered = cell["coverage"]["passed"], cell["coverage"]["offered"]
    assert cell["status"] == "partial"
    assert 0 < passed < offered / 2
    for text in texts_of(run):
        assert f"partial: passed {passed} of {offered} cases ({offered - passed} declined)" in text


def test_declining_every_ordinary_size_is_partial(run_source):
    run = run_source(softmax(takes="max(x.shape, default=1) < 16"))
    run.assert_exits(0, "none of an ordinary size")
    assert only_cell(run)["status"] == "partial"


def test_a_partial_cell_meets_only_a_requirement_that_allows_its_share(run_source):
    source = softmax(takes="x.ndim == 2 and x.size % 2")
    run_source(source, *require()).assert_exits(1, "missing 1 required cell", "declined")
    run_source(source, *require(min_share=0.05)).assert_exits(0)
    run_source(softmax(takes="x.ndim != 3"), *require()).assert_exits(0)
    run_source(softmax(takes="x.ndim != 3"), *require(min_share=1)).assert_exits(1)
    run_source(softmax(takes="x.size == 1"), *require(min_share=0)).assert_exits(1)
    run_source(source, *require(min_share=50)).assert_exits(2, "/min_share: expected a share")


@pytest.mark.parametrize("tier", ["smoke", "standard"])
@pytest.mark.parametrize(
    ("limits", "text"),
    [
        ("last_extent_multiple=16", "last extent a multiple of 16"),
        ("min_rank=2, max_rank=2, min_extent=32", "rank 2 and extents at least 32"),
    ],
)
def test_cases_are_fitted_to_honest_limits(run_source, tier, limits, text):
    run = run_source(matmul(limits=limits), "--tier", tier).assert_exits(0)
    coverage = only_cell(run)["coverage"]
    assert only_cell(run)["status"] == "verified"
    assert coverage["limits"] == [text]
    assert coverage["fitted"] > coverage["offered"] / 8
    assert coverage["ordinary"]["verified"] >= 20
    assert all(text in said for said in texts_of(run))


def test_fitted_cases_find_a_bug_within_the_limits(run_source):
    one_tile = "x[..., :16].astype('f8') @ (y[..., :16, :] if y.ndim > 1 else y[:16])"
    run_source(matmul(limits="last_extent_multiple=16", product=one_tile)).assert_exits(1)


def test_cases_are_fitted_to_attributes_and_listed(run_source):
    run = run_source(
        softmax(limits="attribute_values={'axis': [0]}", takes="axis == 0")
    ).assert_exits(0)
    cell = only_cell(run)
    assert cell["counts"]["unsupported"] == 0
    assert cell["coverage"]["passed"] > 0.8 * cell["coverage"]["offered"]
    device = ("--device", "mine.py", "--python", sys.executable, "--tier", "smoke")
    listed = opconform("list", "cases", *device, cwd=".").split()
    assert sorted(listed) == sorted(case["id"] for case in run.cases)


def test_a_limit_on_shapes_holds_for_fitted_cases_too(run_source):
    run = run_source(matmul(limits="last_extent_multiple=16"), "--max-shapes", "1").assert_exits(0)
    shapes = {
        tuple(part.split(":")[0] for part in case["id"].split("/")[3:5]) for case in run.cases
    }
    assert len(shapes) == 1


@pytest.mark.parametrize(("takes", "status"), [("x.size == 1", 3), ("x.size > 1", 0)])
def test_shards_are_judged_at_the_merge(run_source, takes, status):
    source = softmax(takes=takes, limits="max_rank=2")
    whole = only_cell(run_source(source, "--tier", "standard").assert_exits(status))
    for index in range(3):
        shard = run_source(source, "--tier", "standard", "--shard", f"{index}/3")
        shard.assert_exits(0).folder.rename(f"shard{index}")
    merged = merge("shard0", "shard1", "shard2").assert_exits(status)
    assert only_cell(merged)["coverage"] == whole["coverage"]


def test_a_stored_report_of_known_crashes_alone_has_no_verdict():
    write_entries("known.json", "known", {"op": "atan", "kind": "crash", "reason": "erratum"})
    device = ("--device", flawed("bug=crash"), "--known", "known.json")
    report = call("run", *device, "--case", "atan/float32/forward/x=5", out="out").report
    for cell in report["cells"]:
        del cell["coverage"]
    Path("stored.json").write_text(json.dumps(report))
    merge("stored.json").assert_exits(3, "known and unverified")


ZEROS = """
device = opconform.Device("mine", relaxations=["matmul_bf16"])

@device.forward("attention", dtypes=["bfloat16"])
def attention(q, k, v, mask, causal, scale):
    return np.zeros((*q.shape[:3], v.shape[3]), q.dtype)
"""


@pytest.mark.needs_ml_dtypes
def test_zeros_are_never_relaxed(run_source):
    case = "attention/bfloat16/forward/q=1x4x1x128/k=1x1x512x128/v=1x1x512x128"
    run = run_source(ZEROS, "--case", case)
    assert run.status in (1, 3), run.output
    assert run.report["totals"]["relaxed"] == 0


def test_a_case_that_a_relaxation_frees_altogether_is_unconstrained():
    device = ("--device", flawed("bug=lost_nan,relaxation=finite_math"), "--mode", "eager")
    case = "atan/float32/forward/x=2:data=nan,"
    freed = call("run", *device, "--case", case + "nan", out="out").assert_exits(3)
    assert freed.report["totals"]["unconstrained"] == 1
    assert call("run", *device, "--case", case + "1", out="out").report["totals"]["relaxed"] == 1


def test_the_worst_error_leaves_out_what_a_relaxation_frees():
    device = ("--device", flawed("bug=flush,relaxation=flush_subnormals"), "--mode", "eager")
    run = call("run", *device, "--case", "atan/float32/forward/x=2:data=1e-39,0.3", out="out")
    assert only_cell(run)["status"] == "relaxed"
    assert 0 < only_cell(run)["worst_ulp"] < 2


def test_a_named_device_on_which_nothing_ran_gives_no_verdict(run_source):
    run = run_source(softmax(), "--device", flawed("label=other"), "--op", "atan")
    run.assert_exits(3, "mine: it claims none of the selected cases")
    assert "<error" in (run.folder / "junit.xml").read_text()


@pytest.mark.parametrize(
    ("source", "status"),
    [
        ("raise ImportError('no module named acme')", 3),
        ("import os; os.abort()", 3),
        ("raise opconform.Unavailable('no board')", 0),
    ],
)
def test_a_plugin_on_the_path_that_fails_to_load_gives_no_verdict(source, status):
    Path("plugins").mkdir()
    Path("plugins/acme.py").write_text(PREAMBLE + source)
    selection = ("--op", "abs", "--tier", "smoke", "--python", sys.executable)
    environment = {**os.environ, "OPCONFORM_PLUGIN_PATH": "plugins"}
    result = execute(PROGRAM, "run", *selection, env=environment)
    assert result.returncode == status, result.stdout


DEAD = """
import os, time
device = opconform.Device("mine")

def die(x):
    with open("calls", "a") as calls:
        calls.write("call\\n")
    {body}

for op in ("abs", "neg", "exp", "log", "sin", "cos"):
    device.forward(op, dtypes=["float16", "float32"])(die)
"""


@pytest.mark.parametrize(("body", "most_calls"), [("os.abort()", 24), ("time.sleep(60)", 4)])
def test_a_device_that_dies_on_everything_is_given_up_early(run_source, body, most_calls):
    run = run_source(DEAD.format(body=body), "--tier", "standard", "--timeout", "0.5")
    run.assert_exits(3, "crashed or hung on each of", "/forward/")
    assert run.report["totals"]["crash"] + run.report["totals"]["timeout"] == 0
    assert len(Path("calls").read_text().split()) <= most_calls


def test_one_op_that_always_crashes_is_a_failure():
    run_flawed("bug=crash", *ATAN).assert_fails("crash")


def test_diff_reports_new_limits(run_source):
    run_source(softmax()).folder.rename("old")
    run_source(softmax(limits="max_extent=64")).folder.rename("new")
    assert "extents at most 64" in opconform("diff", "old", "new", cwd=".", status=1)
    assert "limit dropped" not in opconform("diff", "new", "new", cwd=".")


LOST_SUMS = """
device = opconform.Device("mine", relaxations={})

@device.forward("sum", dtypes=["bfloat16"])
def total(x, axes, keepdims):
    return np.asarray(x.astype("f4").sum() * (x.size < 300)).astype(x.dtype)
"""


@pytest.mark.needs_ml_dtypes
def test_a_cell_is_not_strictly_verified_if_a_boundless_relaxation_was_needed(run_source):
    cases = [word for size in (20, 4000) for word in ("--case", f"sum/bfloat16/forward/x={size}")]
    run = run_source(LOST_SUMS.format(["narrow_accumulate"]), *cases)
    run.assert_exits(0, "needed narrow_accumulate is unconstrained")
    assert (only_cell(run)["status"], only_cell(run)["coverage"]["passed"]) == ("relaxed", 1)
