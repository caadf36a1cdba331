"""Picks the calls that compute out of what PyTorch dispatches, each in its plain form."""

from __future__ import annotations

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor
from torch._C import DispatchKey
from torch._ops import OpOverload
from torch.utils._python_dispatch import TorchDispatchMode

from opconform.fallback import instances_in

_COMPUTE_NOTHING = """
    empty empty_like empty_strided empty_permuted new_empty new_empty_strided resize_ resize_as_
    set_ _unsafe_view unsafe_split unsafe_split_with_sizes _local_scalar_dense _pin_memory is_pinned
    record_stream is_same_size is_set_to _has_compatible_shallow_copy_type _has_same_storage_numel
    _fused_sdp_choice _assert_async _assert_scalar _assert_tensor_metadata _linalg_check_errors
    sym_is_contiguous sym_numel sym_size sym_storage_offset sym_stride""".split()  # noqa: SIM905
_WHERE_AND_HOW = {"layout", "device", "pin_memory", "memory_format", "generator", "non_blocking"}


@dataclass(frozen=True)
class AtenCall:
    source: str
    """As dispatched, such as aten::_foreach_add_.List."""
    name: str
    """Of the functional op, such as add."""
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    target: Tensor | None = None
    """Where the first result goes, in an in-place or out= form."""
    overload: OpOverload | None = None
    """One that takes these arguments, if the call was dispatched as it is."""

    @property
    def tensors(self) -> list[Tensor]:
        return instances_in([self.args, *self.kwargs.values()], Tensor)


def functional_name(name: str) -> str:
    """add for add_, and __and__ for __iand__."""
    if name.startswith("__"):
        return name.replace("__i", "__", 1)
    return name.removesuffix("_")


@functools.cache
def is_composite(overload: OpOverload) -> bool:
    """PyTorch itself turns it into other ops, on every backend."""
    has_kernel = functools.partial(torch._C._dispatch_has_kernel_for_dispatch_key, overload.name())
    return (
        torch._C._dispatch_has_kernel(overload.name())
        and has_kernel(DispatchKey.CompositeImplicitAutograd)
        and not has_kernel(DispatchKey.CPU)
    )


@functools.cache
def computes_nothing(overload: OpOverload) -> bool:
    return (
        overload.is_view
        or torch.Tag.inplace_view in overload.tags
        or overload.namespace in ("profiler", "prim")
        or overload.name().removeprefix("aten::").partition(".")[0] in _COMPUTE_NOTHING
    )


def _is_transfer(overload: OpOverload, args: Sequence[Any], kwargs: dict[str, Any]) -> bool:
    return (
        overload is torch.ops.aten._to_copy.default
        and kwargs.get("dtype") in (None, args[0].dtype)
        and kwargs.get("device") not in (None, args[0].device)
    )


@dataclass(frozen=True)
class _Signature:
    name: str
    defaults: list[Any]
    outs: list[str]
    writes_first: bool


@functools.cache
def _signature_of(overload: OpOverload) -> _Signature:
    schema = overload._schema
    positional = [argument for argument in schema.arguments if not argument.kwarg_only]
    first = positional[0].alias_info if positional else None
    return _Signature(
        functional_name(schema.name.removeprefix("aten::")),
        [argument.default_value for argument in positional],
        [argument.name for argument in schema.arguments if argument.is_out],
        first is not None and first.is_write,
    )


def _plain_form(overload: OpOverload, args: Sequence[Any], kwargs: dict[str, Any]) -> AtenCall:
    signature = _signature_of(overload)
    target = args[0] if signature.writes_first else None
    return AtenCall(
        overload.name(),
        signature.name,
        (*args, *signature.defaults[len(args) :]),
        {k: v for k, v in kwargs.items() if k not in _WHERE_AND_HOW and k not in signature.outs},
        kwargs[signature.outs[0]] if signature.outs else target,
        overload,
    )


def _for_each(whole: AtenCall, name: str) -> Iterator[AtenCall]:
    def item(argument: Any, i: int) -> Any:
        if isinstance(argument, list):
            return argument[i] if argument else None
        # The scalars of addcdiv may come as one tensor.
        return argument[i] if isinstance(argument, Tensor) and argument.ndim == 1 else argument

    for i in range(max(len(argument) for argument in whole.args if isinstance(argument, list))):
        args = tuple(item(argument, i) for argument in whole.args)
        yield AtenCall(whole.source, name, args, whole.kwargs, item(whole.target, i))


def _is_mask(index: Tensor | None) -> bool:
    return index is not None and index.dtype in (torch.bool, torch.uint8)


def _with_masks_as_positions(whole: AtenCall) -> Iterator[AtenCall]:
    """As in PyTorch. How many elements a mask picks decides the size of the call."""
    x, indices, *rest = whole.args
    fills = rest and rest[0].numel() == 1 and not rest[1] and len(indices) == 1
    if fills or any(_is_mask(index) and index.is_meta for index in indices):
        yield whole
        return
    positions: list[Tensor | None] = []
    for index in indices:
        if _is_mask(index):
            yield AtenCall(whole.source, "nonzero", (index,), {})
        positions += index.nonzero().unbind(1) if _is_mask(index) else [index]
    yield replace(whole, args=(x, positions, *rest))


def plain_calls(
    overload: OpOverload, args: Sequence[Any], kwargs: dict[str, Any]
) -> list[AtenCall]:
    whole = _plain_form(overload, args, kwargs)
    if whole.name.startswith("_foreach_") or whole.name in ("_fused_adamw", "_fused_sgd"):
        return list(_for_each(whole, whole.name.removeprefix("_foreach_")))
    if whole.name in ("index", "index_put", "_index_put_impl"):
        return list(_with_masks_as_positions(whole))
    return [whole]


class ComputingCalls(TorchDispatchMode, ABC):
    """While it is entered, every op that computes on this thread goes through `visit`."""

    @abstractmethod
    def visit(self, calls: list[AtenCall], run: Callable[[], Any]) -> Any:
        """`calls` are one dispatched op, and `run` makes it."""

    def visit_idle(self, func: OpOverload, args: Sequence[Any], run: Callable[[], Any]) -> Any:
        """For an op that computes nothing, such as a view."""
        return self.visit([], run)

    def __torch_dispatch__(
        self, func: OpOverload, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        # A tensor subclass first turns the op into ops on plain tensors.
        if any(kind is not Tensor for kind in types):
            return NotImplemented
        # These arrive whole only in inference mode.
        if is_composite(func):
            with self:
                return func._op_dk(DispatchKey.CompositeImplicitAutograd, *args, **kwargs)
        run = functools.partial(func, *args, **kwargs)
        if computes_nothing(func) or _is_transfer(func, args, kwargs):
            return self.visit_idle(func, args, run)
        return self.visit(plain_calls(func, args, kwargs), run)
