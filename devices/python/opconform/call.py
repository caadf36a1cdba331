"""Turns an oc_call into a Python call, and what that returns into the call's results."""

from __future__ import annotations

import ctypes
import functools
import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from opconform import abi, dtypes
from opconform.claim import Claim, Function
from opconform.errors import ContractError
from opconform.memory import Memory, TensorType


def _attribute_value(attribute: abi.Attribute) -> Any:
    kind = attribute.kind
    if kind == abi.ATTRIBUTE_BOOL:
        return bool(attribute.integer)
    if kind == abi.ATTRIBUTE_INT:
        return attribute.integer
    if kind == abi.ATTRIBUTE_FLOAT:
        return attribute.real
    if kind == abi.ATTRIBUTE_INTS:
        return attribute.integers[: attribute.count]
    return None if kind == abi.ATTRIBUTE_NULL else attribute.text.decode()


def read_attributes(owner: abi.Call | abi.Step) -> dict[str, Any]:
    if not owner.attribute_count:
        return {}
    attributes = (pointer[0] for pointer in owner.attributes[: owner.attribute_count])
    return {attribute.name.decode(): _attribute_value(attribute) for attribute in attributes}


@functools.cache
def _dtype_and_width(memory: Memory[Any], code: int) -> tuple[Any, int]:
    """The array library's dtype, and the bytes that an offset counts."""
    name = dtypes.NAMES[code]
    return memory.dtype(name), max(dtypes.bits_of(name) // 8, 1)


def _type_text(value: object) -> str:
    return "None" if value is None else f"a {type(value).__name__}"


class Call:
    def __init__(
        self, raw: abi.Call, claim: Claim, memory: Memory[Any], buffers: Mapping[int, Any]
    ) -> None:
        self._raw = raw
        self._claim = claim
        self._memory = memory
        self._buffers = buffers
        self._is_backward = claim.direction == abi.BACKWARD
        self._unpacked: list[tuple[abi.Tensor, Any]] = []

    def run(self) -> None:
        self._invoke(self._claim.function, self._keywords())

    def compile(self) -> Function:
        executable: Function = self._call_compiler()
        if not callable(executable):
            raise ContractError(
                f"the compile function of {self._claim.op} returned {_type_text(executable)}, "
                "not the function to execute"
            )
        return executable

    def execute(self, executable: Function) -> None:
        self._invoke(executable, {})

    def _call_compiler(self) -> Any:
        return self._claim.function(*self._arguments(self._type_of), **self._keywords())

    def _invoke(self, function: Function, keywords: dict[str, Any]) -> None:
        arguments = self._arguments(self._view_of)
        out = {"out": self._out()} if self._claim.writes_out else {}
        returned = function(*arguments, **keywords, **out)
        # What the function wrote to a copy counts as written to the tensor.
        for tensor, copy in self._unpacked:
            self._memory.store(copy, self._buffers[tensor.data], self._type_of(tensor))
        if not out:
            (self._store_gradients if self._is_backward else self._store_outputs)(returned)

    def _type_of(self, tensor: abi.Tensor) -> TensorType:
        dtype, width = _dtype_and_width(self._memory, tensor.dtype)
        rank = tensor.rank
        return TensorType(
            dtype,
            tuple(tensor.shape[:rank]),
            tuple(tensor.strides[:rank]),
            tensor.byte_offset // width,
        )

    def _view_of(self, tensor: abi.Tensor) -> Any:
        view = self._memory.view(self._buffers[tensor.data], self._type_of(tensor))
        if dtypes.NAMES[tensor.dtype] in dtypes.PACKED:
            self._unpacked.append((tensor, view))
        return view

    def _per_input(self, flat: list[Any]) -> tuple[Any, ...]:
        count = self._raw.variadic_count
        return (*flat[:-count], flat[-count:]) if count else tuple(flat)

    def _arguments(self, convert: Callable[[abi.Tensor], Any]) -> tuple[Any, ...]:
        def each(tensors: Any, count: int) -> list[Any]:
            return [convert(tensor[0]) if tensor else None for tensor in tensors[:count]]

        raw = self._raw
        inputs = self._per_input(each(raw.inputs, raw.input_count))
        if not self._is_backward:
            return inputs
        cotangents = tuple(each(raw.cotangents, raw.output_count))
        return cotangents, inputs, tuple(each(raw.outputs, raw.output_count))

    def _wanted(self) -> list[bool]:
        return [bool(flag) for flag in self._raw.wanted[: self._raw.input_count]]

    def _keywords(self) -> dict[str, Any]:
        keywords = read_attributes(self._raw)
        if self._is_backward and self._claim.keywords.get("wanted"):
            keywords["wanted"] = self._per_input(self._wanted())
        return keywords

    def _out(self) -> tuple[Any, ...]:
        raw = self._raw
        addresses = (raw.staged_result(raw, index) for index in itertools.count())
        views = (
            address and self._view_of(abi.Tensor.from_address(address)) for address in addresses
        )
        if not self._is_backward:
            return tuple(itertools.takewhile(lambda view: view is not None, views))
        return self._per_input(list(itertools.islice(views, raw.input_count)))

    def _store_outputs(self, returned: Any) -> None:
        for index, value in enumerate(returned if isinstance(returned, tuple) else (returned,)):
            # Only an input that the op updates is staged without being asked for.
            if value is None and self._raw.staged_result(self._raw, index):
                continue
            self._store(index, value, f"output {index} of {self._claim.op}")

    def _store_gradients(self, returned: Any) -> None:
        wanted = self._wanted()
        gradients = self._checked_gradients(returned, len(self._per_input(wanted)), "one per input")
        if count := self._raw.variadic_count:
            last = [None] * count if gradients[-1] is None else gradients[-1]
            gradients[-1:] = self._checked_gradients(
                last, count, "one per tensor of the variadic input"
            )
        for index, gradient in enumerate(gradients):
            if wanted[index] and gradient is not None:
                self._store(index, gradient, f"gradient {index} of {self._claim.op}")

    def _checked_gradients(self, returned: Any, count: int, rule: str) -> list[Any]:
        is_sequence = isinstance(returned, (tuple, list))
        if is_sequence and len(returned) == count:
            return list(returned)
        found = f"{len(returned)}" if is_sequence else _type_text(returned)
        raise ContractError(
            f"the backward function of {self._claim.op} must return a tuple of {count} "
            f"gradient{'' if count == 1 else 's'}, {rule}, but returned {found}"
        )

    def _store(self, index: int, value: Any, what: str) -> None:
        name = self._memory.dtype_name(value)
        if name is None:
            hint = "; several outputs go in a tuple" if isinstance(value, list) else ""
            raise ContractError(
                f"{what} must be {self._memory.array_kind}, but is {_type_text(value)}{hint}"
            )
        if name not in dtypes.CODES:
            raise ContractError(f"{what} has the dtype {name}, which opconform does not have")
        shape: Sequence[int] = tuple(value.shape)
        address = self._raw.result(
            self._raw,
            index,
            dtypes.CODES[name],
            len(shape),
            (ctypes.c_int64 * len(shape))(*shape),
        )
        if address is None:
            raise ContractError(f"{what} has the shape {list(shape)}, which no op gives")
        result = abi.Tensor.from_address(address)
        self._memory.store(value, self._buffers[result.data], self._type_of(result))
