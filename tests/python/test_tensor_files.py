"""`check` and `eval` on .npz and safetensors files."""

import json
import struct

import ml_dtypes
import numpy as np
import pytest
from command_line import opconform

X = np.arange(6, dtype=np.float32).reshape(2, 3)
CODES = {"float32": "F32", "bfloat16": "BF16", "float8_e4m3fn": "F8_E4M3"}


def save_safetensors(file, **arrays):
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, array in arrays.items():
        offsets = [len(data), len(data) + array.nbytes]
        dtype = CODES[array.dtype.name]
        header[name] = {"dtype": dtype, "shape": array.shape, "data_offsets": offsets}
        data += array.tobytes()
    text = json.dumps(header).encode() + b"  "
    file.write_bytes(struct.pack("<Q", len(text)) + text + data)


SAVERS = [("f.npz", np.savez), ("f.npz", np.savez_compressed), ("f.safetensors", save_safetensors)]


@pytest.mark.parametrize(("file", "save"), SAVERS)
def test_tensors_are_found_by_name(tmp_path, file, save):
    save(tmp_path / file, y=X.T.copy().T, x=3 * X, out=2 * X, **{"layers.0:w é": X})
    words = ["check", "sub", "--input", file, "--input", file, "--output"]
    opconform(*words, file, cwd=tmp_path)
    opconform(*words, f"{file}:x", cwd=tmp_path, status=1)
    opconform("eval", "neg", "--input", f"{file}:layers.0:w é", "--out", "o", cwd=tmp_path)
    assert (np.load(tmp_path / "o/0.npy") == -X).all()
    refusal = opconform(*words, f"{file}:z", cwd=tmp_path, status=2)
    assert 'has no tensor "z"' in refusal
    assert "y, x, out" in refusal


@pytest.mark.parametrize(("file", "save"), SAVERS)
def test_a_damaged_file_is_refused(tmp_path, file, save):
    save(tmp_path / file, only=X)
    whole = (tmp_path / file).read_bytes()
    words = ["eval", "neg", "--input", file, "--out", "o"]
    opconform(*words, cwd=tmp_path)
    damaged = [whole[:length] for length in (0, 5, 20, len(whole) // 2, len(whole) - 23)]
    if X.tobytes() in whole and file.endswith("npz"):
        damaged.append(whole.replace(X.tobytes(), (X + 1).tobytes()))
    for content in damaged:
        (tmp_path / file).write_bytes(content)
        assert file in opconform(*words, cwd=tmp_path, status=2)


@pytest.mark.parametrize("dtype", [ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn])
def test_safetensors_name_their_own_dtypes(tmp_path, dtype):
    save_safetensors(tmp_path / "f.safetensors", x=X.astype(dtype), out=X)
    words = ["check", "cast", "--input", "f.safetensors", "--output", "f.safetensors"]
    assert np.dtype(dtype).name in opconform(*words, "--attr", "to=float32", cwd=tmp_path)


def test_state_before_and_after_can_share_a_file(tmp_path):
    before = {"weight": X, "gradient": X, "momentum_buffer": 0 * X}
    words = ["check", "sgd_step", *["--input", "f.npz"] * 3, *["--output", "f.npz"] * 2]
    np.savez(tmp_path / "f.npz", **before)
    assert "new_weight" in opconform(*words, cwd=tmp_path, status=2)
    np.savez(tmp_path / "f.npz", **before, new_weight=X / 2, new_momentum_buffer=X)
    opconform(*words, "--attr", "learning_rate=0.5", cwd=tmp_path)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"dtype": "C32"}, "unknown dtype"),
        ({"shape": [2**20, 2**20]}, "above the limit"),
        ({"data_offsets": [0, 20]}, "24 bytes"),
        ({"data_offsets": [2**62, 2**62 + 24]}, "ends before"),
    ],
)
def test_a_bad_header_names_its_fault(tmp_path, entry, message):
    sound = {"dtype": "F32", "shape": [2, 3], "data_offsets": [0, 24]}
    text = json.dumps({"x": sound | entry}).encode()
    (tmp_path / "f.safetensors").write_bytes(struct.pack("<Q", len(text)) + text + X.tobytes())
    words = ["eval", "neg", "--input", "f.safetensors", "--out", "o"]
    assert message in opconform(*words, cwd=tmp_path, status=2)
