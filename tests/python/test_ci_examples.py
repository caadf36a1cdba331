"""The commands in examples/ci still work."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from command_line import PROGRAM, SOURCE, command, flawed
from runs import run, write_entries

pytestmark = pytest.mark.usefixtures("in_tmp_path")

EXAMPLES = SOURCE / "examples/ci"

# Runs a job at once, and each task of an array but the one that LOST names.
SBATCH = """#!/usr/bin/env bash
last=0
while [[ $1 == --* ]]; do
  case $1 in
    --array=0-*) last=${1#*0-} ;;
    --dependency=*) [[ $1 == --dependency=afterany:7 ]] || exit 1 ;;
  esac
  shift
done
for task in $(seq 0 "$last"); do
  [[ $task == "$LOST" ]] || SLURM_ARRAY_TASK_ID=$task "$@" >&2
done
echo "7;cluster"
"""
# Adds the smoke tier to each run.
OPCONFORM = f"""#!/bin/sh
[ "$1" = run ] && set -- "$@" --tier smoke
exec "{PROGRAM}" "$@"
"""


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    for name, text in {"sbatch": SBATCH, "opconform": OPCONFORM}.items():
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)


def submit(options, lost=""):
    words = (EXAMPLES / "slurm/submit.sh", 3, "my results", "--device", flawed(options))
    command("env", f"LOST={lost}", *words, cwd=".")
    return json.loads(Path("my results/merged/report.json").read_text())


def test_slurm_merges_after_a_shard_has_failed():
    report = submit("bug=value")
    assert report["run"]["exit_code"] == 1
    assert report["totals"] == run("bug=value").report["totals"]


def test_slurm_goes_on_when_submitted_again_and_uses_no_stale_report():
    assert submit("label=acme", lost=1)["run"]["problems"] == ["shard 1/3 is missing"]
    assert submit("label=acme")["run"]["exit_code"] == 0
    assert submit("label=acme", lost=2)["run"]["exit_code"] == 3


@pytest.mark.parametrize("file", ["github-actions.yml", "gitlab-ci.yml"])
@pytest.mark.parametrize(("options", "status"), [("label=acme", 0), ("label=acme,bug=value", 1)])
def test_a_matrix_shards_merges_and_compares(file, options, status):
    text = (EXAMPLES / file).read_text()
    shard, *rest = re.findall(r"^ *- (?:run: )?((?:opconform|cat|exit) .*)", text, re.MULTILINE)
    Path("conformance").mkdir()
    write_entries("conformance/required.json", "require", {"op": "atan", "dtype": "float32"})
    shutil.copy(run("").folder / "report.json", "conformance/baseline.json")

    for i in range(2):
        github = (f"SHARD={i}", "SHARDS=2")
        gitlab = (f"CI_NODE_INDEX={i + 1}", "CI_NODE_TOTAL=2")
        device = f"DEVICE={flawed(options)}"
        command("env", *github, *gitlab, device, "bash", "-c", f"{shard} || true", cwd=".")
    bash = ("env", "GITHUB_STEP_SUMMARY=/dev/null", "bash", "-ec")
    command(*bash, "\n".join(rest), cwd=".", status=status)
    assert json.loads(Path("merged/report.json").read_text())["run"]["problems"] == []
    assert all(Path(path).exists() for path in re.findall(r"merged/\w+\.\w+", text))
