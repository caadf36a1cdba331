"""PyTorch as a device. Each op is PyTorch's own, with only its arguments translated."""

from __future__ import annotations

import os
import re

import opconform.torch
import torch
from opconform import torch_ops
from opconform.claim import ClaimKeywords
from opconform.probing import Prober, RelaxedCells
from opconform.settings import is_on, parse_figures

# Calls that torch's op of the same name has no way to express.
LIMITS: dict[str, ClaimKeywords] = {
    "layer_norm": {"min_rank": 1},
    "rms_norm": {"min_rank": 1},
    "dequantize": {"operand_dtypes": {"scale": ["float32"]}},
}

HALVES = "float16 bfloat16"

# These are computed with several ops, each of which stores its result.
COMPOSED = """
    softsign logsumexp cross_entropy binary_cross_entropy_with_logits attention rope swiglu"""
COMPOSED_GRADIENTS = """
    square rsqrt reciprocal exp2 expm1 log2 log10 log1p sin cos tan asin acos atan sinh cosh asinh
    acosh atanh erf erfc erfinv lgamma digamma i0 i0e i1 i1e prelu div mul remainder fmod pow atan2
    hypot logaddexp lerp prod var std vector_norm cumprod tile take_along_axis put_along_axis matmul
    addmm"""

ANY_DEVICE = [
    RelaxedCells("narrow_intermediates", "forward backward", HALVES, COMPOSED),
    RelaxedCells("narrow_intermediates", "backward", HALVES, COMPOSED_GRADIENTS),
]

# These kernels compute in the tensor's dtype, or add into a buffer of that dtype.
NARROW = """
    logit floor_divide prod interpolate grid_sample softmax log_softmax batch_norm mse_loss"""
NARROW_GRADIENTS = "log_sigmoid avg_pool2d adaptive_avg_pool2d layer_norm group_norm"
NARROW_SUMS = "scatter_nd_add conv_transpose2d cross_entropy"
NARROW_GRADIENT_SUMS = """
    pad gather gather_nd embedding conv1d conv2d conv3d conv_transpose2d max_pool2d max_pool3d
    avg_pool2d adaptive_avg_pool2d grid_sample layer_norm"""

CPU_KERNELS = [
    RelaxedCells("narrow_intermediates", "forward backward", HALVES, NARROW),
    RelaxedCells("narrow_intermediates", "forward", HALVES, "rsqrt i0e"),
    RelaxedCells("narrow_intermediates", "backward", HALVES, NARROW_GRADIENTS),
    RelaxedCells("narrow_intermediates", "backward", "float16", "sigmoid"),
    RelaxedCells("narrow_accumulate", "forward", HALVES, NARROW_SUMS),
    RelaxedCells("narrow_accumulate", "backward", HALVES, NARROW_GRADIENT_SUMS),
    RelaxedCells("approximate_math", "forward", HALVES, "erf"),
    RelaxedCells("approximate_math", "forward backward", "float32", "gelu"),
    RelaxedCells("unsigned_zero", "forward", f"{HALVES} float32 float64", "i1 i1e"),
]

NO_KERNEL = re.compile("not implemented for|only works on Float|expects a Float Tensor")


def limits(op: str, dtype: str, direction: str) -> ClaimKeywords:
    # The last position of a longer axis is rounded to the dtype, and may lie outside the tensor.
    if on_cpu and op == "grid_sample" and dtype in HALVES.split():
        return {"max_extent": 2048 if dtype == "float16" else 256}
    return LIMITS.get(op, {})


def lacks_kernel(error: Exception) -> bool:
    return isinstance(error, NotImplementedError) or NO_KERNEL.search(str(error)) is not None


options = opconform.read_options(
    device="cpu", graph="off", backend="inductor", probe="on", ulp="", absolute_error=""
)
torch.set_num_threads(1)
# By default cuDNN rounds float32 factors to TF32, and cuBLAS may keep partial sums in halves.
torch.backends.cudnn.allow_tf32 = False
torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
torch.backends.cuda.matmul.allow_bf16_reduced_precision_reduction = False
os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")

device = opconform.torch.Device(
    "torch",
    device=options["device"],
    backend=options["backend"],
    validates=True,
    ulp=parse_figures(options, "ulp"),
    absolute_error=parse_figures(options, "absolute_error"),
)
on_cpu = device.torch_device.type == "cpu"
if on_cpu:
    device.workers = os.cpu_count() or 1

prober = Prober(
    device,
    lacks_kernel,
    limits,
    ANY_DEVICE + (CPU_KERNELS if on_cpu else []),
    graph=is_on(options, "graph"),
    probe=is_on(options, "probe"),
    # Dynamo cannot trace quantised tensors, and the shape of masked_select's cotangent depends on
    # the data, which a compile call does not have.
    eager_only=("quantize", "dequantize", "masked_select"),
)
prober.offer(torch_ops.functions(device.torch_device))
