"""Where the program and its data are. A wheel has them inside the package."""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import NoReturn

_PACKAGE = Path(__file__).parent
PREFIX = _PACKAGE / "prefix" if (_PACKAGE / "prefix").is_dir() else _PACKAGE.parents[3]
DATA = PREFIX / "share" / "opconform"
PROGRAM = PREFIX / "bin" / "opconform"


def main() -> NoReturn:
    """The `opconform` command of a wheel. Python devices run in the environment that it is in."""
    os.environ.setdefault("OPCONFORM_PYTHON", sys.executable)
    os.execv(PROGRAM, ["opconform", *sys.argv[1:]])
