"""A device whose functions take and return torch tensors, and the recording of workloads."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch

from opconform.device import DeviceKeywords
from opconform.dtypes import ALL, framework_dtype
from opconform.errors import InvalidOption, Unavailable
from opconform.fallback import Watch
from opconform.framework import DynamicAxes, FlatFunction, FrameworkDevice, GradientRequest
from opconform.memory import Bytes, Memory, TensorType
from opconform.torch_fallback import TorchWatch
from opconform.workload import Workload

if TYPE_CHECKING:
    from typing_extensions import Unpack


_SCRIPT_PRELUDE = """
import torch

def tensor(array, dtype, strides, offset):
    dense = torch.from_numpy(array).to(getattr(torch, dtype))
    if dense.numel() == 0 or (strides == dense.stride() and offset == 0):
        return dense.to({device!r})
    span = offset + 1 + sum((n - 1) * stride for n, stride in zip(dense.shape, strides))
    memory = torch.zeros(span, dtype=dense.dtype)
    memory[torch.arange(span).as_strided(dense.shape, strides, offset)] = dense
    return memory.to({device!r}).as_strided(dense.shape, strides, offset)

def values(x):
    return (x.double() if x.is_floating_point() else x).numpy(force=True)

def call(function, inputs, graph, dynamic=()):
    for x, axes in zip(inputs, dynamic):
        torch._dynamo.maybe_mark_dynamic(x, axes)
    return (torch.compile(function, backend={backend!r}) if graph else function)(*inputs)

def gradients(function, inputs, cotangents, wanted, graph, dynamic=()):
    inputs = [x.detach().requires_grad_() if w else x for x, w in zip(inputs, wanted)]
    pairs = zip(call(function, inputs, graph, dynamic), cotangents)
    torch.autograd.backward(*zip(*[(y, g) for y, g in pairs if g is not None and y.requires_grad]))
    return [x.grad if w else None for x, w in zip(inputs, wanted)]
"""


def _way_to_wait(device: torch.device) -> Callable[[], None]:
    """Not every backend has torch.accelerator's. With no way at all, a download still waits."""
    accelerator = torch.accelerator.current_accelerator()
    if accelerator is not None and accelerator.type == device.type:
        with contextlib.suppress(RuntimeError):
            torch.accelerator.synchronize(device)
            return functools.partial(torch.accelerator.synchronize, device)
    return getattr(getattr(torch, device.type, None), "synchronize", lambda: None)


class TorchMemory(Memory[torch.Tensor]):
    """The whole buffer is on the torch device, so guards surround the elements that kernels use."""

    array_kind = "a torch tensor"

    def __init__(self, device: torch.device) -> None:
        self._device = device
        # Wrapping a few bytes in a tensor takes longer than most kernels do.
        self._is_on_host = device.type == "cpu"
        self._wait = _way_to_wait(device)

    def dtype(self, name: str) -> Any:
        return framework_dtype(torch, name, self.lacking)

    def allocate(self, size: int, alignment: int) -> torch.Tensor:
        try:
            return torch.empty(size, dtype=torch.uint8, device=self._device)
        except torch.OutOfMemoryError as error:
            raise MemoryError from error

    def upload(self, buffer: torch.Tensor, offset: int, source: Bytes) -> None:
        buffer[offset : offset + source.size].copy_(torch.from_numpy(source))

    def download(self, buffer: torch.Tensor, offset: int, target: Bytes) -> None:
        torch.from_numpy(target).copy_(buffer[offset : offset + target.size])

    def copy_in(self, buffer: torch.Tensor, offset: int, source: int, size: int) -> None:
        if self._is_on_host:
            ctypes.memmove(buffer.data_ptr() + offset, source, size)
        else:
            super().copy_in(buffer, offset, source, size)

    def copy_out(self, buffer: torch.Tensor, offset: int, target: int, size: int) -> None:
        if self._is_on_host:
            ctypes.memmove(target, buffer.data_ptr() + offset, size)
        else:
            super().copy_out(buffer, offset, target, size)

    def view(self, buffer: torch.Tensor, tensor: TensorType) -> torch.Tensor:
        return buffer.view(tensor.dtype).as_strided(tensor.shape, tensor.strides, tensor.offset)

    def dtype_name(self, value: Any) -> str | None:
        return str(value.dtype).removeprefix("torch.") if isinstance(value, torch.Tensor) else None

    def store(self, value: Any, buffer: torch.Tensor, tensor: TensorType) -> None:
        self.view(buffer, tensor).copy_(value.detach())

    def synchronize(self) -> None:
        self._wait()

    def placeholder(self, tensor: TensorType, value: int) -> torch.Tensor:
        steps = zip(tensor.shape, tensor.strides, strict=True)
        span = tensor.offset + 1 + sum(max(extent - 1, 0) * stride for extent, stride in steps)
        filled = torch.full((span,), value).to(tensor.dtype).view(torch.uint8)
        return self.view(filled.to(self._device), tensor)


