"""A known failure accepts the bug that was seen, and no worse."""

import json
import sys
from pathlib import Path

import pytest
from command_line import SOURCE, opconform
from conftest import PREAMBLE
from runs import ATAN, call, merge, review, run, write_entries

pytestmark = pytest.mark.usefixtures("in_tmp_path", "without_ml_dtypes")

RECORD = ("--record-known", "known.json")
KNOWN = ("--known", "known.json")
ENTRY = {"op": "tanh", "kind": "value", "reason": "erratum 3"}

# FAULT is an expression in the input x and the right result y.
DEVICE = """
import os
np.seterr(all="ignore")
device = opconform.Device("mine")

def refuse(message):
    raise RuntimeError(message)

def with_last(y, value):
    y = y.copy()
    y.flat[-1:] = value
    return y

def spoil(x, y):
    return np.asarray(eval(os.environ["FAULT"], {**globals(), "x": x, "y": y})).astype(x.dtype)

@device.forward("tanh", dtypes=[os.environ["DTYPE"]])
def tanh(x):
    return spoil(x, np.asarray(np.tanh(x.astype("f8"))))

@device.forward("softmax", dtypes=["float32"], min_rank=1, min_extent=1)
def softmax(x, axis):
    powers = np.exp(x.astype("f8") - x.max(axis, keepdims=True))
    return spoil(x, powers / powers.sum(axis, keepdims=True))
"""
DRIFT = "y * (1 + 4e-6)"
JUNK = "np.where(np.isfinite(y) & (y != 0), 12345, y)"


@pytest.fixture
def run_fault(run_source, monkeypatch):
    def run_with(fault, *arguments, op="tanh", dtype="float32"):
        monkeypatch.setenv("FAULT", fault)
        monkeypatch.setenv("DTYPE", dtype)
        return run_source(DEVICE, "--op", op, "--dtype", dtype, *arguments)

    return run_with


def accept(**keys):
    write_entries("known.json", "known", {**ENTRY, **keys})


@pytest.mark.parametrize("op", ["tanh", "softmax"])
def test_a_draft_for_a_drift_holds_on_other_seeds_and_refuses_junk(run_fault, op):
    run_fault(DRIFT, *RECORD, op=op).assert_exits(1)
    review("known.json")
    for seed in ("0", "101", "102"):
        run_fault(DRIFT, *KNOWN, "--seed", seed, op=op).assert_exits(0)
    run_fault(JUNK, *KNOWN, op=op).assert_exits(1, "got 12345", "beyond the ceiling of known.json")
    run_fault("y * (1 + 1e-3)", *KNOWN, op=op).assert_exits(1)


@pytest.mark.parametrize(
    ("fault", "other", "key", "value"),
    [
        ("y / 2 if x.ndim == 3 else y", "y / 2 if x.ndim in (2, 3) else y", "rank", [3]),
        (
            "with_last(y, 0) if x.size % 8 == 3 else y",
            "with_last(y, 0) if x.size % 8 in (0, 3) else y",
            "sizes",
            {"x": {"modulo": 8, "remainders": [3]}},
        ),
        (
            "refuse(f'no room for {x.size} values') if x.ndim > 2 else y",
            "refuse('bus error') if x.ndim > 2 else y",
            "message",
            ["RuntimeError: no room for *values*"],
        ),
    ],
)
def test_a_draft_finds_what_sets_the_failures_apart(run_fault, fault, other, key, value):
    run_fault(fault, *RECORD).assert_exits(1)
    (entry,) = (one for one in review("known.json") if one["kind"] != "special_value")
    assert entry.get(key) == value, entry
    run_fault(fault, *KNOWN, "--seed", "7", "--tier", "standard").assert_exits(0)
    run_fault(other, *KNOWN).assert_exits(1)


def test_a_draft_for_a_rare_failure_holds_on_other_seeds(run_fault):
    rare = "np.where(x.view('u4') % 509 == 7, y * (1 + 1e-5), y)"
    run_fault(rare, *RECORD).assert_exits(1)
    review("known.json")
    for seed in range(1, 7):
        run_fault(rare, *KNOWN, "--seed", str(seed)).assert_exits(0)


def test_a_draft_covers_nothing_until_it_has_a_reason():
    run("bug=value", *ATAN, *RECORD).assert_exits(1)
    unreviewed = run("bug=value", *ATAN, *KNOWN).assert_exits(1, "reason is still TODO")
    assert [entry["status"] for entry in unreviewed.report["known_failures"]] == ["todo"]
    assert "still TODO" in (unreviewed.folder / "summary.md").read_text()


