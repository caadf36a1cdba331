"""Records what PyTorch computes, forward, backward and in optimisers."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Hashable, Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import torch
from torch import Tensor
from torch.nn import functional

from opconform.aten.dispatch import AtenCall, ComputingCalls
from opconform.tracing import output
from opconform.tracing.activations import Activations
from opconform.tracing.descriptions import describe, key_of
from opconform.tracing.places import Places, is_building_a_model
from opconform.workload import Call, Entry, Place, Workload

_attention = functional.scaled_dot_product_attention
_start_thread = threading.Thread.start


def _fused_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    **keywords: Any,
) -> Any:
    """On meta tensors PyTorch picks no fused kernel, though every real device has one."""
    if not (
        query.is_meta and query.ndim == 4 and query.size(3) == value.size(3) and dropout_p == 0
    ):
        return _attention(query, key, value, attn_mask, dropout_p, is_causal, **keywords)
    if attn_mask is not None and attn_mask.dtype == torch.bool:
        attn_mask = torch.where(attn_mask, query.new_zeros([]), -torch.inf)
    return torch.ops.aten._scaled_dot_product_flash_attention_for_cpu(
        query, key, value, 0.0, is_causal, attn_mask=attn_mask, scale=keywords.get("scale")
    )[0]


def _shapes(entry: Entry) -> Any:
    call = entry.call
    return isinstance(call, Call) and ([x and x.shape for x in call.inputs] or call.attributes)


class Recorder:
    def __init__(self, workload: Workload, with_data: bool) -> None:
        self.workload = workload
        self.places = Places()
        self.activations = Activations() if with_data else None
        self._described: dict[Hashable, list[Entry]] = {}
        self._last_at_site: dict[Hashable, list[Entry]] = {}
        self._lock = threading.RLock()

    def visit(self, calls: list[AtenCall], run: Callable[[], Any]) -> Any:
        place = self.places.current() if calls else None
        if place is None:
            self.workload.left_out["building" if calls else "views"] += 1
            return run()
        with self._lock:
            entries = [self._entries_for(call) for call in calls]
        result = run()
        with self._lock:
            for call, own in zip(calls, entries, strict=True):
                self._count(own, place, self.places.site(place, call.source))
        return result

    def _entries_for(self, call: AtenCall) -> list[Entry]:
        arguments = key_of([call.args, *call.kwargs.items(), call.target])
        key = call.source, call.name, arguments, torch.get_default_dtype()
        if key not in self._described:
            self._described[key] = list(map(self.workload.entry_for, describe(call)))
        if self.activations is not None:
            self.activations.offer(call, self._described[key])
        return self._described[key]

    def _count(self, entries: list[Entry], place: Place, site: Hashable) -> None:
        for entry, before in zip(entries, self._last_at_site.get(site, ()), strict=False):
            if entry.count == 0 and before.count > 0 and _shapes(entry) != _shapes(before):
                entry.follows = before
        self._last_at_site[site] = entries
        for entry in entries:
            entry.add(place)


class _Recording(ComputingCalls):
    def __init__(self, recorder: Recorder) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._recorder = recorder

    def visit(self, calls: list[AtenCall], run: Callable[[], Any]) -> Any:
        return self._recorder.visit(calls, run)


@contextlib.contextmanager
def recording(workload: Workload, out: Path, with_data: bool) -> Iterator[None]:
    """Writes the workload if the block ends without an exception. Raises TraceError."""
    output.check_destination(out, with_data)
    recorder = Recorder(workload, with_data)

    def start_recorded_thread(thread: threading.Thread) -> None:
        run = thread.run

        def run_recorded() -> None:
            with _Recording(recorder):
                run()

        if not is_building_a_model():
            thread.run = run_recorded  # type: ignore[method-assign]
        _start_thread(thread)

    with (
        mock.patch.object(functional, "scaled_dot_product_attention", _fused_attention),
        mock.patch.object(threading.Thread, "start", start_recorded_thread),
        # Compiled code would not pass through the dispatcher.
        torch.compiler.set_stance("force_eager"),
        recorder.places.following(),
        _Recording(recorder),
    ):
        yield
    output.write(workload, out, recorder.activations.name_tensors() if recorder.activations else {})
