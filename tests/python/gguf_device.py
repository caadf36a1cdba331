"""ggml's weights as the gguf package decodes them, times activations that may be quantised."""

import gguf
import numpy as np
import opconform

options = opconform.read_options(activations="exact", relaxations="", factor="1")
device = opconform.Device("gguf", dense=True, relaxations=options["relaxations"].split())
np.seterr(all="ignore")


@device.forward("ggml_dequantize", ["uint8"])
def dequantize(weight, format):
    kind = gguf.GGMLQuantizationType[format]
    if weight.size == 0:
        return np.zeros(gguf.quants.quant_shape_from_byte_shape(weight.shape, kind), np.float32)
    return gguf.dequantize(weight, kind)


def in_blocks(x, size, to_code):
    """With a float32 scale for each block, as in Q8_K."""
    blocks = x.reshape(-1, size)
    inverse = np.float32(127) / np.abs(blocks).max(1, keepdims=True)
    codes = to_code(np.nan_to_num(blocks * inverse, posinf=0, neginf=0))
    return (codes * (1 / inverse)).reshape(x.shape)


def as_ggml_does(x, format):
    if format == "Q4_K":
        return in_blocks(x, 256, np.rint)
    kind = gguf.GGMLQuantizationType.Q8_0
    return gguf.dequantize(gguf.quantize(x, kind), kind)


ACTIVATIONS = {
    "exact": lambda x, format: x,
    "quantized": as_ggml_does,
    "truncated": lambda x, format: in_blocks(x, 256 if format == "Q4_K" else 32, np.trunc),
    "by_rows": lambda x, format: in_blocks(x, x.shape[-1], np.rint),
}


@device.forward("ggml_matmul", ["float16", "float32"])
def matmul(x, weight, format):
    single = x.astype(np.float32)
    activations = ACTIVATIONS[options["activations"]](single, format) if x.size else single
    product = activations @ dequantize(weight, format).T
    return (product * np.float32(options["factor"])).astype(x.dtype)
