"""PyTorch as a device. Each op is PyTorch's own, with only its arguments translated."""

from __future__ import annotations

import os

import opconform.torch
from opconform.claim import Function, Terms
from opconform.probing import Prober, Relaxed
from opconform.settings import is_on

# isort: split
# After opconform.torch, which makes the device unavailable if there is no torch.
import torch
from torch import Tensor
from torch.nn import functional

Ints = list[int]


def softplus(x: Tensor) -> Tensor:
    # The op has no threshold. From 40 on, log1p(exp(x)) rounds to x in every dtype.
    return functional.softplus(x, threshold=40)


def reduce_sum(x: Tensor, axes: Ints | None, keepdims: bool) -> Tensor:
    return torch.sum(x, axes, keepdims, dtype=x.dtype)


def cumsum(x: Tensor, axis: int, exclusive: bool, reverse: bool) -> Tensor:
    return torch.cumsum(x, axis, dtype=x.dtype)


def squeeze(x: Tensor, axes: Ints) -> Tensor:
    if not axes:
        return x.squeeze()
    # The op allows an axis twice, in either spelling; torch does not.
    rank = max(x.ndim, 1)
    return x.squeeze(tuple({axis + rank if -rank <= axis < 0 else axis for axis in axes}))


def with_an_axis(x: Tensor) -> Tensor:
    return x if x.ndim > 0 else x[None]


def from_start(indices: Tensor, x: Tensor, axis: int) -> Tensor:
    """torch's index_select and scatter take no negative indices."""
    return torch.where(indices < 0, indices + with_an_axis(x).size(axis), indices)


def gather(x: Tensor, indices: Tensor, axis: int) -> Tensor:
    selected = torch.index_select(with_an_axis(x), axis, from_start(indices, x, axis).flatten())
    axis %= selected.ndim
    return selected.reshape((*x.shape[:axis], *indices.shape, *x.shape[axis + 1 :]))


def put_along_axis(x: Tensor, indices: Tensor, values: Tensor, axis: int, reduce: str) -> Tensor:
    indices = from_start(indices, x, axis)
    if reduce == "none":
        return torch.scatter(x, axis, indices, values)
    name = {"add": "sum", "mul": "prod", "max": "amax", "min": "amin"}[reduce]
    return torch.scatter_reduce(x, axis, indices, values, name)


def matmul(x: Tensor, y: Tensor, transpose_x: bool, transpose_y: bool) -> Tensor:
    return torch.matmul(
        x.mT if transpose_x and x.ndim > 1 else x, y.mT if transpose_y and y.ndim > 1 else y
    )


def max_pool2d(
    x: Tensor, kernel: Ints, stride: Ints, padding: Ints, dilation: Ints, ceil_mode: bool
) -> Tensor:
    return torch.max_pool2d(x, kernel, stride, padding, dilation, ceil_mode)


def layer_norm(
    x: Tensor, weight: Tensor | None, bias: Tensor | None, axis: int, epsilon: float
) -> Tensor:
    # torch takes a shape in place of the axis, and a slice would accept any axis.
    x.size(axis)
    return functional.layer_norm(x, x.shape[axis:], weight, bias, epsilon)


OPS: dict[str, Function] = {
    "abs": torch.abs,
    "atan": torch.atan,
    "erf": torch.erf,
    "exp": torch.exp,
    "i0": torch.special.i0,
    "i1": torch.special.i1,
    "log": torch.log,
    "log1p": torch.log1p,
    "sqrt": torch.sqrt,
    "tanh": torch.tanh,
    "elu": functional.elu,
    "gelu": functional.gelu,
    "relu": torch.relu,
    "sigmoid": torch.sigmoid,
    "softplus": softplus,
    "add": torch.add,
    "div": torch.div,
    "floor_divide": lambda x, y: torch.div(x, y, rounding_mode="floor"),
    "maximum": torch.maximum,
    "mul": torch.mul,
    "less": torch.less,
    "logical_and": torch.logical_and,
    "logical_or": torch.logical_or,
    "cast": lambda x, to: x.to(getattr(torch, to)),
    "where": torch.where,
    "argmax": lambda x, axis, keepdims: torch.argmax(x, axis, keepdims),
    "max": lambda x, axes, keepdims: torch.amax(x, axes or (), keepdims),
    "mean": lambda x, axes, keepdims: torch.mean(x, axes, keepdims),
    "sum": reduce_sum,
    "cumsum": cumsum,
    "topk": lambda x, k, axis, largest: torch.topk(x, k, axis, largest),
    "concat": lambda xs, axis: torch.cat(xs, axis),
    "reshape": lambda x, shape: x.reshape(shape),
    "size": lambda x: torch.tensor(x.numel()),
    "squeeze": squeeze,
    "transpose": lambda x, perm: x.permute(perm),
    "gather": gather,
    "nonzero": torch.argwhere,
    "put_along_axis": put_along_axis,
    "matmul": matmul,
    "conv2d": functional.conv2d,
    "max_pool2d": max_pool2d,
    "layer_norm": layer_norm,
    "softmax": lambda x, axis: torch.softmax(x, axis),
}

# Calls that torch's op of the same name has no way to express.
LIMITS: dict[str, Terms] = {
    "cumsum": {"attribute_values": {"exclusive": [False], "reverse": [False]}},
    "layer_norm": {"min_rank": 1},
}

HALVES = "float16 bfloat16"

# Autograd computes these gradients with several ops, each of which stores its result.
COMPOSED_GRADIENTS = [
    Relaxed("narrow_intermediates", "backward", HALVES, "atan erf i0 i1 log1p div mul"),
    Relaxed("narrow_intermediates", "backward", HALVES, "matmul put_along_axis"),
]

CPU_KERNELS = [
    Relaxed("approximate_math", "forward", HALVES, "erf"),
    Relaxed("approximate_math", "forward backward", "float32", "gelu"),
    Relaxed("narrow_intermediates", "forward", HALVES, "floor_divide softmax"),
    Relaxed("narrow_intermediates", "backward", HALVES, "layer_norm softmax"),
    Relaxed("narrow_intermediates", "backward", "float16", "sigmoid"),
    Relaxed("narrow_accumulate", "backward", HALVES, "conv2d gather layer_norm max_pool2d"),
    Relaxed("unsigned_zero", "forward", f"{HALVES} float32 float64", "i1"),
]


def lacks_kernel(error: Exception) -> bool:
    return isinstance(error, NotImplementedError) or "not implemented for" in str(error)


chosen = opconform.read_options(device="cpu", graph="off", backend="inductor", probe="on")
torch.set_num_threads(1)
os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")

device = opconform.torch.Device(
    "torch", device=chosen["device"], backend=chosen["backend"], validates=True
)
on_cpu = device.torch_device.type == "cpu"
if on_cpu:
    device.workers = os.cpu_count() or 1

prober = Prober(
    device,
    lacks_kernel,
    lambda op, _: LIMITS.get(op, {}),
    COMPOSED_GRADIENTS + (CPU_KERNELS if on_cpu else []),
    graph=is_on(chosen, "graph"),
    probe=is_on(chosen, "probe"),
)
for name, function in OPS.items():
    prober.offer(name, function)
