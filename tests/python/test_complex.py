"""Complex dtypes in files, specs, ids, messages and devices."""

import json
import struct
import sys

import numpy as np
import pytest
from command_line import opconform

pytestmark = pytest.mark.usefixtures("without_ml_dtypes")

Z = np.array([[1 + 2j, -3j, 4], [5 - 6j, 7 + 8j, -9 + 1j]], "c8")

FORGETS_LAST_SIGN = """
    device = opconform.Device("mine")

    @device.forward("conj", dtypes=["complex64"])
    def conj(x):
        y = np.array(x.conj(), order="C")
        y.flat[2:3] = x.flat[2:3]
        return y
"""


def write_spec(folder, **keys):
    (folder / "mine.json").write_text(json.dumps({"name": "mine", **keys}))


@pytest.mark.parametrize("array", [Z, Z.astype(">c16"), np.asfortranarray(Z.astype(">c8"))])
def test_npy_files_of_either_order_are_read_and_written(tmp_path, array):
    np.save(tmp_path / "x.npy", array)
    opconform("eval", "conj", "--input", "x.npy", "--out", ".", cwd=tmp_path)
    want = array.conj().astype(array.dtype.name)
    np.testing.assert_array_equal(np.load(tmp_path / "0.npy"), want, strict=True)


def test_npz_and_safetensors_files_are_checked_by_component(tmp_path):
    header = json.dumps({"x": {"dtype": "C64", "shape": Z.shape, "data_offsets": [0, Z.nbytes]}})
    start = struct.pack("<Q", len(header)) + header.encode()
    (tmp_path / "x.safetensors").write_bytes(start + Z.tobytes())
    np.savez(tmp_path / "y.npz", right=-Z, wrong=-Z + (Z == 4).astype("c8") * 1j)
    words = ["check", "neg", "--input", "x.safetensors", "--output"]
    opconform(*words, "y.npz:right", cwd=tmp_path)
    refusal = opconform(*words, "y.npz:wrong", cwd=tmp_path, status=1)
    assert "out[0, 2].imag got 1, want -0 for x = 4+0j" in refusal


def test_a_large_file_names_the_wrong_component_in_the_whole(tmp_path):
    x = np.ones((700, 512), "c8")
    y = x.copy()
    y[650, 3] = 1 + 1j
    np.savez(tmp_path / "f.npz", x=x, out=y.conj())
    words = ["check", "conj", "--input", "f.npz", "--output", "f.npz"]
    assert "out[650, 3].imag got -1," in opconform(*words, cwd=tmp_path, status=1)


@pytest.mark.parametrize(
    ("op", "inputs", "want"),
    [
        ("mul", [Z, Z[1]], Z * Z[1]),
        ("div", [Z, Z[:, :1]], Z / Z[:, :1]),
        ("abs", [Z], np.abs(Z)),
        ("matmul", [Z, Z.T.conj()], Z @ Z.T.conj()),
        ("matmul", [Z[:, 0], Z], Z[:, 0] @ Z),
    ],
)
def test_arithmetic_agrees_with_numpy(tmp_path, op, inputs, want):
    np.savez(tmp_path / "f.npz", **dict(zip("xy", inputs, strict=False)))
    opconform("eval", op, *["--input", "f.npz"] * len(inputs), "--out", ".", cwd=tmp_path)
    np.testing.assert_allclose(np.load(tmp_path / "0.npy"), want, 1e-6, strict=True)


def test_a_failure_is_shrunk_shown_and_saved(run_source, tmp_path):
    case = "conj/complex64/forward/x=5x9"
    run_source(FORGETS_LAST_SIGN, "--case", case).assert_fails("value", "out[2].imag got")
    words = ["explain", case, "--device", "mine.py", "--python", sys.executable, "--save", "s"]
    assert "conj/complex64/forward/x=3:data=" in opconform(*words, cwd=tmp_path, status=1)
    x, expected, actual = (
        np.load(tmp_path / f"s/{name}.npy") for name in ("x", "expected_out", "actual_out")
    )
    np.testing.assert_array_equal(expected, x.conj(), strict=True)
    assert np.argwhere(actual != expected).tolist() == [[0, 2]]


def test_a_call_that_repeats_slices_names_the_wrong_component_in_the_whole(run_source):
    source = """
        device = opconform.Device("mine")

        @device.forward("fft", dtypes=["complex128"])
        def fft(x, n, axis, norm):
            y = np.fft.fft(x, n, axis, norm)
            y[5:6, 2999:] += 1j
            return y
    """
    run = run_source(source, "--case", "fft/complex128/forward/x=8x3000/axis=0")
    run.assert_fails("value", "out[5, 2999].imag got")


@pytest.mark.parametrize(("op", "kind"), [("abs", "real"), ("irfft", "real"), ("rfft", "complex")])
def test_describe_gives_the_dtype_of_the_result(tmp_path, op, kind):
    assert f"the {kind} dtype of x" in opconform("describe", op, cwd=tmp_path)


def test_no_group_of_dtypes_has_a_complex_one(tmp_path):
    inputs = [{"name": "x", "shape": ["n"], "dtypes": ["all", "floats"]}]
    for keys, count in [({}, 0), ({"complex": True}, 2)]:
        write_spec(tmp_path, reference="neg", inputs=inputs, **keys)
        listed = opconform("describe", "mine", "--specs", "mine.json", cwd=tmp_path)
        assert listed.count(" complex64") + listed.count(" complex128") == count


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"reference": "exp", "complex": True}, '"exp" is not defined for complex numbers'),
        (
            {"steps": [{"op": "rfft", "inputs": ["x"], "output": "y"}]},
            "a step cannot take or give complex numbers",
        ),
        (
            {"reference": "neg", "cases": [{"name": "pairs", "x": {"data": [[1, 2]]}}]},
            "the data of a complex input, and of no other, is pairs",
        ),
    ],
)
def test_a_spec_is_refused_where_complex_numbers_have_no_meaning(tmp_path, keys, complaint):
    write_spec(tmp_path, inputs=[{"name": "x", "shape": ["n"], "dtypes": ["float32"]}], **keys)
    assert complaint in opconform("validate", "mine.json", cwd=tmp_path, status=2)


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["run", "--case", "cast/float32/forward/x=2/to=complex64"], "not defined for complex"),
        (["run", "--case", "conj/complex64/forward/x=2:data=1,2"], "two for each element"),
        (["sweep", "abs", "--dtype", "complex64", "--device", "cpu"], "not a complex one"),
    ],
)
def test_a_command_is_refused_where_they_have_none(tmp_path, words, complaint):
    assert complaint in opconform(*words, cwd=tmp_path, status=2)


def test_torch_and_its_gradients_agree_with_the_reference(run_device):
    run = run_device("torch", "--dtype", "complex64", "--jobs", "1")
    run.assert_passes()
    cells = run.report["cells"]
    backward = {cell["op"] for cell in cells if cell["numeric_gradient_cases"]}
    assert backward == {cell["op"] for cell in cells if cell["counts"]["pass"]}
    assert backward >= {"fft", "ifft", "irfft", "conj", "mul", "div", "abs", "matmul", "concat"}
