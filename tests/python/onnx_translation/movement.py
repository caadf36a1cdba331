"""Nodes that shape, create and index tensors."""

import math

import numpy as np

from onnx_translation.calls import TRANSLATIONS, call, need, scalar, translates, with_outputs

TRANSLATIONS |= {
    "Concat": lambda *xs, axis: call("concat", *xs, axis=axis),
    "Squeeze": lambda x, axes: call("squeeze", x, axes=axes),
    "Unsqueeze": lambda x, axes: call("unsqueeze", x, axes=axes),
    "Tile": lambda x, repeats: call("tile", x, repeats=repeats),
    "Transpose": lambda x, perm=None: call("transpose", x, perm=perm or [*range(x.ndim)][::-1]),
    "Trilu": lambda x, k=None, upper=1: call("triu" if upper else "tril", x, k=scalar(k) or 0),
    "Expand": lambda x, shape: call("broadcast_to", x, shape=np.broadcast_shapes(x.shape, shape)),
    "Gather": lambda x, indices, axis=0: call("gather", x, indices, axis=axis),
    "NonZero": lambda x: with_outputs(call("nonzero", x), lambda outputs: [outputs[0].T]),
    "ConstantOfShape": lambda shape, value: call(
        "full", shape=shape, value=scalar(value), dtype=value.dtype.name
    ),
    "Range": lambda start, stop, step: call(
        "arange", start=scalar(start), stop=scalar(stop), step=scalar(step), dtype=step.dtype.name
    ),
}


@translates("Shape")
def shape(x, **part):
    need(not part, "ours gives the whole shape")
    return call("shape", x)


@translates("Reshape")
def reshape(x, shape, allowzero=0):
    need(allowzero or 0 not in shape, "for us 0 is an extent, not a copy of one")
    return call("reshape", x, shape=shape)


@translates("Flatten")
def flatten(x, axis=1):
    need(axis % x.ndim in (1, x.ndim - 1), "ours merges one run of axes")
    start, end = (1, -1) if axis % x.ndim == 1 else (0, axis - 1)
    return call("flatten", x, start_axis=start, end_axis=end)


@translates("Split")
def split(x, sizes=None, axis=0, num_outputs=None):
    need(sizes is not None or num_outputs, "the node does not say into how many parts")
    if sizes is None:
        size = math.ceil(x.shape[axis] / num_outputs)
        sizes = [size] * (num_outputs - 1) + [x.shape[axis] - size * (num_outputs - 1)]
    return with_outputs(call("split", x, sizes=sizes, axis=axis), list)


@translates("Slice")
def slice_(x, starts, ends, axes=None, steps=None):
    axes = list(range(len(starts))) if axes is None else axes
    steps = [1] * len(starts) if steps is None else steps
    return call("slice", x, starts=starts, ends=ends, axes=axes, steps=steps)


@translates("Pad")
def pad(x, pads, value=None, axes=None, mode="constant"):
    need((pads >= 0).all(), "ours does not crop")
    widths = np.zeros((2, x.ndim), int)
    widths[:, slice(None) if axes is None else axes] = pads.reshape(2, -1)
    return call("pad", x, before=widths[0], after=widths[1], mode=mode, value=scalar(value) or 0)


@translates("OneHot")
def one_hot(indices, depth, off_and_on, axis=-1):
    classes = int(depth.item())
    need(((indices >= 0) & (indices < classes)).all(), "our classes are in range and not negative")
    return with_outputs(
        call("one_hot", indices.astype(np.int64), classes=classes),
        lambda outputs: [(np.moveaxis(outputs[0], axis, -1) == off_and_on[1]).astype(np.int64)],
    )


def need_same_other_extents(x, indices, axis):
    same = np.delete(x.shape, axis) == np.delete(indices.shape, axis)
    need(same.all(), "our indices have the other extents of x")


@translates("GatherElements")
def gather_elements(x, indices, axis=0):
    need_same_other_extents(x, indices, axis)
    return call("take_along_axis", x, indices, axis=axis)


@translates("Scatter")
@translates("ScatterElements")
def scatter_elements(x, indices, values, axis=0, reduction="none"):
    need(reduction != "mean", "ours has no mean")
    need_same_other_extents(x, indices, axis)
    return call("put_along_axis", x, indices, values, axis=axis, reduce=reduction)


@translates("GatherND")
def gather_nd(x, indices, batch_dims=0):
    need(not batch_dims, "ours has no batch dimensions")
    return call("gather_nd", x, indices)


@translates("ScatterND")
def scatter_nd(x, indices, updates, reduction="none"):
    need(reduction in ("none", "add"), "ours replaces or adds")
    if reduction == "none":
        return call("index_put", x, indices, updates)
    return call("scatter_nd_add", x, indices, updates)


@translates("Compress")
def compress(x, mask, axis=None):
    need(axis is None, "ours selects from the flattened input")
    whole_mask = np.pad(mask, (0, x.size - mask.size)).reshape(x.shape)
    return call("masked_select", x, whole_mask)
