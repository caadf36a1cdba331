"""What one would write in place of opconform. Each function times itself."""

import re
import time
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

UNARY = """abs acos acosh asin asinh atan atanh ceil cos cosh digamma erf erfc erfinv exp exp2 expm1
    floor i0 lgamma log log10 log1p log2 neg reciprocal relu round rsqrt sigmoid sign sin sinh sqrt
    square tan tanh trunc"""
BINARY = "add atan2 copysign div fmod hypot logaddexp maximum minimum mul pow remainder sub"
OPS = UNARY.split() + BINARY.split()
DTYPES = ["float16", "bfloat16", "float32", "float64"]
NUMPY_BLOCK = 1 << 16
# NumPy is timed on one block in this many, evenly spread.
NUMPY_SAMPLING = 16


@dataclass
class Call:
    op: str
    dtype: torch.dtype
    shapes: list[tuple[int, ...]]

    @staticmethod
    def of(case_id: str) -> "Call":
        op, dtype, _, rest = case_id.split("/", 3)
        texts = re.findall(r"(?:^|/)(?:x|y|weight)=(\w+)", rest)
        shapes = [tuple(int(extent) for extent in re.findall(r"\d+", text)) for text in texts]
        return Call(op, getattr(torch, dtype), shapes)

    def inputs(self, **settings: Any) -> list[torch.Tensor]:
        return [torch.rand(shape, dtype=self.dtype, **settings) for shape in self.shapes]


def versions() -> str:
    return f"PyTorch {torch.__version__}, NumPy {np.__version__}"


def bare_loop(calls: list[Call]) -> float:
    """Makes inputs, runs torch in the dtype and in float64, and compares."""
    start = time.perf_counter()
    for call in calls:
        op, inputs = getattr(torch, call.op), call.inputs()
        want = op(*[x.double() for x in inputs])
        torch.allclose(op(*inputs).double(), want, rtol=1e-5, equal_nan=True)
    return time.perf_counter() - start


def gradcheck(calls: list[Call]) -> float:
    start = time.perf_counter()
    for call in calls:
        inputs = tuple(call.inputs(requires_grad=True))
        torch.autograd.gradcheck(getattr(torch, call.op), inputs, raise_exception=False)
    return time.perf_counter() - start


def square_product(extent: int) -> float:
    """The seconds that one float64 product takes on one core."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    x, y = (torch.rand(extent, extent, dtype=torch.float64) for _ in range(2))
    start = time.perf_counter()
    torch.matmul(x, y)
    seconds = time.perf_counter() - start
    torch.set_num_threads(threads)
    return seconds


def value_and_magnitude(call: Call) -> float:
    """The best of a few tries at a contraction and the sum of its terms' magnitudes."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    op = getattr(torch, call.op)
    x, y = (operand.double() for operand in call.inputs())
    times = []
    for _ in range(7):
        start = time.perf_counter()
        op(x, y)
        op(x.abs(), y.abs())
        times.append(time.perf_counter() - start)
    torch.set_num_threads(threads)
    return min(times)


def numpy_sweep() -> float:
    """Inputs per second, of finding float32 atan's worst error in ULPs."""
    firsts = range(0, 1 << 32, NUMPY_BLOCK * NUMPY_SAMPLING)
    start = time.perf_counter()
    with np.errstate(all="ignore"):
        for first in firsts:
            x = (np.arange(NUMPY_BLOCK, dtype=np.uint32) + np.uint32(first)).view(np.float32)
            got, want = np.arctan(x), np.arctan(x.astype(np.float64))
            np.max(np.abs(got - want) / np.spacing(np.abs(got)))
    return len(firsts) * NUMPY_BLOCK / (time.perf_counter() - start)
