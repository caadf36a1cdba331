"""JAX as a device. Each op is JAX's own, under jax.jit, with only its arguments translated."""

from __future__ import annotations

import os

import jax
import opconform.jax
from opconform import abi
from opconform.claim import Claim, ClaimKeywords
from opconform.dtypes import ALL, PACKED
from opconform.jax_ops import FUNCTIONS, shape
from opconform.relaxed import (
    BOTH,
    CONVOLUTIONS,
    FLOATS,
    HALVES,
    RelaxedCells,
    allows_tf32,
    parse_relaxed,
)
from opconform.settings import is_on, parse_dtypes, parse_figures

# Calls that JAX's function has no way to express.
LIMITS: dict[str, ClaimKeywords] = {
    "cast": {"attribute_values": {"to": [name for name in ALL if name not in PACKED]}},
    "topk": {"attribute_values": {"largest": [True]}},
    "embedding": {"attribute_values": {"padding_index": [None]}},
    "interpolate": {"attribute_values": {"mode": ["bilinear"], "align_corners": [False]}},
    "grid_sample": {"attribute_values": {"mode": ["bilinear"]}},
}

# JAX's functions take more than these ops do, such as negative padding or a window that never fits.
MORE_GENERAL = f"""
    {CONVOLUTIONS} max_pool2d max_pool3d avg_pool2d avg_pool3d unfold embedding repeat_interleave
    histogram uniform normal multinomial"""

# XLA runs its CPU code with subnormals flushed, which spares only the ops that move data.
GATHERS = "gather gather_nd take_along_axis embedding repeat_interleave masked_select"
MOVING = {*shape.OPS, *GATHERS.split(), "masked_scatter", "where", "real", "imag", "complex"}
COMPUTING = " ".join(op for op in FUNCTIONS if op not in MOVING)

# JAX or XLA composes these of several ops, each of which rounds to the array's dtype.
COMPOSED = f"""
    {CONVOLUTIONS} acos acosh asin asinh atanh exp2 expm1 log2 log10 i0 i1 logit hypot logaddexp
    floor_divide elu selu gelu hardsigmoid hardswish leaky_relu log_sigmoid mish sigmoid silu
    softplus softsign softmax log_softmax logsumexp logcumsumexp cumprod std layer_norm group_norm
    batch_norm avg_pool2d avg_pool3d interpolate histogram"""
COMPOSED_GRADIENTS = """
    square sqrt rsqrt cbrt reciprocal log1p sin cos tan atan sinh cosh tanh erf erfc erfinv
    lgamma digamma i0e i1e div fmod remainder pow atan2 ldexp prelu vector_norm"""

# These add into an array of the dtype. So does the gradient of whatever is broadcast or gathered.
NARROW_SUMS = "cumsum avg_pool2d avg_pool3d put_along_axis index_put scatter_nd_add histogram"
NARROW_GRADIENT_SUMS = f"""
    {CONVOLUTIONS} gather gather_nd take_along_axis embedding repeat_interleave broadcast_to tile
    pad max_pool2d max_pool3d prelu softmax log_softmax layer_norm group_norm batch_norm
    grid_sample add sub mul div maximum minimum where"""

CPU_KERNELS = [
    RelaxedCells("narrow_intermediates", BOTH, HALVES, COMPOSED),
    RelaxedCells("narrow_intermediates", "backward", HALVES, COMPOSED_GRADIENTS),
    RelaxedCells("narrow_accumulate", BOTH, HALVES, NARROW_SUMS),
    RelaxedCells("narrow_accumulate", "backward", HALVES, NARROW_GRADIENT_SUMS),
    RelaxedCells("narrow_probabilities", BOTH, HALVES, "attention"),
    # Its patches are sums of products with ones and zeros.
    RelaxedCells("unsigned_zero", "forward", FLOATS, "unfold"),
    RelaxedCells("flush_subnormals", BOTH, f"{FLOATS} complex64 complex128", COMPUTING),
]

# The figures of JAX's page on numerical accuracy. Those of lgamma and trigamma are measured, and
# so is erfc's in float64, where rounding x * x can lose 512 ULP.
CPU_ULP: dict[str, dict[str, float]] = {
    "float16": {"exp2": 14},
    "float32": {
        **{"cosh": 25, "sinh": 25, "erfc": 66, "erfinv": 65, "exp2": 68.5, "expm1": 6.5},
        **{"lgamma": 32, "trigamma": 24},
    },
    "float64": {
        **{"cosh": 496, "sinh": 496, "erfc": 520, "erfinv": 500_000, "exp2": 719},
        **{"expm1": 4.5, "tanh": 7},
    },
}
DERIVATIVES = {"cosh": "sinh", "sinh": "cosh", "digamma": "trigamma"}


def default_ulp(op: str, dtype: str, direction: str) -> dict[str, float]:
    """A figure holds only in its function's own op, and gives way to the user's."""
    function = DERIVATIVES.get(op, op) if direction == "backward" else op
    figures = CPU_ULP.get(dtype, {}) if on_cpu and function not in device.ulp else {}
    return {function: figures[function]} if function in figures else {}


def limits(op: str, dtype: str, direction: str) -> ClaimKeywords:
    return {
        **LIMITS.get(op, {}),
        "validates": op.partition(".")[0] not in MORE_GENERAL.split(),
        "ulp": default_ulp(op, dtype, direction),
    }


def never_works(claim: Claim) -> bool:
    """Such a cell could have no verdict."""
    # The gradient is always zero.
    if claim.op == "unique" and claim.direction == abi.BACKWARD:
        return True
    # Under jit it asks for a float16 product that the CPU lacks.
    return on_cpu and claim.op == "attention" and claim.dtypes == ["float16"]


def lacks_kernel(error: Exception) -> bool:
    return isinstance(error, NotImplementedError)


options = opconform.read_options(
    device="cpu", probe="on", lacks="", relaxations="", ulp="", absolute_error=""
)
device = opconform.jax.Device(
    "jax",
    device=options["device"],
    ulp=parse_figures(options, "ulp"),
    absolute_error=parse_figures(options, "absolute_error"),
)
on_cpu = device.platform == "cpu"
if on_cpu:
    device.workers = os.cpu_count() or 1
device.memory.lacking = parse_dtypes(options, "lacks")

declared = parse_relaxed(options, "relaxations", FUNCTIONS)
# Accelerators shorten float32 factors by default. That stays on only if it is declared.
if not allows_tf32(declared, "matmul"):
    jax.config.update("jax_default_matmul_precision", "highest")

prober = opconform.jax.TracingProber(
    device,
    lacks_kernel,
    limits,
    [*(CPU_KERNELS if on_cpu else []), *declared],
    graph=False,
    probe=is_on(options, "probe"),
)
prober.offer(FUNCTIONS)
if prober.probe:
    device.claims = [claim for claim in device.claims if not never_works(claim)]
prober.offer_graphs()
