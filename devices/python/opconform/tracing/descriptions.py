"""Describes an ATen call as a workload's calls, from its tensors' types and layouts alone."""

from __future__ import annotations

import dataclasses
from collections.abc import Hashable
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_map_only

from opconform.aten.dispatch import AtenCall
from opconform.aten.rules import Input, MappedCall, Patterned, dtype_name, tensor_of
from opconform.aten.translate import translate
from opconform.workload import Call, Layout, Operand, Unmapped, UnmappedCall

# Kernels look at no more of an address than its place in a cache line.
_ALIGNMENT = 64
_META = torch.device("meta")


def _is_plain(x: Tensor) -> bool:
    return x.layout == torch.strided and not (x.is_nested or x.is_quantized)


def _offset(x: Tensor) -> int:
    return int(x.storage_offset()) % (_ALIGNMENT // x.element_size())


def key_of(value: Any) -> Hashable:
    """Equal for arguments that give the same description."""
    if isinstance(value, Tensor):
        if not _is_plain(value):
            return value.layout
        return value.dtype, value.shape, value.stride(), _offset(value)
    if isinstance(value, list | tuple):
        return tuple(map(key_of, value))
    # 1, 1.0 and True are equal, and promote differently.
    return repr(value if isinstance(value, int | float | str | torch.dtype) else type(value))


def _on_meta(call: AtenCall) -> AtenCall:
    twins: dict[int, Tensor] = {}

    def twin(x: Tensor) -> Tensor:
        if not _is_plain(x):
            raise Unmapped("a sparse, nested or quantised tensor")
        if id(x) not in twins:
            empty = torch.empty(0, dtype=x.dtype, device=_META)
            storage = torch.UntypedStorage(x.untyped_storage().nbytes(), device=_META)
            twins[id(x)] = empty.set_(storage, _offset(x), x.shape, x.stride())
        return twins[id(x)]

    args, kwargs, target = tree_map_only(Tensor, twin, (call.args, call.kwargs, call.target))
    return dataclasses.replace(call, args=args, kwargs=kwargs, target=target)


def _layout(x: Tensor) -> Layout:
    return Layout(() if x.is_contiguous() else x.stride(), _offset(x) if x.numel() else 0)


def _operand(given: Input, wanted: bool) -> Operand | None:
    if given is None:
        return None
    x = tensor_of(given)
    values = given.values if isinstance(given, Patterned) else ""
    return Operand(dtype_name(x.dtype), tuple(x.shape), _layout(x), values, wanted)


def _describe(mapped: MappedCall, source: str, is_part: bool) -> Call:
    inputs = mapped.flat_inputs
    return Call(
        source,
        mapped.op,
        tuple(map(_operand, inputs, mapped.wanted or [False] * len(inputs))),
        tuple((k, tuple(v) if isinstance(v, list) else v) for k, v in mapped.attributes.items()),
        None if mapped.cotangent is None else _layout(mapped.cotangent),
        is_part=is_part,
    )


def _writing_to(target: Tensor, mapped: MappedCall, call: Call) -> Call:
    for position, x in enumerate(mapped.flat_inputs):
        if tensor_of(x) is target:
            return dataclasses.replace(call, in_place=position)
    return dataclasses.replace(call, out=_layout(target))


def describe(call: AtenCall) -> list[Call] | list[UnmappedCall]:
    try:
        call = _on_meta(call)
        mapped, result = translate(call, _META)
    except Exception as error:
        # Whatever goes wrong in the map, the script goes on, and the call is not verified.
        reason = str(error).partition("\n")[0]
        if not isinstance(error, Unmapped):
            reason = f"the map failed with {type(error).__name__}: {reason}"
        sizes = [x.numel() for x in call.tensors]
        return [UnmappedCall(call.source, reason, max(sizes, default=0))]
    calls = [_describe(one, call.source, len(mapped) > 1) for one in mapped]
    target = call.target
    is_last_result = isinstance(result, Tensor) and mapped and result is mapped[-1].result
    if is_last_result and target is not None and result.shape == target.shape:
        calls[-1] = _writing_to(target, mapped[-1], calls[-1])
    return calls
