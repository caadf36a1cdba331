"""eval, check and explain --save, against NumPy and PyTorch as independent references."""

import json

import ml_dtypes
import numpy as np
import pytest
import torch
from command_line import flawed, opconform
from torch.nn import functional

RANDOM = np.random.default_rng(0)


def real(*shape):
    return RANDOM.uniform(-3, 3, shape)


def through_torch(function):
    def wrapped(*arrays):
        return function(*(None if a is None else torch.from_numpy(a) for a in arrays))

    return wrapped


def arguments_for(folder, inputs, attributes):
    words = []
    for index, array in enumerate(inputs):
        if array is not None:
            np.save(folder / f"in{index}.npy", array)
        words += ["--input", "none" if array is None else f"in{index}.npy"]
    for name, value in attributes.items():
        words += ["--attr", f"{name}={json.dumps(value)}"]
    return words


def evaluate(folder, op, inputs, attributes, *more):
    words = arguments_for(folder, inputs, attributes)
    opconform("eval", op, *words, *more, "--out", "out", cwd=folder)
    return [np.load(file) for file in sorted((folder / "out").iterdir())]


INDICES = RANDOM.integers(0, 4, (3, 6))
SCATTERS = {"add": "sum", "mul": "prod", "max": "amax", "min": "amin"}
CALLS = [
    ("abs", [np.array([-128, -3, 4], np.int8)], {}, np.abs),
    ("relu", [np.array([np.nan, -1, 2])], {}, through_torch(torch.relu)),
    ("add", [real(3, 1, 4), real(5, 1)], {}, np.add),
    ("mul", [np.array([100, -7], np.int8), np.array(3, np.int8)], {}, np.multiply),
    ("div", [real(4), real(2, 1)], {}, np.divide),
    ("floor_divide", [np.array([1, -7, 2**62 + 1]), np.array([-2, 2, 3])], {}, np.floor_divide),
    ("floor_divide", [np.array([1.0, -7.5]), np.array([0.1, 2])], {}, np.floor_divide),
    ("maximum", [np.array([1, np.nan, 3]), np.array([2.0, 0, -1])], {}, np.maximum),
    ("less", [real(5), real(5)], {}, np.less),
    ("logical_and", [np.array([np.nan, -0.0, 2]), np.ones(3)], {}, np.logical_and),
    ("logical_or", [np.array([True, False]), np.array([[False], [True]])], {}, np.logical_or),
    ("where", [real(3, 1) > 0, real(4), real(3, 4)], {}, np.where),
    ("cast", [real(9) * 1e3], {"to": "float16"}, lambda x: x.astype(np.float16)),
    ("cast", [real(9) * 40], {"to": "int8"}, lambda x: x.astype(np.int8)),
    ("sum", [real(2, 3, 4)], {"axes": [0, -1]}, lambda x: x.sum((0, -1))),
    ("mean", [real(2, 3)], {"axes": [1], "keepdims": True}, lambda x: x.mean(1, keepdims=True)),
    ("max", [real(2, 3)], {}, np.max),
    ("argmax", [np.array([[1, np.nan, np.nan], [2, 2, 0]])], {"axis": 1}, lambda x: x.argmax(1)),
    ("cumsum", [real(3, 4)], {"axis": 0, "reverse": True}, lambda x: x[::-1].cumsum(0)[::-1]),
    ("topk", [real(5, 3)], {"k": 2, "axis": 0}, through_torch(lambda x: x.topk(2, 0))),
    ("size", [real(2, 0, 3)], {}, lambda x: np.int64(0)),
    ("reshape", [real(2, 6)], {"shape": [-1, 4]}, lambda x: x.reshape(-1, 4)),
    ("squeeze", [real(1, 3, 1)], {"axes": [0, 1]}, lambda x: x[0]),
    ("transpose", [real(2, 3, 4)], {"perm": [1, 2, 0]}, lambda x: x.transpose(1, 2, 0)),
    ("concat", [real(2, 1), real(2, 0), real(2, 3)], {"axis": -1}, lambda *x: np.hstack(x)),
    ("gather", [real(2, 4, 3), INDICES - 2], {"axis": 1}, lambda x, i: np.take(x, i, 1)),
    ("nonzero", [real(3, 2, 2) > 0], {}, np.argwhere),
    ("matmul", [real(2, 1, 3, 4), real(5, 4, 2)], {}, np.matmul),
    ("matmul", [real(4), real(2, 3, 4)], {"transpose_y": True}, lambda x, y: y @ x),
    ("matmul", [real(4, 3), real(4, 2)], {"transpose_x": True}, lambda x, y: x.T @ y),
    (
        "conv2d",
        [real(2, 4, 7, 8), real(6, 2, 3, 2), real(6)],
        {"stride": [2, 1], "padding": 1, "dilation": [1, 2], "groups": 2},
        through_torch(lambda *a: functional.conv2d(*a, (2, 1), 1, (1, 2), 2)),
    ),
    (
        "max_pool2d",
        [real(1, 2, 7, 8)],
        {"kernel": [3, 2], "padding": 1, "ceil_mode": True},
        through_torch(lambda x: functional.max_pool2d(x, (3, 2), padding=1, ceil_mode=True)),
    ),
    ("softmax", [real(3, 4) * 300], {"axis": 0}, through_torch(lambda x: x.softmax(0))),
    (
        "layer_norm",
        [real(2, 3, 4), None, real(3, 4)],
        {"axis": 1},
        through_torch(lambda x, w, b: functional.layer_norm(x, (3, 4), w, b)),
    ),
    *(
        (
            "put_along_axis",
            [real(3, 4), INDICES, real(3, 6)],
            {"axis": 1, "reduce": ours},
            through_torch(lambda x, i, v, theirs=theirs: x.scatter_reduce(1, i, v, theirs)),
        )
        for ours, theirs in SCATTERS.items()
    ),
]


