"""The layers of neural networks."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from opconform.onnx_ops.rules import Array, NodeCall, call, rule
from opconform.workload import need

Ints = Sequence[int]


def _with_extensions(names: str) -> str:
    return " ".join(f"{name} {name}.asymmetric" for name in names.split())


rule("Softmax", "softmax")(lambda x, axis=-1: call("softmax", x, axis=axis))
rule("LogSoftmax", "log_softmax")(lambda x, axis=-1: call("log_softmax", x, axis=axis))
for _name, _op in {"LayerNormalization": "layer_norm", "RMSNormalization": "rms_norm"}.items():
    rule(_name, _op)(lambda *inputs, op=_op, stash_type=1, **more: call(op, *inputs, **more))


@rule("GroupNormalization InstanceNormalization", "group_norm")
def group_norm(*inputs: Array, num_groups: int = 0, epsilon: float = 1e-5) -> NodeCall:
    return call("group_norm", *inputs, groups=num_groups or inputs[0].shape[1], epsilon=epsilon)


@rule("BatchNormalization", "batch_norm")
def batch_norm(
    *inputs: Array, epsilon: float = 1e-5, momentum: float = 0, training_mode: int = 0
) -> NodeCall:
    x, weight, bias, mean, variance = inputs
    ours = x, mean, variance, weight, bias
    return call("batch_norm", *ours, epsilon=epsilon, training=bool(training_mode))


@rule("GlobalAveragePool", "adaptive_avg_pool2d mean")
def global_average_pool(x: Array) -> NodeCall:
    if x.ndim == 4:
        return call("adaptive_avg_pool2d", x, size=[1, 1])
    return call("mean", x, axes=[*range(2, x.ndim)], keepdims=True)


@rule("Gemm", "addmm matmul")
def gemm(
    a: Array,
    b: Array,
    c: Array | None = None,
    alpha: float = 1.0,
    beta: float = 1.0,
    transA: int = 0,
    transB: int = 0,
) -> NodeCall:
    if c is None and alpha == 1:
        return call("matmul", a, b, transpose_x=bool(transA), transpose_y=bool(transB))
    need(c is not None, "a scale without an addend")
    need(a.ndim == b.ndim == 2, "an addend to what is no product of matrices")
    return call("addmm", c, a.T if transA else a, b.T if transB else b, alpha=alpha, beta=beta)


def _window(
    image: Ints,
    kernel: Ints,
    pads: Ints | None = None,
    strides: Ints | None = None,
    auto_pad: str = "NOTSET",
) -> dict[str, Ints]:
    rank = len(image)
    strides = strides or [1] * rank
    pads = pads or [0] * 2 * rank
    before, after = pads[:rank], pads[rank:]
    if auto_pad.startswith("SAME"):
        axes = zip(image, kernel, strides, strict=True)
        totals = [max((math.ceil(n / s) - 1) * s + k - n, 0) for n, k, s in axes]
        less, more = [total // 2 for total in totals], [total - total // 2 for total in totals]
        before, after = (less, more) if auto_pad == "SAME_UPPER" else (more, less)
    return {"stride": strides, "padding": before} | (
        {} if before == after else {"padding_end": after}
    )


def _windowed(op: str, window: dict[str, Ints], *inputs: Array | None, **more: Any) -> NodeCall:
    return call(op + (".asymmetric" if "padding_end" in window else ""), *inputs, **window, **more)


def _convolution(
    op: str,
    inputs: Sequence[Any],
    kernel_shape: Ints | None = None,
    dilations: Ints | None = None,
    group: int = 1,
    **more: Any,
) -> NodeCall:
    x, weight = inputs[:2]
    dilations = dilations or [1] * (x.ndim - 2)
    reach = [(size - 1) * step + 1 for size, step in zip(weight.shape[2:], dilations, strict=True)]
    window = _window(x.shape[2:], reach, **more)
    return _windowed(f"{op}{x.ndim - 2}d", window, *inputs, dilation=dilations, groups=group)


@rule("Conv", _with_extensions("conv1d conv2d conv3d"))
def conv(*inputs: Array, **more: Any) -> NodeCall:
    return _convolution("conv", inputs, **more)


@rule("ConvTranspose", _with_extensions("conv_transpose1d conv_transpose2d conv_transpose3d"))
def conv_transpose(
    *inputs: Array, output_padding: Any = 0, output_shape: Any = None, **more: Any
) -> NodeCall:
    need(not output_shape and more.get("auto_pad", "NOTSET") == "NOTSET", "padding to work out")
    mapped = _convolution("conv_transpose", inputs, **more)
    mapped.attributes["output_padding"] = output_padding
    return mapped


@rule("Col2Im", "fold", settings_from=1)
def col2im(x: Array, image: Any, block: Any, dilations: Any = None, **more: Any) -> NodeCall:
    need(len(image) == 2, "other than two spatial dimensions")
    window = _window(image, block, **more)
    need("padding_end" not in window, "padding that is not symmetric")
    return call("fold", x, size=image, kernel=block, dilation=dilations or 1, **window)


def _pool(
    op: str,
    x: Array,
    kernel_shape: Ints,
    ceil_mode: int = 0,
    pads: Ints | None = None,
    strides: Ints | None = None,
    auto_pad: str = "NOTSET",
    **more: Any,
) -> NodeCall:
    need(x.ndim in (4, 5), "other than two or three spatial dimensions")
    window = _window(x.shape[2:], kernel_shape, pads, strides, auto_pad)
    for side in ("padding", "padding_end"):
        halves = zip(window.get(side, ()), kernel_shape, strict=False)
        need(all(2 * pad <= size for pad, size in halves), "padding of over half the kernel")
    rounds_up = bool(ceil_mode) and auto_pad == "NOTSET"
    name = f"{op}{x.ndim - 2}d"
    return _windowed(name, window, x, kernel=kernel_shape, ceil_mode=rounds_up, **more)


@rule("MaxPool", _with_extensions("max_pool2d max_pool3d"))
def max_pool(x: Array, dilations: Any = None, storage_order: int = 0, **more: Any) -> NodeCall:
    is_same = more.get("auto_pad", "").startswith("SAME")
    need(not is_same or set(dilations or [1]) == {1}, "a dilation with padding to work out")
    return _pool("max_pool", x, dilation=dilations or 1, **more)


@rule("AveragePool", _with_extensions("avg_pool2d avg_pool3d"))
def average_pool(
    x: Array, dilations: Ints = (1,), count_include_pad: int = 0, **more: Any
) -> NodeCall:
    need(set(dilations) == {1}, "a dilation")
    return _pool("avg_pool", x, count_include_pad=bool(count_include_pad), **more)


@rule("Upsample", "interpolate", settings_from=1)
def upsample(x: Array, scales: Any, mode: str = "nearest") -> NodeCall:
    rounding = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
    return resize(x, None, scales, None, mode, **rounding)


@rule("Resize", "interpolate", settings_from=1)
def resize(
    x: Array, region: Any, scales: Any = None, sizes: Any = None, mode: str = "nearest", **more: Any
) -> NodeCall:
    coordinates = more.pop("coordinate_transformation_mode", "half_pixel")
    rounding = more.pop("nearest_mode", "round_prefer_floor")
    if mode == "nearest":
        need((coordinates, rounding) == ("asymmetric", "floor"), "another nearest pixel")
    else:
        need(coordinates in ("half_pixel", "align_corners"), f"the coordinates {coordinates}")
    need(more.pop("cubic_coeff_a", -0.75) == -0.75, "another cubic")
    need(not any(more.values()), f"the attributes {', '.join(more)}")
    sizes = np.multiply(x.shape, scales, dtype=float) if sizes is None else sizes
    need((sizes % 1 == 0).all(), "a scale that is not the ratio of the sizes")
    need(x.ndim == 4 and tuple(sizes[:2]) == x.shape[:2], "other than two spatial dimensions")
    return call(
        "interpolate",
        x,
        size=sizes[2:].astype(int),
        mode=mode if mode == "nearest" else f"bi{mode}",
        align_corners=coordinates == "align_corners",
    )


@rule("GridSample", "grid_sample")
def grid_sample(
    x: Array, grid: Array, mode: str = "linear", padding_mode: str = "zeros", align_corners: int = 0
) -> NodeCall:
    need(x.ndim == 4 and "cubic" not in mode, "a cubic, or other than two spatial dimensions")
    return call(
        "grid_sample",
        x,
        grid,
        mode="bilinear" if mode == "linear" else mode,
        padding_mode=padding_mode,
        align_corners=bool(align_corners),
    )


@rule("SoftmaxCrossEntropyLoss", "cross_entropy")
def cross_entropy(logits: Array, target: Array, weight: Any = None, **more: Any) -> NodeCall:
    need(weight is None, "class weights")
    rows = np.moveaxis(logits, 1, -1).reshape(-1, logits.shape[1])
    return call("cross_entropy", rows, target.ravel(), **more).giving(
        lambda outputs: [outputs[0].ravel() if outputs[0].ndim else outputs[0]]
    )


def _split_heads(x: Array, heads: int) -> Array:
    return x if x.ndim == 4 else x.reshape(*x.shape[:2], heads, -1).swapaxes(1, 2)


@rule("Attention", "attention")
def attention(
    q: Array,
    k: Array,
    v: Array,
    mask: Array | None = None,
    *cache: Array,
    is_causal: int = 0,
    scale: float | None = None,
    **more: Any,
) -> NodeCall:
    need(not cache, "a cache")
    heads, shared_heads = more.pop("q_num_heads", 0), more.pop("kv_num_heads", 0)
    more.pop("qk_matmul_output_mode", None)
    need(not any(more.values()), f"the attributes {', '.join(more)}")
    operands = _split_heads(q, heads), _split_heads(k, shared_heads), _split_heads(v, shared_heads)
    return call("attention", *operands, mask, causal=bool(is_causal), scale=scale).giving(
        lambda outputs: [_split_heads(outputs[0], heads)]
    )


@rule("RotaryEmbedding", "rope rope.positions")
def rotary_embedding(
    x: Array,
    cos: Array,
    sin: Array,
    positions: Array | None = None,
    interleaved: int = 0,
    num_heads: int = 0,
    rotary_embedding_dim: int = 0,
) -> NodeCall:
    need(not rotary_embedding_dim, "a part of the width")
    if positions is not None:
        inputs = _split_heads(x, num_heads), cos, sin, positions
        return call("rope.positions", *inputs, interleaved=bool(interleaved)).giving(
            lambda outputs: [_split_heads(outputs[0], num_heads)]
        )

    # ONNX has angles for each sequence, so the sequences are laid end to end.
    def joined(tokens: Array) -> Array:
        return np.concatenate(_split_heads(tokens, num_heads), axis=1)[None]

    angles = (table.reshape(-1, table.shape[-1]) for table in (cos, sin))
    return call("rope", joined(x), *angles, interleaved=bool(interleaved)).giving(
        lambda outputs: [joined(outputs[0])]
    )
