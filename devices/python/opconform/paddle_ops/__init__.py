"""Paddle's function for each op, with only its arguments translated."""

from opconform.paddle_ops import draws, elementwise, fourier, indexing, network, reduction, shape

FUNCTIONS = elementwise.OPS | reduction.OPS | shape.OPS | indexing.OPS | network.OPS
FUNCTIONS |= fourier.OPS | draws.OPS
