"""Registers a function, or a module, under specs that are traced from a PyTorch reference."""

from __future__ import annotations

import inspect
import itertools
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from opconform.checking.job import Job, Registration
from opconform.fusing.spec import add_example, cell_dtype, spec_of
from opconform.fusing.symbols import Example, ShapeFamily

# Specs and case ids use these as keys.
_RESERVED = """
    again attributes broadcast case dtypes expect extents grad invalid name nonempty out then wanted
    stacked symbols result"""


def _state_of(function: Any) -> dict[str, Tensor]:
    if not isinstance(function, torch.nn.Module):
        return {}
    return dict(itertools.chain(function.named_parameters(), function.named_buffers()))


@dataclass(frozen=True)
class _OnTensors:
    """The function with its other arguments bound. It takes those tensors, and then its state."""

    function: Any
    arguments: Sequence[Any]
    """Each tensor is an Example."""
    state: Sequence[str]

    def __call__(self, *tensors: Tensor | None) -> Any:
        given = iter(tensors)
        arguments = tuple(next(given) if isinstance(x, Example) else x for x in self.arguments)
        if not self.state:
            return self.function(*arguments)
        state = {name: x for name, x in zip(self.state, given, strict=True) if x is not None}
        # Batch norm updates its statistics, which here are inputs.
        state = {name: x.clone() if "running_" in name else x for name, x in state.items()}
        return torch.func.functional_call(self.function, state, arguments)


@dataclass(frozen=True)
class _OfSpec:
    """Takes the inputs that the spec has. State that the reference never reads stays as it is."""

    function: Callable[..., Any]
    is_used: Sequence[bool]

    def __call__(self, *tensors: Tensor) -> Any:
        given = iter(tensors)
        results = self.function(*(next(given) if used else None for used in self.is_used))
        return tuple(results) if isinstance(results, list) else results


def _input_names(reference: Any, arguments: Sequence[Any], state: Iterable[str]) -> list[str]:
    try:
        parameters = inspect.signature(getattr(reference, "forward", reference)).parameters.values()
        declared = [one.name for one in parameters if one.kind < one.VAR_POSITIONAL]
    except ValueError:
        declared = []
    declared += [f"x{i}" for i in range(len(declared), len(arguments))]
    own = [name for name, x in zip(declared, arguments, strict=False) if isinstance(x, Tensor)]
    names: list[str] = []
    for name in (re.sub(r"\W", "_", name, flags=re.ASCII).lstrip("_") for name in (*own, *state)):
        while name in names or name in ["", *_RESERVED.split()] or re.fullmatch(r"result\d+", name):
            name += "x" if not name else "_"
        names.append(name)
    return names


def _matching_state(function: Any, reference: Any) -> list[str]:
    """The function's names for the reference's state: the same ones, or else by their order."""
    own, wanted = _state_of(function), _state_of(reference)
    names = list(wanted) if own.keys() >= wanted.keys() else list(own)
    if [own[name].shape for name in names] != [x.shape for x in wanted.values()]:
        raise TypeError(
            f"the module has the parameters and buffers {list(own)}, "
            f"which do not match the reference's {list(wanted)} by name or by order and shape"
        )
    return names


def _examples(tensors: Sequence[Tensor], fixed: int, dtype: str | None) -> list[Example]:
    """`dtype` replaces that of the first float, wherever that occurs."""
    usual = next((x.dtype for x in tensors if x.is_floating_point()), None)
    return [
        Example(
            tuple(x.shape),
            getattr(torch, dtype) if dtype and x.dtype == usual else x.dtype,
            i >= len(tensors) - fixed,
        )
        for i, x in enumerate(tensors)
    ]


def add_registrations(
    job: Job, given: Registration, reference: Any, inputs: Sequence[Sequence[Any]]
) -> None:
    """One spec serves all the examples whose shapes it fits."""
    state = _state_of(reference)
    own_state = _matching_state(given.function, reference)
    families: list[tuple[Any, ShapeFamily, dict[str, Any]]] = []
    dtypes: Sequence[str | None] = given.dtypes or [None]
    for dtype, arguments in itertools.product(dtypes, inputs):
        tensors = [*(x for x in arguments if isinstance(x, Tensor)), *state.values()]
        names = _input_names(reference, arguments, state)
        examples = dict(zip(names, _examples(tensors, len(state), dtype), strict=True))
        bound = [Example((), torch.bool) if isinstance(x, Tensor) else x for x in arguments]
        fitting = (
            spec
            for other, family, spec in families
            if other == bound and family.extents_for(examples) is not None
        )
        spec = next(fitting, None)
        if spec is None:
            traced = _OnTensors(reference, bound, list(state))
            family = ShapeFamily(traced, examples)
            name = given.op + (f"_{len(families) + 1}" if families else "")
            spec = spec_of(name, traced, family, bool(given.backward))
            families.append((bound, family, spec))
            _register(job, given, spec, _OnTensors(given.function, bound, own_state), family)
        if not add_example(spec, examples):
            job.remarks.append(
                f"{spec['name']}: an example is too large, so only smaller calls ran"
            )


def _register(
    job: Job, given: Registration, spec: dict[str, Any], function: _OnTensors, family: ShapeFamily
) -> None:
    used = [entry["name"] for entry in spec["inputs"]]
    for name, example in family.inputs.items():
        if name not in used and not example.is_fixed:
            raise TypeError(f"the reference does not use its input {name}; bind it with a lambda")
    shapes = ", ".join(f"{name}[{', '.join(map(str, family.shape_of(name)))}]" for name in used)
    job.remarks.append(f"{spec['name']} in {cell_dtype(spec)} was tried with {shapes}")
    job.specs.append(spec)
    adapted = _OfSpec(function, [name in used for name in family.inputs])
    job.registrations.append(
        replace(given, op=spec["name"], dtypes=[cell_dtype(spec)], function=adapted)
    )
