"""Where a device's tensors live, and what kind of array its functions see."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from opconform.dtypes import numpy_dtype

Bytes = NDArray[np.uint8]
Buffer = TypeVar("Buffer")


@dataclass(frozen=True)
class TensorType:
    """A tensor without its data. `strides`, and `offset` into its buffer, count elements."""

    dtype: Any
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int

    @property
    def ndim(self) -> int:
        return len(self.shape)


class Memory(ABC, Generic[Buffer]):
    """A buffer holds one tensor, with the host's guard bytes before, between and after it."""

    array_kind: str
    """What a function must return, for messages."""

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

    @abstractmethod
    def view(self, buffer: Buffer, tensor: TensorType) -> Any:
        """An array that shares the buffer's memory."""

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
        return numpy_view(buffer, tensor.dtype, tensor)

    def dtype_name(self, value: Any) -> str | None:
        return str(value.dtype.name) if isinstance(value, (np.ndarray, np.generic)) else None

    def store(self, value: Any, buffer: Bytes, tensor: TensorType) -> None:
        self.view(buffer, tensor)[...] = value
