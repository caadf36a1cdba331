"""Matrix products, distances and Fourier transforms."""

from __future__ import annotations

from typing import Any

from torch import Tensor

from opconform.aten.elementwise import add
from opconform.aten.rules import Number, call, cast, rule, scaled
from opconform.workload import need

# By ATen's code for the divisor of a transform: none, the root of the length, the length.
_FORWARD_NORMS = ("backward", "ortho", "forward")
_INVERSE_NORMS = ("forward", "ortho", "backward")
_NEVER_BY_MATMUL = 2


def _is_transposed(x: Tensor) -> bool:
    return x.ndim > 1 and not x.is_contiguous() and x.mT.is_contiguous()


@rule("mm bmm mv dot", "matmul")
def matmul(x: Tensor, y: Tensor) -> Any:
    """With the flags, a device that takes no strides still gets a weight as it lies in memory."""
    flip_x, flip_y = _is_transposed(x), _is_transposed(y)
    operands = x.mT if flip_x else x, y.mT if flip_y else y
    return call("matmul", *operands, transpose_x=flip_x, transpose_y=flip_y)


@rule("addmm", "addmm")
def addmm(c: Tensor, x: Tensor, y: Tensor, beta: Number = 1, alpha: Number = 1) -> Any:
    return call("addmm", c, x, y, alpha=alpha, beta=beta)


@rule("baddbmm addmv", "matmul mul add")
def baddbmm(c: Tensor, x: Tensor, y: Tensor, beta: Number = 1, alpha: Number = 1) -> Any:
    if not (x.is_floating_point() or x.is_complex()):
        beta, alpha = int(beta), int(alpha)
    product = scaled(matmul(x, y), alpha)
    return product if beta == 0 else add(product, c, beta)


@rule("_grouped_mm", "grouped_matmul")
def grouped_mm(x: Tensor, weight: Tensor, ends: Tensor | None, bias: Any, dtype: Any) -> Any:
    need(x.ndim == 2 and weight.ndim == 3 and bias is None, "groups that are not of rows")
    return cast(call("grouped_matmul", x, weight, ends), dtype)


@rule("_cdist_forward", "cdist")
def cdist(x: Tensor, y: Tensor, p: float, mode: int | None) -> Any:
    return call("cdist", x, y, p=p, allow_matmul=mode != _NEVER_BY_MATMUL)


rule("_euclidean_dist", "cdist")(lambda x, y: cdist(x, y, 2.0, None))
rule("_pdist_forward", "pdist")(lambda x, p: call("pdist", x, p=p))


@rule("_fft_c2c", "fft ifft")
def fft(x: Tensor, dims: list[int], divisor: int, forward: bool) -> Any:
    op, norms = ("fft", _FORWARD_NORMS) if forward else ("ifft", _INVERSE_NORMS)
    for dim in dims:
        x = call(op, x, n=None, axis=dim, norm=norms[divisor])
    return x


@rule("_fft_r2c", "rfft fft complex full")
def rfft(x: Tensor, dims: list[int], divisor: int, onesided: bool) -> Any:
    if not onesided:
        return fft(cast(x, x.dtype.to_complex()), dims, divisor, True)
    half = call("rfft", x, n=None, axis=dims[-1], norm=_FORWARD_NORMS[divisor])
    return fft(half, dims[:-1], divisor, True)


@rule("_fft_c2r", "irfft ifft")
def irfft(x: Tensor, dims: list[int], divisor: int, length: int) -> Any:
    x = fft(x, dims[:-1], divisor, False)
    return call("irfft", x, n=length, axis=dims[-1], norm=_INVERSE_NORMS[divisor])
