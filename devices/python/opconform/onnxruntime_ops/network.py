"""Products, normalisations and losses."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from opconform.claim import Function
from opconform.errors import Unsupported
from opconform.onnxruntime_ops.node import Array, at_least, element_type, matrices_transposed, run


def matmul(x: Array, y: Array, transpose_x: bool, transpose_y: bool) -> Any:
    """Only Gemm transposes, and it takes only matrices."""
    if (transpose_x or transpose_y) and x.ndim == y.ndim == 2 and x.dtype.kind == "f":
        return run("Gemm", x, y, transA=transpose_x, transB=transpose_y)
    x = matrices_transposed(x) if transpose_x and x.ndim > 1 else x
    y = matrices_transposed(y) if transpose_y and y.ndim > 1 else y
    return run("MatMul", x, y)


def given_or_full(operand: Array | None, shape: Sequence[int], value: int, dtype: Any) -> Array:
    """For an operand that is optional in the op, and required in ONNX."""
    return np.full(shape, value, dtype) if operand is None else operand


def stash_type(x: Array) -> int:
    """The dtype of a normalisation's statistics, which by default is float32 even for float64."""
    return element_type(np.float64 if x.dtype == np.float64 else np.float32)


def same_dtypes(*operands: Array | None) -> None:
    if len({operand.dtype for operand in operands if operand is not None}) > 1:
        raise Unsupported("the ONNX operator takes operands of one dtype")


def layer_norm(
    x: Array, weight: Array | None, bias: Array | None, axis: int, epsilon: float, outputs: int = 1
) -> Any:
    same_dtypes(x, weight, bias)
    if outputs > 1 and x.dtype == np.float64:
        raise NotImplementedError("LayerNormalization gives no float64 statistics")
    weight = given_or_full(weight, x.shape[axis:], 1, x.dtype)
    return run("LayerNormalization", x, weight, bias, axis=axis, epsilon=epsilon, outputs=outputs)


def rms_norm(x: Array, weight: Array | None, axis: int, epsilon: float) -> Any:
    same_dtypes(x, weight)
    return run(
        "RMSNormalization",
        *(x, given_or_full(weight, x.shape[axis:], 1, x.dtype)),
        axis=axis,
        epsilon=epsilon,
        stash_type=stash_type(x),
        opset=at_least(23),
    )


def per_channel(x: Array, weight: Array | None, bias: Array | None) -> list[Array]:
    dtype = next(operand.dtype for operand in (weight, bias, x) if operand is not None)
    channels = x.shape[1:2]
    return [given_or_full(weight, channels, 1, dtype), given_or_full(bias, channels, 0, dtype)]


def group_norm(
    x: Array, weight: Array | None, bias: Array | None, groups: int, epsilon: float
) -> Any:
    same_dtypes(x, weight, bias)
    return run(
        "GroupNormalization",
        *(x, *per_channel(x, weight, bias)),
        num_groups=groups,
        epsilon=epsilon,
        stash_type=stash_type(x),
    )


def batch_norm(
    x: Array,
    mean: Array,
    variance: Array,
    weight: Array | None,
    bias: Array | None,
    epsilon: float,
    training: bool,
) -> Any:
    operands = x, *per_channel(x, weight, bias), mean, variance
    if training:
        # In a larger model the runtime updates the given statistics in place. This keeps them.
        settings: dict[str, Any] = {"epsilon": epsilon, "momentum": 1.0, "training_mode": 1}
        return run("BatchNormalization", *operands, outputs=3, **settings)[0]
    return run("BatchNormalization", *operands, epsilon=epsilon)


def cross_entropy(logits: Array, target: Array, label_smoothing: float, **same_names: Any) -> Any:
    if label_smoothing:
        raise Unsupported("ONNX has no label smoothing")
    return run("SoftmaxCrossEntropyLoss", logits, target, **same_names)


OPS: dict[str, Function] = {
    "matmul": matmul,
    "addmm": lambda c, x, y, alpha, beta: run("Gemm", x, y, c, alpha=alpha, beta=beta),
    "softmax": partial(run, "Softmax"),
    "log_softmax": partial(run, "LogSoftmax"),
    "layer_norm": layer_norm,
    "layer_norm.statistics": partial(layer_norm, outputs=3),
    "rms_norm": rms_norm,
    "group_norm": group_norm,
    "batch_norm": batch_norm,
    "cross_entropy": cross_entropy,
    "nll_loss": partial(run, "NegativeLogLikelihoodLoss"),
}
