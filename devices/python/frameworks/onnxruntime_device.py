"""ONNX Runtime as a device. Each op is one ONNX operator, with only its arguments translated."""

from __future__ import annotations

import importlib.util
import os
import re

import opconform
from opconform.claim import ClaimKeywords
from opconform.errors import missing_package
from opconform.probing import Prober
from opconform.relaxed import RelaxedCells, parse_relaxed
from opconform.settings import is_on, parse_dtypes, parse_figures

# This is read on import.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime

# The models are built with it, and onnxruntime does not depend on it.
if importlib.util.find_spec("onnx") is None:
    raise opconform.Unavailable(missing_package("onnx"))

import opconform.onnxruntime
from opconform import onnxruntime_ops
from opconform.dtypes import ALL
from opconform.onnxruntime_ops.model import WholeModelError

# The translations use attributes and inputs that came with this opset or earlier.
OLDEST_OPSET = 21

NEED_AN_AXIS = """
    cumsum cumprod topk sort sort.indices argsort softmax log_softmax layer_norm
    layer_norm.statistics rms_norm flip slice pad one_hot take_along_axis put_along_axis"""

# Calls that the ONNX operator has no way to express.
LIMITS: dict[str, ClaimKeywords] = {
    **{op: {"min_rank": 1} for op in NEED_AN_AXIS.split()},
    **{op: {"attribute_values": {"norm": ["backward"]}} for op in ("fft", "ifft", "rfft", "irfft")},
    "vector_norm": {"attribute_values": {"ord": [1, 2]}},
    "cross_entropy": {"attribute_values": {"label_smoothing": [0]}},
    "gated_delta_rule": {"attribute_values": {"normalize": [False]}},
    "cast": {"attribute_values": {"to": ALL}},
}

CPU_KERNELS = [
    # They subtract 1 from exp(x).
    RelaxedCells("approximate_math", "forward", "float16 float32", "elu selu"),
    # The kernel for AVX2 gives no subnormal results.
    RelaxedCells("flush_subnormals", "forward", "float32", "softmax"),
    # The scores, the log-probabilities and the quotient are stored in float16.
    RelaxedCells("narrow_intermediates", "forward", "float16", "attention cross_entropy quantize"),
]

# MLAS's sigmoid and tanh are quotients of polynomials. That of tanh exceeds the spec's figure only
# where its numerator is subnormal. The recurrent cells have functions of their own.
FLOAT32_ABSOLUTE_ERRORS = {
    **{op: {"sigmoid": 1.5e-7} for op in ("sigmoid", "silu", "swiglu", "causal_conv1d")},
    **{op: {"tanh": 2e-43} for op in ("tanh", "mish")},
    **{op: {"sigmoid": 2.4e-7, "tanh": 7e-7} for op in ("lstm_cell", "gru_cell")},
}
CPU_ABSOLUTE_ERRORS = {
    "float16": FLOAT32_ABSOLUTE_ERRORS,
    "float32": FLOAT32_ABSOLUTE_ERRORS,
    "float64": {
        **{op: {"sigmoid": 2.3e-16} for op in ("sigmoid", "silu", "swiglu")},
        **{op: {op: 7e-16} for op in ("sin", "cos")},
    },
}

NO_KERNEL = re.compile(
    "NOT_IMPLEMENTED|Type Error: Type '.*' of input parameter .* is invalid"
    "|is not currently registered or supported|Unsupported value attribute datatype"
    "|does not support double yet|data type is not supported with"
    "|ValidateOpsetForDomain|Unsupported model IR version"
    "|fallback to CPU EP has been explicitly disabled"
)


def limits(op: str, dtype: str, direction: str) -> ClaimKeywords:
    figures = CPU_ABSOLUTE_ERRORS.get(dtype, {}).get(op) if on_cpu else None
    if figures is None:
        return LIMITS.get(op, {})
    # A claim's figure would replace the one in the options.
    return {**LIMITS.get(op, {}), "absolute_error": {**figures, **device.absolute_error}}


def lacks_kernel(error: Exception) -> bool:
    if isinstance(error, WholeModelError):
        return False
    return isinstance(error, NotImplementedError) or NO_KERNEL.search(str(error)) is not None


def parse_opset(text: str) -> int:
    if not text.isdecimal() or int(text) < OLDEST_OPSET:
        raise opconform.InvalidOption(f'opset must be {OLDEST_OPSET} or more, not "{text}"')
    return int(text)


options = opconform.read_options(
    provider="cpu", opset="24", probe="on", lacks="", relaxations="", ulp="", absolute_error=""
)
onnxruntime.set_default_logger_severity(4)

device = opconform.onnxruntime.Device(
    "onnxruntime",
    provider=options["provider"],
    opset=parse_opset(options["opset"]),
    ulp=parse_figures(options, "ulp"),
    absolute_error=parse_figures(options, "absolute_error"),
)
on_cpu = device.provider == "cpu"
if on_cpu:
    device.workers = os.cpu_count() or 1
device.memory.lacking = parse_dtypes(options, "lacks")

functions = onnxruntime_ops.functions()
declared = parse_relaxed(options, "relaxations", functions)

prober = Prober(
    device,
    lacks_kernel,
    limits,
    [*(CPU_KERNELS if on_cpu else []), *declared],
    graph=False,
    probe=is_on(options, "probe"),
    eager_only=onnxruntime_ops.ALONE_ONLY,
    gradients=False,
)
prober.offer(functions)
prober.offer_graphs(dynamic=True)
