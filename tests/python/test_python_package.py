"""Holds the Python package to its sources: plugin.h, the dtypes of the schema, and the specs."""

import ctypes
import json
import re
import shutil
import sys

import pytest
from command_line import BUILD, SOURCE, command, opconform
from opconform import abi, dtypes
from opconform.c_header import Header, HeaderError
from opconform.samples import Operand, read_samples

HEADER = SOURCE / "devices/sdk/include/opconform/plugin.h"


def values_in_c(expressions, folder):
    prints = "".join(f'printf("%lld\\n", (long long)({one}));\n' for one in expressions)
    (folder / "main.c").write_text(f'#include "{HEADER}"\nint main(void) {{\n{prints}}}\n')
    command("cc", "main.c", cwd=folder)
    return dict(zip(expressions, map(int, command("./a.out", cwd=folder).split()), strict=True))


def test_every_struct_has_the_layout_that_the_compiler_gives_it(tmp_path):
    assert set(abi.HEADER.structs) == set(re.findall(r"struct (\w+) \{", HEADER.read_text()))
    layout = {}
    for name, struct in abi.HEADER.structs.items():
        layout[f"sizeof({name})"] = ctypes.sizeof(struct)
        for field, _ in struct._fields_:
            layout[f"offsetof({name}, {field})"] = getattr(struct, field).offset
            layout[f"sizeof((({name}*)0)->{field})"] = getattr(struct, field).size
    assert layout == values_in_c(layout, tmp_path)


def test_every_constant_has_the_value_that_the_compiler_gives_it(tmp_path):
    names = re.findall(r"\b(OC_\w+) = ", HEADER.read_text())
    names += re.findall(r"#define (OC_\w+) ", HEADER.read_text())
    assert abi.HEADER.constants == values_in_c(names, tmp_path)


def test_a_field_that_the_header_lacks_cannot_be_set():
    with pytest.raises(AttributeError, match="max_rang"):
        abi.Claim(max_rang=2)


@pytest.mark.parametrize(
    "text",
    [
        "#pragma pack(1)",
        "#if WIDE\ntypedef int64_t extent;\n#endif",
        '#include "more.h"',
        "struct s { uint32_t flag : 1; };",
        "struct s { int32_t a, b; };",
        "struct s { long a; };",
        "struct s { unsigned char a; };",
        "struct s { char a[2][2]; };",
        "struct s { union { int32_t a; double b; } value; };",
        "struct s { int32_t a __attribute__((aligned(16))); };",
        "struct s { char a; int32_t b; } __attribute__((packed));",
        "struct s { void (*log)(const char* format, ...); };",
        "static inline void f(void) {}\nunion u { char a; };\nstatic inline void g(void) {\n}",
        "enum { FIRST, SECOND };",
        "enum { HALF = 1 / 2 };",
        "#define EIGHT 010",
        "#define MORE UNKNOWN",
    ],
)
def test_c_that_the_reader_does_not_know_is_refused(text):
    with pytest.raises(HeaderError):
        Header(text, {})


def test_the_dtypes_are_those_of_the_schema():
    names = json.loads((SOURCE / "op_specs/schema.json").read_text())["$defs"]["dtype"]["enum"]
    assert list(dtypes.ALL) == names
    assert list(dtypes.INTEGERS) == [name for name in names if re.fullmatch(r"u?int\d+", name)]
    for name in dtypes.CODES:
        width = 8 if name == "bool" else int(re.search(r"\d+", name).group())
        assert dtypes.bits_of(name) == width
        assert dtypes.NAMES[dtypes.CODES[name]] == name


def test_a_dtype_that_is_added_to_the_header_needs_no_edit(tmp_path):
    shutil.copytree(SOURCE / "devices/python/opconform", tmp_path / "python/opconform")
    added = "OC_UINT16 = OC_DTYPE(1, 16), OC_INT16 ="
    (tmp_path / "plugin.h").write_text(HEADER.read_text().replace("OC_INT16 =", added))
    script = """if True:
        import opconform.dtypes
        opconform.Device("mine").forward("abs", ["uint16"])
        print("uint16" in opconform.dtypes.INTEGERS, opconform.dtypes.bits_of("uint16"))"""
    assert command(sys.executable, "-B", "-c", script, cwd=tmp_path / "python") == "True 16\n"


def test_there_is_a_sample_for_every_op_and_dtype(tmp_path):
    samples = read_samples()
    ops = json.loads(opconform("list", "ops", "--json", cwd=tmp_path))
    assert list(samples) == [op["name"] for op in ops]
    for op in ops:
        assert [sample.dtype for sample in samples[op["name"]]] == op["dtypes"]
        assert any(sample.has_backward for sample in samples[op["name"]]) == op["differentiable"]


def test_samples_are_small_with_default_attributes_and_no_optional_inputs():
    def sample(op, dtype="float32"):
        return next(one for one in read_samples()[op] if one.dtype == dtype)

    cube = Operand("float32", [2, 2, 2], is_index=False, differentiable=True)
    indices = Operand("int64", [2], is_index=True, differentiable=False)
    assert sample("layer_norm").inputs == [cube, None, None]
    assert sample("layer_norm").attributes == {"axis": 1, "epsilon": 1e-5}
    assert sample("concat").inputs == [[cube, cube]]
    assert sample("gather").inputs == [cube, indices]
    assert sample("cast", "int8").attributes == {"to": "int8"}
    pool = sample("max_pool2d").attributes
    assert pool["stride"] == pool["kernel"] == [2, 2]


def test_an_op_whose_plainest_call_is_invalid_gets_another(tmp_path):
    specs = tmp_path / "specs"
    specs.mkdir()
    (specs / "families.json").write_text("{}")
    spec = {
        "name": "regroup",
        "reference": "reshape",
        "inputs": [{"name": "x", "dtypes": ["float32"]}],
        "attributes": [{"name": "shape", "type": "ints"}],
        "shapes": [{"x": [6], "attributes": {"shape": {"any": [[4], [2, 3]]}}}],
    }
    (specs / "regroup.json").write_text(json.dumps(spec))
    command(BUILD / "harness/samples/opconform-write-samples", specs, "samples.json", cwd=tmp_path)
    (sample,) = json.loads((tmp_path / "samples.json").read_text())["regroup"]
    assert sample["attributes"] == {"shape": [2, 3]}


def test_a_dtype_that_the_framework_lacks_is_not_claimed(tmp_path):
    (tmp_path / "mine.py").write_text("""if True:
        import opconform.torch
        import torch
        from opconform.probing import Prober

        del torch.int16
        device = opconform.torch.Device("mine")
        prober = Prober(device, lambda _: False, lambda *_: {}, [], graph=False, probe=False)
        prober.offer({"neg": torch.neg})""")
    words = ["list", "cells", "--json", "--device", "mine.py", "--python", sys.executable]
    claimed = {cell["dtype"] for cell in json.loads(opconform(*words, cwd=tmp_path))}
    assert "int32" in claimed and "int16" not in claimed
