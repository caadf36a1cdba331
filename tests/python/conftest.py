"""Runs the program under test on devices that the tests write."""

import json
import os
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest
from command_line import PACKAGE, PROGRAM, execute

sys.path.insert(0, str(PACKAGE))

PREAMBLE = "import numpy as np\nimport opconform\n"

# NumPy's idle threads would spin in each of the many short-lived workers.
os.environ["OPENBLAS_NUM_THREADS"] = "1"


def pytest_configure(config):
    config.addinivalue_line("markers", "needs_ml_dtypes: its device uses bfloat16 or float8")


@dataclass
class Run:
    status: int
    output: str
    folder: Path

    @property
    def report(self):
        return json.loads((self.folder / "report.json").read_text())

    @property
    def cases(self):
        return [json.loads(line) for line in (self.folder / "cases.jsonl").read_text().splitlines()]

    @property
    def kinds(self):
        return {finding["kind"] for finding in self.report["findings"]}

    @property
    def messages(self):
        return "\n".join(finding["message"] for finding in self.report["findings"])

    def assert_exits(self, status, *phrases):
        assert self.status == status, self.output
        for phrase in phrases:
            assert phrase in self.output
        return self

    def assert_passes(self):
        assert self.status == 0, self.output
        assert self.report["totals"]["pass"] > 0

    def assert_fails(self, kind, message=""):
        assert self.status == 1, self.output
        assert self.kinds == {kind}, self.output
        assert message in self.messages

    def assert_unavailable(self, reason):
        assert self.status == 3, self.output
        (device,) = self.report["devices"]
        assert not device["available"]
        assert reason in device["reason"]


@pytest.fixture
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def without_ml_dtypes(request, monkeypatch):
    """Hides the package from workers, unless the test is marked `needs_ml_dtypes`.

    Importing it takes a second, which is nine tenths of a Python worker's start.
    """
    if not request.node.get_closest_marker("needs_ml_dtypes"):
        folder = Path(__file__).with_name("without_ml_dtypes")
        monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)


@pytest.fixture
def run_device(tmp_path):
    """Runs the smoke tier on a `--device` argument, with every case in the journal."""

    def run(device, *arguments, python=sys.executable):
        folder = tmp_path / "report"
        command = [PROGRAM, "run", "--device", device, "--python", python, "--out", folder]
        command += ["--journal", "all"]
        if "--tier" not in arguments:
            command += ["--tier", "smoke"]
        result = execute(*command, *arguments, cwd=tmp_path)
        return Run(result.returncode, result.stdout, folder)

    return run


@pytest.fixture
def run_source(tmp_path, run_device):
    """Writes a device file, with NumPy and opconform imported, and runs it."""

    def run(source, *arguments, options="", name="mine.py", **settings):
        file = tmp_path / name
        file.write_text(PREAMBLE + textwrap.dedent(source))
        return run_device(f"{file}{options}", *arguments, **settings)

    return run


@pytest.fixture
def python_without(tmp_path):
    """Makes an interpreter on which importing packages fails as if they were not installed."""

    def make(*packages):
        script = tmp_path / "-".join(("python-without", *packages))
        start = (
            f"import runpy, sys; sys.modules.update({dict.fromkeys(packages)}); "
            "sys.argv = sys.argv[2:]; sys.path[0] = sys.argv[0].rpartition('/')[0]; "
            "runpy.run_path(sys.argv[0], run_name='__main__')"
        )
        script.write_text(f'#!/bin/sh\nexec "{sys.executable}" -c "{start}" "$@"\n')
        script.chmod(0o755)
        return script

    return make