@pytest.mark.parametrize(("op", "inputs", "attributes", "oracle"), CALLS, ids=[c[0] for c in CALLS])
def test_eval_agrees_with_an_independent_library(tmp_path, op, inputs, attributes, oracle):
    expected = oracle(*inputs)
    outputs = evaluate(tmp_path, op, inputs, attributes)
    for got, want in zip(
        outputs, expected if isinstance(expected, tuple) else [expected], strict=True
    ):
        if got.dtype == np.float64:
            np.testing.assert_allclose(got, np.asarray(want), 1e-13, 1e-14, strict=True)
        else:
            np.testing.assert_array_equal(got, np.asarray(want), strict=True)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("dtype", ["<f4", ">f8", ">i2"])
def test_every_way_to_save_an_array_reads_the_same(tmp_path, version, order, dtype):
    x = np.arange(-12, 12).reshape(2, 3, 4).astype(dtype, order=order)
    with (tmp_path / "é x.npy").open("wb") as file:
        np.lib.format.write_array(file, x, version)
    opconform("eval", "abs", "--input", "é x.npy", "--out", ".", cwd=tmp_path)
    np.testing.assert_array_equal(np.load(tmp_path / "0.npy"), np.abs(x))


@pytest.mark.parametrize("name", ["bfloat16", "float8_e4m3fn", "float8_e5m2"])
def test_narrow_floats_travel_as_raw_bytes(tmp_path, name):
    dtype = getattr(ml_dtypes, name)
    x = (real(500) * 10.0 ** RANDOM.integers(-4, 6, 500)).astype(np.float32)
    (narrow,) = evaluate(tmp_path, "cast", [x], {"to": name})
    with np.errstate(all="ignore"):
        expected = x.astype(dtype)
    np.testing.assert_array_equal(narrow.view(dtype).astype(float), expected.astype(float))
    (wide,) = evaluate(tmp_path, "cast", [expected], {"to": "float32"}, "--dtype", name)
    np.testing.assert_array_equal(wide, expected.astype(np.float32))


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "cause"),
    [
        ("add", [real(2), real(3)], {}, "do not broadcast"),
        ("add", [real(2), real(2).astype(np.float32)], {}, "is float32, but y of add must be"),
        ("add", [real(2)], {}, "needs the input y"),
        ("atan", [real(2), real(2)], {}, "got 2 files"),
        ("atan", [real(2).astype(ml_dtypes.bfloat16)], {}, "--dtype bfloat16"),
        ("atan", [real(2).astype(np.clongdouble)], {}, "is not one of opconform's dtypes"),
        ("topk", [real(2)], {}, '"k" is required'),
        ("sum", [real(2)], {"axis": 0}, 'did you mean "axes"?'),
        ("gelu", [real(2)], {"approximate": "tan"}, 'did you mean "tanh"?'),
        ("gather", [real(2), np.array([2])], {}, "index 2 is out of range"),
        ("floor_divide", [np.array([1]), np.array([0])], {}, "division by zero"),
        ("cast", [np.array([300.0])], {"to": "int8"}, "int8 cannot hold 300"),
    ],
)
def test_a_bad_call_is_explained(tmp_path, op, inputs, attributes, cause):
    words = arguments_for(tmp_path, inputs, attributes)
    assert cause in opconform("eval", op, *words, "--out", "out", cwd=tmp_path, status=2)
    assert not (tmp_path / "out").exists()


