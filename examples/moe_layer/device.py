"""A mixture of experts in NumPy. From the top of the source tree:

    build/bin/opconform run --specs examples/moe_layer --device examples/moe_layer/device.py

Each expert sees only its own tokens, and values are rounded to their dtype between the products.
"""

from typing import Any

import numpy as np
import opconform
from numpy.typing import NDArray

Array = NDArray[Any]

device = opconform.Device("experts")
np.seterr(all="ignore")


def product(left: Array, right: Array) -> Array:
    return np.asarray(left.astype(np.float32) @ right.astype(np.float32)).astype(left.dtype)


@device.forward("moe_layer", dtypes=["float16", "float32"])
def moe_layer(x: Array, logits: Array, gate: Array, up: Array, down: Array, k: int) -> Array:
    wide = logits.astype(np.float32)
    scores = np.exp(wide - wide.max(axis=1, keepdims=True))
    chosen = np.argsort(-scores, axis=1)[:, :k]
    weights = np.take_along_axis(scores, chosen, axis=1)
    weights /= weights.sum(axis=1, keepdims=True)
    out = np.zeros(x.shape, np.float32)
    for expert in range(len(gate)):
        tokens, ranks = np.nonzero(chosen == expert)
        gates = product(x[tokens], gate[expert]).astype(np.float32)
        hidden = gates / (1 + np.exp(-gates)) * product(x[tokens], up[expert])
        out[tokens] += weights[tokens, ranks, None] * product(hidden.astype(x.dtype), down[expert])
    return out.astype(x.dtype)
