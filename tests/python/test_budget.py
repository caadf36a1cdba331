"""--budget, --same-cases and --fail-fast."""

import json
import sys
from pathlib import Path

import pytest
from command_line import PROGRAM, execute
from conftest import Run
from runs import ATAN, call, merge, run

pytestmark = pytest.mark.usefixtures("in_tmp_path", "without_ml_dtypes")

# Its `floor` loses the elements after the last whole vector.
DEVICE = """
import os, time
import numpy as np
import opconform

device = opconform.Device("mine")

def claim(op, function):
    @device.forward(op, dtypes=["float32", "float64"], **LIMITS)
    def kernel(x):
        time.sleep(float(os.environ.get("PAUSE", 0)))
        y = np.array(function(x), order="C")
        if op == "floor" and y.size > 8:
            y.reshape(-1)[y.size // 8 * 8 :] = 77
        return y

claim("abs", np.abs)
claim("neg", np.negative)
claim("floor", np.floor)
"""
SOUND = ("--op", "abs,neg")
FLOAT32 = ("--dtype", "float32")


@pytest.fixture
def mine(in_tmp_path, monkeypatch):
    def run_mine(*words, pause=0.0, out="out", limits=()):
        Path("mine.py").write_text(f"LIMITS = {dict(limits)}\n{DEVICE}")
        monkeypatch.setenv("PAUSE", str(pause))
        device = ("--device", "mine.py", "--python", sys.executable)
        return call("run", *device, "--diagnose", 0, *words, out=out)

    return run_mine


def lines_of(result):
    return sorted(json.dumps(case) for case in result.cases)


def replay_of(result):
    (command,) = result.report["budget"]["replay"]
    ended = execute("sh", "-c", f"{command} --journal all --diagnose 0")
    return Run(ended.returncode, ended.stdout, result.folder / "again")


def test_an_ample_budget_runs_each_case_once():
    words = ("bug=value_above_two", "--op", "atan", "--tier", "standard", "--diagnose", 0, "-j", 3)
    whole = run(*words, out="whole")
    budgeted = run(*words, "--budget", "1h").assert_exits(1, "(100%)")
    assert lines_of(budgeted) == lines_of(whole)
    assert budgeted.report["budget"]["share"] == 1
    assert whole.report["budget"] is None


def test_a_spent_budget_gives_a_verdict_and_its_cases_run_again(mine, monkeypatch):
    first = mine(*SOUND, *FLOAT32, "--budget", "3s", pause=0.02)
    first.assert_exits(0, "the budget ran", "to run the same cases again")
    assert first.report["run"]["complete"]
    assert all(cell["coverage"]["nontrivial"]["verified"] for cell in first.report["cells"])
    assert len(first.cases) <= 150, "no more fit, whatever the machine"
    assert not (first.folder / ".progress.json").exists()

    monkeypatch.setenv("PAUSE", "0")
    again = replay_of(first).assert_exits(0)
    assert lines_of(again) == lines_of(first)
    assert again.report["budget"]["cells"] == first.report["budget"]["cells"]
    assert execute(PROGRAM, "diff", first.folder, again.folder).returncode == 0


def test_every_cell_gets_a_case_before_any_gets_a_second(mine):
    cases = mine("--budget", "1h", "--tier", "smoke", "-j", 1).cases
    first = [case for case in cases if case["op"] != "graph"][:6]
    assert len({(case["op"], case["dtype"]) for case in first}) == 6
    assert {case["op"] for case in first[:3]} == {"abs", "neg", "floor"}


def test_cells_that_were_not_reached_are_named(mine):
    result = mine(*SOUND, "--budget", "1ms", "-j", 1, pause=0.01)
    result.assert_exits(3, "3 claimed cells not reached: ", "abs float64 forward eager")
    assert result.report["run"]["complete"]
    assert len(result.cases) == 1
    assert len(result.report["budget"]["unreached"]) == 3
    assert "not reached" in (result.folder / "summary.md").read_text()
    assert merge(result).assert_exits(3).report == result.report
    assert lines_of(replay_of(result).assert_exits(3)) == lines_of(result)


def test_a_budget_finds_a_lost_tail_within_a_few_cases(mine):
    result = mine("--op", "floor", *FLOAT32, "--budget", "1h", "--fail-fast", "-j", 1, pause=0.3)
    result.assert_exits(1)
    assert len(result.cases) <= 5


def test_limits_that_shut_out_ordinary_sizes_do_not_pass_for_a_budget(mine):
    result = mine("--op", "abs", *FLOAT32, "--budget", "1ms", limits={"max_extent": 4})
    result.assert_exits(3, "nothing was verified")


def test_shards_of_a_budget_merge(mine):
    words = (*SOUND, "--tier", "smoke")
    shards = [mine(*words, "--budget", "1h", "--shard", f"{i}/2", out=f"s{i}") for i in range(2)]
    merged = merge(*shards).assert_exits(0, "(100%)")
    assert lines_of(merged) == lines_of(mine(*words))
    assert len(merged.report["budget"]["replay"]) == 2
    again = mine(*words, "--same-cases", merged.folder, out="again").assert_exits(0)
    assert lines_of(again) == lines_of(merged)


def test_a_failure_that_a_budget_did_not_run_is_not_fixed(mine):
    words = ("--op", "floor", *FLOAT32, "--tier", "smoke")
    mine(*words, out="before").assert_exits(1)
    Path("fixed.py").write_text(Path("mine.py").read_text().replace("> 8", "< 0"))
    fixed = ("run", "--device", "fixed.py", "--python", sys.executable, *words)
    call(*fixed, "--budget", "1ms", out="brief").assert_exits(0)
    call(*fixed, out="whole").assert_exits(0)
    for after, kinds in (("brief", set()), ("whole", {"fixed"})):
        changes = json.loads(execute(PROGRAM, "diff", "before", after, "--json").stdout)
        assert {change["change"] for change in changes["fixes"]} == kinds


def test_same_cases_refuses_what_it_cannot_repeat(mine):
    words = ("--op", "abs", *FLOAT32, "--tier", "smoke")
    mine(*words, out="plain")
    mine(*words, "--same-cases", "plain").assert_exits(2, "had no --budget")
    first = mine(*words, "--budget", "1h", out="first")
    mine(*words, "--same-cases", "first", "--budget", "1h").assert_exits(2, "cannot go with")
    mine(*words, "--same-cases", "first", "--tier", "deep").assert_exits(2, "had --tier smoke")
    limited = mine(*words, "--same-cases", "first", limits={"max_extent": 32})
    limited.assert_exits(2, "has other cases than in the earlier run")
    report = first.report
    report["budget"]["cells"][0]["ran"]["smoke"] += "z" * 40
    Path("damaged.json").write_text(json.dumps(report))
    mine(*words, "--same-cases", "damaged.json").assert_exits(2, "damaged")


def test_fail_fast_stops_at_a_finding_and_can_be_resumed(mine):
    words = ("--op", "floor", "-j", 1)
    whole = mine(*words, out="whole")
    stopped = mine(*words, "--fail-fast").assert_exits(1, "stopping at the first finding")
    assert not stopped.report["run"]["complete"]
    assert {finding["dtype"] for finding in stopped.report["findings"]} == {"float32"}
    assert len(stopped.cases) < len(whole.cases) / 4
    assert lines_of(mine(*words, "--resume").assert_exits(1)) == lines_of(whole)


def test_fail_fast_changes_nothing_where_nothing_fails():
    assert run("", *ATAN, "--fail-fast").assert_exits(0).report["run"]["complete"]
