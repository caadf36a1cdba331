"""Signals, --resume, and what a second run may do to a folder that is in use."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest
from command_line import PROGRAM, SOURCE
from conftest import Run
from runs import ATAN, assert_same_results, call, files_of, merge, run, write_entries
from unruly_runs import is_running

pytestmark = pytest.mark.usefixtures("in_tmp_path", "without_ml_dtypes")

# It stands still at the call that HOLD_AT numbers, or with 0 while it loads, until "go" exists.
DEVICE = """
import itertools, os, time
from pathlib import Path
import numpy as np
import opconform

def step(calls=itertools.count()):
    if next(calls) == int(os.environ.get("HOLD_AT", -1)):
        Path("pid").write_text(str(os.getpid()))
        os.rename("pid", "held")
        while not os.path.exists("go"):
            time.sleep(0.01)

step()
device = opconform.Device("mine")

@device.forward("abs", dtypes=["float32", "float64"])
def absolute(x):
    step()
    return np.where(np.isnan(x), x.dtype.type(0), np.abs(x))
"""
NAN_IS_LOST = {"op": "abs", "kind": "special_value", "reason": "why"}
RUN = ("run", "--device", "mine.py", "--python", sys.executable, "--op", "abs", "--jobs", "1")
SMOKE = (*RUN, "--known", "known.json", "--tier", "smoke")
# Past the first of the smoke tier's two chunks.
LATE = 75


class Held:
    """A run that stands still in its plugin."""

    def __init__(self, words, at):
        Path("held").unlink(missing_ok=True)
        self.process = subprocess.Popen(
            [PROGRAM, words[0], "--journal", "all", *words[1:], "--out", "out"],
            env={**os.environ, "HOLD_AT": str(at)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        while not Path("held").exists():
            assert self.process.poll() is None, self.process.stdout.read()
            time.sleep(0.01)
        self.worker = int(Path("held").read_text())

    def wait(self):
        output = self.process.communicate(timeout=300)[0]
        return Run(self.process.returncode, output, Path("out"))

    def stop(self, number):
        self.process.send_signal(number)
        return self.wait()

    def kill(self):
        self.stop(signal.SIGKILL)
        deadline = time.monotonic() + 60
        while is_running(self.worker) and time.monotonic() < deadline:
            time.sleep(0.01)
        assert not is_running(self.worker)


@pytest.fixture
def hold(in_tmp_path):
    Path("mine.py").write_text(DEVICE)
    write_entries("known.json", "known", NAN_IS_LOST)
    started = []

    def start(*words, at=LATE):
        started.append(Held(words, at))
        return started[-1]

    yield start
    for held in started:
        if held.process.poll() is None:
            held.kill()


@pytest.mark.parametrize(
    ("number", "at"),
    [(signal.SIGINT, 0), (signal.SIGINT, LATE), (signal.SIGTERM, LATE)],
    ids=["Ctrl-C while loading", "Ctrl-C", "SIGTERM"],
)
def test_a_signal_leaves_an_incomplete_report_and_no_worker(hold, number, at):
    held = hold(*SMOKE, at=at)
    stopped = held.stop(number).assert_exits(3)
    assert not Path(f"/proc/{held.worker}").exists()

    assert not stopped.report["run"]["complete"]
    assert sum(stopped.report["totals"].values()) == len(stopped.cases)
    assert bool(stopped.cases) == bool(at)
    assert int(ElementTree.parse("out/junit.xml").getroot().get("errors")) > 0
    assert "no verdict" in Path("out/summary.md").read_text()
    assert merge(stopped).assert_exits(3).report == stopped.report


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_repeated_signal_still_leaves_a_report(hold, number):
    held = hold(*SMOKE)
    while held.process.poll() is None:
        held.process.send_signal(number)
        time.sleep(0.001)
    assert not held.wait().assert_exits(3).report["run"]["complete"]


def test_a_shard_that_is_interrupted_while_loading_still_says_which_it_is(hold):
    stopped = hold(*SMOKE, "--shard", "1/2", at=0).stop(signal.SIGTERM).assert_exits(3)
    assert stopped.report["run"]["shards"]["indices"] == [1]


def test_resuming_after_a_kill_equals_an_unbroken_run(hold):
    words = (*RUN, "--known", "known.json", "--dtype", "float32")
    unbroken = call(*words, out="unbroken")

    # A signal saves for certain. When a running suite does so depends on the clock.
    saved = len(hold(*words, at=150).stop(signal.SIGTERM).cases)
    hold(*words, "--resume", at=150).kill()
    with open("out/cases.jsonl", "a") as journal:
        journal.write('{"device":"mi')
    hold(*words, "--resume", at=0).stop(signal.SIGTERM).assert_exits(3)

    resumed = call(*words, "--resume", out="out")
    skipped = int(resumed.output.partition("resuming after ")[2].split()[0].replace(",", ""))
    assert 0 < saved <= skipped < len(unbroken.cases)
    assert_same_results(resumed, unbroken)


def test_a_slow_device_saves_and_shows_its_results_long_before_a_chunk_ends(hold):
    Path("mine.py").write_text(
        DEVICE.replace("    step()\n", "    step()\n    time.sleep(PAUSE)\n")
    )
    with open("mine.py", "a") as device:
        device.write('PAUSE = float(os.environ.get("HOLD_AT", 0)) and 0.6\n')
    words = (*SMOKE, "--dtype", "float32")
    stopped = hold(*words, at=8).stop(signal.SIGTERM).assert_exits(3, "failed  ")
    saved = len(stopped.cases)
    assert 0 < saved < 8
    resumed = call(*words, "--resume", out="out")
    resumed.assert_exits(0, f"resuming after {saved} case")
    assert_same_results(resumed, call(*words, out="unbroken"))


def test_a_run_with_an_empty_journal_is_still_kept_and_resumed(hold):
    Path("mine.py").write_text(DEVICE.replace("np.isnan(x)", "False"))
    words = (*SMOKE, "--journal", "brief")
    stopped = hold(*words).stop(signal.SIGTERM)
    saved = stopped.report["totals"]["pass"]
    assert stopped.cases == []
    run("", "--op", "exp").assert_exits(3, "keeps its interrupted run")
    call(*SMOKE, "--resume", out="out").assert_exits(2, "cannot resume", "--journal all")
    resumed = call(*words, "--resume", out="out")
    resumed.assert_exits(0, f"resuming after {saved} cases")
    assert_same_results(resumed, call(*words, out="unbroken"))


def test_a_resumed_budget_runs_no_case_twice(hold):
    words = (*RUN, "--known", "known.json", "--dtype", "float32")
    saved = hold(*words, "--budget", "1h").stop(signal.SIGTERM).assert_exits(3).cases
    resumed = call(*words, "--budget", "1h", "--resume", out="out")
    resumed.assert_exits(0, f"resuming after {len(saved)} cases")
    whole = call(*words, out="whole")
    assert sorted(map(str, resumed.cases)) == sorted(map(str, whole.cases))


def test_a_killed_run_leaves_the_earlier_report_and_can_be_resumed(hold):
    earlier = files_of(run("bug=value", *ATAN).folder)
    hold(*SMOKE).kill()
    assert {**files_of("out"), "cases.jsonl": earlier["cases.jsonl"]} == earlier
    # The next command to open the folder puts the earlier journal back.
    assert files_of(merge("out", out="out").folder) == earlier
    resumed = call(*SMOKE, "--resume", out="out").assert_exits(0, "resuming after")
    assert sum(resumed.report["totals"].values()) == len(resumed.cases) > LATE


def test_resume_refuses_another_set_up_and_keeps_the_run(hold):
    hold(*SMOKE).stop(signal.SIGTERM)
    before = files_of("out")

    def assert_refused(difference, *more):
        call(*SMOKE, "--resume", *more, out="out").assert_exits(2, "cannot resume", difference)
        assert files_of("out") == before

    spec = json.loads((SOURCE / "op_specs/unary/atan.json").read_text())
    Path("atan.json").write_text(json.dumps({**spec, "family": "unary", "cases": []}))
    assert_refused("a different spec set", "--specs", "atan.json")
    assert_refused("seed 1, not 0", "--seed", 1)
    assert_refused("--dtype float32", "--dtype", "float32")
    assert_refused("shard 0/2, not the whole run", "--shard", "0/2")
    assert_refused("different known failures", "--known", "known.json")
    Path("mine.py").write_text(DEVICE + "\n")
    assert_refused("a different plugin build of mine")
    Path("mine.py").write_text(DEVICE)
    call(*SMOKE, "--resume", "--jobs", 3, out="out").assert_exits(0, "resuming after")


def test_resume_runs_a_finished_run_again_on_the_device_as_it_is():
    # The plugin's file and options stay the same, and yet it changes.
    words = ("wedge=wedged", *ATAN, "--resume")
    first = len(run(*words).assert_exits(0, "starts afresh").cases)
    Path("wedged").touch()
    assert len(run(*words).assert_exits(1, "starts afresh").cases) == first
    Path("wedged").unlink()
    run(*words).assert_exits(0, "starts afresh")
    run("at=1", *ATAN, "--seed", 1, "--resume").assert_exits(0, "starts afresh")


def test_progress_that_a_finished_run_left_behind_is_not_resumed():
    words = ("wedge=wedged", *ATAN, "--resume")
    progress = {
        "done": {"atan/float32/forward": {"chunks": [0], "out_of": 1}},
        "report": run(*words).assert_exits(0).report,
    }
    size = Path("out/cases.jsonl").stat().st_size
    Path("out/.progress.json").write_text(json.dumps({"journal_bytes": size, **progress}))
    Path("wedged").touch()
    run(*words).assert_exits(1, "starts afresh")


def test_resume_refuses_a_journal_that_lost_lines(hold):
    hold(*SMOKE).stop(signal.SIGTERM)
    os.truncate("out/cases.jsonl", 100)
    call(*SMOKE, "--resume", out="out").assert_exits(2, "has lost lines")


def test_an_interrupted_run_outlasts_commands_in_which_nothing_runs(hold):
    other = run("", *ATAN, out="other")
    saved = len(hold(*SMOKE).stop(signal.SIGTERM).cases)
    before = files_of("out")
    run("bug=unavailable", *ATAN).assert_exits(3, "keeps its interrupted run")
    run("", "--op", "exp").assert_exits(3, "keeps its interrupted run")
    run("", *ATAN, "--shard", "9/10").assert_exits(3, "keeps its interrupted run")
    hold(*SMOKE, at=0).stop(signal.SIGTERM).assert_exits(3, "keeps its interrupted run")
    merge(other, out="out").assert_exits(2, "holds an interrupted run")
    assert files_of("out") == before
    resumed = call(*SMOKE, "--resume", out="out").assert_exits(0, f"resuming after {saved} cases")
    assert_same_results(resumed, call(*SMOKE, out="unbroken"))


def test_a_run_of_cases_replaces_an_interrupted_one(hold):
    hold(*SMOKE).stop(signal.SIGTERM)
    assert_same_results(run("", *ATAN), run("", *ATAN, out="fresh"))


def test_resume_tries_again_a_device_that_was_unavailable():
    run("bug=unavailable", *ATAN).assert_exits(3)
    run("", *ATAN, "--resume").assert_exits(0)


def test_a_second_command_is_kept_out_of_a_folder_in_use(hold):
    other = run("", *ATAN, out="other")
    held = hold(*SMOKE)
    run("", *ATAN).assert_exits(2, "another run is writing to out")
    run("", *ATAN, "--resume").assert_exits(2, "another run is writing to out")
    merge(other, out="out").assert_exits(2, "another run is writing to out")
    Path("go").touch()
    first = held.wait().assert_exits(0)
    assert sum(first.report["totals"].values()) == len(first.cases) > LATE
