"""Builds the backends in toy_backends/ against the installed frameworks."""

import importlib.util
from pathlib import Path

from command_line import command

TOYS = Path(__file__).with_name("toy_backends")


def build_toy(framework, library, folder_of_libraries, *libraries):
    package = Path(importlib.util.find_spec(framework).origin).parent
    command(
        *("c++", "-std=c++20", "-shared", "-fPIC", "-Wall", "-Wextra", "-Werror"),
        *("-isystem", package / "include", TOYS / f"{framework}_toy.cpp", "-o", library),
        *("-L", package / folder_of_libraries, *(f"-l{name}" for name in libraries)),
        cwd=library.parent,
    )


def case_options(cases):
    return [word for case in cases for word in ("--case", case)]


def outcomes(run, mode="eager"):
    """For each case, why it was declined, or else its verdict."""
    return {
        case["id"]: case["message"] if case["verdict"] == "unsupported" else case["verdict"]
        for case in run.cases
        if case["mode"] == mode
    }


def claimed(run, mode="eager"):
    cells = [cell for cell in run.report["cells"] if cell["mode"] == mode]
    return {f"{cell['op']} {cell['dtype']} {cell['direction']}" for cell in cells}
