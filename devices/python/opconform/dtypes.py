"""The dtypes of opconform, by name, and their codes in the plugin ABI."""

from __future__ import annotations

import contextlib
import sys
from functools import cache
from typing import Any

import numpy as np

from opconform.errors import ContractError

# Importing it teaches NumPy the names of bfloat16 and float8.
with contextlib.suppress(ModuleNotFoundError):
    import ml_dtypes  # noqa: F401

INTEGERS = ("int8", "uint8", "int16", "int32", "int64")
FLOATS = ("float16", "bfloat16", "float32", "float64")
FLOAT8S = ("float8_e4m3fn", "float8_e5m2")
ALL = ("bool", *INTEGERS, *FLOAT8S, *FLOATS)


def _code(kind: int, bits: int) -> int:
    return kind | bits << 8 | 1 << 16


# DLPack has codes for more dtypes than any op gives, so a result in one is judged as a wrong dtype.
CODES = {
    "bool": _code(6, 8),
    "bfloat16": _code(4, 16),
    "float8_e4m3fn": _code(10, 8),
    "float8_e5m2": _code(12, 8),
    **{f"int{bits}": _code(0, bits) for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": _code(1, bits) for bits in (8, 16, 32, 64)},
    **{f"float{bits}": _code(2, bits) for bits in (16, 32, 64)},
    **{f"complex{bits}": _code(5, bits) for bits in (64, 128)},
}
NAMES = {code: name for name, code in CODES.items()}


def bytes_of(name: str) -> int:
    return (CODES[name] >> 8 & 0xFF) // 8


@cache
def numpy_dtype(name: str) -> np.dtype[Any]:
    try:
        return np.dtype(name)
    except TypeError:
        raise ContractError(
            f"{name} arrays need the package ml_dtypes, and {sys.executable} has none"
        ) from None