def test_a_cut_file_is_refused(tmp_path):
    np.save(tmp_path / "x.npy", real(9))
    whole = (tmp_path / "x.npy").read_bytes()
    for size in (0, 5, 40, len(whole) - 1):
        (tmp_path / "x.npy").write_bytes(whole[:size])
        words = ["eval", "atan", "--input", "x.npy", "--out", "."]
        assert opconform(*words, cwd=tmp_path, status=2).startswith("x.npy: ")


def check(folder, op, inputs, attributes, outputs, *more, status):
    words = arguments_for(folder, inputs, attributes)
    for index, output in enumerate(outputs):
        np.save(folder / f"out{index}.npy", output)
        words += ["--output", f"out{index}.npy"]
    return opconform("check", op, *words, *more, cwd=folder, status=status)


def test_check_judges_values_shapes_and_dtypes(tmp_path):
    x = real(4, 5).astype(np.float32)
    y = np.arctan(x)
    assert check(tmp_path, "atan", [x], {}, [y], status=0).startswith("pass")
    assert "want [4, 5]" in check(tmp_path, "atan", [x], {}, [y.ravel()], status=1)
    assert "want float32" in check(tmp_path, "atan", [x], {}, [y.astype(float)], status=1)
    y[2, 3] *= 1.00001
    assert "out[2, 3] got" in check(tmp_path, "atan", [x], {}, [y], status=1)


def test_check_knows_ties_relaxations_and_empty_bounds(tmp_path):
    x = np.array([1, 7, 7], np.float32)
    check(tmp_path, "topk", [x], {"k": 2}, [x[1:], np.array([2, 1])], status=0)
    check(tmp_path, "topk", [x], {"k": 2}, [x[1:], np.array([2, 2])], status=1)
    check(tmp_path, "topk", [x], {"k": 2}, [x[1:]], status=2)
    tiny, zero = np.array([1e-40], np.float32), np.zeros(1, np.float32)
    check(tmp_path, "abs", [tiny], {}, [zero], status=1)
    relaxed = ["--relaxation", "flush_subnormals"]
    assert check(tmp_path, "abs", [tiny], {}, [zero], *relaxed, status=0).startswith("relaxed")
    cancelling = np.array([1e8, 0.5, -1e8], np.float32)
    check(tmp_path, "sum", [cancelling], {}, [np.float32(0)], status=3)


def test_explain_saves_inputs_expected_and_actual_values(tmp_path):
    case = "atan/float32/backward/x=3x4:stepped"
    words = ["explain", case, "--device", flawed("bug=gradient"), "--save", "."]
    opconform(*words, cwd=tmp_path, status=1)
    x, cotangent, expected, actual = (
        np.load(tmp_path / f"{name}.npy")
        for name in ("x", "cotangent_out", "expected_grad_x", "actual_grad_x")
    )
    np.testing.assert_allclose(expected, cotangent / (1 + x * x), 1e-6)
    np.testing.assert_allclose(actual, expected * 1.0001, 1e-6)


