"""PaddlePaddle as a device. Each op is Paddle's own, with only its arguments translated."""

from __future__ import annotations

import os
import re

# Paddle's libraries read these when they are loaded.
os.environ["OMP_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = "1"

import opconform.paddle
from opconform.claim import Terms
from opconform.dtypes import INTEGERS
from opconform.probing import Prober, Relaxed
from opconform.settings import is_on

# isort: split
# After opconform.paddle, which makes the device unavailable if there is no paddle.
from opconform import paddle_ops

# Calls that Paddle's op of the same name has no way to express.
LIMITS: dict[str, Terms] = {
    "layer_norm": {"min_rank": 1},
    "rms_norm": {"min_rank": 1},
    "max_pool2d": {"attribute_values": {"dilation": [1]}},
    "max_pool3d": {"attribute_values": {"dilation": [1]}},
}

CPU_KERNELS = [
    Relaxed("approximate_math", "forward", "float32 float64", "elu selu log_sigmoid softplus"),
    Relaxed("approximate_math", "forward backward", "float32 float64", "mish"),
    Relaxed("flush_subnormals", "forward", "float32", "sqrt rsqrt"),
    Relaxed("narrow_intermediates", "backward", "float16 bfloat16", "expm1 erf mul pow atan2"),
    Relaxed("narrow_accumulate", "backward", "float16 bfloat16", "gather max_pool2d"),
    Relaxed("unsigned_zero", "forward", "float32 float64", "i1 i1e"),
    Relaxed("unsigned_zero", "forward", "float16 bfloat16 float32 float64", "neg"),
    Relaxed("unsigned_zero", "forward", "float32", "sqrt rsqrt"),
]


def limits(op: str, dtype: str, direction: str) -> Terms:
    # Broadcasting integer batches corrupts the heap, which would spoil the cases after it too.
    if on_cpu and op == "matmul" and dtype in INTEGERS:
        return {"max_rank": 3}
    return LIMITS.get(op, {})


def lacks_kernel(error: Exception) -> bool:
    # The second is what paddle.grad says about an op that has no gradient.
    return re.search(r"kernel.* is not registered|Null autograd_meta", str(error)) is not None


chosen = opconform.read_options(device="cpu", graph="off", probe="on")
device = opconform.paddle.Device("paddle", device=chosen["device"], validates=True)
on_cpu = chosen["device"] == "cpu"
if on_cpu:
    device.workers = os.cpu_count() or 1

prober = Prober(
    device,
    lacks_kernel,
    limits,
    CPU_KERNELS if on_cpu else [],
    graph=is_on(chosen, "graph"),
    probe=is_on(chosen, "probe"),
)
prober.offer(paddle_ops.FUNCTIONS)
