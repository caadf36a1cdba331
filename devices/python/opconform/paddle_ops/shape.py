"""Ops that rearrange a tensor, or make one."""

from __future__ import annotations

import math

import paddle
from paddle import Tensor
from paddle.nn import functional

from opconform.axes import Ints, distinct_axes, non_negative_axes
from opconform.claim import Function
from opconform.errors import Unsupported

_PAD_MODES = {"reflect": "reflect", "edge": "replicate", "wrap": "circular"}


def unsqueeze(x: Tensor, axes: Ints) -> Tensor:
    # Paddle inserts the axes one after another, but the op's axes are positions in the result.
    return paddle.unsqueeze(
        x, axes if len(axes) == 1 else sorted(distinct_axes(axes, x.ndim + len(axes)))
    )


def pad(x: Tensor, before: Ints, after: Ints, mode: str, value: float) -> Tensor:
    widths = list(zip(before, after, strict=True))
    if len(widths) != x.ndim:
        raise ValueError("there must be a pair of widths for each axis")
    if mode == "constant":
        return functional.pad(x, [width for pair in widths for width in pair], value=value)
    # In the other modes Paddle pads the last axes of a batch of channels.
    for axis, pair in enumerate(widths):
        if mode == "reflect" and 0 < x.shape[axis] <= max(pair):
            raise Unsupported("Paddle reflects only once")
        if any(pair):
            leading, extent, trailing = x.shape[:axis], x.shape[axis], x.shape[axis + 1 :]
            images = x.reshape([math.prod(leading), 1, extent, math.prod(trailing)])
            images = functional.pad(images, [0, 0, *pair], _PAD_MODES[mode])
            x = images.reshape([*leading, images.shape[2], *trailing])
    return x


OPS: dict[str, Function] = {
    "size": paddle.numel,
    "shape": paddle.shape,
    "reshape": lambda x, shape: paddle.reshape(x, shape),
    "flatten": lambda x, start_axis, end_axis: paddle.flatten(x, start_axis, end_axis),
    "squeeze": lambda x, axes: paddle.squeeze(x, axes),
    "unsqueeze": unsqueeze,
    "transpose": lambda x, perm: paddle.transpose(x, perm),
    "broadcast_to": lambda x, shape: paddle.broadcast_to(x, shape),
    "tile": lambda x, repeats: paddle.tile(x, repeats),
    "concat": lambda xs, axis: paddle.concat(xs, axis),
    "stack": lambda xs, axis: paddle.stack(xs, axis),
    "split": lambda x, sizes, axis: tuple(paddle.split(x, sizes, axis)),
    "slice": lambda x, starts, ends, axes, steps: paddle.strided_slice(
        x, non_negative_axes(axes, x.ndim), starts, ends, steps
    ),
    "flip": lambda x, axes: paddle.flip(x, axes),
    "roll": lambda x, shifts, axes: paddle.roll(x, shifts, axes),
    "pad": pad,
    "tril": lambda x, k: paddle.tril(x, k),
    "triu": lambda x, k: paddle.triu(x, k),
    "diagonal": paddle.diagonal,
    "full": lambda shape, value, dtype: paddle.full(shape, value, getattr(paddle, dtype)),
    "arange": lambda start, stop, step, dtype: paddle.arange(
        start, stop, step, getattr(paddle, dtype)
    ),
    # Paddle's result is always float32.
    "one_hot": lambda indices, classes: functional.one_hot(indices, classes).astype("int64"),
}
