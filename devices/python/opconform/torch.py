"""A device whose functions take and return torch tensors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import torch

from opconform.device import Traits
from opconform.dtypes import framework_dtype
from opconform.errors import InvalidOption, Unavailable
from opconform.framework import Derivative, Flat, FrameworkDevice
from opconform.memory import Bytes, Memory, TensorType

if TYPE_CHECKING:
    from typing_extensions import Unpack


class TorchMemory(Memory[torch.Tensor]):
    """Guards and gaps lie on the torch device too, around the very elements that a kernel sees."""

    array_kind = "a torch tensor"

    def __init__(self, device: torch.device) -> None:
        self._device = device

    def dtype(self, name: str) -> Any:
        return framework_dtype(torch, name)

    def allocate(self, size: int, alignment: int) -> torch.Tensor:
        try:
            return torch.empty(size, dtype=torch.uint8, device=self._device)
        except torch.OutOfMemoryError as error:
            raise MemoryError from error

    def upload(self, buffer: torch.Tensor, offset: int, source: Bytes) -> None:
        buffer[offset : offset + source.size].copy_(torch.from_numpy(source))

    def download(self, buffer: torch.Tensor, offset: int, target: Bytes) -> None:
        torch.from_numpy(target).copy_(buffer[offset : offset + target.size])

    def view(self, buffer: torch.Tensor, tensor: TensorType) -> torch.Tensor:
        return buffer.view(tensor.dtype).as_strided(tensor.shape, tensor.strides, tensor.offset)

    def dtype_name(self, value: Any) -> str | None:
        return str(value.dtype).removeprefix("torch.") if isinstance(value, torch.Tensor) else None

    def store(self, value: Any, buffer: torch.Tensor, tensor: TensorType) -> None:
        self.view(buffer, tensor).copy_(value.detach())

    def synchronize(self) -> None:
        accelerator = torch.accelerator.current_accelerator()
        if accelerator is not None and accelerator.type == self._device.type:
            torch.accelerator.synchronize(self._device)

    def placeholder(self, tensor: TensorType, value: int) -> torch.Tensor:
        steps = zip(tensor.shape, tensor.strides, strict=True)
        span = tensor.offset + 1 + sum(max(extent - 1, 0) * stride for extent, stride in steps)
        filled = torch.full((span,), value).to(tensor.dtype).view(torch.uint8)
        return self.view(filled.to(self._device), tensor)


def _open(name: str) -> torch.device:
    try:
        device = torch.device(name)
    except RuntimeError as error:
        raise InvalidOption(f"device={name}: {error}") from None
    try:
        torch.empty(1, device=device).cpu()
    except Exception as error:
        reason = str(error).partition("\n")[0] or type(error).__name__
        raise Unavailable(f"torch cannot use {name}: {reason}") from None
    return device


class Device(FrameworkDevice):
    """`device` is where tensors live, and `backend` is that of torch.compile."""

    memory: TorchMemory

    def __init__(
        self, name: str, *, device: str = "cpu", backend: str = "inductor", **traits: Unpack[Traits]
    ) -> None:
        self.torch_device = _open(device)
        self._backend = backend
        traits.setdefault("layouts", ("offset", "strided", "zero_stride"))
        traits.setdefault("libraries", {"torch": torch.__version__})
        if self.torch_device.type == "cpu":
            capability = torch.backends.cpu.get_cpu_capability().lower().replace(" ", "_")
            traits.setdefault("instruction_set", f"cpu_{capability}")
        traits.setdefault("instruction_set", self.torch_device.type)
        super().__init__(name, **traits)
        self.memory = TorchMemory(self.torch_device)

    def gradients(
        self,
        function: Flat,
        inputs: Sequence[Any],
        cotangents: Sequence[Any],
        wanted: Sequence[bool],
    ) -> Sequence[Any]:
        leaves = [
            x.detach().requires_grad_() if is_wanted else x
            for x, is_wanted in zip(inputs, wanted, strict=True)
        ]
        outputs = function(*leaves)
        # One of several outputs may depend on no wanted input.
        reached = [
            (y, cotangent)
            for y, cotangent in zip(outputs, cotangents, strict=True)
            if cotangent is not None and (y.requires_grad or len(outputs) == 1)
        ]
        found = iter(
            torch.autograd.grad(
                [y for y, _ in reached],
                [x for x, is_wanted in zip(leaves, wanted, strict=True) if is_wanted],
                [cotangent for _, cotangent in reached],
                materialize_grads=True,
            )
        )
        return [next(found) if is_wanted else None for is_wanted in wanted]

    def build(
        self, function: Flat, inputs: Sequence[TensorType | None], derivative: Derivative | None
    ) -> Flat:
        def traced(*tensors: Any) -> Sequence[Any]:
            return function(*tensors)

        # torch.compile keeps only a few compilations for each code object.
        traced.__code__ = traced.__code__.replace()
        compiled = torch.compile(traced, backend=self._backend, fullgraph=True, dynamic=False)

        def executable(*tensors: Any) -> Sequence[Any]:
            if derivative is None:
                return compiled(*tensors)
            count = len(inputs)
            return self.gradients(compiled, tensors[:count], tensors[count:], derivative.wanted)

        # Compilation happens in the first call, which belongs under the compiler's time limit.
        operands = [*inputs, *(derivative.cotangents if derivative else ())]
        # Any op takes the index 0. Operands of one dtype may hold a divisor, so they get -1.
        dtypes = [operand.dtype for operand in operands if operand is not None]
        value = -1 if len(dtypes) > 1 and len(set(dtypes)) == 1 else 0
        executable(*(operand and self.memory.placeholder(operand, value) for operand in operands))
        return executable
