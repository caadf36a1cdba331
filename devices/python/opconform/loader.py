"""Imports a device's file."""

from __future__ import annotations

import importlib.util
import sys
from pathlib import Path

from opconform.device import Device
from opconform.errors import ContractError

_MODULE = "opconform_device"


def load_device(file: Path) -> Device:
    _make_neighbours_importable(file)
    spec = importlib.util.spec_from_file_location(_MODULE, file)
    assert spec is not None and spec.loader is not None
    module = sys.modules[_MODULE] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)

    device = getattr(module, "device", None)
    if not isinstance(device, Device):
        found = "none" if device is None else f"a {type(device).__name__}"
        raise ContractError(
            f'{file} must define `device = opconform.Device("name")`, but its `device` is {found}'
        )
    if not device.claims:
        raise ContractError(f"{file} registers no function with its device")
    return device


def _make_neighbours_importable(file: Path) -> None:
    """In a file named torch.py, `import torch` must give the real package or fail."""
    if file.stem.isidentifier() and importlib.util.find_spec(file.stem) is None:
        sys.modules[file.stem] = None  # type: ignore[assignment]
    sys.path.append(str(file.parent))
