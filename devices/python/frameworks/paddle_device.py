"""PaddlePaddle as a device. Each op is Paddle's own, with only its arguments translated."""

from __future__ import annotations

import os
import re

# Paddle's libraries read these when they are loaded.
os.environ["OMP_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = "1"

import opconform.paddle
from opconform.claim import Function, Terms
from opconform.dtypes import INTEGERS
from opconform.probing import Prober, Relaxed
from opconform.settings import is_on

# isort: split
# After opconform.paddle, which makes the device unavailable if there is no paddle.
import paddle
from paddle import Tensor
from paddle.nn import functional

Ints = list[int]


def softplus(x: Tensor) -> Tensor:
    # The op has no threshold. From 40 on, log1p(exp(x)) rounds to x in every dtype.
    return functional.softplus(x, threshold=40)


def cumsum(x: Tensor, axis: int, exclusive: bool, reverse: bool) -> Tensor:
    # paddle.cumsum hides the kernel's last two attributes, and widens narrow integers first.
    return paddle._C_ops.cumsum(x, axis, False, exclusive, reverse)


def gather(x: Tensor, indices: Tensor, axis: int) -> Tensor:
    selected = paddle.gather(x, indices.reshape([-1]), axis)
    axis %= x.ndim
    return selected.reshape([*x.shape[:axis], *indices.shape, *x.shape[axis + 1 :]])


def put_along_axis(x: Tensor, indices: Tensor, values: Tensor, axis: int, reduce: str) -> Tensor:
    name = {"none": "assign", "add": "add", "mul": "mul", "max": "amax", "min": "amin"}[reduce]
    # Paddle does not promise negative indices here, and its backward kernel writes astray on them.
    if x.ndim > 0:
        indices = paddle.where(indices < 0, indices + x.shape[axis], indices)
    return paddle.put_along_axis(x, indices, values, axis, name, broadcast=False)


def conv2d(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Ints,
    padding: Ints,
    dilation: Ints,
    groups: int,
) -> Tensor:
    return functional.conv2d(x, weight, bias, stride, padding, dilation, groups)


def max_pool2d(
    x: Tensor, kernel: Ints, stride: Ints, padding: Ints, dilation: Ints, ceil_mode: bool
) -> Tensor:
    return functional.max_pool2d(x, kernel, stride, padding, ceil_mode=ceil_mode)


def layer_norm(
    x: Tensor, weight: Tensor | None, bias: Tensor | None, axis: int, epsilon: float
) -> Tensor:
    # Paddle takes a shape in place of the axis, and a slice would accept any axis.
    shape = [x.shape[axis], *x.shape[axis:][1:]]
    if len(shape) == x.ndim:
        raise opconform.Unsupported("Paddle's layer_norm needs an axis that is not normalised")
    weight, bias = (None if given is None else given.flatten() for given in (weight, bias))
    return functional.layer_norm(x, shape, weight, bias, epsilon)


OPS: dict[str, Function] = {
    "abs": paddle.abs,
    "atan": paddle.atan,
    "erf": paddle.erf,
    "exp": paddle.exp,
    "i0": paddle.i0,
    "i1": paddle.i1,
    "log": paddle.log,
    "log1p": paddle.log1p,
    "sqrt": paddle.sqrt,
    "tanh": paddle.tanh,
    "elu": functional.elu,
    "gelu": lambda x, approximate: functional.gelu(x, approximate == "tanh"),
    "relu": functional.relu,
    "sigmoid": functional.sigmoid,
    "softplus": softplus,
    "add": paddle.add,
    "div": paddle.divide,
    "floor_divide": paddle.floor_divide,
    "maximum": paddle.maximum,
    "mul": paddle.multiply,
    "less": paddle.less_than,
    "logical_and": paddle.logical_and,
    "logical_or": paddle.logical_or,
    "cast": lambda x, to: paddle.cast(x, getattr(paddle, to)),
    "where": paddle.where,
    "argmax": lambda x, axis, keepdims: paddle.argmax(x, axis, keepdims),
    "max": lambda x, axes, keepdims: paddle.amax(x, axes, keepdims),
    "mean": lambda x, axes, keepdims: paddle.mean(x, axes, keepdims),
    "sum": lambda x, axes, keepdims: paddle.sum(x, axes, x.dtype, keepdims),
    "cumsum": cumsum,
    "topk": lambda x, k, axis, largest: paddle.topk(x, k, axis, largest),
    "concat": lambda xs, axis: paddle.concat(xs, axis),
    "reshape": lambda x, shape: paddle.reshape(x, shape),
    "size": paddle.numel,
    "squeeze": lambda x, axes: paddle.squeeze(x, axes),
    "transpose": lambda x, perm: paddle.transpose(x, perm),
    "gather": gather,
    "nonzero": paddle.nonzero,
    "put_along_axis": put_along_axis,
    "matmul": paddle.matmul,
    "conv2d": conv2d,
    "max_pool2d": max_pool2d,
    "layer_norm": layer_norm,
    "softmax": lambda x, axis: functional.softmax(x, axis),
}

# Calls that Paddle's op of the same name has no way to express.
LIMITS: dict[str, Terms] = {
    "layer_norm": {"min_rank": 1},
    "max_pool2d": {"attribute_values": {"dilation": [1]}},
}

CPU_KERNELS = [
    Relaxed("approximate_math", "forward", "float32 float64", "elu softplus"),
    Relaxed("flush_subnormals", "forward", "float32", "sqrt"),
    Relaxed("narrow_intermediates", "backward", "float16 bfloat16", "erf mul"),
    Relaxed("narrow_accumulate", "backward", "float16 bfloat16", "gather max_pool2d"),
    Relaxed("unsigned_zero", "forward", "float32 float64", "i1"),
    Relaxed("unsigned_zero", "forward", "float32", "sqrt"),
]


def limits(op: str, dtype: str) -> Terms:
    # Broadcasting integer batches corrupts the heap, which would spoil the cases after it too.
    if on_cpu and op == "matmul" and dtype in INTEGERS:
        return {"max_rank": 3}
    return LIMITS.get(op, {})


def lacks_kernel(error: Exception) -> bool:
    # The second is what paddle.grad says about an op that has no gradient.
    return re.search(r"kernel.* is not registered|Null autograd_meta", str(error)) is not None


chosen = opconform.read_options(device="cpu", graph="off", probe="on")
device = opconform.paddle.Device("paddle", device=chosen["device"], validates=True)
on_cpu = chosen["device"] == "cpu"
if on_cpu:
    device.workers = os.cpu_count() or 1

prober = Prober(
    device,
    lacks_kernel,
    limits,
    CPU_KERNELS if on_cpu else [],
    graph=is_on(chosen, "graph"),
    probe=is_on(chosen, "probe"),
)
for name, function in OPS.items():
    prober.offer(name, function)