@pytest.mark.parametrize(
    ("fault", "dtype", "status"),
    [
        ("y * (1 + 1e-4)", "float32", 0),
        ("y * (1 + 1e-2)", "float32", 1),
        pytest.param("y * (1 + 2 ** -7)", "bfloat16", 0, marks=pytest.mark.needs_ml_dtypes),
        pytest.param("y * (1 + 2 ** -4)", "bfloat16", 1, marks=pytest.mark.needs_ml_dtypes),
    ],
)
def test_an_entry_without_a_ceiling_covers_small_errors_only(run_fault, fault, dtype, status):
    accept()
    run_fault(fault, *KNOWN, dtype=dtype).assert_exits(status)


def test_no_default_ceiling_passes_a_tenth_of_the_scale(run_fault):
    accept()
    flush, case = "y * (x > 0.1)", "tanh/float32/forward/x=2:data=1e-43,"
    run_fault(flush, *KNOWN, "--case", case + "2e-43").assert_exits(1)
    run_fault(flush, *KNOWN, "--case", case + "1").assert_exits(0)


@pytest.mark.parametrize(
    ("measure", "enough", "too_little"),
    [
        ("relative", 0.011, 0.009),
        ("absolute", 0.01, 0.009),
        ("scale", 0.011, 0.009),
        ("bounds", 1e5, 1e3),
    ],
)
def test_each_measure_limits_the_error(run_fault, measure, enough, too_little):
    case = ("--case", "tanh/float32/forward/x=3:data=0.1,1,2")
    accept(max_error={measure: enough})
    run_fault("y * 1.01", *KNOWN, *case).assert_exits(0)
    accept(max_error={measure: too_little})
    run_fault("y * 1.01", *KNOWN, *case).assert_exits(1)


@pytest.mark.parametrize(
    ("fault", "keys"),
    [
        (JUNK, {"max_error": "any"}),
        (DRIFT, {"max_error": "any", "kind": ["value", "special_value"]}),
        ("y * 0", {"max_error": {"relative": 1}, "kind": ["value", "special_value"]}),
        ("y * np.nan", {"kind": "special_value"}),
        ("refuse('no') if x.size > 1 else y", {"kind": "device_error"}),
    ],
)
def test_an_entry_that_accepts_anything_verifies_nothing(run_fault, fault, keys):
    accept(**keys)
    case = ("--case", "tanh/float32/forward/x=40", "--case", "tanh/float32/forward/x=0")
    (cell,) = run_fault(fault, *KNOWN, *case).assert_exits(3, "only trivial").report["cells"]
    assert cell["status"] == "unverified"
    assert cell["coverage"]["known_unverified"] == cell["counts"]["known"] == 1


@pytest.mark.parametrize(("keys", "status"), [({}, 3), ({"max_share": 0.2}, 1)])
def test_a_known_crash_does_not_cover_a_kernel_that_always_crashes(keys, status):
    accept(op="atan", kind="crash", **keys)
    cell = {"op": "atan", "dtype": "float32", "direction": "forward"}
    required = ("--require", write_entries("require.json", "require", cell))
    run("bug=crash,at=90", *ATAN, *KNOWN, *required).assert_exits(0)
    run("bug=crash", *ATAN, *KNOWN).assert_exits(status)
    run("bug=crash", *ATAN, *KNOWN, *required).assert_exits(1, "missing 1 required cell")


def test_a_bug_that_spreads_beyond_its_share_fails(run_fault):
    accept(max_share=0.3)
    run_fault(f"{DRIFT} if x.size == 19 else y", *KNOWN).assert_exits(0)
    spread = run_fault(DRIFT, *KNOWN).assert_exits(1, "its max_share is 0.3")
    assert [cell["status"] for cell in spread.report["cells"]] == ["failing"]
    assert "<failure" in (spread.folder / "junit.xml").read_text()
    run_fault(DRIFT, *KNOWN, "--case", "tanh/float32/forward/x=40").assert_exits(0)


def test_shares_are_judged_at_the_merge(run_fault):
    accept(max_share=0.3)
    for index in range(2):
        shard = run_fault(DRIFT, *KNOWN, "--tier", "standard", "--shard", f"{index}/2")
        shard.assert_exits(0).folder.rename(f"shard{index}")
    merge("shard0", "shard1").assert_exits(1, "its max_share is 0.3")


@pytest.mark.parametrize(
    ("keys", "status"),
    [
        ({"rank": 2}, 0),
        ({"rank": [1, 3]}, 1),
        ({"layout": "dense"}, 1),
        ({"layout": ["stepped", "offset"]}, 0),
        ({"shape_class": "strided"}, 0),
        ({"shape_class": "large"}, 1),
        ({"sizes": {"x": 60, "x[-1]": {"min": 20}, "x[0]": {"modulo": 2, "remainders": 1}}}, 0),
        ({"sizes": {"x[-1]": {"max": 19}}}, 1),
        ({"sizes": {"x[2]": {"min": 0}}}, 1),
        ({"attributes": {"axis": -1}}, 0),
        ({"attributes": {"axis": [0, 1]}}, 1),
        ({"values": "positive"}, 0),
        ({"values": "ordinary"}, 1),
        ({"message": "out* got 0.*"}, 0),
        ({"message": "* got -*"}, 1),
    ],
)
def test_an_entry_narrows_by_the_call_and_the_message(run_fault, keys, status):
    accept(op="softmax", **keys)
    case = ("--case", "softmax/float32/forward/x=3x20:positive:stepped")
    run_fault("y * (1 + 1e-4)", *KNOWN, *case, op="softmax").assert_exits(status)


