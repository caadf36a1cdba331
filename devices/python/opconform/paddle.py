"""A device whose functions take and return Paddle tensors."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np
import paddle

from opconform.device import DeviceKeywords
from opconform.dtypes import framework_dtype
from opconform.errors import ContractError, Unavailable
from opconform.framework import FlatFunction, FrameworkDevice, GradientRequest
from opconform.memory import Bytes, Memory, TensorType, numpy_view

if TYPE_CHECKING:
    from typing_extensions import Unpack


class PaddleMemory(Memory[Any]):
    """Bytes are moved on the host, so that no kernel but the one under test touches a result."""

    array_kind = "a Paddle tensor"

    def __init__(self, place: Any) -> None:
        self._place = place

    def dtype(self, name: str) -> Any:
        return framework_dtype(paddle, name)

    def allocate(self, size: int, alignment: int) -> Any:
        return paddle.to_tensor(np.zeros(size, np.uint8))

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


def _selected(items: Sequence[Any], flags: Sequence[Any]) -> list[Any]:
    return [item for item, flag in zip(items, flags, strict=True) if flag]


def _with_gaps(items: Sequence[Any], flags: Sequence[bool]) -> list[Any]:
    """Undoes `_selected`, with None where a flag is false."""
    remaining = iter(items)
    return [next(remaining) if flag else None for flag in flags]


def _gradients(
    grad: Any,
    function: FlatFunction,
    inputs: Sequence[Any],
    cotangents: Sequence[Any],
    wanted: Sequence[bool],
) -> list[Any]:
    """Only the wanted gradients. Paddle gives None for an unused input, which becomes zeros."""
    leaves = _selected(inputs, wanted)
    for leaf in leaves:
        leaf.stop_gradient = False
    present = [cotangent is not None for cotangent in cotangents]
    outputs = _selected(function(*inputs), present)
    given = _selected(cotangents, present)
    # Paddle does not check this, and would read past the end of the cotangent.
    for output, cotangent in zip(outputs, given, strict=True):
        if list(output.shape) != list(cotangent.shape):
            raise ContractError(
                f"the forward pass gave the shape {list(output.shape)}, not {list(cotangent.shape)}"
            )
    found = grad(outputs, leaves, given, allow_unused=True)
    return [
        paddle.zeros_like(x) if one is None else one for x, one in zip(leaves, found, strict=True)
    ]


class Device(FrameworkDevice):
    """`device` is where tensors live. Paddle's fallback to CPU kernels is turned off."""

    def __init__(
        self, name: str, *, device: str = "cpu", **keywords: Unpack[DeviceKeywords]
    ) -> None:
        paddle.set_flags({"FLAGS_enable_api_kernel_fallback": False})
        # Paddle's own handler allocates, which turns a crash in the allocator into a hang.
        paddle.disable_signal_handler()
        try:
            self.place = paddle.set_device(device)
        except (ValueError, OSError) as error:
            raise Unavailable(f"paddle cannot use {device}: {error}") from None
        keywords.setdefault("layouts", ("offset", "strided", "zero_stride"))
        keywords.setdefault("libraries", {"paddle": paddle.__version__})
        keywords.setdefault("instruction_set", device.partition(":")[0])
        super().__init__(name, **keywords)
        self.memory = PaddleMemory(self.place)

    def gradients(
        self,
        function: FlatFunction,
        inputs: Sequence[Any],
        cotangents: Sequence[Any],
        wanted: Sequence[bool],
    ) -> Sequence[Any]:
        return _with_gaps(_gradients(paddle.grad, function, inputs, cotangents, wanted), wanted)

    def build(
        self,
        function: FlatFunction,
        inputs: Sequence[TensorType | None],
        backward: GradientRequest | None,
    ) -> FlatFunction:
        operands = [*inputs, *(backward.cotangents if backward else ())]
        names = [f"operand_{index}" for index in range(len(operands))]
        program = paddle.static.Program()
        with self._static_mode(), paddle.static.program_guard(program, paddle.static.Program()):
            values = [
                operand and paddle.static.data(name, operand.shape, operand.dtype)
                for name, operand in zip(names, operands, strict=True)
            ]
            given, cotangents = values[: len(inputs)], values[len(inputs) :]
            if backward is None:
                fetched = list(function(*given))
            else:
                grad = paddle.autograd.ir_backward.grad
                fetched = _gradients(grad, function, given, cotangents, backward.wanted)
        executor = paddle.static.Executor(self.place)

        def executable(*tensors: Any) -> Sequence[Any]:
            # A static program takes dense tensors only.
            feed = {
                name: tensor.contiguous().get_tensor()
                for name, tensor in zip(names, tensors, strict=True)
                if tensor is not None
            }
            with self._static_mode():
                results = executor.run(program, feed, fetched, return_numpy=False)
            results = [paddle.Tensor(result) for result in results]
            return results if backward is None else _with_gaps(results, backward.wanted)

        return executable

    @contextmanager
    def _static_mode(self) -> Iterator[None]:
        paddle.enable_static()
        try:
            yield
        finally:
            paddle.disable_static(self.place)
