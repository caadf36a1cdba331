"""opconform/plugin.h in ctypes. The header documents each field."""

from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_char,
    c_char_p,
    c_double,
    c_int32,
    c_int64,
    c_size_t,
    c_uint8,
    c_uint32,
    c_uint64,
    c_void_p,
)

MAJOR = 1
ERROR_BYTES = 4096

OK, ERROR, INVALID, UNSUPPORTED, UNAVAILABLE, FATAL = range(6)
FORWARD, BACKWARD = 1, 2
EAGER, GRAPH = 1, 2
VALIDATES, HOST_SHAPES, OWN_OUTPUTS = 1, 2, 8
LAYOUTS = {"offset": 1, "strided": 2, "zero_stride": 4, "negative_stride": 8, "in_place": 16}
NULL, BOOL, INT, FLOAT, TEXT, INTS, DTYPE = range(7)


class Error(Structure):
    _fields_ = (("text", c_char * ERROR_BYTES),)


class Tensor(Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("data", c_void_p),
        ("byte_offset", c_uint64),
        ("dtype", c_uint32),
        ("rank", c_int32),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
    )


class Description(Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("version", c_char_p),
        ("libraries", c_char_p),
        ("instruction_set", c_char_p),
        ("relaxations", c_char_p),
        ("layouts", c_uint32),
        ("features", c_uint32),
        ("alignment", c_uint32),
        ("max_workers", c_uint32),
        ("ulp", c_char_p),
        ("absolute_error", c_char_p),
    )


class Claim(Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("op", c_char_p),
        ("dtypes", c_char_p),
        ("directions", c_uint32),
        ("modes", c_uint32),
        ("operand_dtypes", c_char_p),
        ("attribute_values", c_char_p),
        ("relaxations", c_char_p),
        ("features", c_uint32),
        ("min_rank", c_int32),
        ("max_rank", c_int32),
        ("min_extent", c_int64),
        ("max_extent", c_int64),
        ("last_extent_multiple", c_int64),
        ("user", c_size_t),
        ("ulp", c_char_p),
        ("absolute_error", c_char_p),
    )


class Attribute(Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("name", c_char_p),
        ("kind", c_int32),
        ("integer", c_int64),
        ("real", c_double),
        ("text", c_char_p),
        ("integers", POINTER(c_int64)),
        ("count", c_size_t),
    )


TensorPointer = POINTER(Tensor)


class Call(Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("op", c_char_p),
        ("direction", c_uint32),
        ("dtype", c_uint32),
        ("claim", POINTER(Claim)),
        ("input_count", c_size_t),
        ("inputs", POINTER(TensorPointer)),
        ("attribute_count", c_size_t),
        ("attributes", POINTER(POINTER(Attribute))),
        ("output_count", c_size_t),
        ("outputs", POINTER(TensorPointer)),
        ("cotangents", POINTER(TensorPointer)),
        ("wanted", POINTER(c_uint8)),
        ("saved", c_void_p),
        (
            "result",
            CFUNCTYPE(TensorPointer, c_void_p, c_size_t, c_uint32, c_int32, POINTER(c_int64)),
        ),
        ("staged_result", CFUNCTYPE(TensorPointer, c_void_p, c_size_t)),
        ("scratch", c_void_p),
        ("name_implementation", c_void_p),
        ("host", c_void_p),
        ("variadic_count", c_size_t),
    )


class Option(Structure):
    _fields_ = (("struct_size", c_size_t), ("key", c_char_p), ("value", c_char_p))


def _fallible(*arguments: type) -> type:
    return CFUNCTYPE(c_int32, *arguments, POINTER(Error))


# Memory and executables are opaque to the host, so here they are plain numbers.
Handle = c_size_t

FUNCTIONS = {
    "create": _fallible(POINTER(POINTER(Option)), c_size_t, c_void_p),
    "destroy": CFUNCTYPE(None, c_void_p),
    "describe": CFUNCTYPE(c_void_p, c_void_p),
    "claim": CFUNCTYPE(c_void_p, c_void_p, c_size_t),
    "run": _fallible(c_void_p, POINTER(Call)),
    "compile": _fallible(c_void_p, POINTER(Call), POINTER(Handle)),
    "execute": _fallible(c_void_p, Handle, POINTER(Call)),
    "release": CFUNCTYPE(None, c_void_p, Handle),
    "allocate": _fallible(c_void_p, c_uint64, POINTER(Handle)),
    "free": CFUNCTYPE(None, c_void_p, Handle),
    "upload": _fallible(c_void_p, Handle, c_uint64, c_void_p, c_uint64),
    "download": _fallible(c_void_p, Handle, c_uint64, c_void_p, c_uint64),
    "synchronize": _fallible(c_void_p),
}


class Plugin(Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("abi_major", c_uint32),
        ("name", c_void_p),
        *FUNCTIONS.items(),
    )
