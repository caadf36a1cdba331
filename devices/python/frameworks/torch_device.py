"""PyTorch as a device. Each op is PyTorch's own, with only its arguments translated."""

from __future__ import annotations

import importlib
import os
import re
from typing import Any

import opconform.torch
import torch
from opconform import torch_ops
from opconform.claim import ClaimKeywords
from opconform.dtypes import ALL, PACKED
from opconform.errors import missing_package
from opconform.probing import Prober
from opconform.relaxed import (
    BOTH,
    FLOATS,
    GPU_KERNELS,
    HALVES,
    RelaxedCells,
    allows_tf32,
    parse_relaxed,
)
from opconform.settings import is_on, parse_dtypes, parse_figures, parse_list

# Calls that torch's op of the same name has no way to express.
LIMITS: dict[str, ClaimKeywords] = {
    "layer_norm": {"min_rank": 1},
    "rms_norm": {"min_rank": 1},
    "layer_norm.statistics": {"min_rank": 1},
    "group_norm.statistics": {"min_extent": 1},
    "batch_norm.statistics": {"min_extent": 1},
    "dequantize": {"operand_dtypes": {"scale": ["float32"]}},
    "cast": {"attribute_values": {"to": [name for name in ALL if name not in PACKED]}},
    "scaled_matmul": {
        "operand_dtypes": {"a_scale": ["float32"], "b_scale": ["float32"]},
        "attribute_values": {"a_block": [0, 1], "b_block": [0, 1]},
        "min_extent": 1,
    },
}

# These are computed with several ops, each of which stores its result.
COMPOSED = """
    softsign logsumexp cross_entropy binary_cross_entropy_with_logits kl_div attention rope swiglu
    lstm_cell gru_cell"""
COMPOSED_GRADIENTS = """
    square rsqrt reciprocal exp2 expm1 log2 log10 log1p sin cos tan asin acos atan sinh cosh asinh
    acosh atanh erf erfc erfinv lgamma digamma i0 i0e i1 i1e prelu div mul remainder fmod pow atan2
    hypot logaddexp lerp prod var std vector_norm cumprod tile take_along_axis put_along_axis matmul
    addmm logcumsumexp"""

ANY_DEVICE = [
    RelaxedCells("narrow_intermediates", "forward", HALVES, "adamw_step sgd_step"),
    RelaxedCells("narrow_intermediates", "forward backward", HALVES, COMPOSED),
    RelaxedCells("narrow_intermediates", "backward", HALVES, COMPOSED_GRADIENTS),
    # The upstream gradient is first cast to the dtype of x.
    RelaxedCells("narrow_intermediates", "backward", HALVES, "cumsum.wide"),
]

# These kernels compute in the tensor's dtype, or add into a buffer of that dtype.
NARROW = """
    logit floor_divide prod interpolate grid_sample softmax log_softmax batch_norm mse_loss
    huber_loss nll_loss embedding_bag"""
NARROW_GRADIENTS = "log_sigmoid avg_pool2d adaptive_avg_pool2d layer_norm group_norm"
NARROW_SUMS = "scatter_nd_add conv_transpose2d cross_entropy nll_loss"
NARROW_SUMS_BOTH_WAYS = "conv_transpose1d conv_transpose3d adaptive_avg_pool3d"
NARROW_GRADIENT_SUMS = """
    pad gather gather_nd embedding conv1d conv2d conv3d conv_transpose2d max_pool2d max_pool3d
    avg_pool2d adaptive_avg_pool2d grid_sample layer_norm nll_loss embedding_bag
    repeat_interleave"""

CPU_KERNELS = [
    RelaxedCells("narrow_intermediates", "forward backward", HALVES, NARROW),
    RelaxedCells("narrow_intermediates", "forward", HALVES, "rsqrt i0e"),
    RelaxedCells("narrow_intermediates", "backward", HALVES, NARROW_GRADIENTS),
    RelaxedCells("narrow_intermediates", "backward", "float16", "sigmoid"),
    RelaxedCells("narrow_accumulate", "forward", HALVES, NARROW_SUMS),
    RelaxedCells("narrow_accumulate", "backward", HALVES, NARROW_GRADIENT_SUMS),
    RelaxedCells("narrow_accumulate", "forward backward", HALVES, NARROW_SUMS_BOTH_WAYS),
    RelaxedCells("narrow_accumulate", "forward", HALVES, "fold histogram index_put"),
    RelaxedCells("narrow_accumulate", "backward", HALVES, "unfold"),
    RelaxedCells("narrow_intermediates", "forward backward", HALVES, "adaptive_avg_pool3d"),
    RelaxedCells("narrow_intermediates", "forward", HALVES, "histogram"),
    RelaxedCells("narrow_intermediates", "forward backward", HALVES, "dropout"),
    RelaxedCells("approximate_math", "forward", HALVES, "erf"),
    RelaxedCells("approximate_math", "forward backward", "float32", "gelu"),
    RelaxedCells("unsigned_zero", "forward", FLOATS, "i1 i1e"),
]

