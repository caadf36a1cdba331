"""Finds CPU fallbacks in a call by reading which ops PyTorch's dispatcher was asked to run.

The profiler sees the ops that kernels themselves call, in C++ and on autograd's threads too, and
the device of each operand. So it needs no warning from the backend.
"""

from __future__ import annotations

import contextlib
import functools
import math
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch._C import _autograd, _profiler

from opconform.errors import Unavailable
from opconform.fallback import FellBack, Watch, instances_in

# These read one value, as sound kernels do to learn a count or a flag.
_SCALAR_READS = {"aten::item", "aten::_local_scalar_dense"}
# Each copy, and the position of its source. The other of its first two operands is the target.
_COPIES = {"aten::copy_": 1, "aten::_copy_from": 0, "aten::_copy_from_and_resize": 0}
# PyTorch's own fallback starts with this, even if it has no tensor to copy.
_FALLBACK_START = "aten::_to_cpu"
# With these a kernel may prepare a small table on the host, such as a list of extents.
_PREPARATIONS = """
    to _to_copy clone contiguous pin_memory _pin_memory is_pinned empty_like set_ resize_ lift_fresh
    detach detach_ alias as_strided view _reshape_alias reshape expand select slice narrow squeeze
    unsqueeze resolve_conj resolve_neg result_type"""
_MOVES = {*_COPIES, _FALLBACK_START, *(f"aten::{name}" for name in _PREPARATIONS.split())}
_LONGEST_LIST_OF_AXES = 32


def _is_bookkeeping(tensor: Any) -> bool:
    """On every device, PyTorch works on the CPU with Python's numbers and with lists of axes."""
    is_short = math.prod(tensor.sizes) <= _LONGEST_LIST_OF_AXES
    return not tensor.sizes or (tensor.dtype == torch.int64 and is_short)


@dataclass(frozen=True)
class _Op:
    name: str
    overload: str | None
    """None if this PyTorch does not record it."""
    tensors: list[Any]
    caller: _Op | None

    @property
    def on_host(self) -> bool:
        return bool(self.tensors) and all(x.device.type == "cpu" for x in self.tensors)

    @property
    def on_device(self) -> bool:
        return any(x.device.type not in ("cpu", "meta") for x in self.tensors)

    @property
    def only_on_device(self) -> bool:
        return self.on_device and all(x.device.type != "cpu" for x in self.tensors)

    @property
    def culprit(self) -> str:
        """The innermost op that was given to the device, and that does more than move data."""
        if self.caller is not None and (self.name in _MOVES or self.on_host):
            return self.caller.culprit
        return self.name

    def copied(self, to_host: bool) -> Any:
        """The source of a copy from the device to the host, or of one the other way."""
        if self.name not in _COPIES or len(self.tensors) < 2:
            return None
        source, target = self.tensors[_COPIES[self.name]], self.tensors[1 - _COPIES[self.name]]
        ends = (source.device.type != "cpu", target.device.type == "cpu")
        return source if ends == (to_host, to_host) else None

    @property
    def leaves_the_device(self) -> bool:
        return self.name == _FALLBACK_START or self.copied(to_host=True) is not None

    @property
    def computes_on_the_host(self) -> bool:
        if not self.on_host:
            return False
        caller = self.caller
        has_data = not all(map(_is_bookkeeping, self.tensors))
        if self.name in _MOVES:
            # In shared memory, a cast or a concatenation can be left to the CPU's copy.
            if self.name not in _COPIES or caller is None or not caller.only_on_device:
                return False
            return has_data or caller.name in _COPIES
        return has_data or (caller is not None and caller.name == self.name and caller.on_device)


@functools.cache
def _has_no_kernel(name: str, overload: str, key: str) -> bool:
    table = torch._C._dispatch_dump_table(f"{name}.{overload}" if overload else name)
    lines = table.splitlines()
    return any(line.startswith(f"{key}:") and "[backend fallback]" in line for line in lines)


