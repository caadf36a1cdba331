"""Importing this gives PyTorch the device `toy`, which has a few kernels and a silent CPU fallback.

Its hardware is NumPy, working on the device's memory. The other kernels are ways in which real
backends reach the CPU without the catch-all fallback.
"""

import ctypes
import os
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import torch
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

_setup_privateuseone_for_python_backend("toy")
torch.toy.conv = SimpleNamespace(allow_hf32=True)
ctypes.CDLL(os.path.join(os.environ["TOY_LIBRARIES"], "libtorch_toy.so"))
library = torch.library.Library("aten", "IMPL", "PrivateUse1")

CONVERTED_BY_THE_DEVICE = {torch.float16, torch.float32, torch.float64}


def kernel(name):
    return lambda function: library.impl(name, function)


def elements(x):
    """The tensor's own memory, with no call of the dispatcher."""
    if not isinstance(x, torch.Tensor):
        return x
    name = str(x.dtype).removeprefix("torch.")
    dtype = np.dtype(name if hasattr(np, name) else f"V{x.element_size()}")
    if x.numel() == 0:
        return np.empty(x.shape, dtype)
    span = 1 + sum((extent - 1) * step for extent, step in zip(x.shape, x.stride(), strict=True))
    memory = (ctypes.c_char * (span * dtype.itemsize)).from_address(x.data_ptr())
    return np.ndarray(x.shape, dtype, memory, strides=[s * dtype.itemsize for s in x.stride()])


def native(function):
    def run(x, *others):
        with np.errstate(all="ignore"):
            values = function(*map(elements, (x, *others)))
            result = torch.empty(np.shape(values), dtype=x.dtype, device="toy")
            elements(result)[...] = values
        return result

    return run


@kernel("_copy_from")
def copy(source, target, non_blocking=False):
    if source.dtype == target.dtype or {source.dtype, target.dtype} <= CONVERTED_BY_THE_DEVICE:
        with np.errstate(all="ignore"):
            elements(target)[...] = elements(source)
    elif target.dtype == torch.int32:
        torch.from_numpy(elements(target)).copy_(torch.from_numpy(elements(source)))
    else:
        target.copy_(source.cpu().to(target.dtype))
    return target


@kernel("_copy_from_and_resize")
def copy_and_resize(source, target):
    return target.resize_(source.shape).copy_(source)


@kernel("_to_copy")
def to_copy(x, dtype=None, device=None, **_):
    dtype, device = dtype or x.dtype, device or x.device
    # As torch_npu does.
    if dtype == torch.float64 and device.type == "toy":
        dtype = torch.float32
    return torch.empty(x.shape, dtype=dtype, device=device).copy_(x)


kernel("_local_scalar_dense")(lambda x: x.cpu().item())
# The gradient of exp needs only mul, and that of sin needs cos, which falls back.
kernel("exp")(native(np.exp))
kernel("sin")(native(np.sin))
kernel("mul.Tensor")(native(np.multiply))
# The CPU's kernel has the same bug, which is a shipped known failure.
kernel("sign")(native(lambda x: np.sign(np.nan_to_num(x))))


@kernel("neg")
def neg_with_what_sound_kernels_do_on_the_host(x):
    minus_one = torch.tensor(-1.0, dtype=torch.float64).to(x.dtype)
    # `repeat` works out its permutation with such ops, on any device.
    table = (torch.arange(2) + 0).to(x.dtype).to("toy")
    return x * (minus_one * int(table[1].item())).to("toy")


@kernel("sqrt")
def sqrt_by_hand(x):
    return x.cpu().sqrt().to("toy")


@kernel("floor")
def floor_by_a_loop_on_the_host(x):
    return torch.from_numpy(np.asarray(np.floor(x.cpu().numpy()))).to("toy")


@kernel("ceil")
def ceil_in_unified_memory(x):
    result = torch.empty(x.shape, dtype=x.dtype, device="toy")
    torch.ceil(torch.from_numpy(elements(x)), out=torch.from_numpy(elements(result)))
    return result


@kernel("trunc")
def trunc_that_falls_back_if_strided(x):
    return native(np.trunc)(x) if x.is_contiguous() else x.cpu().trunc().to("toy")


@kernel("log")
def log_that_the_cpu_refuses(x):
    return x.cpu().log().reshape(x.numel() + 1)


@kernel("round")
def round_on_another_thread(x):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(lambda: x.cpu().round().to("toy")).result()


@kernel("convolution_overrideable")
def pointwise_convolution(x, weight, bias, *_):
    """As torch_npu's does, it shortens its factors unless it is told not to."""
    factors = np.float16 if torch.toy.conv.allow_hf32 else np.float32

    def convolve(x, weight):
        x, weight = (one.astype(factors).astype(np.float32) for one in (x, weight))
        return np.einsum("nc...,oc->no...", x, weight.reshape(weight.shape[:2]))

    return native(convolve)(x, weight)


@kernel("full")
def full_made_on_the_host(shape, value, dtype=None, **_):
    return torch.from_numpy(np.full(shape, value, str(dtype).removeprefix("torch."))).to("toy")
