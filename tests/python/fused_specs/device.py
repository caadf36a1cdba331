"""The specs beside this file, step by step in torch, in float32 or float64.

With `round=on`, each `stored` value and its gradient pass through the storage type.
"""

import opconform.torch
import torch
from torch.nn import functional

ROUNDS = opconform.options["round"] == "on"
DTYPES = ["float16", "bfloat16", "float32", "float64"]

device = opconform.torch.Device("steps", dense=True)
torch.set_num_threads(1)


def fused(steps):
    @device.forward(steps.__name__, DTYPES)
    @device.autograd(steps.__name__, DTYPES)
    def run(*inputs, **attributes):
        tensors = inputs[0] if isinstance(inputs[0], list) else inputs
        storage = tensors[0].dtype
        compute = torch.promote_types(storage, torch.float32)

        def stored(value):
            return value.to(storage).to(compute) if ROUNDS else value

        outputs = steps(stored, *(x.to(compute) for x in tensors), **attributes)
        return tuple(y.to(storage) if y.is_floating_point() else y for y in outputs)

    return steps


@fused
def dense_relu(stored, x, w, bias):
    return [stored(stored(x @ w) + bias).relu()]


@fused
def dense_loss(stored, x, w, bias):
    (h,) = dense_relu(stored, x, w, bias)
    y = stored(stored(h) * stored(x.new_tensor(0.1)))
    return stored(y).sum(-1), y


@fused
def scaled_pool(stored, x, scale):
    t = stored(x * scale)
    return [t.unfold(2, 2, 2).unfold(3, 2, 2).amax((-2, -1))]


@fused
def router(stored, x, bias):
    best, experts = stored(x + bias).topk(2)
    return stored(stored(x).gather(-1, experts)).softmax(-1), best, experts


@fused
def branch(stored, x, y):
    t = stored(x * y)
    below = t < x
    chosen = stored(torch.where(below, stored(stored(t).tanh()), t))
    return torch.maximum(chosen, stored(t)), below


@fused
def staircase(stored, x, y):
    t = stored(x * y)
    code = t.clamp(-100, 100).round().to(torch.int8)
    return t - code, code


@fused
def joined(stored, *xs, slope):
    gate, x = stored(functional.leaky_relu(torch.cat(xs, -1), slope)).split(3, -1)
    return [functional.silu(gate) * x]
