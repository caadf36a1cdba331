"""The dtypes of opconform by name. Their names, codes and widths all come from plugin.h."""

from __future__ import annotations

import contextlib
import sys
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np

from opconform import abi
from opconform.errors import ContractError, Unsupported

# Importing it teaches NumPy the names of bfloat16 and float8.
with contextlib.suppress(ModuleNotFoundError):
    import ml_dtypes  # noqa: F401

# DLPack's type codes.
_INT, _UINT, _COMPLEX = 0, 1, 5


def _code(type_code: int, bits: int) -> int:
    return abi.HEADER.expand("OC_DTYPE", type_code, bits)


ALL = tuple(abi.DTYPES)
INTEGERS = tuple(
    name
    for name, code in abi.DTYPES.items()
    if abi.HEADER.expand("OC_DTYPE_CODE", code) in (_INT, _UINT)
)

# An array library has more dtypes than any op gives. With a code, a result in one of them can reach
# the harness and be judged as a wrong dtype.
CODES = {
    **{f"uint{bits}": _code(_UINT, bits) for bits in (16, 32, 64)},
    **{f"complex{bits}": _code(_COMPLEX, bits) for bits in (64, 128)},
    **abi.DTYPES,
}
NAMES = {code: name for name, code in CODES.items()}


def bits_of(name: str) -> int:
    return CODES[name] >> 8 & 0xFF


@cache
def numpy_dtype(name: str) -> np.dtype[Any]:
    try:
        return np.dtype(name)
    except TypeError:
        raise ContractError(
            f"{name} arrays need the package ml_dtypes, and {sys.executable} has none"
        ) from None


def framework_dtype(framework: ModuleType, name: str) -> Any:
    """torch and Paddle name their dtypes as opconform does, but may lack one."""
    if not hasattr(framework, name):
        raise Unsupported(f"{framework.__name__} has no dtype {name}")
    return getattr(framework, name)
