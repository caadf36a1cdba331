"""Runs the program under test, and other commands, for the test_cli_* files."""

import os
import subprocess
from pathlib import Path

PROGRAM = Path(os.environ["OPCONFORM"]).resolve()
BUILD = PROGRAM.parent.parent
SOURCE = Path(__file__).resolve().parents[2]


def command(*words, cwd, status=0):
    """Returns both streams, after checking the exit status."""
    result = subprocess.run(
        [str(word) for word in words],
        cwd=cwd,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    assert result.returncode == status, result.stdout
    return result.stdout


def opconform(*words, cwd, status=0):
    return command(PROGRAM, *words, cwd=cwd, status=status)


def flawed(options):
    return f"{BUILD}/tests/plugins/flawed.so:{options}"
