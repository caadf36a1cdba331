"""Dtypes of a byte or less, block formats, and their products."""

import json
import struct
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from command_line import opconform

DEVICE = Path(__file__).with_name("low_precision_device.py")
ONE_WORKER = ("--jobs", "1")
NARROW = [
    "int4",
    "uint4",
    "float4_e2m1fn",
    "float6_e2m3fn",
    "float6_e3m2fn",
    "float8_e4m3fnuz",
    "float8_e5m2fnuz",
    "float8_e8m0fnu",
]
LONG_PRODUCT = "scaled_matmul/float8_e4m3fn/forward/a=24x4096/b=4096x24/a_scale=1x1/b_scale=1x1"


def named(*ids):
    return [word for one in ids for word in ("--case", one)]


def test_the_reference_agrees_with_ml_dtypes_torchao_and_numpy(run_device):
    every_pattern = [f"cast/{name}/forward/x=256:bits/to=float32" for name in NARROW]
    every_half = [
        f"cast/{half}/forward/x=65536:bits/to={name}"
        for half in ("float16", "bfloat16")
        for name in NARROW
    ]
    run = run_device(DEVICE, *ONE_WORKER, *named(*every_pattern, *every_half))
    assert run.report["totals"]["pass"] == 3 * len(NARROW), run.output

    run = run_device(DEVICE, *ONE_WORKER)
    run.assert_passes()
    cells = run.report["cells"]
    assert {cell["dtype"] for cell in cells} >= {*NARROW, "uint16", "uint32", "uint64"}
    assert len({cell["op"] for cell in cells if cell["counts"]["pass"] > 20} - {"graph"}) == 5


@pytest.mark.parametrize("unit", ["ada", "hopper"])
def test_a_13_bit_accumulator_needs_its_relaxation(run_device, unit):
    ids = named(f"{LONG_PRODUCT}/to=float32")
    run_device(f"{DEVICE}:unit={unit}", *ids).assert_exits(1, "float8_accumulate")
    declared = f"{DEVICE}:unit={unit},relaxations=float8_accumulate"
    (cell,) = run_device(declared, *ids).assert_exits(0).report["cells"]
    assert cell["counts"]["relaxed"] == 1
    assert cell["largest"]["error_caught"] < 0.1
    only = ("--op", "scaled_matmul", "--dtype", "float8_e4m3fn,float8_e5m2")
    run_device(declared, *only, *ONE_WORKER).assert_passes()


def test_weights_may_keep_their_zeros_apart_but_not_be_rounded_unannounced(run_device):
    only = ("--op", "weight_only_matmul", "--dtype", "float16", *ONE_WORKER)
    run_device(f"{DEVICE}:weights=apart", *only).assert_passes()
    run_device(f"{DEVICE}:weights=narrow", *only).assert_exits(1, "narrow_intermediates")
    run_device(f"{DEVICE}:weights=narrow,relaxations=narrow_intermediates", *only).assert_passes()


def test_elements_must_suit_the_scale_that_the_device_chose(tmp_path):
    # 6.375 / 6 lies halfway between the scales 1 and 1.125.
    np.save(tmp_path / "x.npy", np.float32([[6.375, 1.8]]))
    call = [
        "check",
        "quantize_blocks",
        "--input",
        "x.npy",
        "--output",
        "e.npy",
        "--output",
        "s.npy",
    ]
    call += ["--attr", "to=float4_e2m1fn", "--attr", "scale_dtype=e4m3", "--attr", "block=1,16"]
    for scale, second, status in [(1, 2, 0), (1.125, 1.5, 0), (1, 1.5, 1), (1.125, 2, 1)]:
        np.save(tmp_path / "e.npy", np.array([[6, second]], ml_dtypes.float4_e2m1fn))
        np.save(tmp_path / "s.npy", np.array([[scale]], ml_dtypes.float8_e4m3fn))
        opconform(*call, cwd=tmp_path, status=status)


@pytest.mark.parametrize(("dtype", "bits"), [("uint4", 4), ("float6_e2m3fn", 6)])
def test_a_plugin_gets_elements_end_to_end_from_the_lowest_bit(run_source, dtype, bits):
    source = f"""
        from opconform.memory import NumpyMemory

        class Watched(NumpyMemory):
            def view(self, buffer, tensor):
                if tensor.dtype.name == "{dtype}":
                    held = int.from_bytes(buffer[tensor.offset :][:{bits}].tobytes(), "little")
                    assert held == sum(i << i * {bits} for i in range(8)), hex(held)
                return super().view(buffer, tensor)

        device = opconform.Device("mine")
        device.memory = Watched()
        device.forward("cast", ["{dtype}"])(lambda x, to: x.astype(to))
    """
    run_source(source, *named(f"cast/{dtype}/forward/x=8:bits/to=float32")).assert_passes()


