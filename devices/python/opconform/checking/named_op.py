"""Registers a function as one of the catalogue's ops."""

from __future__ import annotations

import inspect
import json
from collections.abc import Callable
from typing import Any

from opconform.checking.job import Registration
from opconform.checking.report import run_program
from opconform.errors import Unsupported

Function = Callable[..., Any]


def _takes(function: Function, count: int, keywords: list[str]) -> bool:
    try:
        signature = inspect.signature(function)
    except ValueError:
        return not keywords  # It is built in, and does not say.
    try:
        signature.bind_partial(*range(count), **dict.fromkeys(keywords))
    except TypeError:
        return False
    return True


def _adapted(function: Function, inputs: int | None, ignored: set[str]) -> Function:
    def adapted(*arguments: Any, **attributes: Any) -> Any:
        if inputs is not None and any(x is not None for x in arguments[inputs:]):
            raise Unsupported("the function does not take this optional input")
        return function(
            *arguments[:inputs], **{k: attributes[k] for k in attributes.keys() - ignored}
        )

    return adapted


def registration_for(given: Registration) -> Registration:
    """An attribute that the function does not take keeps its default in every case."""
    op, *others = json.loads(run_program("list", "ops", "--json", "--op", given.op))
    if others:
        raise ValueError(f"{given.op} stands for several ops; name one, such as {op['name']}")
    function, defaults = given.function, op["defaults"]
    ignored = {name for name in op["attributes"] if not _takes(function, 0, [name])}
    if required := sorted(ignored - defaults.keys()):
        raise TypeError(f"a function for {op['name']} must take the keyword {required[0]}")
    kept = [name for name in op["attributes"] if name not in ignored]
    counts = (n for n in range(len(op["inputs"]), -1, -1) if _takes(function, n, kept))
    inputs = next(counts, None)
    values = {name: defaults[name] for name in ignored} | given.keywords.get("attribute_values", {})
    backward = given.backward
    if callable(backward):
        unknown = {name for name in op["attributes"] if not _takes(backward, 0, [name])}
        backward = _adapted(backward, None, unknown & ignored)
    keywords = given.keywords | {"attribute_values": values}
    return Registration(
        op["name"], given.dtypes, _adapted(function, inputs, ignored), backward, keywords
    )
