"""Random ops."""

from __future__ import annotations

from typing import Any

import numpy as np

from opconform.axes import Ints
from opconform.claim import Function
from opconform.errors import Unsupported
from opconform.onnxruntime_ops.node import Array, at_most, constant, run


def draw(operator: str, *inputs: Array, seed: int, **attributes: Any) -> Any:
    """The seed is a float32 attribute. ONNX Runtime has no generators for later opsets."""
    return run(operator, *inputs, seed=float(seed % 2**24), opset=at_most(21), **attributes)


def generate(operator: str, shape: Ints, dtype: str, **attributes: Any) -> Any:
    """The shape comes from an input, as an empty list has no type to give an attribute."""
    return draw(f"{operator}Like", np.zeros(shape, dtype), **attributes)


def dropout(x: Array, p: float, training: bool, seed: int) -> Any:
    if p == 1:
        raise Unsupported("the ratio of ONNX's Dropout is below 1")
    ratio = constant(p, np.float64 if x.dtype == np.float64 else np.float32)
    return run("Dropout", x, ratio, constant(training, np.bool_), seed=seed)


OPS: dict[str, Function] = {
    "uniform": lambda **attributes: generate("RandomUniform", **attributes),
    "normal": lambda std, **attributes: generate("RandomNormal", scale=std, **attributes),
    "bernoulli": lambda p, seed: draw("Bernoulli", p, seed=seed),
    "dropout": dropout,
}
