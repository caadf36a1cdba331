"""Reads a C header's constants and structs into ctypes.

It knows only the C that plugin.h is written in. Anything else is a HeaderError, because a guess
could put a field at the wrong offset.
"""

from __future__ import annotations

import ast
import ctypes
import operator
import re
from collections.abc import Callable, Mapping
from typing import Any

_SCALARS: dict[str, Any] = {
    "void": None,
    "char": ctypes.c_char,
    "float": ctypes.c_float,
    "double": ctypes.c_double,
    "size_t": ctypes.c_size_t,
    **{
        f"{sign}int{bits}_t": getattr(ctypes, f"c_{sign}int{bits}")
        for sign in ("", "u")
        for bits in (8, 16, 32, 64)
    },
}
_OPERATORS: dict[type[ast.operator], Callable[[int, int], int]] = {
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.LShift: operator.lshift,
}

_COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.DOTALL)
_NO_DATA = "|".join(
    [
        r"#include <\w+\.h>",
        r"#ifndef (\w+_H)\n#define \1\n",
        r"#endif\s*\Z",
        r'#ifdef __cplusplus\n(?:extern "C" \{|\})\n#endif',
        # A function: its prototype, a body on the same line, or one that ends at the margin.
        r"(?:__attribute__|static inline)[^;{]*\)\s*(?:;|\{[^\n]*\}|\{(?s:.*?)\n\})",
    ]
)
_TYPE = r"(?P<base>\w+)(?P<stars>[ *]*)"
_VARIABLE = re.compile(_TYPE + r"(?<=[ *])(?P<name>\w+)(?:\[(?P<length>\w+)\])?")
_FUNCTION_POINTER = re.compile(_TYPE + r"\(\*(?P<name>\w+)\)\((?P<parameters>[^()]*)\)")


class HeaderError(Exception):
    def __init__(self, what: str, text: str) -> None:
        super().__init__(f"cannot read this {what} of the C header: {text}")


class Header:
    """`classes` are the empty classes that the structs of those names become."""

    def __init__(self, text: str, classes: Mapping[str, type[ctypes.Structure]]) -> None:
        self.constants: dict[str, int] = {}
        self.structs: dict[str, type[ctypes.Structure]] = {}
        self._classes = classes
        self._types = dict(_SCALARS)
        self._enums: list[dict[str, int]] = []
        self._macros: dict[str, tuple[list[str], str]] = {}
        self._read(_COMMENT.sub(" ", text.replace("\\\n", "")))
        for name in classes:
            if name not in self.structs:
                raise HeaderError("missing struct", name)

    def enum_with(self, member: str) -> dict[str, int]:
        """All members of the enum that has this one."""
        (enum,) = (enum for enum in self._enums if member in enum)
        return enum

    def expand(self, macro: str, *arguments: int) -> int:
        """The value of a macro that takes numbers."""
        parameters, body = self._macros[macro]
        return self._value(body, dict(zip(parameters, arguments, strict=True)))

    def _read(self, text: str) -> None:
        rules: dict[str, Callable[..., object]] = {
            _NO_DATA: lambda _: None,
            r"#define (\w+)\(([\w, ]*)\) (.*)": self._macro,
            r"#define (\w+) (.*)": self._constant,
            r"enum \{([^{}]*)\};": self._enum,
            r"typedef struct (\w+) \1;": self._struct_class,
            r"typedef struct (\w+) \{([^{}]*)\} \1;": self._struct,
            r"struct (\w+) \{([^{}]*)\};": self._struct,
            r"typedef ([^;{}]*);": self._typedef,
        }
        while text := text.lstrip():
            for pattern, read in rules.items():
                if match := re.match(pattern, text):
                    read(*match.groups())
                    text = text[match.end() :]
                    break
            else:
                raise HeaderError("declaration", text.partition("\n")[0])

    def _macro(self, name: str, parameters: str, body: str) -> None:
        self._macros[name] = parameters.replace(",", " ").split(), body

    def _constant(self, name: str, expression: str) -> None:
        self.constants[name] = self._value(expression, {})

    def _enum(self, body: str) -> None:
        enum: dict[str, int] = {}
        # A comma between parentheses belongs to a macro's arguments.
        for member in re.split(r",(?![^(]*\))", body.strip().removesuffix(",")):
            name, _, expression = (part.strip() for part in member.partition("="))
            if not expression:
                raise HeaderError("enum member", name)
            enum[name] = self.constants[name] = self._value(expression, {})
        self._enums.append(enum)

    def _value(self, expression: str, arguments: Mapping[str, int]) -> int:
        def value(node: ast.expr) -> int:
            match node:
                case ast.Constant(int(number)):
                    return number
                case ast.Name(name):
                    return arguments[name] if name in arguments else self.constants[name]
                case ast.UnaryOp(ast.USub(), operand):
                    return -value(operand)
                case ast.BinOp(left, sign, right):
                    return _OPERATORS[type(sign)](value(left), value(right))
                case ast.Call(ast.Name("OC_END_OF"), [ast.Name(struct), ast.Name(name)]):
                    field = vars(self.structs[struct])[name]
                    return int(field.offset + field.size)
                case ast.Call(ast.Name(macro), given):
                    return self.expand(macro, *map(value, given))
            raise HeaderError("expression", expression)

        # What is accepted above is written the same way in C and in Python.
        try:
            return value(ast.parse(expression.strip(), mode="eval").body)
        except (KeyError, SyntaxError, ValueError):
            raise HeaderError("expression", expression) from None

    def _typedef(self, declaration: str) -> None:
        name, aliased = self._declared(declaration)
        self._types[name] = aliased

    def _struct_class(self, name: str) -> Any:
        if name not in self._types:
            self._types[name] = self._classes.get(name) or type(name, (ctypes.Structure,), {})
        return self._types[name]

    def _struct(self, name: str, body: str) -> None:
        struct = self._struct_class(name)
        struct._fields_ = [self._declared(field) for field in body.split(";") if field.strip()]
        self.structs[name] = struct

    def _declared(self, declaration: str) -> tuple[str, Any]:
        """The name and type of a field, a parameter or a typedef."""
        text = " ".join(re.sub(r"\bconst\b", "", declaration).split())
        match = _VARIABLE.fullmatch(text) or _FUNCTION_POINTER.fullmatch(text)
        if match is None or match["base"] not in self._types:
            raise HeaderError("declaration", text)
        declared = self._pointer(self._types[match["base"]], match["stars"].count("*"))
        if match.re is _FUNCTION_POINTER:
            parameters = [self._declared(one)[1] for one in match["parameters"].split(",")]
            # A ctypes callback cannot return a typed pointer, so pointers come back as addresses.
            result = ctypes.c_void_p if "*" in match["stars"] else declared
            declared = ctypes.CFUNCTYPE(result, *parameters)
        elif match["length"]:
            declared *= self._value(match["length"], {})
        return match["name"], declared

    @staticmethod
    def _pointer(target: Any, depth: int) -> Any:
        special = {None: ctypes.c_void_p, ctypes.c_char: ctypes.c_char_p}
        for _ in range(depth):
            target = special.get(target) or ctypes.POINTER(target)
        return target
