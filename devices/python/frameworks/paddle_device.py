"""PaddlePaddle as a device. Each op is Paddle's own, with only its arguments translated."""

from __future__ import annotations

import os
import re

# Paddle's libraries read these when they are loaded.
os.environ["OMP_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = "1"

import opconform.paddle
import paddle
from opconform import paddle_ops
from opconform.claim import ClaimKeywords
from opconform.dtypes import INTEGERS
from opconform.probing import Prober
from opconform.relaxed import (
    BOTH,
    CONVOLUTIONS,
    FLOATS,
    GPU_KERNELS,
    HALVES,
    RelaxedCells,
    allows_tf32,
    parse_relaxed,
)
from opconform.settings import is_on, parse_dtypes, parse_figures

# Calls that Paddle's op of the same name has no way to express.
LIMITS: dict[str, ClaimKeywords] = {
    "embedding": {"attribute_values": {"padding_index": [None]}},
    "layer_norm": {"min_rank": 1},
    "rms_norm": {"min_rank": 1},
    "max_pool2d": {"attribute_values": {"dilation": [1]}},
    "max_pool3d": {"attribute_values": {"dilation": [1]}},
}

SINGLE_AND_DOUBLE = "float32 float64"

# These compute log(1 + y) or exp(y) - 1 directly, which loses accuracy for small y.
APPROXIMATE = "elu selu log_sigmoid softplus binary_cross_entropy_with_logits"
NARROW_GRADIENTS = "expm1 erf mul pow atan2 avg_pool2d avg_pool3d adaptive_avg_pool2d"
NARROW_GRADIENT_SUMS = """
    gather embedding max_pool2d max_pool3d avg_pool2d avg_pool3d adaptive_avg_pool2d interpolate
    repeat_interleave"""

CPU_KERNELS = [
    RelaxedCells("approximate_math", "forward", SINGLE_AND_DOUBLE, APPROXIMATE),
    RelaxedCells("approximate_math", "forward backward", SINGLE_AND_DOUBLE, "mish attention"),
    RelaxedCells("flush_subnormals", "forward", "float32", "sqrt rsqrt"),
    RelaxedCells("narrow_intermediates", "forward backward", HALVES, "interpolate"),
    RelaxedCells("narrow_intermediates", "forward backward", HALVES, "dropout"),
    RelaxedCells("narrow_intermediates", "backward", HALVES, NARROW_GRADIENTS),
    RelaxedCells("narrow_accumulate", "backward", HALVES, NARROW_GRADIENT_SUMS),
    RelaxedCells("unsigned_zero", "forward", FLOATS, "neg i1 i1e"),
    RelaxedCells("unsigned_zero", "forward", "complex64 complex128", "neg"),
    RelaxedCells("narrow_accumulate", "forward", HALVES, "index_put"),
    RelaxedCells("narrow_accumulate", "backward", HALVES, "adaptive_avg_pool3d"),
    RelaxedCells("narrow_intermediates", "backward", HALVES, "adaptive_avg_pool3d"),
    RelaxedCells("unsigned_zero", "forward", "float32", "sqrt rsqrt"),
]

CUDA_KERNELS = [
    *GPU_KERNELS,
    RelaxedCells("nondeterministic", "forward", FLOATS, "scatter_nd_add"),
    RelaxedCells("nondeterministic", "backward", FLOATS, "max_pool2d avg_pool2d"),
]

# Products quantise their factors to int16 or cut them to TF32, by dtype and generation of chip.
XPU_PRODUCTS = f"matmul addmm attention {CONVOLUTIONS}"
XPU_KERNELS = [
    RelaxedCells("matmul_int16", BOTH, "float16 float32", XPU_PRODUCTS),
    RelaxedCells("matmul_tf32", BOTH, "float32", XPU_PRODUCTS),
]

KERNELS = {"cpu": CPU_KERNELS, "gpu": CUDA_KERNELS, "xpu": XPU_KERNELS}


def limits(op: str, dtype: str, direction: str) -> ClaimKeywords:
    # Broadcasting integer batches corrupts the heap, which would spoil the cases after it too.
    if on_cpu and op == "matmul" and dtype in INTEGERS:
        return {"max_rank": 3}
    # The norm of a 0-D tensor along an axis corrupts it too.
    if on_cpu and op == "vector_norm":
        return {"min_rank": 1}
    # So does a reduced nll_loss, which writes a zero for each ignored target past its one result.
    if on_cpu and op == "nll_loss":
        return {"attribute_values": {"reduction": ["none"]}}
    # These take time in proportion to the square and the cube of the length.
    if on_cpu and (op == "log_softmax" or (op in ("max", "min") and direction == "backward")):
        return {"max_extent": 8192}
    if on_cpu and op == "cumprod" and direction == "backward":
        return {"max_extent": 256}
    return LIMITS.get(op, {})


def lacks_kernel(error: Exception) -> bool:
    # The second is what paddle.grad says of an op with no gradient, the third a static program.
    messages = r"kernel.* is not registered|Null autograd_meta|kernel output args \(0\) defs"
    return re.search(messages, str(error)) is not None


options = opconform.read_options(
    device="cpu",
    graph="off",
    probe="on",
    fallback="off",
    lacks="",
    relaxations="",
    ulp="",
    absolute_error="",
)
declared = parse_relaxed(options, "relaxations", paddle_ops.FUNCTIONS)
if paddle.is_compiled_with_cuda():
    # By default float32 factors may be rounded to TF32. That stays on only if it is declared.
    paddle.base.core.set_cublas_switch(allows_tf32(declared, "matmul"))
    paddle.base.core.set_cudnn_switch(allows_tf32(declared, "conv2d"))

device = opconform.paddle.Device(
    "paddle",
    device=options["device"],
    allow_fallback=is_on(options, "fallback"),
    validates=True,
    ulp=parse_figures(options, "ulp"),
    absolute_error=parse_figures(options, "absolute_error"),
)
on_cpu = device.on_cpu
if on_cpu:
    device.workers = os.cpu_count() or 1
device.memory.lacking = parse_dtypes(options, "lacks")

prober = Prober(
    device,
    lacks_kernel,
    limits,
    [*KERNELS.get(device.instruction_set, []), *declared],
    graph=is_on(options, "graph"),
    probe=is_on(options, "probe"),
    # A static program cannot take a cotangent whose shape depends on the data.
    # Seeding is no part of a program either.
    eager_only=("masked_select", "repeat_interleave", *paddle_ops.draws.OPS),
    # A static program may fall back where an eager call has a kernel, as in a transpose by strides.
    probe_graphs=not on_cpu,
)
prober.offer(paddle_ops.FUNCTIONS)
if prober.graph:
    prober.offer_graphs()
