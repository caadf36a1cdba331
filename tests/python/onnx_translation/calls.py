"""The call of one of our ops that a node becomes, and the table of translations."""

from dataclasses import dataclass, field


class Different(Exception):
    """The node uses something that our op does not have, or defines otherwise."""


def need(condition, difference):
    if not condition:
        raise Different(difference)


@dataclass
class Call:
    op: str
    inputs: list
    attributes: dict = field(default_factory=dict)
    # Turns ONNX's outputs into ours.
    outputs: object = lambda outputs: outputs[:1]


TRANSLATIONS = {}
"""Each takes the node's inputs by position and its attributes by keyword."""


def translates(op_type):
    return lambda function: TRANSLATIONS.setdefault(op_type, function)


def call(op, *inputs, **attributes):
    return Call(op, list(inputs), attributes)


def with_outputs(translated, outputs):
    translated.outputs = outputs
    return translated


def scalar(tensor):
    return None if tensor is None else tensor.item()
