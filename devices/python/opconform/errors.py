"""The exceptions that mean something to the harness, and how any exception reaches it."""

from __future__ import annotations

import sys
import traceback
from pathlib import Path

from opconform import abi

_PACKAGE = str(Path(__file__).parent)


class Unsupported(Exception):
    """Declines one case. The case is counted and shown as unsupported, and never passes."""


class UnsupportedDtype(Unsupported):
    """A framework's op takes no call in this dtype, so the device does not claim it."""


class Unavailable(Exception):
    """Raised on import: the device's hardware or library is missing."""


class InvalidOption(Exception):
    """Raised on import: an option is unknown or has a bad value."""


class ContractError(Exception):
    """The device broke a rule of this package. The message says which, so it needs no traceback."""


def missing_package(name: str) -> str:
    return f"{sys.executable} has no {name}; install it, or name another interpreter with --python"


def status_and_text(error: BaseException, loading: bool) -> tuple[int, str]:
    try:
        return _status_and_text(error, loading)
    except Exception:
        return abi.ERROR, f"a {type(error).__name__} that cannot be printed"


def _status_and_text(error: BaseException, loading: bool) -> tuple[int, str]:
    if isinstance(error, Unsupported) and not loading:
        return abi.UNSUPPORTED, str(error)
    if isinstance(error, Unavailable) and loading:
        return abi.UNAVAILABLE, str(error)
    if isinstance(error, InvalidOption) and loading:
        return abi.INVALID, str(error)
    if isinstance(error, ContractError):
        return abi.ERROR, str(error)
    if isinstance(error, ModuleNotFoundError) and loading and error.name:
        return abi.ERROR, f"{_with_traceback(error)}\n{missing_package(error.name)}"
    return abi.ERROR, _with_traceback(error)


def _with_traceback(error: BaseException) -> str:
    """The exception comes first, because summaries show one line. The innermost frames are kept."""
    headline = "".join(traceback.format_exception_only(type(error), error)).strip()
    headline = headline[: abi.ERROR_BYTES // 2]
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if not frame.filename.startswith((_PACKAGE, "<frozen"))]
    if not own and isinstance(error, TypeError) and "argument" in headline:
        return f"{headline}\nA function takes the inputs by position and every attribute by name."
    lines = "".join(traceback.format_list(own or frames)).rstrip()
    return f"{headline}\nTraceback (most recent call last):\n{lines[-abi.ERROR_BYTES * 3 // 8 :]}"
