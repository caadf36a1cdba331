"""Keeps a model's real tensors: for each distinct call, those with the largest activation."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor

from opconform.aten.dispatch import AtenCall
from opconform.aten.rules import Input, Patterned, dtype_name, tensor_of
from opconform.aten.translate import translate
from opconform.tracing.output import RecordedTensor
from opconform.workload import Call, Entry

# Real data has no repeated slices, so the reference has to hold all of it.
_MOST_ELEMENTS = 2**26
_MOST_BYTES = 4 * 2**30


def _largest_activation(tensors: Sequence[Tensor]) -> float:
    """Infinities and a dtype's lowest number are masks, and no outliers."""
    largest = 0.0
    for x in tensors:
        is_weight = isinstance(x if x._base is None else x._base, torch.nn.Parameter)
        if x.is_floating_point() and x.numel() > 0 and not is_weight:
            magnitudes = x.float().abs()
            magnitudes[~(magnitudes < torch.finfo(x.dtype).max / 2)] = 0
            largest = max(largest, float(magnitudes.max()))
    return largest


def _recorded(given: Input) -> RecordedTensor | None:
    if given is None or (isinstance(given, Patterned) and given.values.startswith("data=")):
        return None
    x = tensor_of(given)
    dense = torch.empty(x.shape, dtype=x.dtype, device="cpu").copy_(x)
    data = dense.view(-1).view(torch.uint8).numpy().tobytes() if x.numel() else b""
    return RecordedTensor(dtype_name(x.dtype), tuple(x.shape), data)


class Activations:
    def __init__(self) -> None:
        self._kept: dict[Entry, tuple[float, list[RecordedTensor | None]]] = {}
        self._sizes: dict[Entry, int] = {}

    def offer(self, call: AtenCall, entries: Sequence[Entry]) -> None:
        """Comes before the call runs, which may overwrite its inputs."""
        tensors = call.tensors
        if not (tensors and entries and isinstance(entries[0].call, Call)):
            return
        if any(x.is_meta or x.numel() > _MOST_ELEMENTS for x in tensors):
            return
        largest = _largest_activation(tensors)
        if all(entry in self._kept and self._kept[entry][0] >= largest for entry in entries):
            return
        try:
            # A decomposition may draw, and the script must get the numbers that it always gets.
            with torch.random.fork_rng(devices=[]):
                mapped, _ = translate(call, tensors[0].device)
        except Exception:
            return  # The script's own call is about to raise the error, or else goes without data.
        for entry, one in zip(entries, mapped, strict=True):
            if entry not in self._kept or self._kept[entry][0] < largest:
                self._keep(entry, largest, [*one.flat_inputs, one.cotangent])

    def _keep(self, entry: Entry, largest: float, inputs: Sequence[Input]) -> None:
        size = sum(tensor_of(x).nbytes for x in inputs if x is not None)
        if entry not in self._sizes and sum(self._sizes.values()) + size > _MOST_BYTES:
            return
        tensors = list(map(_recorded, inputs))
        if all(tensor is None or tensor.can_be_saved for tensor in tensors):
            self._kept[entry], self._sizes[entry] = (largest, tensors), size

    def name_tensors(self) -> dict[str, RecordedTensor]:
        """Also tells each entry the names of its own."""
        named: dict[str, RecordedTensor] = {}
        for entry, (_, tensors) in self._kept.items():
            entry.recorded = [tensor.name() if tensor else None for tensor in tensors]
            named |= {n: x for n, x in zip(entry.recorded, tensors, strict=True) if n and x}
        return named
