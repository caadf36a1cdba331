"""An oc_plugin whose functions call a Python device."""

from __future__ import annotations

import contextlib
import ctypes
import inspect
import itertools
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from opconform import abi
from opconform.call import Call
from opconform.claim import Function
from opconform.device import Device
from opconform.errors import Unsupported, status_and_text
from opconform.graph_call import GraphCall
from opconform.loader import load_device
from opconform.settings import options

_NAME_BYTES = 256


def _reopen_streams() -> None:
    """If a function closes stdout or stderr, `print` must still work in later cases."""
    for name, descriptor in (("stdout", 1), ("stderr", 2)):
        if getattr(getattr(sys, name), "closed", False):
            # The worker restores a closed descriptor only when the call has ended.
            with contextlib.suppress(OSError):
                setattr(sys, name, os.fdopen(descriptor, "w", 1, errors="replace", closefd=False))


def _returning_status(name: str, function: Callable[..., None]) -> Callable[..., int]:
    """Turns an exception into a status and a text, since none may leave a plugin's function."""

    def report(*arguments: Any) -> int:
        try:
            function(*arguments[:-1])
        except BaseException as error:
            status, text = status_and_text(error, loading=name == "create")
            encoded = text.encode(errors="replace")[: abi.ERROR_BYTES - 1]
            arguments[-1][0].text = encoded.decode(errors="ignore").encode().replace(b"\0", b" ")
            return abi.FATAL if name == "synchronize" else status
        return abi.OK

    return report


class Plugin:
    """Each public method is the function of that name in oc_plugin, without its oc_error."""

    _device: Device

    def __init__(self, file: Path) -> None:
        self._file = file
        self._handles = itertools.count(1)
        self._buffers: dict[int, Any] = {}
        self._executables: dict[int, Function] = {}
        # The host takes this address before it calls create, and only create learns the name.
        self._name = ctypes.create_string_buffer(_NAME_BYTES)
        self.table = abi.Plugin(
            struct_size=abi.PLUGIN_SIZE,
            abi_major=abi.MAJOR,
            name=ctypes.cast(self._name, ctypes.c_char_p),
        )
        for name, method in inspect.getmembers(self, inspect.ismethod):
            if not name.startswith("_"):
                prototype = type(getattr(self.table, name))
                can_fail = prototype._argtypes_[-1] is ctypes.POINTER(abi.Error)
                callback = _returning_status(name, method) if can_fail else method
                setattr(self.table, name, prototype(callback))

    def create(self, given: Any, count: int, _: Any) -> None:
        for option in given[:count]:
            options[os.fsdecode(option[0].key)] = os.fsdecode(option[0].value)
        self._device = load_device(self._file)
        self._name.value = self._device.name.encode(errors="replace")[: _NAME_BYTES - 1]
        self._description = self._device.to_abi()
        self._claims = [claim.to_abi(index) for index, claim in enumerate(self._device.claims)]

    def destroy(self, _: int) -> None:
        self._executables.clear()
        self._buffers.clear()

    def describe(self, _: int) -> int:
        return ctypes.addressof(self._description)

    def claim(self, _: int, index: int) -> int | None:
        return ctypes.addressof(self._claims[index]) if index < len(self._claims) else None

    def run(self, _: int, call: Any) -> None:
        self._call(call[0]).run()

    def compile(self, _: int, call: Any, executable: Any) -> None:
        executable[0] = handle = next(self._handles)
        self._executables[handle] = self._call(call[0]).compile()

    def execute(self, _: int, executable: int, call: Any) -> None:
        self._call(call[0]).execute(self._executables[executable])

    def release(self, _: int, executable: int) -> None:
        del self._executables[executable]

    def allocate(self, _: int, size: int, memory: Any) -> None:
        memory[0] = handle = next(self._handles)
        try:
            self._buffers[handle] = self._device.memory.allocate(size, self._device.alignment)
        except MemoryError:
            raise Unsupported(f"the device has no memory for {size:,} bytes") from None

    def free(self, _: int, memory: int) -> None:
        del self._buffers[memory]

    def upload(self, _: int, memory: int, offset: int, source: int, size: int) -> None:
        self._device.memory.copy_in(self._buffers[memory], offset, source, size)

    def download(self, _: int, memory: int, offset: int, target: int, size: int) -> None:
        self._device.memory.copy_out(self._buffers[memory], offset, target, size)

    def synchronize(self, _: int) -> None:
        self._device.memory.synchronize()

    def _call(self, raw: abi.Call) -> Call:
        _reopen_streams()
        # ctypes reads the index 0, a null pointer, as None.
        claim = self._device.claims[raw.claim[0].user or 0]
        kind = GraphCall if claim.graph_ops else Call
        return kind(raw, claim, self._device.memory, self._buffers)
