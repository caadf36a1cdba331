"""The ONNX operator for each op, with only its arguments translated."""

from __future__ import annotations

from opconform.claim import Function
from opconform.onnxruntime_ops import (
    draws,
    elementwise,
    fourier,
    indexing,
    network,
    reduction,
    sequence,
    shape,
    windows,
)

# NumPy computes a part of these, or they need an opset that the other nodes' kernels may not have.
_ALONE_ONLY = """
    take_along_axis index_put scatter_nd_add gather_nd masked_select nonzero unique
    dequantize_blocks max_pool2d.indices max_pool3d.indices cumprod remainder shift_left
    shift_right swiglu"""

ALONE_ONLY = (*_ALONE_ONLY.split(), *sequence.OPS, *fourier.OPS, *draws.OPS)
"""The ops that cannot be part of a model of several nodes."""


def functions() -> dict[str, Function]:
    tables = elementwise.OPS | reduction.OPS | shape.OPS | indexing.OPS | windows.OPS
    return tables | network.OPS | sequence.OPS | fourier.OPS | draws.OPS
