"""Where the program and its data are. A wheel has them inside the package."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import NoReturn

_PACKAGE = Path(__file__).parent
_IN_A_WHEEL = _PACKAGE / "prefix" / "share" / "opconform"
DATA = _IN_A_WHEEL if _IN_A_WHEEL.is_dir() else _PACKAGE.parents[1]
PREFIX = DATA.parent.parent
PROGRAM = PREFIX / "bin" / "opconform"


def main() -> NoReturn:
    """The `opconform` command of a wheel. Python devices run in the environment that it is in."""
    os.environ.setdefault("OPCONFORM_PYTHON", sys.executable)
    os.execv(PROGRAM, ["opconform", *sys.argv[1:]])
