"""Where the tensors of a Paddle device live."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import paddle

from opconform.dtypes import framework_dtype
from opconform.memory import Bytes, Memory, TensorType, numpy_view
from opconform.paddle_fallback import flag_set

STRIDE_KERNELS = "FLAGS_use_stride_kernel"


class PaddleMemory(Memory[Any]):
    """Bytes are moved on the host, so that no kernel but the one under test touches a result."""

    array_kind = "a Paddle tensor"

    def __init__(self, place: Any) -> None:
        self._place = place

    def dtype(self, name: str) -> Any:
        return framework_dtype(paddle, name, self.lacking)

    def allocate(self, size: int, alignment: int) -> Any:
        return paddle.to_tensor(np.zeros(size, np.uint8), place=self._place)

    def upload(self, buffer: Any, offset: int, source: Bytes) -> None:
        image = buffer.numpy()
        image[offset : offset + source.size] = source
        buffer.get_tensor().set(image, self._place)

    def download(self, buffer: Any, offset: int, target: Bytes) -> None:
        target[:] = buffer.numpy()[offset : offset + target.size]

    def view(self, buffer: Any, tensor: TensorType) -> Any:
        typed = buffer.view(tensor.dtype)
        return typed.as_strided(tensor.shape, tensor.strides, tensor.offset * typed.element_size())

    def dtype_name(self, value: Any) -> str | None:
        if not isinstance(value, paddle.Tensor):
            return None
        return str(value.dtype).removeprefix("paddle.")

    def store(self, value: Any, buffer: Any, tensor: TensorType) -> None:
        if 0 in tensor.shape:
            return
        elements = value.numpy()
        image = buffer.numpy()
        numpy_view(image, elements.dtype, tensor)[...] = elements
        buffer.get_tensor().set(image, self._place)

    def synchronize(self) -> None:
        if paddle.get_device() != "cpu":
            paddle.device.synchronize()


@dataclass
class _StagedBuffer:
    on_host: Any
    on_device: tuple[Any, TensorType] | None = None


class StagedPaddleMemory(PaddleMemory):
    """For a backend without stride kernels, which cannot make a view of a buffer.

    Buffers stay on the host. A call gets a dense copy on the device, which is copied back before
    the buffer is next used, so that a changed input is still noticed.
    """

    def __init__(self, place: Any) -> None:
        super().__init__(paddle.CPUPlace())
        self._device_place = place

    def allocate(self, size: int, alignment: int) -> _StagedBuffer:
        return _StagedBuffer(super().allocate(size, alignment))

    def upload(self, buffer: _StagedBuffer, offset: int, source: Bytes) -> None:
        super().upload(self._current(buffer), offset, source)

    def download(self, buffer: _StagedBuffer, offset: int, target: Bytes) -> None:
        super().download(self._current(buffer), offset, target)

    def view(self, buffer: _StagedBuffer, tensor: TensorType) -> Any:
        on_host = self._current(buffer)
        with flag_set(STRIDE_KERNELS, True):
            copy = super().view(on_host, tensor)._copy_to(self._device_place, True)
            # This sets Paddle's own dense strides, which differ where an extent is 0 or 1.
            copy.get_tensor()._set_dims(tensor.shape)
        buffer.on_device = (copy, tensor)
        return copy

    def store(self, value: Any, buffer: _StagedBuffer, tensor: TensorType) -> None:
        super().store(value, self._current(buffer), tensor)

    def _current(self, buffer: _StagedBuffer) -> Any:
        if buffer.on_device is not None:
            (copy, tensor), buffer.on_device = buffer.on_device, None
            super().store(copy, buffer.on_host, tensor)
        return buffer.on_host
