"""PyTorch as a device. Each op is PyTorch's own, with only its arguments translated."""

from __future__ import annotations

import os

import opconform.torch
from opconform.claim import Terms
from opconform.probing import Prober, Relaxed
from opconform.settings import is_on

# isort: split
# After opconform.torch, which makes the device unavailable if there is no torch.
import torch
from opconform import torch_ops

# Calls that torch's op of the same name has no way to express.
LIMITS: dict[str, Terms] = {
    "layer_norm": {"min_rank": 1},
    "rms_norm": {"min_rank": 1},
}

HALVES = "float16 bfloat16"

# Autograd computes these gradients with several ops, each of which stores its result.
COMPOSED_GRADIENTS = [
    Relaxed("narrow_intermediates", "backward", HALVES, "atan erf i0 i1 log1p div mul"),
    Relaxed("narrow_intermediates", "backward", HALVES, "matmul put_along_axis"),
]

CPU_KERNELS = [
    Relaxed("approximate_math", "forward", HALVES, "erf"),
    Relaxed("approximate_math", "forward backward", "float32", "gelu"),
    Relaxed("narrow_intermediates", "forward", HALVES, "floor_divide softmax"),
    Relaxed("narrow_intermediates", "backward", HALVES, "layer_norm softmax"),
    Relaxed("narrow_intermediates", "backward", "float16", "sigmoid"),
    Relaxed("narrow_accumulate", "backward", HALVES, "conv2d gather layer_norm max_pool2d"),
    Relaxed("unsigned_zero", "forward", f"{HALVES} float32 float64", "i1"),
]


def lacks_kernel(error: Exception) -> bool:
    return isinstance(error, NotImplementedError) or "not implemented for" in str(error)


chosen = opconform.read_options(device="cpu", graph="off", backend="inductor", probe="on")
torch.set_num_threads(1)
os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")

device = opconform.torch.Device(
    "torch", device=chosen["device"], backend=chosen["backend"], validates=True
)
on_cpu = device.torch_device.type == "cpu"
if on_cpu:
    device.workers = os.cpu_count() or 1

prober = Prober(
    device,
    lacks_kernel,
    lambda op, _: LIMITS.get(op, {}),
    COMPOSED_GRADIENTS + (CPU_KERNELS if on_cpu else []),
    graph=is_on(chosen, "graph"),
    probe=is_on(chosen, "probe"),
)
prober.offer(torch_ops.functions(device.torch_device))