@pytest.mark.parametrize("bits", [np.int16, np.uint16, ">i2"])
def test_bfloat16_may_be_saved_as_integers(tmp_path, bits):
    x, y = (real(50).astype(ml_dtypes.bfloat16) for _ in range(2))
    *inputs, total = (array.view(np.int16).astype(bits) for array in (x, y, x + y))
    stated = ("--dtype", "bf16")
    assert "add  bfloat16" in check(tmp_path, "add", inputs, {}, [total], *stated, status=0)
    check(tmp_path, "add", inputs, {}, inputs[:1], *stated, status=1)
    (computed,) = evaluate(tmp_path, "add", inputs, {}, *stated)
    np.testing.assert_array_equal(computed.view(np.int16), (x + y).view(np.int16))


def test_integers_stay_integers_where_the_call_has_them(tmp_path):
    x = np.array([1, -2, 300], np.float32)
    narrow = x.astype(ml_dtypes.bfloat16).view(np.int16)
    stated = ("--dtype", "bfloat16")
    check(tmp_path, "cast", [narrow], {"to": "int16"}, [x.astype(np.int16)], *stated, status=0)
    check(tmp_path, "cast", [x], {"to": "bfloat16"}, [narrow], *stated, status=0)
    call = ("cast", [x], {"to": "bfloat16"}, [narrow])
    assert "give --dtype bfloat16" in check(tmp_path, *call, status=2)
    call = ("cast", [x.astype(np.int16)], {"to": "bfloat16"}, [narrow])
    assert "may be the values" in check(tmp_path, *call, *stated, status=2)


@pytest.mark.parametrize(
    ("saved", "stated", "cause"),
    [
        (np.float32, "bfloat16", "converts nothing"),
        (np.float16, "bfloat16", "converts nothing"),
        (np.int16, "float16", "converts nothing"),
        (np.uint16, "float16", "give --dtype bfloat16"),
    ],
)
def test_a_dtype_that_cannot_be_honoured_is_refused(tmp_path, saved, stated, cause):
    x = np.ones(3, saved)
    assert cause in check(tmp_path, "abs", [x], {}, [x], "--dtype", stated, status=2)


def test_eval_replaces_only_its_own_results_and_never_an_input(tmp_path):
    np.save(tmp_path / "x.npy", real(4))
    np.save(tmp_path / "1.npy", real(4))
    mine = (tmp_path / "1.npy").read_bytes()
    topk = ("eval", "topk", "--input", "x.npy", "--attr", "k=1", "--out", ".")
    assert "1.npy would be replaced" in opconform(*topk, cwd=tmp_path, status=2)
    assert (tmp_path / "1.npy").read_bytes() == mine
    assert not (tmp_path / "0.npy").exists()

    for op in ("neg", "abs"):
        opconform("eval", op, "--input", "x.npy", "--out", ".", cwd=tmp_path)
    (tmp_path / "link.npy").symlink_to("0.npy")
    for name in ("0.npy", "link.npy"):
        words = ("eval", "neg", "--input", name, "--out", ".")
        assert "it is an input" in opconform(*words, cwd=tmp_path, status=2)
    np.testing.assert_array_equal(np.load(tmp_path / "0.npy"), abs(np.load(tmp_path / "x.npy")))


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_explain_replaces_only_what_it_saved(tmp_path, direction):
    device = flawed("bug=value" if direction == "forward" else "bug=gradient")
    words = ("explain", f"atan/float32/{direction}/x=3x4", "--device", device, "--save", ".")
    np.save(tmp_path / "unrelated.npy", real(2))
    for _ in range(2):
        opconform(*words, cwd=tmp_path, status=1)
    saved = set(tmp_path.rglob("*.npy")) - {tmp_path / "unrelated.npy"}
    assert tmp_path / "smallest/x.npy" in saved
    for file in saved:
        np.save(file, np.arange(3))
        assert f"{file.name} would be replaced" in opconform(*words, cwd=tmp_path, status=2)
        np.testing.assert_array_equal(np.load(file), np.arange(3))
        file.unlink()
