"""The layers of neural networks."""

import math

import numpy as np

from onnx_translation.calls import TRANSLATIONS, call, need, translates, with_outputs

TRANSLATIONS |= {
    "Softmax": lambda x, axis=-1: call("softmax", x, axis=axis),
    "LogSoftmax": lambda x, axis=-1: call("log_softmax", x, axis=axis),
    "LayerNormalization": lambda *inputs, **attributes: call("layer_norm", *inputs, **attributes),
    "RMSNormalization": lambda *inputs, **attributes: call("rms_norm", *inputs, **attributes),
    "GroupNormalization": lambda *inputs, num_groups, epsilon=1e-5: call(
        "group_norm", *inputs, groups=num_groups, epsilon=epsilon
    ),
    "InstanceNormalization": lambda *inputs, epsilon=1e-5: call(
        "group_norm", *inputs, groups=inputs[0].shape[1], epsilon=epsilon
    ),
    "BatchNormalization": lambda x, weight, bias, mean, variance, epsilon=1e-5, training_mode=0: (
        call(
            "batch_norm",
            x,
            mean,
            variance,
            weight,
            bias,
            epsilon=epsilon,
            training=bool(training_mode),
        )
    ),
    "GlobalAveragePool": lambda x: call("adaptive_avg_pool2d", x, size=[1, 1]),
}


@translates("Gemm")
def gemm(a, b, c=None, alpha=1.0, beta=1.0, transA=0, transB=0):
    if c is None and alpha == 1:
        return call("matmul", a, b, transpose_x=bool(transA), transpose_y=bool(transB))
    need(c is not None, "ours scales only with an addend")
    need(a.ndim == b.ndim == 2, "ours adds only to a product of matrices")
    return call("addmm", c, a.T if transA else a, b.T if transB else b, alpha=alpha, beta=beta)


