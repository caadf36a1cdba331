"""Puts a reproducer together, from the harness's description of a failing call."""

from __future__ import annotations

import ast
import json
import os
import sys
from pathlib import Path
from typing import Any

from opconform.framework import FrameworkDevice
from opconform.loader import load_device
from opconform.reproducing.quoting import Quoter
from opconform.settings import options

_OWN_NAMES = {"np", "op", "inputs", "cotangents", "results", "got", "want", "folder"}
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


def _tensors(name: str, tensors: list[Any]) -> str:
    def made(one: Any) -> str:
        layout = one and f"{one['dtype']!r}, {tuple(one['strides'])}, {one['offset']}"
        return f"tensor({_array(one)}, {layout})" if one else "None"

    return f"{name} = [\n" + "".join(f"    {made(one)},\n" for one in tensors) + "]"


def _op(case: dict[str, Any], function: str) -> str:
    fixed = len(case["inputs"]) - case["variadic"]
    words = (
        [f"*tensors[:{fixed}]", f"list(tensors[{fixed}:])"] if case["variadic"] else ["*tensors"]
    )
    for name, value in case["attributes"].items():
        words.append(f"{name}={_number(value['real']) if isinstance(value, dict) else repr(value)}")
    return (
        f"def op(*tensors):\n    outputs = {function}({', '.join(words)})\n"
        "    return tuple(outputs) if isinstance(outputs, (tuple, list)) else (outputs,)"
    )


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
    quoter = Quoter(_OWN_NAMES | defined)
    op = _op(case, quoter.expression(device.functions[case["op"]], case["op"].replace(".", "_")))
    lines = [_tensors("inputs", case["inputs"]), f"results = call(op, inputs, {case['graph']})"]
    if case["cotangents"]:
        lines[1:] = [
            _tensors("cotangents", case["cotangents"]),
            f"results = gradients(op, inputs, cotangents, {case['wanted']}, {case['graph']})",
        ]
    body = "\n\n\n".join([*quoter.definitions, op, "\n".join([*lines, _check(case)])])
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
    if not isinstance(device, FrameworkDevice) or case["op"] not in device.functions:
        return _NO_REPRODUCER
    if not device.script_prelude():
        return _NO_REPRODUCER
    file.write_text(script_for(device, case), encoding="utf-8")
    return 0
