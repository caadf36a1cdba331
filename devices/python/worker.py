"""The worker process of Python devices: `python worker.py libopconform-worker.so`.

The library is the same loop that serves C plugins. It is given a plugin made of Python callbacks.
"""

import ctypes
import os
import sys
import traceback
from pathlib import Path

ERROR_BYTES = 4096


def why_not_loaded(error: Exception) -> str:
    if isinstance(error, ModuleNotFoundError) and error.name == "numpy":
        return (
            f"Python devices need NumPy, and {sys.executable} has none; "
            "install it, or name another interpreter with --python"
        )
    return traceback.format_exc()


def main() -> int:
    # The installation and the device's folder may be shared or read-only.
    sys.dont_write_bytecode = True
    # Python has resolved the build tree's link, but the package finds samples.json beside the link.
    sys.path.insert(0, str(Path(__file__).parent))
    plugins = []

    @ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)  # type: ignore[untyped-decorator]
    def open_plugin(path: bytes, error: int) -> "int | None":
        # Imported only now that the loop has taken stdout, and can pass on a failure.
        try:
            from opconform.plugin import Plugin

            plugins.append(Plugin(Path(os.fsdecode(path))))
        except Exception as failure:
            text = why_not_loaded(failure).encode(errors="replace")[1 - ERROR_BYTES :]
            ctypes.memmove(error, text, len(text) + 1)
            return None
        return ctypes.addressof(plugins[-1].table)

    return int(ctypes.CDLL(sys.argv[1]).opconform_serve(open_plugin))


if __name__ == "__main__":
    sys.exit(main())
