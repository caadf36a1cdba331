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
from opconform.probing import Prober, RelaxedCells
from opconform.settings import is_on, parse_figures

# Calls that Paddle's op of the same name has no way to express.
LIMITS: dict[str, ClaimKeywords] = {
    "embedding": {"attribute_values": {"padding_index": [None]}},
    "layer_norm": {"min_rank": 1},
    "rms_norm": {"min_rank": 1},
    "max_pool2d": {"attribute_values": {"dilation": [1]}},
    "max_pool3d": {"attribute_values": {"dilation": [1]}},
}

HALVES = "float16 bfloat16"
SINGLE_AND_DOUBLE = "float32 float64"

# These compute log(1 + y) or exp(y) - 1 directly, which loses accuracy for small y.
APPROXIMATE = "elu selu log_sigmoid softplus binary_cross_entropy_with_logits"
NARROW_GRADIENTS = "expm1 erf mul pow atan2 avg_pool2d avg_pool3d adaptive_avg_pool2d"
NARROW_GRADIENT_SUMS = """
    gather embedding max_pool2d max_pool3d avg_pool2d avg_pool3d adaptive_avg_pool2d interpolate"""

CPU_KERNELS = [
    RelaxedCells("approximate_math", "forward", SINGLE_AND_DOUBLE, APPROXIMATE),
    RelaxedCells("approximate_math", "forward backward", SINGLE_AND_DOUBLE, "mish attention"),
    RelaxedCells("flush_subnormals", "forward", "float32", "sqrt rsqrt"),
    RelaxedCells("narrow_intermediates", "forward backward", HALVES, "interpolate"),
    RelaxedCells("narrow_intermediates", "backward", HALVES, NARROW_GRADIENTS),
    RelaxedCells("narrow_accumulate", "backward", HALVES, NARROW_GRADIENT_SUMS),
    RelaxedCells("unsigned_zero", "forward", f"{HALVES} {SINGLE_AND_DOUBLE}", "neg i1 i1e"),
    RelaxedCells("unsigned_zero", "forward", "float32", "sqrt rsqrt"),
]


def limits(op: str, dtype: str, direction: str) -> ClaimKeywords:
    # Broadcasting integer batches corrupts the heap, which would spoil the cases after it too.
    if on_cpu and op == "matmul" and dtype in INTEGERS:
        return {"max_rank": 3}
    # The norm of a 0-D tensor along an axis corrupts it too.
    if on_cpu and op == "vector_norm":
        return {"min_rank": 1}
    # These take time in proportion to the square and the cube of the length.
    if on_cpu and (op == "log_softmax" or (op in ("max", "min") and direction == "backward")):
        return {"max_extent": 8192}
    if on_cpu and op == "cumprod" and direction == "backward":
        return {"max_extent": 256}
    return LIMITS.get(op, {})


def lacks_kernel(error: Exception) -> bool:
    # The second message is what paddle.grad says about an op that has no gradient.
    return re.search(r"kernel.* is not registered|Null autograd_meta", str(error)) is not None


options = opconform.read_options(device="cpu", graph="off", probe="on", ulp="", absolute_error="")
if paddle.is_compiled_with_cuda():
    # By default float32 factors may be rounded to TF32.
    paddle.base.core.set_cublas_switch(False)
    paddle.base.core.set_cudnn_switch(False)

device = opconform.paddle.Device(
    "paddle",
    device=options["device"],
    validates=True,
    ulp=parse_figures(options, "ulp"),
    absolute_error=parse_figures(options, "absolute_error"),
)
on_cpu = options["device"] == "cpu"
if on_cpu:
    device.workers = os.cpu_count() or 1

prober = Prober(
    device,
    lacks_kernel,
    limits,
    CPU_KERNELS if on_cpu else [],
    graph=is_on(options, "graph"),
    probe=is_on(options, "probe"),
    # A static program cannot take a cotangent whose shape depends on the data.
    eager_only=("masked_select",),
)
prober.offer(paddle_ops.FUNCTIONS)
