"""Files as people save them, and files beyond the limits."""

import json
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from command_line import PROGRAM, flawed, opconform
from runs import ATAN, call, merge, run, write_entries
from unruly_runs import IS_SANITIZED, memory_cap

pytestmark = pytest.mark.usefixtures("in_tmp_path")

ENTRY = {"op": "atan", "dtype": "float32", "direction": "forward"}
KNOWN = {**ENTRY, "kind": "value", "reason": "Une série trop courte."}
DOCUMENTS = {
    "--specs": {
        "name": "atan",
        "family": "unary",
        "ulp": 5,
        "inputs": [{"name": "x", "dtypes": ["float32"]}],
    },
    "--known": {"format": "opconform-known", "version": 1, "entries": [KNOWN]},
    "--require": {
        "format": "opconform-require",
        "version": 1,
        "entries": [{**ENTRY, "min_share": 0}],
    },
}
RUN = ("run", "--device", "template", "--tier", "smoke", *ATAN, "--out", "out")
JSON_READERS = {
    **{option: (*RUN, option) for option in DOCUMENTS},
    "report": ("report", "--out", "out"),
    "validate": ("validate",),
}
EVAL = ("eval", "abs", "--out", "out", "--input")


def refusal(*words, **settings):
    """What the program says as it exits with 2, which it must manage in little memory."""
    result = subprocess.run(
        [PROGRAM, *words],
        capture_output=True,
        text=True,
        check=False,
        timeout=120,
        preexec_fn=None if IS_SANITIZED else memory_cap(400),
        **settings,
    )
    assert result.returncode == 2, result.stderr
    assert len(result.stderr) < 2000
    return result.stderr


def test_files_as_an_editor_saves_them_read_like_clean_ones():
    def report(folder, save):
        Path(folder).mkdir()
        words = []
        for option, document in DOCUMENTS.items():
            file = Path(folder, f"{option[2:]}.json")
            file.write_bytes(save(document).encode())
            words += [option, file]
        return run("bug=value", *ATAN, *words).assert_exits(0).report

    def messily(document):
        text = json.dumps(document, indent="\t", ensure_ascii=False).replace("float32", "F32")
        return f"\ufeff// à nous\n{text[0]} /* why */{text[1:]}\n".replace("\n", "\r\n")

    clean, messy = report("clean", json.dumps), report("mes données", messily)
    assert clean["totals"]["known"] > 0
    assert messy["cells"] == clean["cells"]
    assert messy["run"]["requirements"] == clean["run"]["requirements"]


def test_common_spellings_of_dtypes_are_understood():
    def cells(*dtypes):
        words = [word for dtype in dtypes for word in ("--dtype", dtype)]
        return opconform("list", "cells", "--device", "xpu_sim", "--op", "abs", *words, cwd=".")

    assert cells("fp16", "bf16", "F32") == cells("half", "bfloat16", "float32") != cells("half")


@pytest.mark.parametrize("option", DOCUMENTS)
@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ('"float32"', '"flaot32"', 'did you mean "float32"?'),
        ('"atan"', '"atna"', 'did you mean "atan"?'),
        ('"dtype', '"dtpye', 'did you mean "dtype'),
        ('"atan"', '"atan", "twice": 1, "twice": 1', "/twice: duplicate key"),
    ],
)
def test_a_slip_gets_its_cause(option, right, wrong, cause):
    Path("file.json").write_text(json.dumps(DOCUMENTS[option]).replace(right, wrong))
    assert cause in refusal(*RUN, option, "file.json")


@pytest.mark.parametrize(
    ("named", "meant"),
    [("acem", "acme"), ("xpu_smi", "xpu_sim"), ("ipu_sim", None), ("zenith", None), ("ac*", None)],
)
def test_a_misspelt_device_gets_a_suggestion_and_one_of_another_machine_does_not(named, meant):
    known = write_entries("known.json", "known", {**KNOWN, "device": named})
    required = write_entries("required.json", "require", {**ENTRY, "device": named})
    excused = run("", *ATAN, "--known", known).assert_exits(0)
    for output in (excused.output, merge(excused, "--require", required).output):
        assert (f'did you mean "{meant}"?' in output) if meant else ("did you mean" not in output)


def test_a_known_failure_may_name_a_device_with_options():
    known = write_entries("known.json", "known", {**KNOWN, "device": "flawed:at=2"})
    words = ("run", "--device", flawed("at=1"), "--tier", "smoke", *ATAN, "--known", known)
    assert "did you mean" not in call(*words, out="out").assert_exits(0).output


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_a_wide_encoding_is_named(encoding):
    Path("file.json").write_text(json.dumps(DOCUMENTS["--known"]), encoding)
    cause = f"file.json: is {encoding[:6].upper()} text; save it as UTF-8"
    assert cause in refusal("validate", "file.json")


@pytest.mark.parametrize("words", JSON_READERS.values(), ids=JSON_READERS)
def test_every_reader_refuses_endless_huge_and_deep_files(words):
    assert "is a device" in refusal(*words, "/dev/zero")
    with open("file.json", "wb") as file:
        file.truncate(1 << 30)
    assert "is larger than the limit" in refusal(*words, "file.json")
    Path("file.json").write_text("[" * 1_000_000)
    assert "nested more than 32 deep" in refusal(*words, "file.json")


