"""Runs the program under test, and other commands."""

import os
import subprocess
from pathlib import Path

PROGRAM = Path(os.environ["OPCONFORM"]).resolve()
BUILD = PROGRAM.parent.parent
PACKAGE = BUILD / "share/opconform/python"
SOURCE = Path(__file__).resolve().parents[2]


def execute(*words, **settings):
    """Both streams of the finished command are in its `stdout`."""
    return subprocess.run(
        [str(word) for word in words],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
        **settings,
    )


def command(*words, cwd, status=0):
    """Returns both streams, after checking the exit status."""
    result = execute(*words, cwd=cwd)
    assert result.returncode == status, result.stdout
    return result.stdout


def opconform(*words, cwd, status=0):
    return command(PROGRAM, *words, cwd=cwd, status=status)


def flawed(options):
    return f"{BUILD}/tests/plugins/flawed.so:{options}"
