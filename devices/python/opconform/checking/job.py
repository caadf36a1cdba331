"""What a worker needs to be the device of one check, and how that gets there."""

from __future__ import annotations

import linecache
import pickle
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from opconform.device import Device
from opconform.framework import FrameworkDevice

_DEVICE_FILE = """from opconform.checking.job import load_device

device = load_device(__file__)
"""


@dataclass
class Registration:
    op: str
    dtypes: list[str]
    function: Callable[..., Any]
    backward: Callable[..., Any] | bool
    """True for the gradient that autograd derives."""
    keywords: dict[str, Any]


@dataclass
class Job:
    name: str
    torch_device: str | None
    """None for functions on NumPy arrays."""
    device_keywords: dict[str, Any]
    registrations: list[Registration] = field(default_factory=list)
    specs: list[dict[str, Any]] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def device(self) -> Device:
        if self.torch_device is None:
            device = Device(self.name, **self.device_keywords)
        else:
            import opconform.torch

            device = opconform.torch.Device(
                self.name, device=self.torch_device, **self.device_keywords
            )
        for one in self.registrations:
            device.forward(one.op, one.dtypes, **one.keywords)(one.function)
            if callable(one.backward):
                device.backward(one.op, one.dtypes, **one.keywords)(one.backward)
            elif one.backward and isinstance(device, FrameworkDevice):
                device.autograd(one.op, one.dtypes, **one.keywords)(one.function)
        return device


def _jit_again(function: Callable[..., Any]) -> Any:
    import triton

    return triton.jit(function)


def save_device(job: Job, folder: Path) -> Path:
    """Returns the device's file. Raises TypeError if a function cannot leave this process."""
    import cloudpickle

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, value: Any) -> Any:
            # A Triton kernel holds locks and compiled code.
            kind = type(value)
            if kind.__module__.startswith("triton.") and kind.__name__.endswith("Function"):
                return _jit_again, (value.fn,)
            return super().reducer_override(value)

    # Triton reads a kernel's source, and a notebook's cells are in no file.
    cells = {name: entry for name, entry in linecache.cache.items() if entry[1:2] == (None,)}
    with (folder / "device.pickle").open("wb") as stream:
        pickle.dump(([str(Path(entry).absolute()) for entry in sys.path], cells), stream)
        try:
            Pickler(stream).dump(job)
        except Exception as error:
            raise TypeError(
                f"{job.name} cannot be sent to a worker process: {error}. "
                "Define it in a module that can be imported"
            ) from error
    file = folder / "device.py"
    file.write_text(_DEVICE_FILE)
    return file


def load_device(file: str) -> Device:
    with Path(file).with_suffix(".pickle").open("rb") as stream:
        path, cells = pickle.load(stream)
        sys.path[:0] = path
        linecache.cache.update(cells)
        # Loading the device's file hid any other module of its name.
        sys.modules.pop("device", None)
        job: Job = pickle.load(stream)
    return job.device()
