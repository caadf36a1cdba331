"""PyTorch's function for each op, with only its arguments translated."""

from __future__ import annotations

import torch

from opconform.claim import Function
from opconform.torch_ops import (
    draws,
    elementwise,
    extensions,
    fourier,
    indexing,
    layers,
    low_precision,
    network,
    optimizer,
    reduction,
    shape,
)


def functions(device: torch.device) -> dict[str, Function]:
    """`device` is where the ops that have no input put their result."""
    tables = elementwise.OPS | reduction.OPS | shape.OPS | indexing.OPS | network.OPS
    tables |= layers.OPS | low_precision.OPS | optimizer.OPS | fourier.OPS | extensions.OPS
    return tables | shape.creation_ops(device) | draws.random_ops(device)
