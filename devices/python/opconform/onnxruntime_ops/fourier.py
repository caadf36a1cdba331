"""Fourier transforms. ONNX keeps the components of a complex number along a last axis."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from opconform.claim import Function
from opconform.errors import Unsupported
from opconform.onnxruntime_ops.node import Array, run


def transform(x: Array, n: int | None, axis: int, norm: str, inverse: bool, onesided: bool) -> Any:
    if norm != "backward":
        raise Unsupported("DFT scales only its inverse")
    components = np.ascontiguousarray(x)[..., None].view(x.real.dtype)
    result = run("DFT", components, n, axis % x.ndim, inverse=inverse, onesided=onesided)
    is_real = inverse and onesided
    return (result if is_real else result.view(np.result_type(x, np.complex64)))[..., 0]


OPS: dict[str, Function] = {
    "fft": partial(transform, inverse=False, onesided=False),
    "ifft": partial(transform, inverse=True, onesided=False),
    "rfft": partial(transform, inverse=False, onesided=True),
    "irfft": partial(transform, inverse=True, onesided=True),
}
