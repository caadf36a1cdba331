"""A device whose functions take and return Paddle tensors."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import paddle

from opconform.device import DeviceKeywords
from opconform.errors import ContractError, Unavailable, Unsupported
from opconform.fallback import Watch
from opconform.framework import DynamicAxes, FlatFunction, FrameworkDevice, GradientRequest
from opconform.memory import TensorType
from opconform.paddle_fallback import LoweringWatch, PaddleWatch, flag
from opconform.paddle_memory import STRIDE_KERNELS, PaddleMemory, StagedPaddleMemory

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _selected(items: Sequence[Any], flags: Sequence[Any]) -> list[Any]:
    return [item for item, keep in zip(items, flags, strict=True) if keep]


def _with_gaps(items: Sequence[Any], flags: Sequence[bool]) -> list[Any]:
    """Undoes `_selected`, with None where a flag is false."""
    remaining = iter(items)
    return [next(remaining) if keep else None for keep in flags]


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
    """`device` is where tensors live. A call that falls back to the CPU is declined."""

    def __init__(
        self,
        name: str,
        *,
        device: str = "cpu",
        allow_fallback: bool = False,
        **keywords: Unpack[DeviceKeywords],
    ) -> None:
        paddle.set_flags({"FLAGS_enable_api_kernel_fallback": allow_fallback})
        # Paddle's own handler allocates, which turns a crash in the allocator into a hang.
        paddle.disable_signal_handler()
        try:
            self.place = paddle.set_device(device)
        except (ValueError, OSError) as error:
            raise Unavailable(f"paddle cannot use {device}: {error}") from None
        self.on_cpu = isinstance(self.place, paddle.CPUPlace)
        has_views = flag(STRIDE_KERNELS)
        if not has_views:
            keywords["dense"] = True
        keywords.setdefault("layouts", ("offset", "strided", "zero_stride"))
        keywords.setdefault("libraries", {"paddle": paddle.__version__})
        keywords.setdefault("instruction_set", paddle.get_device().partition(":")[0])
        super().__init__(name, **keywords)
        self.memory = PaddleMemory(self.place) if has_views else StagedPaddleMemory(self.place)
        if not (self.on_cpu or allow_fallback):
            self.watch = PaddleWatch(self.place)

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
        dynamic: DynamicAxes = (),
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
        lowering = LoweringWatch() if isinstance(self.watch, PaddleWatch) else Watch()

        def eager(*tensors: Any) -> Sequence[Any]:
            if backward is None:
                return function(*tensors)
            count = len(inputs)
            return self.gradients(function, tensors[:count], tensors[count:], backward.wanted)

        def executable(*tensors: Any) -> Sequence[Any]:
            # A static program takes dense tensors only.
            feed = {
                name: tensor.contiguous().get_tensor()
                for name, tensor in zip(names, tensors, strict=True)
                if tensor is not None
            }
            try:
                with self._static_mode():
                    results = lowering.run(executor.run, program, feed, fetched, return_numpy=False)
            except Unsupported:
                raise
            except Exception:
                self._decline_if_kernels_use_the_host(eager, tensors)
                raise
            self._decline_if_kernels_use_the_host(eager, tensors)
            results = [paddle.Tensor(result) for result in results]
            return results if backward is None else _with_gaps(results, backward.wanted)

        return executable

    def _decline_if_kernels_use_the_host(self, eager: FlatFunction, tensors: Sequence[Any]) -> None:
        """A program always copies its results to the host, so the same kernels are run eagerly."""
        if isinstance(self.watch, PaddleWatch):
            self.watch.decline_if_off_device(eager, *tensors)

    @contextmanager
    def _static_mode(self) -> Iterator[None]:
        paddle.enable_static()
        try:
            yield
        finally:
            paddle.disable_static(self.place)
