"""Which cases get a line in cases.jsonl."""

import sys
from pathlib import Path

import pytest
from command_line import flawed, opconform
from conftest import Run
from runs import ATAN, call, merge, run

pytestmark = pytest.mark.usefixtures("in_tmp_path", "without_ml_dtypes")

BRIEF = ("--journal", "brief")
RECORD = ("--record-known", "known.json")
TALKING = """
import numpy as np
import opconform

device = opconform.Device("mine")

@device.forward("abs", dtypes=["float32"])
def absolute(x):
    if x.size == 2:
        print("two")
    return np.abs(x)
"""


@pytest.mark.parametrize(
    ("options", "verdict"),
    [("bug=value_above_two", "fail"), ("bug=flush,relaxation=flush_subnormals", "relaxed")],
)
def test_the_default_journal_lacks_only_the_passes(options, verdict):
    whole = run(options, *ATAN, out="whole")
    device = flawed(f"{options},label=acme")
    words = ("run", "--device", device, "--tier", "smoke", *ATAN, "--out", "out")
    opconform(*words, cwd=".", status=whole.status)
    brief = Run(whole.status, "", Path("out"))
    assert brief.cases == [case for case in whole.cases if case["verdict"] != "pass"]
    assert verdict in {case["verdict"] for case in brief.cases}
    assert brief.report["cells"] == whole.report["cells"]
    assert (brief.report["whole_journal"], whole.report["whole_journal"]) == (False, True)


def test_a_pass_keeps_its_line_if_the_plugin_printed():
    Path("mine.py").write_text(TALKING)
    cases = [word for size in (1, 2, 3) for word in ("--case", f"abs/float32/forward/x={size}")]
    device = ("--device", "mine.py", "--python", sys.executable)
    (line,) = call("run", *device, *cases, *BRIEF, out="out").assert_exits(0).cases
    assert (line["id"][-3:], line["output"].strip()) == ("x=2", "two")


def test_a_run_that_records_known_failures_keeps_its_passes():
    result = run("bug=value_above_two", *ATAN, *BRIEF, *RECORD).assert_exits(1, "Drafted 1")
    assert len(result.cases) == sum(result.report["totals"].values())


def test_a_merge_refuses_to_draft_from_a_brief_journal():
    whole = run("bug=value_above_two", *ATAN, out="whole", label="one")
    brief = run("bug=value_above_two", *ATAN, *BRIEF, out="brief", label="other")
    merge(whole, brief, *RECORD).assert_exits(2, "--journal all")
    assert not Path("known.json").exists()
    assert not merge(whole, brief).assert_exits(1).report["whole_journal"]
    merge(whole, *RECORD).assert_exits(1, "Drafted 1")
