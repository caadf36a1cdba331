"""Where a device's tensors live, and what kind of array its functions see."""

from __future__ import annotations

import ctypes
import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from opconform.dtypes import PACKED, bits_of, numpy_dtype

Bytes = NDArray[np.uint8]
Buffer = TypeVar("Buffer")
# ctypes is slow to make a type, so one serves every size.
_AnyBytes = ctypes.c_uint8 * (1 << 46)


@dataclass(frozen=True)
class TensorType:
    """A tensor without its data. `strides`, and `offset` into its buffer, count elements.

    The offset counts bytes where elements are smaller than that.
    """

    dtype: Any
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int

    @property
    def ndim(self) -> int:
        return len(self.shape)


def dense_strides(shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def host_bytes(address: int, size: int) -> Bytes:
    return np.frombuffer(memoryview(_AnyBytes.from_address(address)), np.uint8, size)


class Memory(ABC, Generic[Buffer]):
    """A buffer holds one tensor, with the host's guard bytes before, between and after it."""

    array_kind: str
    """What a function must return, for messages."""

    lacking: Collection[str] = ()
    """Dtypes that a framework has, but its backend has not."""

    @abstractmethod
    def dtype(self, name: str) -> Any:
        """The array library's dtype of this name."""

    @abstractmethod
    def allocate(self, size: int, alignment: int) -> Buffer:
        """A MemoryError declines the case."""

    @abstractmethod
    def upload(self, buffer: Buffer, offset: int, source: Bytes) -> None: ...

    @abstractmethod
    def download(self, buffer: Buffer, offset: int, target: Bytes) -> None: ...

    def copy_in(self, buffer: Buffer, offset: int, source: int, size: int) -> None:
        """Uploads from an address on the host."""
        self.upload(buffer, offset, host_bytes(source, size))

    def copy_out(self, buffer: Buffer, offset: int, target: int, size: int) -> None:
        """Downloads to an address on the host."""
        self.download(buffer, offset, host_bytes(target, size))

    @abstractmethod
    def view(self, buffer: Buffer, tensor: TensorType) -> Any:
        """An array that shares the buffer's memory, or a copy if its elements share bytes there."""

    @abstractmethod
    def dtype_name(self, value: Any) -> str | None:
        """None if the value is not one of this library's arrays."""

    @abstractmethod
    def store(self, value: Any, buffer: Buffer, tensor: TensorType) -> None:
        """Copies an array into a tensor of the same dtype and shape."""

    def synchronize(self) -> None:
        """Waits for queued work. After an exception the worker is replaced."""


def numpy_view(buffer: Bytes, dtype: np.dtype[Any], tensor: TensorType) -> NDArray[Any]:
    strides = [stride * dtype.itemsize for stride in tensor.strides]
    return np.ndarray(tensor.shape, dtype, buffer, tensor.offset * dtype.itemsize, strides)


def _is_packed(dtype: np.dtype[Any]) -> bool:
    return dtype.type.__name__ in PACKED


def _packed_bytes(buffer: Bytes, tensor: TensorType) -> Bytes:
    bits = bits_of(tensor.dtype.name)
    return buffer[tensor.offset :][: (math.prod(tensor.shape) * bits + 7) // 8]


def _unpack(packed: Bytes, tensor: TensorType) -> NDArray[Any]:
    bits, count = bits_of(tensor.dtype.name), math.prod(tensor.shape)
    stream = np.unpackbits(packed, count=count * bits, bitorder="little").reshape(count, bits)
    return np.ndarray(tensor.shape, tensor.dtype, np.packbits(stream, axis=1, bitorder="little"))


def _pack(value: Any) -> Bytes:
    codes = np.ascontiguousarray(value).view(np.uint8).reshape(-1, 1)
    stream = np.unpackbits(codes, axis=1, count=bits_of(value.dtype.name), bitorder="little")
    return np.packbits(stream, bitorder="little")


class NumpyMemory(Memory[Bytes]):
    array_kind = "a NumPy array or scalar"

    def dtype(self, name: str) -> np.dtype[Any]:
        return numpy_dtype(name)

    def allocate(self, size: int, alignment: int) -> Bytes:
        block = np.empty(size + alignment, np.uint8)
        start = -block.ctypes.data % alignment
        return block[start : start + size]

    def upload(self, buffer: Bytes, offset: int, source: Bytes) -> None:
        buffer[offset : offset + source.size] = source

    def download(self, buffer: Bytes, offset: int, target: Bytes) -> None:
        target[:] = buffer[offset : offset + target.size]

    def view(self, buffer: Bytes, tensor: TensorType) -> NDArray[Any]:
        if _is_packed(tensor.dtype):
            return _unpack(_packed_bytes(buffer, tensor), tensor)
        return numpy_view(buffer, tensor.dtype, tensor)

    def dtype_name(self, value: Any) -> str | None:
        return str(value.dtype.name) if isinstance(value, (np.ndarray, np.generic)) else None

    def store(self, value: Any, buffer: Bytes, tensor: TensorType) -> None:
        if _is_packed(tensor.dtype):
            _packed_bytes(buffer, tensor)[:] = _pack(value)
        else:
            self.view(buffer, tensor)[...] = value
