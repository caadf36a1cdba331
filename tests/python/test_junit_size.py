"""junit.xml stays readable for GitLab when a plugin is wrong everywhere, and says so at length."""

from pathlib import Path
from xml.etree import ElementTree

import pytest
from runs import merge

pytestmark = pytest.mark.usefixtures("in_tmp_path", "without_ml_dtypes")

OPS = ["abs", "cos", "exp", "log", "neg", "sin", "sqrt", "tanh"]
DTYPES = ["float16", "float32", "float64"]
MACHINES = 60

# XML spells each quotation mark with six bytes.
VERBOSE = f"""
device = opconform.Device("verbose")

def complain(x):
    print("first " + '"' * 5000 + " last", flush=True)
    return np.full_like(x, 77)

for op in {OPS}:
    device.forward(op, dtypes={DTYPES})(complain)
"""


def test_a_verbose_plugin_keeps_every_failure_and_its_replay(run_source):
    cases = (f"--case={op}/{dtype}/forward/x=1:data=1" for op in OPS for dtype in DTYPES)
    run = run_source(VERBOSE, *cases, "--jobs", "1", options=":label=machine0").assert_exits(1)
    text = (run.folder / "report.json").read_text()
    for i in range(MACHINES):
        Path(f"{i}.json").write_text(text.replace("machine0", f"machine{i}"))
    merged = merge(*(f"{i}.json" for i in range(MACHINES))).assert_exits(1)
    findings = merged.report["findings"]
    assert 6 * sum(finding["output"].count('"') for finding in findings) > 30_000_000

    file = merged.folder / "junit.xml"
    assert file.stat().st_size <= 10_000_000
    bodies = {
        (test.get("classname"), test.get("name")): test.findtext("failure")
        for test in ElementTree.parse(file).iter("testcase")
    }
    assert len(bodies) == MACHINES * len(OPS) * len(DTYPES)
    for f in findings:
        body = bodies[f"{f['device']}.{f['op']}", f"{f['dtype']} {f['direction']} {f['mode']}"]
        assert body.startswith("failing: ")
        for part in (f["case"], f["replay"], 'first "', " bytes cut; see report.json]", '" last'):
            assert part in body
