"""Finds CPU fallbacks in Paddle's eager calls and static programs."""

from __future__ import annotations

import math
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import paddle
from paddle.base import core

from opconform.errors import Unavailable, Unsupported
from opconform.fallback import FellBack, Watch, instances_in

_STDOUT, _STDERR = 1, 2
_FALLBACK_FLAG = "FLAGS_enable_api_kernel_fallback"
# What kernel_factory.cc logs for each fallback.
_LOGGED_FALLBACK = re.compile(r"^.*missing \S+ kernel: (\w+).*fallbacking to CPU.*\n", re.MULTILINE)
# Sound kernels keep shapes, counts and tables of pointers on the host, which take less than this.
_BOOKKEEPING_BYTES = 1024
_LOWERED_OP = re.compile(r'kernel_key:<backend:(\w+)\|.*kernel_name:"(\w*)"')


def flag(name: str) -> Any:
    return paddle.get_flags(name)[name]


@contextmanager
def flag_set(name: str, value: bool) -> Iterator[None]:
    before = flag(name)
    paddle.set_flags({name: value})
    try:
        yield
    finally:
        paddle.set_flags({name: before})


@contextmanager
def _diverted(descriptor: int, read: Callable[[str], None]) -> Iterator[None]:
    """Gives `read` what Paddle's C++ wrote to a descriptor meanwhile, even after an exception."""
    with tempfile.TemporaryFile() as file:
        original = os.dup(descriptor)
        os.dup2(file.fileno(), descriptor)
        try:
            yield
        finally:
            os.dup2(original, descriptor)
            os.close(original)
            file.seek(0)
            read(file.read().decode(errors="replace"))


def _check_log(log: str) -> None:
    os.write(_STDERR, _LOGGED_FALLBACK.sub("", log).encode())
    if found := _LOGGED_FALLBACK.search(log):
        raise FellBack(f"{found[1]} fell back to the CPU")


def _check_host_memory(used: int, tensors: list[Any]) -> None:
    """A kernel that computes on the host by itself first needs room there for an operand."""
    largest = max((math.prod(x.shape) * x.element_size() for x in tensors), default=0)
    if used > _BOOKKEEPING_BYTES:
        raise FellBack("a kernel copied its data to the CPU")
    if used > 0 and used >= largest:
        raise Unsupported("a kernel used the CPU's memory, and the call is too small to tell why")


class PaddleWatch(Watch):
    """Most builds raise an error once fallback is off. An XPU build falls back, and logs it."""

    def __init__(self, place: Any) -> None:
        self._place = place
        if hasattr(core, "set_vlog_level"):
            core.set_vlog_level({"kernel_factory": 3})
        if paddle.is_compiled_with_xpu():
            self._prove_sight()

    def run(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        core.host_memory_stat_reset_peak_value("Allocated", 0)
        before = core.host_memory_stat_current_value("Allocated", 0)
        try:
            returned = self._run_logged(lambda: function(*arguments, **keywords))
        except Unsupported:
            raise
        except Exception:
            self._check(before, arguments, None)
            raise
        self._check(before, arguments, keywords.get("out", returned))
        return returned

    def _check(self, before: int, arguments: Any, returned: Any) -> None:
        results = instances_in(returned, paddle.Tensor)
        if any(result.place.is_cpu_place() for result in results):
            raise FellBack("the result is on the CPU")
        used = core.host_memory_stat_peak_value("Allocated", 0) - before
        _check_host_memory(used, instances_in(arguments, paddle.Tensor) or results)

    def _run_logged(self, call: Callable[[], Any]) -> Any:
        # What is diverted is lost in a crash, so it is done only where a fallback can happen.
        if not (paddle.is_compiled_with_xpu() or flag(_FALLBACK_FLAG)):
            return call()
        with _diverted(_STDERR, _check_log):
            return call()

    def _prove_sight(self) -> None:
        # Only the CPU has a kernel of eigvals.
        matrix = paddle.to_tensor(np.ones((1, 1), np.float32), place=self._place)
        with suppress(FellBack), flag_set(_FALLBACK_FLAG, True):
            self._run_logged(lambda: paddle.linalg.eigvals(matrix))
            raise Unavailable(
                "this build of Paddle falls back to the CPU whatever its flags say, and does not "
                "log when it does, so a fallback could not be detected"
            )


class LoweringWatch(Watch):
    """Runs one static program. Its first run picks the kernels, and falls back on every device."""

    def __init__(self) -> None:
        self._lowered: str | None = None

    def run(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        if self._lowered is not None:
            self._check()
            return function(*arguments, **keywords)
        with flag_set("FLAGS_print_ir", True), _diverted(_STDOUT, self._read):
            returned = function(*arguments, **keywords)
        if self._lowered is None:
            raise Unsupported("Paddle did not show the program's kernels, so a fallback could hide")
        return returned

    def _read(self, printed: str) -> None:
        if _LOWERED_OP.search(printed):
            self._lowered = printed
            self._check()

    def _check(self) -> None:
        for line in (self._lowered or "").splitlines():
            found = _LOWERED_OP.search(line)
            if found is None or found[1] not in ("CPU", "ONEDNN"):
                continue
            # An attribute, such as a list of axes, is a constant that asks for the CPU.
            if found[2] not in ("data", "feed", "fetch") and "place:Place(cpu)" not in line:
                raise FellBack(f"{found[2]} fell back to the CPU")
