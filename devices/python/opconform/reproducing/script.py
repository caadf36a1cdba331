"""Puts a reproducer together, from the harness's description of a failing call."""

from __future__ import annotations

import ast
import itertools
import json
import os
import sys
from pathlib import Path
from typing import Any

from opconform.framework import FrameworkDevice
from opconform.loader import load_device
from opconform.reproducing.quoting import Quoter
from opconform.settings import options

_OWN_NAMES = {"np", "op", "inputs", "cotangents", "results", "got", "want", "folder", "graph"}
# The harness then writes a script that calls it.
_NO_REPRODUCER = 3


def _number(text: str) -> str:
    return {"nan": "np.nan", "inf": "np.inf", "-inf": "-np.inf"}.get(text, text)


def _array(tensor: dict[str, Any]) -> str:
    dtype, shape = tensor["dtype"], tuple(tensor["shape"])
    if "values" not in tensor:
        loaded = f"np.load(folder / {tensor['file']!r})"
        return f"{loaded}.view(ml_dtypes.{dtype}).astype(float)" if tensor["is_raw"] else loaded
    listed = f"[{', '.join(map(_number, tensor['values']))}]"
    if dtype.startswith("complex"):
        return f"np.array({listed}, float).view(complex).reshape({shape})"
    wide = "float" if "float" in dtype else "int" if dtype.endswith("int4") else repr(dtype)
    return f"np.array({listed}, {wide}).reshape({shape})"


def _tensor(one: Any) -> str:
    layout = one and f"{one['dtype']!r}, {tuple(one['strides'])}, {one['offset']}"
    return f"tensor({_array(one)}, {layout})" if one else "None"


def _tensors(name: str, tensors: list[Any]) -> str:
    return f"{name} = [\n" + "".join(f"    {_tensor(one)},\n" for one in tensors) + "]"


def _keywords(attributes: dict[str, Any]) -> list[str]:
    return [
        f"{name}={_number(value['real']) if isinstance(value, dict) else repr(value)}"
        for name, value in attributes.items()
    ]


def _function_of(op: str, device: FrameworkDevice, quoter: Quoter) -> str:
    return quoter.expression(device.functions[op], op.replace(".", "_"))


def _op(case: dict[str, Any], function: str) -> str:
    fixed = len(case["inputs"]) - case["variadic"]
    words = (
        [f"*tensors[:{fixed}]", f"list(tensors[{fixed}:])"] if case["variadic"] else ["*tensors"]
    )
    words += _keywords(case["attributes"])
    return (
        f"def op(*tensors):\n    outputs = {function}({', '.join(words)})\n"
        "    return tuple(outputs) if isinstance(outputs, (tuple, list)) else (outputs,)"
    )


def _single_call(device: FrameworkDevice, case: dict[str, Any], quoter: Quoter) -> list[str]:
    op = _op(case, _function_of(case["op"], device, quoter))
    lines = [f"{op}\n\n", _tensors("inputs", case["inputs"])]
    if not case["cotangents"]:
        return [*lines, f"results = call(op, inputs, {case['graph']})"]
    return [
        *lines,
        _tensors("cotangents", case["cotangents"]),
        f"results = gradients(op, inputs, cotangents, {case['wanted']}, {case['graph']})",
    ]


def _step(step: dict[str, Any], function: str) -> str:
    words = [name or "None" for name in step["inputs"]]
    if count := step["variadic"]:
        words[-count:] = [f"[{', '.join(words[-count:])}]"]
    # A split gives a sequence even if it has one part.
    comma = "," if step["op"] == "split" and len(step["outputs"]) == 1 else ""
    arguments = ", ".join(words + _keywords(step["attributes"]))
    return f"    {', '.join(step['outputs'])}{comma} = {function}({arguments})"


def _graph_call(device: FrameworkDevice, case: dict[str, Any], quoter: Quoter) -> list[str]:
    """A graph with dynamic axes is first run at the size that it was compiled for."""
    graph = case["whole_graph"]
    embeds = device.embeds_constants and case["graph"]
    is_passed = [not (embeds and one["is_constant"]) for one in graph["inputs"]]

    def passed(per_input: list[Any]) -> list[Any]:
        return list(itertools.compress(per_input, is_passed))

    lines = [
        f"def graph({', '.join(one['name'] for one in passed(graph['inputs']))}):",
        *(_step(step, _function_of(step["op"], device, quoter)) for step in graph["steps"]),
        f"    return [{', '.join(graph['outputs'])}]\n\n",
    ]
    for one, tensor, is_argument in zip(graph["inputs"], case["inputs"], is_passed, strict=True):
        lines += [] if is_argument else [f"{one['name']} = {_tensor(tensor)}"]
    axes = [one["dynamic_axes"] for one in passed(graph["inputs"])]
    is_dynamic = any(axes) and case["graph"] and any(claim.dynamic for claim in device.claims)
    dynamic = f", dynamic={axes}" if is_dynamic else ""
    if case["cotangents"]:
        wanted = passed(case["wanted"])
        call = f"gradients(graph, inputs, cotangents, {wanted}, {case['graph']}{dynamic})"
    elif not case["graph"]:
        call = "graph(*inputs)"
    elif device.script_compiler:
        call = f"{quoter.expression(device.script_compiler)}(graph, inputs{dynamic})"
    else:
        call = f"call(graph, inputs, True{dynamic})"
    for run in [graph["first_run"], case] if is_dynamic and "first_run" in graph else [case]:
        lines.append(_tensors("inputs", passed(run["inputs"])))
        lines += [_tensors("cotangents", run["cotangents"])] if run["cotangents"] else []
        lines.append(f"results = {call}")
    if case["cotangents"]:
        lines += [f"results.insert({i}, None)" for i, one in enumerate(is_passed) if not one]
    return lines


