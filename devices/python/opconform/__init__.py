"""Write an opconform device in Python. docs/python.md is the manual."""

from opconform.device import Device
from opconform.errors import InvalidOption, Unavailable, Unsupported
from opconform.memory import TensorType
from opconform.settings import options, read_options

__all__ = [
    "Device",
    "InvalidOption",
    "TensorType",
    "Unavailable",
    "Unsupported",
    "options",
    "read_options",
]
