"""Runs one of the package's commands for the program: `python tool.py MODULE ARGUMENTS...`."""

import importlib
import sys
from pathlib import Path

if __name__ == "__main__":
    # The installation may be shared or read-only.
    sys.dont_write_bytecode = True
    # Python has resolved the build tree's link, but the package finds its data beside the link.
    sys.path[0] = str(Path(__file__).parent)
    try:
        command = importlib.import_module(f"opconform.{sys.argv.pop(1)}")
    except ModuleNotFoundError as error:
        sys.exit(f"{sys.executable} has no {error.name}; name another interpreter with --python")
    sys.exit(command.main())