def test_an_unwritten_packed_result_is_noticed(run_source):
    source = """
        device = opconform.Device("mine")

        @device.forward("cast", ["float32"], out=True, attribute_values={"to": ["float4_e2m1fn"]})
        def cast(x, to, out):
            count = min(x.size, int(opconform.options["most"]))
            out[0].reshape(-1)[:count] = x.reshape(-1)[:count]
    """
    case = named("cast/float32/forward/x=33/to=float4_e2m1fn")
    run_source(source, *case, options=":most=33").assert_passes()
    run_source(source, *case, options=":most=32").assert_fails("unwritten")


def test_a_plain_claim_of_cast_gets_only_the_common_dtypes(run_source):
    source = """
        device = opconform.Device("mine")
        device.forward("cast", ["bool"])(lambda x, to: x.astype(to))
    """
    run = run_source(source, "--tier", "standard")
    run.assert_passes()
    assert "limits" not in run.output
    assert len({case["id"].partition("/to=")[2].partition("/")[0] for case in run.cases}) == 12


def test_files_of_narrow_elements_are_read_or_refused_with_the_cause(tmp_path):
    words = ["eval", "cast", "--attr", "to=float32", "--out", "o", "--input"]
    values = [-8, -1, 0, 7]
    for dtype in (ml_dtypes.int4, np.int8):
        np.save(tmp_path / "x.npy", np.array(values, dtype))
        opconform(*words, "x.npy", "--dtype", "int4", cwd=tmp_path)
        assert np.load(tmp_path / "o/0.npy").tolist() == values
    np.save(tmp_path / "x.npy", np.uint8([0x21]))
    assert "one element a byte" in opconform(
        *words, "x.npy", "--dtype", "uint4", cwd=tmp_path, status=2
    )

    header = json.dumps({"x": {"dtype": "F4", "shape": [4], "data_offsets": [0, 2]}}).encode()
    (tmp_path / "x.safetensors").write_bytes(struct.pack("<Q", len(header)) + header + b"\x21\xf7")
    opconform(*words, "x.safetensors", cwd=tmp_path)
    assert np.load(tmp_path / "o/0.npy").tolist() == [0.5, 1, 6, -6]


def test_each_input_can_be_given_its_own_dtype(tmp_path):
    np.save(tmp_path / "e.npy", np.array([[3]], ml_dtypes.float8_e4m3fn))
    np.save(tmp_path / "s.npy", np.array([[4]], ml_dtypes.float8_e8m0fnu))
    words = ["eval", "dequantize_blocks", "--input", "e.npy", "--input", "s.npy", "--out", "o"]
    words += ["--attr", "block=1,32", "--dtype"]
    assert "NAME=" in opconform(*words, "e4m3,e8m0", cwd=tmp_path, status=2)
    assert '"scales"' in opconform(*words, "e4m3,scale=e8m0", cwd=tmp_path, status=2)
    opconform(*words, "e4m3,scales=e8m0", cwd=tmp_path)
    assert np.load(tmp_path / "o/0.npy").tolist() == [[12]]


def test_the_upper_half_of_uint64_is_large(run_source):
    source = """
        device = opconform.Device("mine")
        view = lambda x: x.view(opconform.options["as"])
        device.forward("less", ["uint64"])(lambda x, y: view(x) < view(y))
        device.forward("shift_right", ["uint64"])(lambda x, y: (view(x) >> view(y)).view(x.dtype))
        device.forward("mul", ["uint64"])(np.multiply)
    """
    run_source(source, options=":as=uint64").assert_passes()
    run = run_source(source, options=":as=int64").assert_exits(1)
    assert {finding["op"] for finding in run.report["findings"]} == {"less", "shift_right"}


def test_a_spec_cannot_give_uint64_to_a_reference_that_lacks_it(tmp_path):
    inputs = [{"name": name, "shape": ["n"], "dtypes": ["uint64"]} for name in "xy"]
    (tmp_path / "m.json").write_text(
        json.dumps({"name": "m", "reference": "maximum", "inputs": inputs})
    )
    assert "uint64" in opconform("validate", "m.json", cwd=tmp_path, status=2)


@pytest.mark.parametrize(
    ("dtype", "missing"), [({}, 0), ({"dtype": "*int*"}, 0), ({"dtype": "uint32"}, 1)]
)
def test_a_requirement_asks_for_a_rare_dtype_only_by_name(run_source, tmp_path, dtype, missing):
    entries = [{"op": "bitwise_not", **dtype}]
    file = tmp_path / "required.json"
    file.write_text(json.dumps({"format": "opconform-require", "version": 1, "entries": entries}))
    source = """
        device = opconform.Device("mine")
        device.forward("bitwise_not", "bool int8 uint8 int16 int32 int64")(np.invert)
    """
    assert len(run_source(source, "--require", file).report["missing"]) == missing