def _experimental_settings() -> dict[str, Any]:
    """Those that this release has. With all threads, a backend's own task queue is seen too."""
    settings: dict[str, Any] = {}
    for name in ("capture_overload_names", "profile_all_threads"):
        with contextlib.suppress(TypeError):
            more: dict[str, Any] = {**settings, name: True}
            _profiler._ExperimentalConfig(**more)
            settings = more
    return settings


class TorchWatch(Watch):
    def __init__(self, device: torch.device) -> None:
        self._type = device.type
        self._key = torch._C._dispatch_key_for_device(device.type)
        # The profiler would print two lines for each call.
        os.environ.setdefault("KINETO_LOG_LEVEL", "6")
        extras = _experimental_settings()
        self._knows_overloads = "capture_overload_names" in extras
        # The first flag asks for the operands, and the others are for memory, stacks and so on.
        flags = (True, False, False, False, False)
        self._config = _profiler.ProfilerConfig(
            _profiler.ProfilerState.KINETO, *flags, _profiler._ExperimentalConfig(**extras)
        )
        self._prove_sight(device)

    def run(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        activities = {_profiler.ProfilerActivity.CPU}
        _autograd._prepare_profiler(self._config, activities)
        _autograd._enable_profiler(self._config, activities)
        try:
            returned = function(*arguments, **keywords)
        finally:
            trace = _autograd._disable_profiler()
            ops = list(self._ops(trace.experimental_event_tree(), None))
            self._check_ops(ops)
        results = instances_in(keywords.get("out", returned), torch.Tensor)
        if any(result.device.type != self._type for result in results):
            raise FellBack(f"the result is not on {self._type}")
        if not instances_in(arguments, torch.Tensor):
            self._check_not_uploaded(ops, results)
        return returned

    def _prove_sight(self, device: torch.device) -> None:
        tensor = torch.empty(2, device=device)
        try:
            self.run(lambda x: x.cpu().shape, tensor)
        except FellBack:
            return
        raise Unavailable(
            f"torch's profiler does not show copies from {self._type} to the CPU, so a fallback "
            "could not be detected"
        )

    def _ops(self, events: Sequence[Any], caller: _Op | None) -> Iterator[_Op]:
        """Every op but scalar reads and their parts. An op comes after those that it called."""
        for event in events:
            if event.name in _SCALAR_READS:
                continue
            # Autograd's nodes and compiled regions are events too.
            if not event.name.startswith("aten::"):
                yield from self._ops(event.children, caller)
                continue
            tensors = instances_in(event.extra_fields.inputs, _profiler._TensorMetadata)
            overload = event.overload_name if self._knows_overloads else None
            op = _Op(event.name, overload, tensors, caller)
            yield from self._ops(event.children, op)
            yield op

    def _check_ops(self, ops: Sequence[_Op]) -> None:
        for op in ops:
            if op.leaves_the_device or op.computes_on_the_host:
                raise FellBack(f"{op.culprit} fell back to the CPU")
            # Where the host can address the device's memory, a fallback needs no copy.
            if self._went_to_the_catch_all(op):
                raise FellBack(f"{op.name} has no kernel for {self._type}")

    def _went_to_the_catch_all(self, op: _Op) -> bool:
        # A quantised tensor has a dispatch key of its own.
        if op.overload is None or any(str(x.dtype).startswith("torch.q") for x in op.tensors):
            return False
        return op.on_device and _has_no_kernel(op.name, op.overload, self._key)

    def _check_not_uploaded(self, ops: Sequence[_Op], results: Sequence[torch.Tensor]) -> None:
        """An op without inputs has nothing to download, so its fallback only uploads."""
        shapes = [list(result.shape) for result in results]
        for op in ops:
            source = op.copied(to_host=False)
            if source is not None and source.sizes in shapes:
                raise FellBack(f"{op.culprit} made its result on the CPU")
