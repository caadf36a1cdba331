"""Casts by ml_dtypes, block formats by torchao, and products as real kernels form them."""

import functools

import ml_dtypes
import numpy as np
import opconform
from opconform.dtypes import ALL

ELEMENTS = [
    "int8",
    "float8_e4m3fn",
    "float8_e5m2",
    "float8_e4m3fnuz",
    "float8_e5m2fnuz",
    "float6_e2m3fn",
    "float6_e3m2fn",
    "float4_e2m1fn",
]
REAL = [name for name in ALL if not name.startswith("complex")]
FLOATS = ["float16", "bfloat16", "float32"]

options = opconform.read_options(unit="exact", weights="exact", relaxations="")
device = opconform.Device("mine", relaxations=options["relaxations"])
np.seterr(all="ignore")


def rounded_once(x, dtype):
    """ml_dtypes goes through float32. Rounding to odd there keeps that from mattering."""
    exact = x.astype(np.longdouble)
    if dtype in ("float32", "float64"):
        return exact.astype(dtype)
    near = exact.astype(np.float32)
    is_even = near.view(np.uint32) % 2 == 0
    towards = np.where(exact > near, np.inf, -np.inf).astype(np.float32)
    return np.where((near != exact) & is_even, np.nextafter(near, towards), near).astype(dtype)


@device.forward("cast", REAL)
def cast(x, to):
    is_integer = "int" in x.dtype.name or x.dtype == bool
    if x.dtype.name not in ("uint64", "int64"):
        x = x.astype(np.int64 if is_integer else np.float64)
    if "float" in to:
        return rounded_once(x, to)
    return x.astype(np.int8).astype(to) if to.endswith("int4") else x.astype(to)


