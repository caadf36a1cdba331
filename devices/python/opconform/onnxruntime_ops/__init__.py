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


def functions() -> dict[str, Function]:
    tables = elementwise.OPS | reduction.OPS | shape.OPS | indexing.OPS | windows.OPS
    return tables | network.OPS | sequence.OPS | fourier.OPS | draws.OPS