def _steps(case: dict[str, Any]) -> list[dict[str, Any]]:
    steps: list[dict[str, Any]] = case["whole_graph"]["steps"] if "whole_graph" in case else [case]
    return steps


def _value_names(case: dict[str, Any]) -> set[str]:
    if "whole_graph" not in case:
        return set()
    inputs = {one["name"] for one in case["whole_graph"]["inputs"]}
    return inputs.union(*(step["outputs"] for step in _steps(case)))


def _element_check(case: dict[str, Any]) -> str:
    element = case["element"]
    flat = f"np.ascontiguousarray(values(results[{element['result']}])).reshape(-1)"
    if element["is_complex"]:
        flat += ".astype(complex).view(float)"
    lines = [f"got = {flat}[{element['position']}]"]
    if not element["is_off"]:
        return "\n".join([*lines, f"assert got != {_number(element['got'])}, {case['message']!r}"])
    lines += [f"want = {_number(element['want'])}", 'print("got", got, "want", want)']
    if element["is_integer"]:
        return "\n".join([*lines, "assert int(got) == want"])
    lines.append(
        f"assert np.isclose(float(got), want, rtol=0, atol={element['allowed']}, equal_nan=True)"
    )
    is_of_zeros = float(element["got"]) == float(element["want"]) == 0
    return "\n".join(lines + ["assert np.signbit(got) == np.signbit(want)"] * is_of_zeros)


def _check(case: dict[str, Any]) -> str:
    if "element" in case:
        return _element_check(case)
    if case["kind"] in ("shape", "dtype"):
        return (
            f"want = {[one and (tuple(one['shape']), one['dtype']) for one in case['results']]}\n"
            "got = [None if x is None else (tuple(x.shape), str(x.dtype).split('.')[-1])\n"
            "       for x in results]\n"
            'print("got", got, "want", want)\nassert got == want'
        )
    if case["kind"] == "accepted_invalid":
        return 'raise AssertionError("this call is invalid, and should have been refused")'
    if case["kind"] in ("crash", "timeout", "device_error"):
        return 'print("the call returned")'
    return f'print("The call was made. Only opconform can see this failure: {case["kind"]}")'


def _used_parts(prelude: str, rest: str) -> str:
    """Without the functions that this script does not call."""
    statements = ast.parse(prelude).body
    used = {node.id for node in ast.walk(ast.parse(rest)) if isinstance(node, ast.Name)}
    for _ in statements:
        kept = [one for one in statements if getattr(one, "name", None) in {None, *used}]
        used |= {node.id for one in kept for node in ast.walk(one) if isinstance(node, ast.Name)}
    return "\n".join(
        f"\n{ast.unparse(one)}\n" if hasattr(one, "name") else ast.unparse(one) for one in kept
    )


def script_for(device: FrameworkDevice, case: dict[str, Any]) -> str:
    prelude = device.script_prelude()
    defined = {getattr(node, "name", "") for node in ast.parse(prelude).body}
    quoter = Quoter(_OWN_NAMES | defined | _value_names(case))
    lines = (_graph_call if "whole_graph" in case else _single_call)(device, case, quoter)
    body = "\n\n\n".join([*quoter.definitions, "\n".join([*lines, _check(case)])])
    imports = ["import numpy as np", *quoter.imports]
    imports += ["import ml_dtypes"] * ("ml_dtypes." in body)
    imports += ["from pathlib import Path", "folder = Path(__file__).parent"] * (
        "(folder /" in body
    )
    own = [line for line in _used_parts(prelude, body).splitlines() if line not in imports]
    versions = ", ".join(f"{name} {version}" for name, version in device.libraries.items())
    python = ".".join(map(str, sys.version_info[:3]))
    facts = [*case["header"], f"Seen with {versions}, Python {python}, {device.instruction_set}."]
    comments = [f"# {line}".replace("\0", "") for fact in facts for line in fact.splitlines()]
    return "\n".join([*comments, "", *imports, *own, "", body, ""])


def main() -> int:
    """Reads the description from a file, and replaces it with the script."""
    file = Path(sys.argv[1])
    case = json.loads(file.read_bytes())
    options.update(case["options"])
    # Frameworks greet and warn as they load.
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    device = load_device(Path(case["plugin"]))
    if not isinstance(device, FrameworkDevice) or not device.script_prelude():
        return _NO_REPRODUCER
    if any(step["op"] not in device.functions for step in _steps(case)):
        return _NO_REPRODUCER
    file.write_text(script_for(device, case), encoding="utf-8")
    return 0
