"""Imports a device's file."""

from __future__ import annotations

import importlib.util
import pkgutil
import sys
from importlib.machinery import ModuleSpec
from pathlib import Path

from opconform.device import Device
from opconform.errors import ContractError, Unavailable, missing_package

_MODULE = "opconform_device"
_SHIPPED_FOLDER = ("lib", "opconform", "devices")
_SHARED_WITH_THE_WORKER = ("numpy", "opconform")


def load_device(file: Path) -> Device:
    _add_folder_to_path(file)
    spec = importlib.util.spec_from_file_location(_MODULE, file)
    assert spec is not None and spec.loader is not None
    module = sys.modules[_MODULE] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except ModuleNotFoundError as missing:
        # A framework that is installed but lacks a dependency is broken, and keeps its own error.
        if _is_shipped(file) and missing.name == file.stem:
            raise Unavailable(missing_package(file.stem)) from None
        raise

    device = getattr(module, "device", None)
    if not isinstance(device, Device):
        found = "none" if device is None else f"a {type(device).__name__}"
        raise ContractError(
            f'{file} must define `device = opconform.Device("name")`, but its `device` is {found}'
        )
    if not device.claims:
        raise ContractError(f"{file} registers no function with its device")
    return device


def _add_folder_to_path(file: Path) -> None:
    """Modules beside the file win over installed ones, as they do when it is run as a script."""
    _keep_from_shadowing(file.stem)
    if _is_shipped(file):
        # The files beside it are other devices, named after the packages that they import.
        sys.path.append(str(file.parent))
        return
    folders = [str(file.resolve().parent), str(file.parent)]
    sys.path[:0] = dict.fromkeys(folders)
    # A module that the worker has already imported would hide one of the same name beside the file,
    # so it is removed from sys.modules. The worker keeps using its own copy.
    neighbours = {module.name for module in pkgutil.iter_modules(folders)}
    neighbours -= {file.stem, *_SHARED_WITH_THE_WORKER}
    for name, module in list(sys.modules.items()):
        # A module that is built into the interpreter cannot be replaced.
        is_from_a_file = getattr(getattr(module, "__spec__", None), "has_location", False)
        if name.partition(".")[0] in neighbours and is_from_a_file:
            del sys.modules[name]


def _is_shipped(file: Path) -> bool:
    return file.parent.parts[-len(_SHIPPED_FOLDER) :] == _SHIPPED_FOLDER


def _keep_from_shadowing(name: str) -> None:
    """In a file named torch.py, `import torch` must give the real package or fail."""
    if not name.isidentifier() or name in sys.modules:
        return
    installed = importlib.util.find_spec(name)
    if installed is None:
        sys.modules[name] = None  # type: ignore[assignment]
    else:
        sys.meta_path.insert(0, _OneModuleFinder(installed))


class _OneModuleFinder:
    def __init__(self, spec: ModuleSpec) -> None:
        self._spec = spec

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        return self._spec if name == self._spec.name else None
