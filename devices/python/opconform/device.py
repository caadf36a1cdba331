"""The object that a device's file defines, and registers its functions with."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypedDict, TypeVar

import numpy as np

from opconform import abi
from opconform.claim import GRAPH_OP, Claim, ClaimKeywords, Function, figures_text, name_list
from opconform.dtypes import ALL
from opconform.errors import ContractError
from opconform.memory import Memory, NumpyMemory

if TYPE_CHECKING:
    from typing_extensions import Unpack

Registered = TypeVar("Registered", bound=Function)

_DIRECTIONS = {"forward": abi.FORWARD, "backward": abi.BACKWARD}

GraphOps = Iterable[str] | Mapping[str, Iterable[str]]
"""Names of ops, or each op with the dtypes that it has."""


def _direction(name: str) -> int:
    if name not in _DIRECTIONS:
        raise ContractError(f'direction must be "forward" or "backward", not {name!r}')
    return _DIRECTIONS[name]


def _dtypes_by_op(ops: GraphOps, dtypes: list[str]) -> dict[str, list[str]]:
    if isinstance(ops, Mapping):
        by_op = {op: name_list(ops[op], "dtypes") for op in name_list(ops, "ops")}
    else:
        by_op = dict.fromkeys(() if callable(ops) else name_list(ops, "ops"), dtypes)
    if not by_op or not all(by_op.values()):
        raise ContractError(
            "a compiler of graphs names its ops and their dtypes: "
            '@device.compile_graph(ops=["add", "relu"], dtypes=["float32"])'
        )
    for op, own in by_op.items():
        if dtypes and (others := [name for name in own if name not in dtypes]):
            raise ContractError(f"compile_graph: {op} has {others[0]}, which is not among dtypes")
    return by_op


class Decorator(Protocol):
    def __call__(self, function: Registered, /) -> Registered: ...


class DeviceKeywords(TypedDict, total=False):
    """The keywords of `Device`, for subclasses to pass on."""

    relaxations: Iterable[str]
    ulp: Mapping[str, float] | None
    absolute_error: Mapping[str, float] | None
    dense: bool
    layouts: Iterable[str]
    alignment: int
    workers: int
    validates: bool
    version: str
    libraries: Mapping[str, str]
    instruction_set: str


class Device:
    """A device whose functions take and return NumPy arrays. It claims what is registered."""

    def __init__(
        self,
        name: str,
        *,
        relaxations: Iterable[str] = (),
        ulp: Mapping[str, float] | None = None,
        absolute_error: Mapping[str, float] | None = None,
        dense: bool = False,
        layouts: Iterable[str] = ("offset", "strided", "zero_stride", "negative_stride"),
        alignment: int = 64,
        workers: int = 1,
        validates: bool = False,
        version: str = "",
        libraries: Mapping[str, str] | None = None,
        instruction_set: str = "",
    ) -> None:
        self.name = name
        self.relaxations = name_list(relaxations, "relaxations")
        self.ulp = {} if ulp is None else ulp
        self.absolute_error = {} if absolute_error is None else absolute_error
        self.layouts = [] if dense else name_list(layouts, "layouts")
        self.alignment = alignment
        self.workers = workers
        self.validates = validates
        self.version = version
        self.libraries = {"numpy": np.__version__} if libraries is None else dict(libraries)
        self.instruction_set = instruction_set
        self.memory: Memory[Any] = NumpyMemory()
        self.claims: list[Claim] = []
        for layout in self.layouts:
            if layout not in abi.LAYOUTS:
                raise ContractError(f'unknown layout "{layout}"; choose from {list(abi.LAYOUTS)}')
        if workers < 1 or alignment < 1:
            raise ContractError("workers and alignment must be at least 1")

    def forward(
        self, op: str, dtypes: Iterable[str] = (), **keywords: Unpack[ClaimKeywords]
    ) -> Decorator:
        """Registers `function(*inputs, **attributes)`, which returns the op's outputs."""
        return self._decorator(op, dtypes, abi.FORWARD, abi.EAGER, keywords)

    def backward(
        self, op: str, dtypes: Iterable[str] = (), **keywords: Unpack[ClaimKeywords]
    ) -> Decorator:
        """Registers `function(grads, inputs, outputs, **attributes)`: a gradient per input."""
        return self._decorator(op, dtypes, abi.BACKWARD, abi.EAGER, keywords)

    def compile(
        self,
        op: str,
        dtypes: Iterable[str] = (),
        *,
        direction: Literal["forward", "backward"] = "forward",
        **keywords: Unpack[ClaimKeywords],
    ) -> Decorator:
        """Registers graph mode.

        The function is called like an eager one, with a `TensorType` for each array. It returns
        the function to execute, which gets the arrays and no attributes.
        """
        return self._decorator(op, dtypes, _direction(direction), abi.GRAPH, keywords)

    def compile_graph(
        self,
        ops: GraphOps = (),
        dtypes: Iterable[str] = (),
        *,
        direction: Literal["forward", "backward"] = "forward",
        dynamic: bool = False,
        **keywords: Unpack[ClaimKeywords],
    ) -> Decorator:
        """Registers `function(graph)`, which compiles a `Graph` of several of these ops.

        It returns the function to execute, which takes an array per input and returns one per
        output, or is called like a backward function. With `dynamic`, that serves every size of
        the graph's dynamic axes.
        """
        names = name_list(dtypes, "dtypes")
        by_op = _dtypes_by_op(ops, names)
        names = names or list(dict.fromkeys(name for own in by_op.values() for name in own))
        return self._decorator(
            GRAPH_OP, names, _direction(direction), abi.GRAPH, keywords, by_op, dynamic
        )

    def _decorator(
        self,
        op: str,
        dtypes: Iterable[str],
        direction: int,
        mode: int,
        keywords: ClaimKeywords,
        graph_ops: dict[str, list[str]] | None = None,
        dynamic: bool = False,
    ) -> Decorator:
        if op == GRAPH_OP and not graph_ops:
            raise ContractError("graphs are claimed with @device.compile_graph")
        names = name_list(dtypes, "dtypes")
        if not isinstance(op, str) or not names:
            raise ContractError(
                'a registration names its op and dtypes: @device.forward("abs", dtypes=["int8"])'
            )
        for name in names:
            if name not in ALL:
                raise ContractError(f'{op}: unknown dtype "{name}"; choose from {", ".join(ALL)}')
            # Fails now, not in every case, if the array library lacks the dtype.
            self.memory.dtype(name)

        def register(function: Registered) -> Registered:
            self.claims.append(
                Claim(op, names, direction, mode, function, keywords, graph_ops or {}, dynamic)
            )
            return function

        return register

    def to_abi(self) -> abi.Description:
        libraries = " ".join(f"{name}={version}" for name, version in self.libraries.items())
        return abi.Description(
            struct_size=abi.DESCRIPTION_SIZE,
            version=self.version.encode(errors="replace"),
            libraries=libraries.encode(errors="replace"),
            instruction_set=self.instruction_set.encode(errors="replace"),
            relaxations=" ".join(self.relaxations).encode(),
            layouts=sum({abi.LAYOUTS[layout] for layout in self.layouts}),
            features=abi.VALIDATES if self.validates else 0,
            alignment=self.alignment,
            max_workers=self.workers,
            ulp=figures_text(self.ulp, "ulp"),
            absolute_error=figures_text(self.absolute_error, "absolute_error"),
        )
