"""Tells which module, optimiser or function an ATen call belongs to."""

from __future__ import annotations

import bisect
import contextlib
import sys
import threading
from collections import Counter
from collections.abc import Hashable, Iterator
from operator import itemgetter
from pathlib import Path
from types import FrameType
from typing import Any

import torch
from torch.nn.modules import module as modules
from torch.optim import optimizer as optimizers
from torch.utils.weak import WeakIdKeyDictionary

from opconform.workload import Place

_LIBRARY_FOLDERS = (
    *(f"{folder}/" for folder in (Path(torch.__file__).parent, Path(__file__).parent.parent)),
    contextlib.__file__,
)
_BUILDERS = {"reset_parameters", "load_state_dict", "_apply", "from_pretrained", "_init_weights"}


def _frames() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        yield frame
        frame = frame.f_back


def _builds_a_model(frame: FrameType) -> bool:
    code = frame.f_code
    if code.co_name == "__init__":
        return isinstance(frame.f_locals.get("self"), torch.nn.Module)
    return code.co_name in _BUILDERS or code.co_filename == torch.nn.init.__file__


def is_building_a_model() -> bool:
    """Weights are drawn, loaded and converted before a device sees them."""
    return any(map(_builds_a_model, _frames()))


def _calling_function() -> str:
    for frame in _frames():
        code = frame.f_code
        if not code.co_filename.startswith(_LIBRARY_FOLDERS):
            name = getattr(code, "co_qualname", code.co_name).partition(".<locals>")[0]
            return Path(code.co_filename).name if name == "<module>" else f"{name}()"
    return "torch"


class _Thread(threading.local):
    def __init__(self) -> None:
        self.places: list[Place] = []
        self.calls: Counter[Hashable] = Counter()


class Places:
    def __init__(self) -> None:
        self._names = WeakIdKeyDictionary()
        self._thread = _Thread()
        # Autograd numbers its nodes. From each of these numbers on, they are that module's.
        self._makers: list[tuple[int, str]] = [(-1, "")]

    @contextlib.contextmanager
    def following(self) -> Iterator[None]:
        with (
            modules.register_module_forward_pre_hook(self._enter_module),
            modules.register_module_forward_hook(self._leave, always_call=True),
            optimizers.register_optimizer_step_pre_hook(self._enter_optimizer),
            optimizers.register_optimizer_step_post_hook(self._leave),
        ):
            yield

    def current(self) -> Place | None:
        """None while a model is being built."""
        node = torch._C._current_autograd_node()
        if self._thread.places:
            place = self._thread.places[-1]
            return place if node is None else Place(place.module, "backward")
        if node is not None:
            return Place(self._maker_of(node) or _calling_function(), "backward")
        return None if is_building_a_model() else Place(_calling_function())

    def site(self, place: Place, source: str) -> Hashable:
        """The same for the same line of a model in every pass through it."""
        self._thread.calls[place, source] += 1
        return place, source, self._thread.calls[place, source]

    def _maker_of(self, node: Any) -> str:
        if isinstance(node, torch._C._functions.AccumulateGrad):
            return str(self._names.get(node.variable, ""))
        place = bisect.bisect_right(self._makers, node._sequence_nr(), key=itemgetter(0))
        return self._makers[place - 1][1]

    def _enter_module(self, module: torch.nn.Module, _: Any) -> None:
        places = self._thread.places
        if module not in self._names:
            # A function that was wrapped as a module belongs to whoever calls it.
            if places and next(module.parameters(), None) is None:
                self._enter(places[-1])
                return
            for name, part in module.named_modules(prefix=type(module).__name__):
                for item in (part, *part.parameters(recurse=False)):
                    self._names.setdefault(item, name)
        self._enter(Place(self._names[module]))

    def _enter_optimizer(self, optimizer: torch.optim.Optimizer, *_: Any) -> None:
        self._enter(Place(type(optimizer).__name__, "optimizer"))

    def _enter(self, place: Place) -> None:
        if not self._thread.places:
            self._thread.calls.clear()
        self._thread.places.append(place)
        self._note_maker()

    def _leave(self, *_: Any) -> None:
        # Recording may have begun inside the module.
        del self._thread.places[-1:]
        self._note_maker()

    def _note_maker(self) -> None:
        number = torch._C._autograd._get_sequence_nr()
        maker = self._thread.places[-1].module if self._thread.places else ""
        if self._makers[-1][0] == number:
            self._makers.pop()
        if self._makers[-1][0] < number:
            self._makers.append((number, maker))
