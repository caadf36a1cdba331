"""Turns a device's function into source that needs only the framework."""

from __future__ import annotations

import ast
import copy
import functools
import math
import sys
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

_Function = ast.FunctionDef | ast.Lambda


def _is_ours(value: Any) -> bool:
    module = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
    return (module or "").startswith("opconform")


def _names_in(code: CodeType) -> set[str]:
    nested = (_names_in(one) for one in code.co_consts if isinstance(one, CodeType))
    return {*code.co_names, *code.co_freevars, *code.co_varnames}.union(*nested)


def _definition_of(function: FunctionType) -> _Function:
    """Several lambdas may start on one line. The right one uses the function's names."""
    code = function.__code__

    def starts_here(node: ast.AST) -> bool:
        kind = ast.Lambda if code.co_name == "<lambda>" else ast.FunctionDef
        decorators = getattr(node, "decorator_list", [])
        return isinstance(node, kind) and [*decorators, node][0].lineno == code.co_firstlineno

    def misfit(node: ast.AST) -> int:
        used = {getattr(one, key, None) for one in ast.walk(node) for key in ("id", "attr", "arg")}
        return len((used - {None}) ^ _names_in(code))

    tree = ast.parse(Path(code.co_filename).read_bytes())
    found = min(filter(starts_here, ast.walk(tree)), key=misfit)
    assert isinstance(found, _Function)
    return copy.deepcopy(found)


def _public_path(value: Any) -> tuple[str, str]:
    """The shortest module that offers it, and its name there."""
    owner = getattr(value, "__objclass__", None)
    if owner is not None and owner.__name__ == "TensorBase":
        return "torch", f"Tensor.{value.__name__}"
    if type(value).__name__.startswith("OpOverload"):
        return "torch", f"ops.{value}"
    public = (
        name for name in sys.modules if "._" not in f".{name}" and not name.startswith("opconform")
    )
    for module in sorted(public, key=lambda name: (name.count("."), name)):
        for name, member in getattr(sys.modules[module], "__dict__", {}).items():
            if member is value and not name.startswith("_"):
                return module, name
    return value.__module__, value.__qualname__


class Quoter:
    """Collects the imports and definitions that its expressions need."""

    def __init__(self, taken: set[str]) -> None:
        self.imports: dict[str, None] = {}
        self.definitions: list[str] = []
        self._taken = set(taken)
        self._names: dict[int, tuple[Any, str]] = {}

    def expression(self, value: Any, name: str = "function") -> str:
        if _is_ours(getattr(value, "__wrapped__", None)) and not isinstance(value, FunctionType):
            value = value.__wrapped__
        if isinstance(value, float) and not math.isfinite(value):
            return f"float('{value}')"
        if value is None or isinstance(value, bool | int | float | str):
            return repr(value)
        if isinstance(value, dict):
            items = (f"{self.expression(k)}: {self.expression(v)}" for k, v in value.items())
            return f"{{{', '.join(items)}}}"
        if isinstance(value, list | tuple | set | frozenset):
            listed = f"[{', '.join(map(self.expression, value))}]"
            return listed if isinstance(value, list) else f"{type(value).__name__}({listed})"
        if isinstance(value, functools.partial):
            words = [*map(self.expression, (value.func, *value.args))]
            words += [f"{key}={self.expression(one)}" for key, one in value.keywords.items()]
            return f"{self.expression(functools)}.partial({', '.join(words)})"
        if isinstance(value, ModuleType):
            self.imports[f"import {value.__name__}"] = None
            return value.__name__
        if _is_ours(value):
            return self._defined(value, name)
        if type(value).__module__ == "torch" and type(value).__name__ == "device":
            return f"{self.expression(sys.modules['torch'])}.device('{value}')"
        module, member = _public_path(value)
        return (
            member if module == "builtins" else f"{self.expression(sys.modules[module])}.{member}"
        )

    def outer_variable(self, value: Any, name: str) -> str:
        """An empty list is there to be filled, so the functions that use it must share it."""
        if not isinstance(value, list) or value:
            return self.expression(value, name)
        if f"{name} = []" not in self.definitions:
            self.definitions.append(f"{name} = []")
        return name

    def _defined(self, value: Any, name: str) -> str:
        if id(value) not in self._names:
            name = (value.__name__ if value.__name__.isidentifier() else name).lstrip("_")
            while name in self._taken:
                name += "_"
            self._taken.add(name)
            self._names[id(value)] = value, name
            is_error = isinstance(value, type) and issubclass(value, Exception)
            source = (
                f"class {name}(Exception):\n    pass" if is_error else self._source(value, name)
            )
            self.definitions.append(source)
        return self._names[id(value)][1]

    def _source(self, function: FunctionType, name: str) -> str:
        node = _definition_of(function)
        own = {one.arg for one in ast.walk(node) if isinstance(one, ast.arg)}
        own |= {
            one.id
            for one in ast.walk(node)
            if isinstance(one, ast.Name) and isinstance(one.ctx, ast.Store)
        }
        # A helper must not get the name of a variable that would hide it.
        self._taken |= own
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        outer = function.__globals__ | {free: cell.cell_contents for free, cell in cells}
        node.args.defaults = [_parsed(self.expression(one)) for one in function.__defaults__ or ()]
        node = _Inliner(self, {k: v for k, v in outer.items() if k not in own}).visit(node)
        if isinstance(node, ast.Lambda):
            return f"{name} = {ast.unparse(node)}"
        node.name, node.decorator_list = name, []
        return ast.unparse(node)


def _parsed(expression: str) -> ast.expr:
    return ast.parse(expression, mode="eval").body


class _Inliner(ast.NodeTransformer):
    """Replaces what a function takes from outside with expressions, and drops its annotations."""

    def __init__(self, quoter: Quoter, outer: dict[str, Any]) -> None:
        self._quoter = quoter
        self._outer = outer

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id not in self._outer:
            return node
        return _parsed(self._quoter.outer_variable(self._outer[node.id], node.id))

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        owner = self._outer.get(node.value.id) if isinstance(node.value, ast.Name) else None
        if isinstance(owner, ModuleType) and _is_ours(owner):
            return _parsed(self._quoter.outer_variable(getattr(owner, node.attr), node.attr))
        return self.generic_visit(node)

    def visit_arg(self, node: ast.arg) -> ast.arg:
        return ast.arg(node.arg)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns, node.decorator_list = None, []
        return self.generic_visit(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        if node.value is None:
            return ast.Pass()
        return ast.copy_location(ast.Assign([node.target], self.visit(node.value)), node)
