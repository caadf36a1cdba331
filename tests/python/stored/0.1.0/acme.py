"""The device that the files beside it are about. Its float16 atan is 2 ULP off from 2 to 4."""

import numpy as np
import opconform

device = opconform.Device("acme")
np.seterr(all="ignore")


@device.forward("atan", dtypes=["float32"])
def atan(x):
    return np.arctan(x.astype(np.float64)).astype(np.float32)


@device.forward("atan", dtypes=["float16"])
def wrong_atan(x):
    y = np.arctan(x.astype(np.float64))
    return np.where((x >= 2) & (x < 4), y + 0.002, y).astype(np.float16)


@device.forward("bias_add", dtypes=["float32"])
def bias_add(x, bias):
    return x + bias


@device.forward("add_relu", dtypes=["float32"])
def add_relu(x, bias):
    return np.maximum(x + bias, np.float32(0))
