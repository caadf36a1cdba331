"""Writes the spec of a traced function."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor

from opconform.aten.rules import dtype_name
from opconform.fallback import instances_in
from opconform.fusing.formulas import Formula, filled_in
from opconform.fusing.steps import Untraceable
from opconform.fusing.symbols import Example, ShapeFamily

Domain = tuple[float, float]

_ORDINARY: Domain = (-4, 4)
_NARROWER: tuple[Domain, ...] = ((0, 4), (0, 1), (1, 4))
_MOST_ELEMENTS_TO_TRY = 2**22
MOST_ELEMENTS_OF_A_CASE = 2**24
# With fixed extents of this size, the usual thousands of cases would take hours.
_MOST_ELEMENTS_FOR_ALL_GENERATORS = 50_000
_FEW_GENERATORS = ["shapes", "degenerate", "history"]


def _least_shape(family: ShapeFamily, name: str) -> list[int]:
    least = {n: min((e for e in s.allowed if e > 1), default=2) for n, s in family.symbols.items()}
    return [least[entry] if isinstance(entry, str) else entry for entry in family.shape_of(name)]


def _usual_domain(name: str, example: Example) -> Domain:
    if name.endswith("running_var"):
        return (0.25, 4)
    # Weights of an ordinary size would saturate whatever follows them.
    if example.is_fixed and len(example.shape) > 1:
        reach = float(f"{2 / math.sqrt(max(math.prod(example.shape[1:]), 1)):.2g}")
        return (-reach, reach)
    return _ORDINARY


def _domains(function: Callable[..., Any], family: ShapeFamily) -> dict[str, Domain]:
    """As wide as the function allows: a kernel that relies on its examples' values must fail."""
    floats = {name: x for name, x in family.inputs.items() if x.dtype.is_floating_point}
    usual = {name: _usual_domain(name, x) for name, x in floats.items()}
    shapes = {name: _least_shape(family, name) for name in family.inputs}
    if sum(map(math.prod, shapes.values())) > _MOST_ELEMENTS_TO_TRY:
        return usual
    generator = torch.Generator().manual_seed(0)

    def draw(name: str, domains: Mapping[str, Domain]) -> Tensor:
        x = torch.ones(shapes[name], dtype=family.inputs[name].dtype, device="cpu")
        if name in domains:
            return x.uniform_(*domains[name], generator=generator)
        return x.zero_() if name in family.graph.index_extents else x

    def has_values(domains: Mapping[str, Domain]) -> bool:
        try:
            with torch.no_grad():
                results = [function(*(draw(name, domains) for name in shapes)) for _ in range(8)]
        except Exception:
            return False
        return not any(x.isnan().any() for x in instances_in(results, Tensor))

    free = [name for name, x in floats.items() if not x.is_fixed]
    groups = [[], *([name] for name in free), free]
    tried = (usual | dict.fromkeys(group, domain) for domain in _NARROWER for group in groups)
    return next(filter(has_values, tried), usual)


def _index_extent(family: ShapeFamily, name: str, used: Sequence[str]) -> int | str:
    extent = family.template["index_extents"][name]
    if not isinstance(extent, Formula):
        return int(extent)
    for other in used:
        if str(extent) in family.shape_of(other):
            return f"{other}[{family.shape_of(other).index(str(extent))}]"
    raise Untraceable(f"the reference cannot be traced: {name} indexes an extent of {extent}")


def _input(
    family: ShapeFamily, name: str, used: Sequence[str], domain: Domain | None, backward: bool
) -> dict[str, Any]:
    dtype = family.inputs[name].dtype
    entry: dict[str, Any] = {"name": name, "dtypes": [dtype_name(dtype)]}
    if name in family.graph.index_extents:
        into = _index_extent(family, name, used)
        return entry | {"role": "index", "index": {"into": into, "negative": False}}
    if domain not in (None, _ORDINARY):
        entry["domain"] = domain
    is_statistic = family.inputs[name].is_fixed and "running_" in name
    return entry | ({"differentiable": True} if backward and domain and not is_statistic else {})


def _json_value(value: Any) -> Any:
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def _steps(family: ShapeFamily) -> tuple[list[dict[str, Any]], list[str]]:
    template = filled_in(family.template, None)
    names = {
        old: f"_{step['op'].partition('.')[0]}{i}" + (f"_{j}" if j else "")
        for i, step in enumerate(template["steps"])
        for j, old in enumerate(step["outputs"])
    }
    outputs = [f"result{i or ''}" for i in range(len(template["outputs"]))]
    names |= dict(zip(template["outputs"], outputs, strict=True))
    steps = [
        {
            "op": step["op"],
            "inputs": [names.get(name, name) for name in step["inputs"]],
            "attributes": {key: _json_value(value) for key, value in step["attributes"].items()},
            "outputs": [names[name] for name in step["outputs"]],
        }
        for step in template["steps"]
    ]
    return steps, outputs


def spec_of(
    name: str, function: Callable[..., Any], family: ShapeFamily, backward: bool
) -> dict[str, Any]:
    """Inputs that the function does not use are left out."""
    if backward and family.graph.detaches:
        raise Untraceable("the reference's gradient cannot be traced, because of detach()")
    used = [one for one in family.inputs if one in family.graph.used_values()]
    domains = _domains(function, family)
    form: dict[str, Any] = {one: family.shape_of(one) for one in used}
    symbols = {n: s for n, s in family.symbols.items() if any(n in form[one] for one in used)}
    form["nonempty"] = list(symbols)
    form["extents"] = {one: symbol.allowed for one, symbol in symbols.items() if symbol.allowed}
    steps, outputs = _steps(family)
    spec = {
        "name": name,
        "version": 1,
        "summary": "Traced from a PyTorch function.",
        "inputs": [_input(family, one, used, domains.get(one), backward) for one in used],
        "shapes": [form],
        "steps": steps,
        "outputs": outputs,
        "cases": [],
    }
    least = sum(math.prod(_least_shape(family, one)) for one in used)
    is_heavy = least > _MOST_ELEMENTS_FOR_ALL_GENERATORS
    return spec | ({"generators": _FEW_GENERATORS} if is_heavy else {})


def cell_dtype(spec: Mapping[str, Any]) -> str:
    data = [entry for entry in spec["inputs"] if "role" not in entry]
    return str((data or spec["inputs"])[0]["dtypes"][0])


def add_example(spec: dict[str, Any], inputs: Mapping[str, Example]) -> bool:
    """As a literal case, which every tier runs. False if the reference cannot hold it."""
    shapes = {entry["name"]: inputs[entry["name"]].shape for entry in spec["inputs"]}
    if sum(map(math.prod, shapes.values())) > MOST_ELEMENTS_OF_A_CASE:
        return False
    operands = {name: {"shape": list(shape)} for name, shape in shapes.items()}
    if not any(operands.items() <= case.items() for case in spec["cases"]):
        spec["cases"].append({"name": f"example{len(spec['cases']) + 1}", **operands})
    return True
