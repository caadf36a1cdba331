"""Runs PyTorch code, and compares each ATen call's own result with what the map makes of it."""

import dataclasses

import torch
from opconform import torch_ops
from opconform.aten.dispatch import ComputingCalls
from opconform.aten.translate import translate
from torch.utils._pytree import tree_map_only

CPU = torch.device("cpu")
FUNCTIONS = torch_ops.functions(CPU)
RANDOM_OPS = set(torch_ops.draws.random_ops(CPU))


def copied(value):
    def with_same_strides(x):
        storage = x.untyped_storage().clone()
        twin = torch.empty(0, dtype=x.dtype).set_(storage, x.storage_offset(), x.shape, x.stride())
        return twin.conj().resolve_conj() if x.is_conj() else -twin if x.is_neg() else twin

    return tree_map_only(torch.Tensor, with_same_strides, value)


class Capture(ComputingCalls):
    """Keeps each call as it was before it ran, and its result."""

    def __init__(self):
        super().__init__()
        self.calls = []

    def visit(self, calls, run):
        before = [
            dataclasses.replace(call, args=copied(call.args), kwargs=copied(call.kwargs))
            for call in calls
        ]
        result = run()
        for i, (call, own) in enumerate(zip(calls, before, strict=True)):
            if call.overload is not None:
                self.calls.append((own, copied(result)))
            elif call.target is not None or isinstance(result, list):
                self.calls.append((own, copied(result[i] if call.target is None else call.target)))
        return result


def by_torch_device(mapped):
    """The `torch` device's function, which other tests hold to the reference."""
    function = FUNCTIONS[mapped.op]
    if mapped.cotangent is None:
        return function(*copied(mapped.tensors), **mapped.attributes)
    pairs = list(zip(mapped.tensors, mapped.wanted, strict=True))
    leaves = [x.detach().requires_grad_() if wanted else x for x, wanted in pairs]
    function(*leaves, **mapped.attributes).backward(mapped.cotangent)
    return [x.grad if wanted else None for x, wanted in zip(leaves, mapped.wanted, strict=True)]


def as_sequence(result):
    return list(result) if isinstance(result, tuple | list) else [result]


def compare(call, expected, evaluate):
    """Returns the mapped calls. Of a draw, only the shape can be compared."""
    mapped, result = translate(call, CPU, evaluate)
    ops = {one.op for one in mapped}
    pairs = zip(as_sequence(result), as_sequence(expected), strict=False)
    for ours, theirs in pairs:
        if ours is None or theirs is None:
            continue
        ours, theirs = torch.as_tensor(ours), torch.as_tensor(theirs)
        if ops & RANDOM_OPS:
            assert ours.shape == theirs.shape, call.source
            continue
        is_double = theirs.dtype in (torch.float64, torch.complex128)
        tolerances = {"rtol": 1e-8, "atol": 1e-8} if is_double else {}
        torch.testing.assert_close(
            ours, theirs, equal_nan=True, msg=lambda why: f"{call.source}: {why}", **tolerances
        )
    return mapped