def window(x, kernel, pads=None, strides=None, auto_pad="NOTSET"):
    rank = x.ndim - 2
    strides = strides or [1] * rank
    pads = pads or [0] * 2 * rank
    if auto_pad.startswith("SAME"):
        axes = zip(x.shape[2:], kernel, strides, strict=True)
        totals = [max((math.ceil(n / s) - 1) * s + k - n, 0) for n, k, s in axes]
        pads = [total // 2 for total in totals] + [total - total // 2 for total in totals]
    need(pads[:rank] == pads[rank:], "our padding is symmetric")
    return {"stride": strides, "padding": pads[:rank]}


def convolution(op, x, weight, bias, kernel_shape=None, dilations=None, group=1, **more):
    geometry = window(x, weight.shape[2:], **more)
    return call(op, x, weight, bias, dilation=dilations or 1, groups=group, **geometry)


@translates("Conv")
def conv(x, weight, bias=None, **more):
    return convolution(f"conv{x.ndim - 2}d", x, weight, bias, **more)


@translates("ConvTranspose")
def conv_transpose(x, weight, bias=None, output_padding=0, output_shape=None, **more):
    need(not output_shape and "auto_pad" not in more, "ours is given its padding")
    translated = convolution(f"conv_transpose{x.ndim - 2}d", x, weight, bias, **more)
    translated.attributes["output_padding"] = output_padding
    return translated


@translates("Col2Im")
def col2im(x, image_shape, block_shape, dilations=None, **more):
    need(len(image_shape) == 2, "ours has two spatial dimensions")
    geometry = window(np.empty((0, 0, *image_shape)), block_shape, **more)
    return call(
        "fold", x, size=image_shape, kernel=block_shape, dilation=dilations or 1, **geometry
    )


def pool(op, x, kernel_shape, ceil_mode=0, pads=None, strides=None, auto_pad="NOTSET", **more):
    need(x.ndim in (4, 5), "ours has two or three spatial dimensions")
    geometry = window(x, kernel_shape, pads, strides, auto_pad)
    halves = zip(geometry["padding"], kernel_shape, strict=True)
    need(all(2 * pad <= size for pad, size in halves), "our padding is at most half the kernel")
    ceil_mode = bool(ceil_mode) and auto_pad == "NOTSET"
    name = f"{op}{x.ndim - 2}d"
    return call(name, x, kernel=kernel_shape, ceil_mode=ceil_mode, **geometry, **more)


@translates("MaxPool")
def max_pool(x, dilations=None, storage_order=0, **more):
    return pool("max_pool", x, dilation=dilations or 1, **more)


@translates("AveragePool")
def average_pool(x, dilations=(1,), count_include_pad=0, **more):
    need(set(dilations) == {1}, "ours has no dilation")
    return pool("avg_pool", x, count_include_pad=bool(count_include_pad), **more)


@translates("Upsample")
def upsample(x, scales, mode):
    return resize(
        x, None, scales, coordinate_transformation_mode="asymmetric", nearest_mode="floor"
    )


@translates("Resize")
def resize(x, region, scales=None, sizes=None, mode="nearest", **more):
    coordinates = more.pop("coordinate_transformation_mode", "half_pixel")
    if mode == "nearest":
        rule = coordinates, more.pop("nearest_mode", "round_prefer_floor")
        need(rule == ("asymmetric", "floor"), "our nearest takes floor(i * scale)")
    else:
        need(coordinates in ("half_pixel", "align_corners"), "ours has two coordinate rules")
    need(not more, "ours has no such attribute")
    sizes = x.shape * scales.astype(float) if sizes is None else sizes
    need((sizes % 1 == 0).all(), "our scale is the ratio of whole sizes")
    return call(
        "interpolate",
        x,
        size=sizes[2:].astype(int),
        mode=mode if mode == "nearest" else f"bi{mode}",
        align_corners=coordinates == "align_corners",
    )


@translates("GridSample")
def grid_sample(x, grid, mode="linear", padding_mode="zeros", align_corners=0):
    need(x.ndim == 4 and mode != "cubic", "ours is bilinear or nearest, in two dimensions")
    return call(
        "grid_sample",
        x,
        grid,
        mode="bilinear" if mode == "linear" else mode,
        padding_mode=padding_mode,
        align_corners=bool(align_corners),
    )


@translates("SoftmaxCrossEntropyLoss")
def cross_entropy(logits, target, weight=None, **attributes):
    need(weight is None, "ours has no class weights")
    rows = np.moveaxis(logits, 1, -1).reshape(-1, logits.shape[1])
    return with_outputs(
        call("cross_entropy", rows, target.ravel(), **attributes),
        lambda outputs: [outputs[0].ravel() if outputs[0].ndim else outputs[0]],
    )


def split_heads(x, heads):
    return x if x.ndim == 4 else x.reshape(*x.shape[:2], heads, -1).swapaxes(1, 2)


@translates("Attention")
def attention(q, k, v, mask=None, *cache, is_causal=0, scale=None, **more):
    need(not cache, "ours has no cache")
    heads, shared_heads = more.pop("q_num_heads", None), more.pop("kv_num_heads", None)
    more.pop("qk_matmul_output_mode", None)
    need(not more, "ours has no such attribute")
    operands = split_heads(q, heads), split_heads(k, shared_heads), split_heads(v, shared_heads)
    return with_outputs(
        call("attention", *operands, mask, causal=bool(is_causal), scale=scale),
        lambda outputs: [split_heads(outputs[0], heads)],
    )


@translates("RotaryEmbedding")
def rotary_embedding(x, cos, sin, positions=None, interleaved=0, num_heads=0, **part):
    need(not part, "ours turns the whole width")
    if positions is not None:
        cos, sin = cos[positions], sin[positions]
    # ONNX has angles for each batch, and we share them: so only the first batch is compared.
    return with_outputs(
        call("rope", split_heads(x, num_heads)[:1], cos[0], sin[0], interleaved=bool(interleaved)),
        lambda outputs: [split_heads(outputs[0], num_heads)[:1]],
    )