def test_an_endless_pipe_is_refused():
    with subprocess.Popen(["yes", " "], stdout=subprocess.PIPE) as source:
        cause = refusal(*RUN, "--known", "/dev/stdin", stdin=source.stdout)
    assert "larger than the limit of 16 MiB" in cause


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: "[" + "{}," * 2**20 + "{}]", "more than the limit of 1048576 values"),
        (lambda: json.dumps(dict.fromkeys(range(10**5))), "more than the limit of 4096 keys"),
        (lambda: json.dumps({"format": "a" * 10**6}), "unknown format"),
        (lambda: json.dumps({"format": "opconform-known", "a" * 10**6: 1}), "unknown key"),
        (lambda: '"' + "a" * 10**6, "missing closing quote"),
    ],
    ids=["values", "keys", "a long value", "a long key", "an open string"],
)
def test_a_small_file_cannot_cost_much(make, cause):
    Path("file.json").write_text(make())
    assert cause in refusal(*RUN, "--known", "file.json")


def npy_header(shape):
    text = f"{{'descr': '|i1', 'fortran_order': False, 'shape': {shape}}}\n".encode()
    return b"\x93NUMPY\x02\x00" + struct.pack("<I", len(text)) + text


@pytest.mark.parametrize(
    ("start", "size", "cause"),
    [
        (npy_header((2**35,)), 2**30, "is too large: it needs 96.0 GiB of memory"),
        (npy_header((2**40, 2**40)), 0, "above the limit of 68719476736 elements"),
        (npy_header((2**62, 2**62, 0)), 0, "above the limit of 68719476736 elements"),
        (npy_header((1,) * 9), 1, "rank 9 is above the limit of 8"),
        (npy_header((2**26,)), 3, "3 bytes of data do not make"),
        (npy_header((3,)), 2**30, "more than 3 bytes of data do not make"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff", 2**30, "the header is above the limit"),
    ],
    ids=["elements", "overflow", "empty", "rank", "cut", "overlong", "header"],
)
def test_an_array_beyond_the_limits_is_refused_unread(start, size, cause):
    with open("x.npy", "wb") as file:
        file.write(start)
        file.truncate(len(start) + size)
    assert cause in refusal(*EVAL, "x.npy")


def test_an_endless_array_is_refused():
    assert "not a .npy file" in refusal(*EVAL, "/dev/zero")


@pytest.mark.parametrize("shape", [(), (0,), (3, 0, 2)])
@pytest.mark.parametrize("order", ["C", "F"])
def test_scalar_and_empty_arrays_keep_their_shape(shape, order):
    np.save("x.npy", np.full(shape, -2, ">f4", order))
    opconform(*EVAL, "x.npy", cwd=".")
    np.testing.assert_array_equal(np.load("out/0.npy"), np.full(shape, 2, "f4"), strict=True)


@pytest.mark.parametrize("number", [10**11, 2**63 - 1])
@pytest.mark.parametrize(
    ("op", "attributes"), [("tile", ["repeats"]), ("pad", ["before", "after"])]
)
def test_an_attribute_cannot_ask_for_an_enormous_output(op, attributes, number):
    np.save("x.npy", np.ones(3, "f4"))
    given = [f"{name}={number}" for name in attributes]
    words = [word for assignment in given for word in ("--attr", assignment)]
    causes = [
        refusal("eval", op, "--input", "x.npy", *words, "--out", "out"),
        refusal("explain", "/".join([op, "float32/forward/x=3", *given]), "--device", "template"),
    ]
    assert all("above the limit" in cause for cause in causes) or number > 10**11


def test_an_output_beyond_the_memory_is_refused():
    np.save("x.npy", np.ones(3, "f4"))
    words = ["eval", "tile", "--input", "x.npy", "--attr", f"repeats={10**10}", "--out", "out"]
    assert "GiB of memory" in refusal(*words)


TILE = {"name": "mine", "reference": "tile", "attributes": [{"name": "repeats", "type": "ints"}]}
ONCE = {"repeats": [1]}


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"shapes": {"x": [10**9, 10**9], "attributes": ONCE}}, "within the limits"),
        ({"shapes": {"x": [2] * 9, "attributes": ONCE}}, "within the limits"),
        ({"shapes": {"x": ["n" + "*2000000000" * 3], "attributes": ONCE}}, "64 bits"),
        ({"shapes": {"x": [3], "attributes": {"repeats": [10**9]}}}, "within the limits"),
        ({"shapes": {"x": [f"...r{i}" for i in range(40)]}}, "limit of 8 runs"),
        ({"cases": [{"name": "c", "x": {"shape": [10**9]}, "attributes": ONCE}]}, "limit of 6"),
        ({"cases": [{"name": "c", "x": {"shape": [1] * 9}, "attributes": ONCE}]}, "rank 9"),
        (
            {"cases": [{"name": "c", "x": {"data": [1]}, "attributes": {"repeats": [10**9]}}]},
            "/cases/0: an output's shape [1000000000] is above the limit",
        ),
    ],
)
def test_a_spec_cannot_ask_for_an_enormous_tensor(keys, cause):
    inputs = [{"name": "x", "dtypes": ["float32"]}]
    spec = {**TILE, "inputs": inputs, "shapes": {"x": [3], "attributes": ONCE}, **keys}
    Path("mine.json").write_text(json.dumps(spec))
    assert cause in refusal("validate", "mine.json")
