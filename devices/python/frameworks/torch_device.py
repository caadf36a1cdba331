"""PyTorch as a device. Each op is PyTorch's own, with only its arguments translated."""

from __future__ import annotations

import os
import re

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
    "dequantize": {"operand_dtypes": {"scale": ["float32"]}},
}

HALVES = "float16 bfloat16"

# Autograd computes these gradients with several ops, each of which stores its result.
COMPOSED_GRADIENTS = """
    square rsqrt reciprocal exp2 expm1 log2 log10 log1p sin cos tan asin acos atan sinh cosh asinh
    acosh atanh erf erfc erfinv lgamma digamma i0 i0e i1 i1e prelu div mul remainder fmod pow atan2
    hypot logaddexp lerp prod var std vector_norm cumprod tile take_along_axis put_along_axis matmul"""

ANY_DEVICE = [
    Relaxed("narrow_intermediates", "backward", HALVES, COMPOSED_GRADIENTS),
    # These are composed of several ops in both directions.
    Relaxed("narrow_intermediates", "forward backward", HALVES, "softsign logsumexp swiglu rope"),
]

CPU_KERNELS = [
    Relaxed("approximate_math", "forward", HALVES, "erf"),
    Relaxed("approximate_math", "forward backward", "float32", "gelu"),
    Relaxed("narrow_intermediates", "forward", HALVES, "rsqrt i0e logit floor_divide prod softmax"),
    Relaxed("narrow_intermediates", "backward", HALVES, "log_sigmoid logit layer_norm softmax"),
    Relaxed("narrow_intermediates", "backward", "float16", "sigmoid"),
    Relaxed("narrow_accumulate", "forward", HALVES, "scatter_nd_add"),
    Relaxed("narrow_accumulate", "backward", HALVES, "gather gather_nd embedding pad"),
    Relaxed("narrow_accumulate", "backward", HALVES, "conv2d layer_norm max_pool2d"),
    Relaxed("unsigned_zero", "forward", f"{HALVES} float32 float64", "i1 i1e"),
]

NO_KERNEL = re.compile("not implemented for|only works on Float|expects a Float Tensor")


def lacks_kernel(error: Exception) -> bool:
    return isinstance(error, NotImplementedError) or NO_KERNEL.search(str(error)) is not None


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
    ANY_DEVICE + (CPU_KERNELS if on_cpu else []),
    graph=is_on(chosen, "graph"),
    probe=is_on(chosen, "probe"),
)
prober.offer(torch_ops.functions(device.torch_device))
