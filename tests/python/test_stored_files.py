"""Files that a release stored keep opening, whole. stored/README.md says how they were made."""

import json
import shutil
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from command_line import SOURCE, opconform
from conftest import Run
from runs import call, merge, review

STORED = SOURCE / "tests/python/stored/0.1.0"
ACME = ("--device", "./acme.py", "--python", sys.executable, "--jobs", 1)


@pytest.fixture(autouse=True)
def in_copy_of_stored_files(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "stored"))


def read(name):
    return json.loads(Path(name).read_text())


def stored_run(folder="run"):
    return Run(1, "", Path(folder))


def assert_holds(new, old, pointer=""):
    """`new` has every value of `old`, and may have more keys."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert key in new, f"{pointer}/{key}"
            assert_holds(new[key], value, f"{pointer}/{key}")
    elif isinstance(old, list):
        assert len(new) == len(old), pointer
        for index, value in enumerate(old):
            assert_holds(new[index], value, f"{pointer}/{index}")
    else:
        assert new == old, pointer


def case_options(verdict):
    ids = [case["id"] for case in stored_run().cases if case["verdict"] == verdict]
    assert ids
    return [word for case_id in ids for word in ("--case", case_id)]


def test_every_file_is_valid():
    reports = [f"{folder}/report.json" for folder in ("run", "shard0", "shard1")]
    output = opconform("validate", "specs", "known.json", "required.json", *reports, cwd=".")
    assert "2 specs, 1 known-failures file, 1 requirements file, 3 reports" in output


def test_a_report_keeps_every_value_and_its_journal():
    stored = stored_run()
    assert stored.report["findings"]
    rendered = merge("run").assert_exits(1)
    assert_holds(rendered.report, stored.report)
    assert rendered.cases == stored.cases


def test_shards_merge_to_the_stored_run():
    merged = merge("shard0", "shard1").assert_exits(1)
    whole = stored_run().report
    del whole["run"]["seconds"]
    assert_holds(merged.report, whole)
    assert merged.cases == stored_run("shard0").cases + stored_run("shard1").cases


def test_a_sweep_keeps_every_value():
    stored = read("sweep/sweep.json")
    assert stored["sweeps"][0]["failures"]
    merge("sweep").assert_exits(1)
    assert_holds(read("merged/sweep.json"), stored)


def test_sweep_shards_merge_to_the_stored_sweep():
    merge("sweep_shard0", "sweep_shard1").assert_exits(1)
    whole = read("sweep/sweep.json")
    del whole["run"]["seconds"]
    assert_holds(read("merged/sweep.json"), whole)


def test_a_stored_report_is_a_baseline():
    def changes(old, new, status):
        found = json.loads(opconform("diff", old, new, "--json", cwd=".", status=status))
        return [change["change"] for change in found["regressions"] + found["fixes"]]

    merge("run")
    assert changes("run", "merged", status=0) == []
    call("run", *ACME, *case_options("pass"), out="passing").assert_exits(0)
    assert changes("run", "passing", status=0) == ["fixed"]
    assert changes("passing", "run", status=1) == ["new failure"]


def assert_covers_the_stored_failures(known):
    (entry,) = review(known)
    # A draft holds only for the version of NumPy that it was made with.
    Path(known).write_text(
        Path(known).read_text().replace(entry["library"], f"numpy={version('numpy')}")
    )
    run = call("run", *ACME, *case_options("fail"), "--known", known, out="out")
    totals = run.assert_exits(0).report["totals"]
    assert totals["known"] == stored_run().report["totals"]["fail"]


def test_stored_known_failures_cover_their_cases():
    assert_covers_the_stored_failures("known.json")


def test_a_stored_journal_gives_a_draft_that_covers_its_cases():
    merge("run", "--record-known", "drafted.json").assert_exits(1)
    assert_covers_the_stored_failures("drafted.json")


def test_stored_requirements_name_the_missing_cells():
    missing = merge("run", "--require", "required.json").assert_exits(1).report["missing"]
    assert [" ".join(cell.values()) for cell in missing] == [
        "acme add float32 forward eager",
        "acme relu float32 forward eager",
    ]


def test_stored_specs_run():
    ops = ("--op", "add_relu", "--op", "bias_add")
    run = call("run", *ACME, "--specs", "specs", *ops, "--tier", "smoke", out="out").assert_exits(0)
    statuses = {cell["op"]: cell["status"] for cell in run.report["cells"]}
    assert statuses == {"add_relu": "verified", "bias_add": "verified"}
