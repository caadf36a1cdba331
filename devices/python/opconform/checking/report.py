"""Runs the program on a job, and holds what it reported."""

from __future__ import annotations

import html
import json
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from opconform.checking.job import Job, save_device
from opconform.installation import PROGRAM

_BAD_INPUT = 2
_LARGEST_ERROR_THAT_MAY_PASS = 0.25


@dataclass(frozen=True)
class Report:
    text: str
    """As the terminal shows it."""
    data: dict[str, Any] = field(repr=False)
    """report.json."""
    html: str = field(repr=False)
    passed: bool

    def __str__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 40rem; border: 0"
        page = html.escape(self.html)
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'


def run_program(*words: object) -> str:
    """Returns what it printed. Raises ValueError for bad usage."""
    ended = subprocess.run([PROGRAM, *map(str, words)], capture_output=True, text=True, check=False)
    if ended.returncode == _BAD_INPUT or not ended.stdout:
        raise ValueError(ended.stderr.strip())
    return ended.stdout


def _doubts(job: Job, data: dict[str, Any], journal: Path) -> list[str]:
    """Why a run in which nothing failed still proves too little."""
    with journal.open() as lines:
        ran = [json.loads(line) for line in lines if "/case=example" in line]
    doubts = [
        f"{one['id']} is {one['verdict']}"
        for one in ran
        if one["verdict"] not in ("pass", "relaxed", "known")
    ]
    examples = {spec["name"]: len(spec["cases"]) for spec in job.specs}
    if len(ran) < sum(examples.get(cell["op"], 0) for cell in data["cells"]):
        doubts.append("not every example ran")
    for cell in data["cells"]:
        name = " ".join(cell[key] for key in ("op", "dtype", "direction"))
        largest, coverage = cell["largest"], cell["coverage"]
        if cell["status"] == "partial":
            doubts.append(f"{name} passed only {coverage['passed']} of {coverage['offered']} cases")
        elif job.specs and largest and largest["error_caught"] >= _LARGEST_ERROR_THAT_MAY_PASS:
            doubts.append(f"a result that is 25% off would pass for {largest['case']}")
    return doubts


def run_job(job: Job, folder: Path, options: Sequence[object]) -> Report:
    words = ["--device", f"{save_device(job, folder)}:label={job.name}", "--python", sys.executable]
    for spec in job.specs:
        file = folder / f"{spec['name']}.spec.json"
        file.write_text(json.dumps(spec))
        words += ["--specs", str(file)]
    if job.specs:  # The journal must show that each example passed.
        words += ["--journal", "all"]
    text = run_program("run", *words, *options, "--out", folder)
    data = json.loads((folder / "report.json").read_bytes())
    conforms = data["run"]["conclusion"] == "conforms"
    failed = data["run"]["conclusion"] == "fails"
    doubts = [] if failed else _doubts(job, data, folder / "cases.jsonl")
    text += "".join(f"{remark}\n" for remark in job.remarks)
    if doubts:
        text += "NOT A PASS: the bound is too loose, or too few cases passed, to prove anything\n"
        text += "".join(f"  {doubt}\n" for doubt in doubts)
    return Report(text, data, (folder / "report.html").read_text(), conforms and not doubts)
