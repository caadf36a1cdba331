"""Runs the unruly plugins on a few cases, and looks for what they leave behind."""

import os
import resource
import sys
from pathlib import Path

import pytest
from command_line import BUILD, SOURCE
from runs import call

PLUGINS = {"c": BUILD / "tests/plugins/unruly.so", "python": SOURCE / "tests/plugins/unruly.py"}

ADD = "add/float32/forward"
BEFORE = f"{ADD}/x=3:data=1,2,3/y=3:data=1,2,3"
VICTIM = f"{ADD}/x=7:data=1,2,3,4,5,6,7/y=7:data=1,2,3,4,5,6,7"
NEEDS_ROUNDING = f"{ADD}/x=1:data=1/y=1:data=1e-10"
NEEDS_SUBNORMALS = f"{ADD}/x=2:data=1e-40,1/y=2:data=1e-40,1"
CASES = (BEFORE, VICTIM, NEEDS_ROUNDING, NEEDS_SUBNORMALS)

IS_SANITIZED = "OPCONFORM_SANITIZED" in os.environ
needs_memory_cap = pytest.mark.skipif(IS_SANITIZED, reason="ASan cannot run under RLIMIT_AS")


def memory_cap(mebibytes):
    """For `preexec_fn`."""
    return lambda: resource.setrlimit(resource.RLIMIT_AS, (mebibytes << 20,) * 2)


def run_unruly(language, options, *words, cases=CASES, mode="eager", environment=(), **settings):
    device = f"{PLUGINS[language]}:{options},label=unruly".replace(":,", ":")
    selection = [word for case in cases for word in ("--case", case)]
    run = call(
        *("run", "--device", device, "--python", sys.executable, "--jobs", 1, "--mode", mode),
        *selection,
        *words,
        out="out",
        env={**os.environ, "UNRULY_LIBRARY": str(PLUGINS["c"]), **dict(environment)},
        timeout=300,
        **settings,
    )
    assert not [process for process in listed("pids") if is_running(process)], run.output
    return run


def listed(file):
    return [int(line) for line in Path(file).read_text().split()] if Path(file).exists() else []


def is_running(process):
    """A zombie has ended. When it is collected is up to init."""
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] not in "ZX"
    except (FileNotFoundError, ProcessLookupError):
        return False


def outcomes(run):
    """The kind of each case's failure, or else its verdict."""
    return [case.get("kind", case["verdict"]) for case in run.cases]
