"""The structs and constants of plugin.h that this package uses, read from that header on import."""

from ctypes import Structure, sizeof

from opconform.c_header import Header
from opconform.installation import DATA

# The header supplies the fields. With empty slots, setting one that it lacks is an error.


class Error(Structure):
    __slots__ = ()


class Tensor(Structure):
    __slots__ = ()


class Description(Structure):
    __slots__ = ()


class Claim(Structure):
    __slots__ = ()


class Attribute(Structure):
    __slots__ = ()


class Value(Structure):
    __slots__ = ()


class Step(Structure):
    __slots__ = ()


class Call(Structure):
    __slots__ = ()


class Plugin(Structure):
    __slots__ = ()


HEADER = Header(
    (DATA / "plugin.h").read_text(encoding="utf-8"),
    {
        f"oc_{struct.__name__.lower()}": struct
        for struct in (Error, Tensor, Description, Claim, Attribute, Value, Step, Call, Plugin)
    },
)


def _constant(name: str) -> int:
    return HEADER.constants[f"OC_{name}"]


def _enum_by_name(prefix: str, member: str) -> dict[str, int]:
    """The enum that has this member, with names in lower case and without the prefix."""
    enum = HEADER.enum_with(prefix + member)
    return {name.removeprefix(prefix).lower(): value for name, value in enum.items()}


MAJOR = _constant("ABI_MAJOR")
ERROR_BYTES = sizeof(Error)
DESCRIPTION_SIZE = _constant("DESCRIPTION_SIZE")
CLAIM_SIZE = _constant("CLAIM_SIZE")
PLUGIN_SIZE = _constant("PLUGIN_SIZE")

OK = _constant("OK")
ERROR = _constant("ERROR")
INVALID = _constant("INVALID")
UNSUPPORTED = _constant("UNSUPPORTED")
UNAVAILABLE = _constant("UNAVAILABLE")
FATAL = _constant("FATAL")

FORWARD = _constant("FORWARD")
BACKWARD = _constant("BACKWARD")
EAGER = _constant("EAGER")
GRAPH = _constant("GRAPH")

VALIDATES = _constant("VALIDATES")
HOST_SHAPES = _constant("HOST_SHAPES")
OWN_OUTPUTS = _constant("OWN_OUTPUTS")
DYNAMIC_EXTENTS = _constant("DYNAMIC_EXTENTS")

ABSENT = _constant("ABSENT")

ATTRIBUTE_NULL = _constant("ATTRIBUTE_NULL")
ATTRIBUTE_BOOL = _constant("ATTRIBUTE_BOOL")
ATTRIBUTE_INT = _constant("ATTRIBUTE_INT")
ATTRIBUTE_FLOAT = _constant("ATTRIBUTE_FLOAT")
ATTRIBUTE_INTS = _constant("ATTRIBUTE_INTS")

DTYPES = _enum_by_name("OC_", "BOOL")
LAYOUTS = {name: bit for name, bit in _enum_by_name("OC_LAYOUT_", "ANY").items() if name != "any"}