@pytest.mark.parametrize("also_known", [(), KNOWN])
def test_recording_adds_ceilings_to_the_entries_that_lack_them(run_fault, also_known):
    lines = [
        '{"format": "opconform-known", "version": 1, "entries": [',
        '  {"op": "exp", "kind": "value", /* {"reason" */ "reason": "not in this run"},',
        '  {"op": "tanh", "kind": "value", "where": {"x": ["-inf", "inf"]}, // a [note]',
        '   "reason": "erratum \\"3\\""}',
        "]}",
    ]
    Path("known.json").write_text("\n".join(lines))
    coarse = "y * (1 + 1e-2)"
    run_fault(coarse, *RECORD, *also_known).assert_exits(1, "Drafted 0", "/entries/1 gets")
    after = Path("known.json").read_text().split("\n")
    assert after[:3] + after[4:] == lines
    assert "max_error" in after[3] and "max_share" in after[3]
    run_fault(coarse, *KNOWN, "--seed", "9").assert_exits(0)
    run_fault("y * 1.5", *KNOWN).assert_exits(1)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"max_error": 40}, '/max_error: expected "any", or a figure'),
        ({"max_error": {"bound": 40}}, 'did you mean "bounds"'),
        ({"max_error": {"scale": "inf"}}, "/max_error/scale: expected a finite number"),
        ({"max_share": 30}, "/max_share: expected a share"),
        ({"layout": "steped"}, 'did you mean "stepped"'),
        ({"rank": -1}, "/rank: expected a whole number"),
        ({"sizes": {"y[0]": 3}}, 'unknown input of tanh "y"'),
        ({"sizes": {"x": {"modulo": 4, "remainders": [4]}}}, "less than the modulo"),
        ({"attributes": {"axis": 0}}, 'unknown attribute of tanh "axis"'),
    ],
)
def test_a_bad_key_is_refused_with_its_place(keys, message):
    accept(**keys)
    assert message in opconform("validate", "known.json", cwd=".", status=2)


def test_diff_reports_a_known_failure_that_spreads_on_other_data(run_fault):
    accept(max_share=0.3)
    run_fault(f"{DRIFT} if x.size == 19 else y", *KNOWN).folder.rename("old")
    run_fault(DRIFT, *KNOWN, "--seed", "1").folder.rename("new")
    assert "its max_share is 0.3" in opconform("diff", "old", "new", cwd=".", status=1)


def test_a_draft_for_flushed_results_does_not_cover_zeros_beside_them(run_fault):
    run_fault("np.where(y < 1.2e-38, 0, y)", *RECORD, op="softmax").assert_exits(1)
    review("known.json")
    zeros = "y * 0 if np.any((y > 1e-44) & (y < 1.2e-38)) else y"
    run_fault(zeros, *KNOWN, op="softmax").assert_exits(1)


def test_a_draft_for_one_element_does_not_cover_whole_results(run_fault):
    run_fault("with_last(y, 0) if x.size % 8 == 3 else y", *RECORD).assert_exits(1)
    review("known.json")
    run_fault("y * 0 if x.size % 8 == 3 else y", *KNOWN).assert_exits(1, "beyond the ceiling")


@pytest.mark.needs_ml_dtypes
def test_a_sweep_that_accepts_anything_has_no_verdict(monkeypatch):
    Path("mine.py").write_text(PREAMBLE + DEVICE)
    accept(kind=["value", "special_value"], max_error="any")
    monkeypatch.setenv("FAULT", "y * 0")
    monkeypatch.setenv("DTYPE", "bfloat16")
    device = ("--device", "mine.py", "--python", sys.executable, "--dtype", "bfloat16")
    call("sweep", "tanh", *device, *KNOWN, out="out").assert_exits(3, "known and unverified")
    merge("out/sweep.json").assert_exits(3)
    merge("out/sweep.json", "--require", "known.json").assert_exits(2, "this is a sweep")


@pytest.mark.parametrize(
    "file", sorted(SOURCE.glob("devices/**/*known.json")), ids=lambda file: file.name
)
def test_every_shipped_entry_has_its_ceilings(file):
    for entry in json.loads(file.read_text())["entries"]:
        kinds = [entry["kind"]] if isinstance(entry["kind"], str) else entry["kind"]
        assert "max_share" in entry, entry
        assert ("max_error" in entry) == ("value" in kinds), entry
