"""The map from ATen's ops to the catalogue's. Each rule says one ATen op as calls of ours."""

from opconform.aten import (
    activations,
    attention,
    draws,
    elementwise,
    indexing,
    layers,
    products,
    reduction,
    shape,
    windows,
)

__all__ = [
    "activations",
    "attention",
    "draws",
    "elementwise",
    "indexing",
    "layers",
    "products",
    "reduction",
    "shape",
    "windows",
]
