"""diff holds each cell against its namesake, whatever else differs between the runs."""

import json
from pathlib import Path

import pytest
from command_line import SOURCE, opconform
from runs import ATAN, run, write_entries

pytestmark = pytest.mark.usefixtures("in_tmp_path", "without_ml_dtypes")


def regressions(old, new):
    found = json.loads(opconform("diff", old, new, "--json", cwd=".", status=1))
    return [change["change"] for change in found["regressions"]]


def assert_no_regression(old, new):
    assert "0 regressions" in opconform("diff", old, new, cwd=".")


@pytest.mark.parametrize(
    "more",
    [("--op", "add"), ("--dtype", "float32"), ("--specs", SOURCE / "examples/fused_ops")],
    ids=["another op", "another selection", "other specs"],
)
@pytest.mark.parametrize(
    ("old", "new", "change"),
    [("", "bug=decline,at=90", "lost cases"), ("bug=value,at=90", "bug=value", "new failure")],
)
def test_cases_are_counted_whatever_else_ran(old, new, change, more):
    run(old, *ATAN, out="old")
    run(old, *ATAN, *more, out="same")
    run(new, *ATAN, *more, out="new")
    assert_no_regression("old", "same")
    assert regressions("old", "new") == [change]


def test_on_another_seed_only_a_large_loss_of_cases_counts():
    run("", *ATAN, out="old")
    run("bug=decline,at=90", *ATAN, "--seed", 1, out="few")
    assert_no_regression("old", "few")
    sound = run("", *ATAN, "--seed", 1)
    counts = sound.report["cells"][0]["counts"]
    halved = {**counts, "pass": counts["pass"] // 2}
    assert regressions("old", edited("half.json", sound, counts=halved)) == ["lost cases"]


def test_fewer_cases_that_were_asked_for_are_not_lost():
    run("", *ATAN, out="old")
    run("", *ATAN, "--max-shapes", 2, out="new")
    assert_no_regression("old", "new")


@pytest.mark.parametrize("is_known", [False, True])
@pytest.mark.parametrize("seed", [0, 1])
def test_a_much_larger_error_in_the_same_cases_is_a_regression(run_source, is_known, seed):
    source = """
        device = opconform.Device("mine")

        @device.forward("abs", dtypes=["float32"])
        def absolute(x):
            return np.abs(x) * np.float32(1 + float(opconform.options["error"]))
    """
    entry = {"op": "abs", "kind": "value", "max_error": {"relative": 0.01}, "reason": "why"}
    known = write_entries("known.json", "known", entry)
    words = ("--case", "abs/float32/forward/x=64", *(("--known", known) * is_known))
    for name, error in {"old": 1e-6, "similar": 3e-6, "larger": 4e-4}.items():
        options = f":error={error},label=mine"
        result = run_source(source, *words, "--seed", seed * (name != "old"), options=options)
        assert result.report["totals"]["known" if is_known else "fail"] == 1
        result.folder.rename(name)
    assert regressions("old", "larger") == ["larger error"]
    assert_no_regression("old", "similar")
    assert_no_regression("larger", "old")


def edited(name, original, **fields):
    report = original.report
    report["cells"][0].update(fields)
    Path(name).write_text(json.dumps(report))
    return name


def test_a_huge_error_at_one_magnitude_hides_none_at_another():
    wrong = run("bug=value", *ATAN)
    old, new = (
        edited(name, wrong, bound_used=1e6, errors=[[-128, -112, 2e6, 2], [0, 2, error, 2]])
        for name, error in {"old.json": 1, "new.json": 500}.items()
    )
    assert regressions(old, new) == ["larger error"]


def test_a_cell_that_fails_already_can_lose_cases():
    wrong = run("bug=value,at=90", *ATAN)
    counts = wrong.report["cells"][0]["counts"]
    declining = edited(
        "new.json", wrong, counts={**counts, "pass": 0, "unsupported": counts["pass"]}
    )
    assert regressions("out", declining) == ["lost cases"]