def _holds(device: torch.device, dtype: torch.dtype) -> bool:
    """MPS refuses a float64 tensor, and torch_npu quietly makes it float32."""
    try:
        return torch.empty(1, dtype=dtype).to(device).dtype == dtype
    except (TypeError, RuntimeError):
        return False


def _copies_conjugates(device: torch.device) -> bool:
    """Unless a backend provides for it, copying a conjugated view recurses until the stack ends."""
    if torch._C._dispatch_key_for_device(device.type) != "PrivateUse1":
        return True
    has_kernel = torch._C._dispatch_has_kernel_for_dispatch_key
    return has_kernel("aten::copy_", "PrivateUse1") or has_kernel("aten::_copy_from", "Conjugate")


def dtypes_lacking_on(device: torch.device) -> set[str]:
    names = (name for name in ALL if hasattr(torch, name))
    lacking = {name for name in names if not _holds(device, getattr(torch, name))}
    # Some of Intel's GPUs can store float64, but cannot compute with it.
    if device.type == "xpu" and not torch.xpu.get_device_properties(device).has_fp64:
        lacking.add("float64")
    if not _copies_conjugates(device):
        lacking |= {"complex64", "complex128"}
    return lacking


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
    """`device` is where tensors live, and `backend` is that of torch.compile.

    A call that falls back to the CPU is declined.
    """

    memory: TorchMemory

    def __init__(
        self,
        name: str,
        *,
        device: str = "cpu",
        backend: str = "inductor",
        allow_fallback: bool = False,
        **keywords: Unpack[DeviceKeywords],
    ) -> None:
        self.torch_device = _open(device)
        self._backend = backend
        keywords.setdefault("layouts", ("offset", "strided", "zero_stride"))
        keywords.setdefault("libraries", {"torch": torch.__version__})
        if self.torch_device.type == "cpu":
            capability = torch.backends.cpu.get_cpu_capability().lower().replace(" ", "_")
            keywords.setdefault("instruction_set", f"cpu_{capability}")
        keywords.setdefault("instruction_set", self.torch_device.type)
        super().__init__(name, **keywords)
        self.memory = TorchMemory(self.torch_device)
        if self.torch_device.type != "cpu" and not allow_fallback:
            self.watch = TorchWatch(self.torch_device)

    def script_prelude(self) -> str:
        return _SCRIPT_PRELUDE.format(device=str(self.torch_device), backend=self._backend)

    def gradients(
        self,
        function: FlatFunction,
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
        self,
        function: FlatFunction,
        inputs: Sequence[TensorType | None],
        backward: GradientRequest | None,
        dynamic: DynamicAxes = (),
    ) -> FlatFunction:
        def traced(*tensors: Any) -> Sequence[Any]:
            return function(*tensors)

        # torch.compile keeps only a few compilations for each code object.
        traced.__code__ = traced.__code__.replace()
        compiled = torch.compile(traced, backend=self._backend, fullgraph=True, dynamic=False)

        def marked(*tensors: Any) -> Sequence[Any]:
            # Unlike mark_dynamic, this lets torch specialise an extent, as it does for 0 and 1.
            for tensor, axes in zip(tensors, dynamic, strict=False):
                torch._dynamo.maybe_mark_dynamic(tensor, list(axes))
            return compiled(*tensors)

        def executable(*tensors: Any) -> Sequence[Any]:
            if backward is None:
                return marked(*tensors)
            count = len(inputs)
            return self.gradients(marked, tensors[:count], tensors[count:], backward.wanted)

        # torch compiles in the first call. It is made here, so that the compile time limit applies.
        operands = [*inputs, *(backward.cotangents if backward else ())]
        # 0 is always a valid index. If all operands share a dtype, one may be a divisor: use -1.
        dtypes = [operand.dtype for operand in operands if operand is not None]
        value = -1 if len(dtypes) > 1 and len(set(dtypes)) == 1 else 0
        placeholders = [operand and self.memory.placeholder(operand, value) for operand in operands]
        # The compiler works on the host, so this call is not watched.
        try:
            executable(*placeholders)
        except Exception:
            # Dynamo turns a function's own Unsupported into an error of another type.
            Watch().decline_if_off_device(function, *placeholders[: len(inputs)])
            self._decline_if_the_cpu_raised(executable, placeholders)
            raise
        return functools.partial(self.watch.run, executable)

    def _decline_if_the_cpu_raised(self, executable: FlatFunction, tensors: Sequence[Any]) -> None:
        """Repeats a first call that failed, without compiling again."""
        if not isinstance(self.watch, TorchWatch):
            return
        with torch.compiler.set_stance("fail_on_recompile"):
            self.watch.decline_if_off_device(executable, *tensors)


def record(
    file: str | os.PathLike[str], *, with_data: bool = False, name: str = ""
) -> contextlib.AbstractContextManager[None]:
    """Records the calls that a block makes, as a workload for `opconform run --workload`."""
    # A device has no use for the map, and workers start often.
    from opconform.tracing.recorder import recording

    out = Path(file).absolute()
    return recording(Workload(name or out.stem, {"torch": torch.__version__}), out, with_data)
