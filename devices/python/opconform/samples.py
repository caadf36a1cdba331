"""One small valid call of each op, to try a framework with."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from opconform import dtypes

NUMBERS = (*dtypes.INTEGERS, *dtypes.FLOATS)


@dataclass(frozen=True)
class Sample:
    """An op's dtypes and a valid call. An input is "data", or has the dtype that is named."""

    dtypes: Sequence[str]
    inputs: Sequence[str] = ("data",)
    attributes: Mapping[str, Any] = field(default_factory=dict)
    shape: tuple[int, ...] = (2, 2)
    differentiable: bool = True
    variadic: bool = False


_PAIR = ("data", "data")
_REDUCE = {"axes": [0], "keepdims": False}
_WINDOW = {"stride": [1, 1], "padding": [0, 0], "dilation": [1, 1]}
_IMAGE = (2, 2, 2, 2)
_FLOAT_FUNCTIONS = "atan erf exp i0 i1 log log1p sqrt tanh sigmoid softplus"

SAMPLES = {
    **dict.fromkeys(_FLOAT_FUNCTIONS.split(), Sample(dtypes.FLOATS)),
    **dict.fromkeys(("abs", "relu"), Sample(NUMBERS)),
    "elu": Sample(dtypes.FLOATS, attributes={"alpha": 1.0}),
    "gelu": Sample(dtypes.FLOATS, attributes={"approximate": "none"}),
    **dict.fromkeys(("add", "mul", "floor_divide", "maximum"), Sample(NUMBERS, _PAIR)),
    "div": Sample(dtypes.FLOATS, _PAIR),
    "less": Sample(NUMBERS, _PAIR, differentiable=False),
    **dict.fromkeys(
        ("logical_and", "logical_or"), Sample(("bool", *NUMBERS), _PAIR, differentiable=False)
    ),
    "where": Sample(dtypes.ALL, ("bool", *_PAIR)),
    "cast": Sample(dtypes.ALL, attributes={"to": "float64"}),
    **dict.fromkeys(("sum", "max"), Sample(NUMBERS, attributes=_REDUCE)),
    "mean": Sample(dtypes.FLOATS, attributes=_REDUCE),
    "argmax": Sample(NUMBERS, attributes={"axis": 0, "keepdims": False}, differentiable=False),
    "cumsum": Sample(NUMBERS, attributes={"axis": 0, "exclusive": False, "reverse": False}),
    "topk": Sample(NUMBERS, attributes={"k": 1, "axis": 0, "largest": True}),
    "size": Sample(dtypes.ALL, differentiable=False),
    "reshape": Sample(dtypes.ALL, attributes={"shape": [4]}),
    "squeeze": Sample(dtypes.ALL, attributes={"axes": [0]}, shape=(1, 2)),
    "transpose": Sample(dtypes.ALL, attributes={"perm": [1, 0]}),
    "concat": Sample(dtypes.ALL, _PAIR, {"axis": 0}, variadic=True),
    "gather": Sample(dtypes.ALL, ("data", "int64"), {"axis": 0}),
    "put_along_axis": Sample(NUMBERS, ("data", "int64", "data"), {"axis": 0, "reduce": "none"}),
    "nonzero": Sample(("bool", *NUMBERS), differentiable=False),
    "matmul": Sample(NUMBERS, _PAIR, {"transpose_x": False, "transpose_y": False}),
    "conv2d": Sample(dtypes.FLOATS, (*_PAIR, "absent"), {**_WINDOW, "groups": 1}, _IMAGE),
    "max_pool2d": Sample(
        ("int8", "uint8", *dtypes.FLOATS),
        attributes={"kernel": [2, 2], **_WINDOW, "ceil_mode": False},
        shape=_IMAGE,
    ),
    "softmax": Sample(dtypes.FLOATS, attributes={"axis": -1}),
    "layer_norm": Sample(
        dtypes.FLOATS, ("data", "absent", "absent"), {"axis": -1, "epsilon": 1e-5}
    ),
}
