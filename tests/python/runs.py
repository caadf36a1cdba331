"""Runs and merges in the current folder, for the tests of gates, shards and interruptions."""

import json
from pathlib import Path

from command_line import PROGRAM, execute, flawed
from conftest import Run

ATAN = ("--op", "atan", "--direction", "forward", "--mode", "eager")
REPORT_FILES = ("report.json", "report.html", "junit.xml", "summary.md", "cases.jsonl")


def call(*words, out, before=(), **settings):
    """Runs a command that writes reports into `out`. A run's journal has every case by default."""
    if words[0] == "run":
        words = ("run", "--journal", "all", *words[1:])
    result = execute(*before, PROGRAM, *words, "--out", out, **settings)
    return Run(result.returncode, result.stdout, Path(out))


def run(options, *words, out="out", label="acme", **settings):
    """Runs the flawed plugin with these options, by default on the smoke tier."""
    device = flawed(f"{options},label={label}".lstrip(","))
    return call("run", "--device", device, "--tier", "smoke", *words, out=out, **settings)


def merge(*words, out="merged", **settings):
    parts = (word.folder if isinstance(word, Run) else word for word in words)
    return call("report", *parts, out=out, **settings)


def write_entries(name, kind, *entries):
    document = {"format": f"opconform-{kind}", "version": 1, "entries": entries}
    Path(name).write_text(json.dumps(document))
    return name


def review(name):
    """Gives each draft a reason, as a user would, and returns the entries."""
    Path(name).write_text(
        Path(name).read_text().replace("TODO: say why this is accepted.", "Bug 12.")
    )
    return json.loads(Path(name).read_text())["entries"]


def files_of(folder):
    return {name: (Path(folder) / name).read_bytes() for name in REPORT_FILES}


def assert_same_results(one, other):
    """But for the time taken, and for diagnoses, which have a time budget."""

    def results(run):
        report = run.report
        del report["run"]["seconds"]
        for finding in report["findings"]:
            for key in ("case", "message", "diagnosis", "replay", "output", "map"):
                del finding[key]
        return report

    assert one.status == other.status, one.output + other.output
    assert results(one) == results(other)
    one_lines, other_lines = (
        sorted((run.folder / "cases.jsonl").read_text().splitlines()) for run in (one, other)
    )
    assert one_lines == other_lines
