"""Check a function (docs/check.md), or write a device in Python (docs/python.md)."""

import importlib
from types import ModuleType

from opconform.checking.check import as_tests, check
from opconform.checking.report import Report
from opconform.device import Device
from opconform.errors import InvalidOption, Unavailable, Unsupported
from opconform.graph import Graph, Step
from opconform.memory import TensorType
from opconform.settings import options, read_options

__all__ = [
    "Device",
    "Graph",
    "InvalidOption",
    "Report",
    "Step",
    "TensorType",
    "Unavailable",
    "Unsupported",
    "as_tests",
    "check",
    "options",
    "read_options",
]


def __getattr__(name: str) -> ModuleType:
    """PyTorch is imported only once `opconform.torch` is used."""
    if name != "torch":
        raise AttributeError(f"module 'opconform' has no attribute {name!r}")
    return importlib.import_module("opconform.torch")
