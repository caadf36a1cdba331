"""The dtypes of opconform by name. Their names, codes and widths all come from plugin.h."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Collection
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np

from opconform import abi
from opconform.errors import ContractError, Unsupported

# Importing it teaches NumPy the names of bfloat16 and the narrower dtypes.
with contextlib.suppress(ModuleNotFoundError):
    import ml_dtypes  # noqa: F401

# DLPack's type codes.
_INT, _UINT = 0, 1

ALL = tuple(abi.DTYPES)
INTEGERS = tuple(
    name
    for name, code in abi.DTYPES.items()
    if abi.HEADER.expand("OC_DTYPE_CODE", code) in (_INT, _UINT)
)

CODES = abi.DTYPES
COMPONENTS = {"complex64": "float32", "complex128": "float64"}
NAMES = {code: name for name, code in CODES.items()}


def bits_of(name: str) -> int:
    return CODES[name] >> 8 & 0xFF


PACKED = tuple(name for name in ALL if bits_of(name) < 8)
"""In a device's memory their elements share bytes. In a NumPy array each has a byte."""


@cache
def numpy_dtype(name: str) -> np.dtype[Any]:
    try:
        return np.dtype(name)
    except TypeError:
        raise ContractError(
            f"{name} arrays need the package ml_dtypes, and {sys.executable} has none"
        ) from None


def decline_if_lacking(name: str, lacking: Collection[str]) -> None:
    if name in lacking or COMPONENTS.get(name) in lacking:
        raise Unsupported(f"the device has no {name}")


def framework_dtype(framework: ModuleType, name: str, lacking: Collection[str] = ()) -> Any:
    """torch and Paddle name their dtypes as opconform does. They or a backend may lack one."""
    decline_if_lacking(name, lacking)
    # torch has an int4, but only as a name: no kernel reads one.
    if name in PACKED or not hasattr(framework, name):
        raise Unsupported(f"{framework.__name__} has no dtype {name}")
    return getattr(framework, name)