def spread(scales, shape, block):
    scales = scales.astype(np.float64)
    for axis in (0, 1):
        scales = scales.take(np.arange(shape[axis]) // (block[axis] or shape[axis] or 1), axis)
    return scales


def by_torchao(x, tensor_scale, to, width, rule):
    import torch
    from torchao.prototype.mx_formats import constants, mx_tensor, nvfp4_tensor

    padded = torch.tensor(np.pad(x, ((0, 0), (0, -x.shape[1] % width)))).contiguous()
    if width == 16:
        whole = None if tensor_scale is None else torch.tensor(tensor_scale)
        scales, codes = nvfp4_tensor.nvfp4_quantize(padded, 16, whole)
    else:
        dtype = {
            "float4_e2m1fn": torch.float4_e2m1fn_x2,
            "float6_e2m3fn": constants.DTYPE_FP6_E2M3,
            "float6_e3m2fn": constants.DTYPE_FP6_E3M2,
        }.get(to) or getattr(torch, to)
        mode = mx_tensor.ScaleCalculationMode[rule.upper()]
        scales, codes = mx_tensor.to_mx(padded, dtype, width, mode)
    codes = codes.view(torch.uint8).numpy().reshape(len(x), -1)
    if to == "float4_e2m1fn":
        codes = np.stack([codes & 15, codes >> 4], -1).reshape(len(x), -1)
    return codes[:, : x.shape[1]].view(to), scales.view(torch.uint8).numpy().reshape(len(x), -1)


@device.forward("quantize_blocks", FLOATS, min_extent=1)
def quantize_blocks(x, tensor_scale, to, scale_dtype, block, rule):
    x = x.astype(np.float32)
    if scale_dtype != "float32":
        elements, scales = by_torchao(x, tensor_scale, to, block[1], rule)
        return elements, scales.view(scale_dtype)
    amax = np.abs(x)
    for axis in (0, 1):
        starts = np.arange(0, x.shape[axis], block[axis] or x.shape[axis])
        amax = np.maximum.reduceat(amax, starts, axis)
    largest = np.float32(127 if to == "int8" else ml_dtypes.finfo(to).max)
    amax = np.maximum(amax, np.float32(1e-12))
    steps = x * spread(largest / amax, x.shape, block).astype(np.float32)
    steps = steps.clip(-largest, largest)
    return (np.rint(steps) if to == "int8" else steps).astype(to), amax * (1 / largest)


@device.forward("dequantize_blocks", ELEMENTS)
def dequantize_blocks(elements, scales, tensor_scale, block, to):
    values = elements.astype(np.float64) * spread(scales, elements.shape, block)
    return rounded_once(values * (1 if tensor_scale is None else tensor_scale), to)


def product_in_13_bits(a, b, step):
    """Each step aligns its products and the total to their largest exponent, and cuts each."""

    def exponents(x, least):
        return np.where(x == 0, -200, np.maximum(np.frexp(x)[1] - 1, least))

    def cut(x, exponent):
        return np.ldexp(np.trunc(np.ldexp(x, 13 - exponent)), exponent - 13)

    least = [ml_dtypes.finfo(x.dtype).minexp for x in (a, b)]
    a, b = a.astype(np.float64)[:, None], b.astype(np.float64).T[None]
    total = np.zeros((a.shape[0], b.shape[1]))
    for first in range(0, a.shape[2], step):
        x, y = a[..., first : first + step], b[..., first : first + step]
        top = (exponents(x, least[0]) + exponents(y, least[1])).max(-1)
        top = np.maximum(top, exponents(total, -126))
        total = cut(x * y, top[..., None]).sum(-1) + cut(total, top)
        total = cut(total, exponents(total, -126))
    return total


@device.forward("scaled_matmul", ELEMENTS)
def scaled_matmul(a, b, a_scale, b_scale, bias, tensor_scale, a_block, b_block, to):
    multiply = {
        "exact": lambda x, y: x.astype(np.float64) @ y.astype(np.float64),
        "ada": functools.partial(product_in_13_bits, step=16),
        "hopper": functools.partial(product_in_13_bits, step=32),
    }[options["unit"]]
    a_scale, b_scale = spread(a_scale, a.shape, a_block), spread(b_scale, b.shape, b_block)
    depth = np.gcd(a_block[1], b_block[0]) or max(a.shape[1], 1)
    total = np.zeros((a.shape[0], b.shape[1]), np.float32)
    for k in range(0, a.shape[1], depth):
        part = multiply(a[:, k : k + depth], b[k : k + depth]).astype(np.float32)
        total += part * (a_scale[:, k, None] * b_scale[k]).astype(np.float32)
    total *= 1 if tensor_scale is None else tensor_scale
    return (total if bias is None else total + bias.astype(np.float32)).astype(to)


def dequantized(weight, scales, zeros, group):
    levels = weight.astype(np.float64)
    levels -= 0 if zeros is None else spread(zeros, weight.shape, (group, 1))
    values = levels * spread(scales, weight.shape, (group, 1))
    return values.astype(scales.dtype if options["weights"] == "narrow" else np.float64)


def with_zeros_apart(x, weight, scales, zeros, group):
    total = np.zeros((len(x), weight.shape[1]), np.float32)
    for index, k in enumerate(range(0, len(weight), group or len(weight) or 1)):
        rows = slice(k, k + (group or len(weight)))
        part = x[:, rows] @ weight[rows].astype(np.float32)
        part -= x[:, rows].sum(1, keepdims=True) * zeros[index].astype(np.float32)
        total += part * scales[index].astype(np.float32)
    return total


@device.forward("weight_only_matmul", FLOATS)
def weight_only_matmul(x, weight, scales, zeros, bias, group):
    if options["weights"] == "apart" and zeros is not None and np.isfinite(x).all():
        total = with_zeros_apart(x.astype(np.float32), weight, scales, zeros, group)
    else:
        total = x.astype(np.float64) @ dequantized(weight, scales, zeros, group).astype(np.float64)
    return rounded_once(total if bias is None else total + bias.astype(float), x.dtype.name)


@device.backward("weight_only_matmul", FLOATS)
def weight_only_matmul_backward(grads, inputs, _, group):
    x, weight, scales, zeros, _ = inputs
    g = grads[0].astype(np.float64)
    of_x = g @ dequantized(weight, scales, zeros, group).astype(np.float64).T
    return rounded_once(of_x, x.dtype.name), None, None, None, rounded_once(g.sum(0), x.dtype.name)
