"""Gathers and scatters."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from opconform.claim import Function
from opconform.onnxruntime_ops.node import Array, expanded, run


def gather(x: Array, indices: Array, axis: int) -> Any:
    return run("Gather", x if x.ndim else expanded(x, [0]), indices, axis=axis)


def take_along_axis(x: Array, indices: Array, axis: int) -> Any:
    """The op broadcasts the other axes, and GatherElements does not."""
    axis %= x.ndim
    others = np.broadcast_shapes(*(a.shape[:axis] + a.shape[axis + 1 :] for a in (x, indices)))
    spread = [
        np.broadcast_to(a, (*others[:axis], a.shape[axis], *others[axis:])) for a in (x, indices)
    ]
    return run("GatherElements", *spread, axis=axis)


def put_along_axis(x: Array, indices: Array, values: Array, axis: int, reduce: str) -> Any:
    return run("ScatterElements", x, indices, values, axis=axis, reduction=reduce)


def index_put(x: Array, indices: Array, values: Array, accumulate: bool) -> Any:
    updates = np.broadcast_to(values, indices.shape[:-1] + x.shape[indices.shape[-1] :])
    reduction = "add" if accumulate else "none"
    return run("ScatterND", x, indices.astype(np.int64), updates, reduction=reduction)


def masked_select(x: Array, mask: Array) -> Any:
    x, mask = np.broadcast_arrays(x, mask)
    return run("Compress", x.reshape(-1), mask.reshape(-1))


OPS: dict[str, Function] = {
    "gather": gather,
    "embedding": lambda weight, indices, padding_index: run("Gather", weight, indices),
    "gather_nd": lambda x, indices: run("GatherND", x, indices.astype(np.int64)),
    "take_along_axis": take_along_axis,
    "put_along_axis": put_along_axis,
    "index_put": index_put,
    "scatter_nd_add": partial(index_put, accumulate=True),
    "masked_select": masked_select,
    "nonzero": lambda x: run("NonZero", x).T,
}