# The scans keep their running value in the tensor's dtype.
CUDA_KERNELS = [
    *GPU_KERNELS,
    RelaxedCells("narrow_accumulate", BOTH, HALVES, "cumsum cumprod"),
    RelaxedCells("narrow_intermediates", BOTH, HALVES, "cumprod"),
]

# torch.use_deterministic_algorithms lists these.
MPS_ATOMIC_GRADIENTS = """
    gather_nd embedding max_pool3d avg_pool3d interpolate grid_sample put_along_axis"""
MPS_KERNELS = [
    RelaxedCells("nondeterministic", "forward", FLOATS, "put_along_axis scatter_nd_add"),
    RelaxedCells("nondeterministic", "backward", FLOATS, MPS_ATOMIC_GRADIENTS),
]

KERNELS = {"cpu": CPU_KERNELS, "cuda": CUDA_KERNELS, "mps": MPS_KERNELS}

NO_KERNEL = re.compile("not implemented for|only works on Float|expects a Float Tensor")


def limits(op: str, dtype: str, direction: str) -> ClaimKeywords:
    # The last position of a longer axis is rounded to the dtype, and may lie outside the tensor.
    if on_cpu and op == "grid_sample" and dtype in HALVES.split():
        return {"max_extent": 2048 if dtype == "float16" else 256}
    return LIMITS.get(op, {})


def lacks_kernel(error: Exception) -> bool:
    return isinstance(error, NotImplementedError) or NO_KERNEL.search(str(error)) is not None


def import_backend(name: str) -> None:
    try:
        importlib.import_module(name)
    except ModuleNotFoundError as error:
        if error.name != name:
            raise
        raise opconform.Unavailable(missing_package(name)) from None


def set_precision(declared: list[RelaxedCells]) -> None:
    """Some backends shorten float32 factors by default. That stays on only if it is declared."""
    in_convolutions, in_products = allows_tf32(declared, "conv2d"), allows_tf32(declared, "matmul")
    torch.backends.cudnn.allow_tf32 = in_convolutions
    torch.backends.cuda.matmul.allow_tf32 = in_products
    # torch_npu's counterpart of TF32.
    backend = getattr(torch, device.torch_device.type, None)
    for name, allowed in (("conv", in_convolutions), ("matmul", in_products)):
        switches: Any = getattr(backend, name, None)
        if hasattr(switches, "allow_hf32"):
            switches.allow_hf32 = allowed
    # By default cuBLAS may keep partial sums in halves.
    torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
    torch.backends.cuda.matmul.allow_bf16_reduced_precision_reduction = False


options = opconform.read_options(
    device="cpu",
    module="",
    graph="off",
    backend="inductor",
    probe="on",
    fallback="off",
    lacks="",
    relaxations="",
    ulp="",
    absolute_error="",
)
for module in parse_list(options, "module"):
    import_backend(module)
torch.set_num_threads(1)
os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")

device = opconform.torch.Device(
    "torch",
    device=options["device"],
    backend=options["backend"],
    allow_fallback=is_on(options, "fallback"),
    validates=True,
    ulp=parse_figures(options, "ulp"),
    absolute_error=parse_figures(options, "absolute_error"),
)
on_cpu = device.torch_device.type == "cpu"
if on_cpu:
    device.workers = os.cpu_count() or 1
lacking = opconform.torch.dtypes_lacking_on(device.torch_device)
device.memory.lacking = lacking | parse_dtypes(options, "lacks")

functions = torch_ops.functions(device.torch_device)
declared = parse_relaxed(options, "relaxations", functions)
set_precision(declared)

prober = Prober(
    device,
    lacks_kernel,
    limits,
    [*ANY_DEVICE, *KERNELS.get(device.torch_device.type, []), *declared],
    graph=is_on(options, "graph"),
    probe=is_on(options, "probe"),
    # Dynamo cannot trace quantised tensors, and the shape of masked_select's cotangent depends on
    # the data, which a compile call does not have. An optimiser reads its step count on the host.
    # Nor can Dynamo trace the seeding of a generator, or the offset by which rows are aligned.
    eager_only=(
        *("quantize", "dequantize", "masked_select", "repeat_interleave", "adamw_step", "sgd_step"),
        "grouped_matmul",
        *torch_ops.draws.random_ops(device.torch_device),
    ),
)
prober.offer(functions)
if prober.graph:
    prober.offer_graphs(dynamic=True)
