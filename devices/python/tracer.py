"""The process of `opconform trace`."""

import sys
from pathlib import Path

if __name__ == "__main__":
    # The installation may be shared or read-only.
    sys.dont_write_bytecode = True
    # Python has resolved the build tree's link, but the package finds plugin.h beside the link.
    sys.path[0] = str(Path(__file__).parent)
    try:
        from opconform.tracing.command import main
    except ModuleNotFoundError as error:
        sys.exit(f"{sys.executable} has no {error.name}; name another interpreter with --python")
    sys.exit(main())
