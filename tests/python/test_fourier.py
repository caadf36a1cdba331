"""The transforms' reference against NumPy and PyTorch, and their bound against real FFTs."""

import fft_algorithms as algorithms
import numpy as np
import pytest
from command_line import opconform

pytestmark = pytest.mark.usefixtures("without_ml_dtypes")

TRANSFORMS = ["fft", "ifft", "rfft", "irfft"]


def noise(*shape):
    return np.random.default_rng(0).uniform(-4, 4, (*shape, 2)).view("c16")[..., 0]


def hard_rows(n):
    """Noise, a constant, a large mean, a tone, a chirp, and impulses."""
    j = np.arange(n)
    waves = [np.exp(2j * np.pi * j * (n // 3) / n), np.exp(1j * np.pi * j * j / n)]
    rows = [noise(n), np.full(n, 0.1 + 0.7j), 1000 + noise(n), *waves, j == 1, j == n - 1]
    return np.array(rows, "c8")


def check(folder, x, y, status):
    np.save(folder / "x.npy", x)
    np.save(folder / "y.npy", y)
    words = ["check", "fft", "--input", "x.npy", "--output", "y.npy"]
    return opconform(*words, cwd=folder, status=status)


@pytest.mark.parametrize("op", TRANSFORMS)
@pytest.mark.parametrize(
    ("shape", "n", "axis", "norm"), [((2, 1021, 3), 1030, 1, "ortho"), ((513,), 64, -1, "forward")]
)
def test_the_reference_agrees_with_numpy(tmp_path, op, shape, n, axis, norm):
    x = noise(*shape).real if op == "rfft" else noise(*shape)
    np.save(tmp_path / "x.npy", x)
    attributes = ["--attr", f"n={n}", "--attr", f"axis={axis}", "--attr", f"norm={norm}"]
    opconform("eval", op, "--input", "x.npy", *attributes, "--out", ".", cwd=tmp_path)
    want = getattr(np.fft, op)(x, n, axis, norm)
    np.testing.assert_allclose(np.load(tmp_path / "0.npy"), want, 0, 1e-13, strict=True)


@pytest.mark.parametrize(
    ("algorithm", "lengths"),
    [
        (algorithms.mixed_radix, [400, 4096]),
        (algorithms.radix_4, [512]),
        (algorithms.split_radix, [4096]),
        (algorithms.bluestein, [3, 4099]),
        (algorithms.rader, [5, 12289]),
        (algorithms.plain, [7, 1021]),
        (algorithms.truncating, [512]),
    ],
)
def test_sound_algorithms_pass(tmp_path, algorithm, lengths):
    for n in lengths:
        x = hard_rows(n)
        check(tmp_path, x, algorithm(x), status=0)


@pytest.mark.parametrize("n", [400, 4099, 131073])
def test_an_error_of_one_percent_fails(tmp_path, n):
    x = noise(n).astype("c8")
    check(tmp_path, x, (1.01 * np.fft.fft(x)).astype("c8"), status=1)


@pytest.mark.parametrize("n", [400, 512, 4096, 65536])
def test_one_twiddle_that_is_its_neighbour_fails(tmp_path, n):
    def table(k, length):
        return algorithms.twiddles(k + ((k == 37) & (length == n)), length)

    x = hard_rows(n)[-1:]
    assert "out[0, 37]" in check(tmp_path, x, algorithms.mixed_radix(x, table=table), status=1)


def test_twiddles_in_half_precision_fail(tmp_path):
    def table(k, length):
        return algorithms.twiddles(k, length).view("f4").astype("f2").astype("f4").view("c8")

    x = hard_rows(512)[:1]
    check(tmp_path, x, algorithms.mixed_radix(x, table=table), status=1)


def test_a_nan_must_reach_what_it_enters(tmp_path):
    x = np.array([[1, 2, 3, 4], [1, np.nan, 3, 4]], "c8")
    y = np.fft.fft(x)
    check(tmp_path, x, y, status=0)
    y[1, 1] = complex(np.nan, 0)
    assert "out[1, 1].imag got 0, want nan" in check(tmp_path, x, y, status=1)


def test_numpy_passes_as_a_device(run_source):
    source = """
        np.seterr(all="ignore")
        device = opconform.Device("numpy")
        device.forward("fft", ["complex64", "complex128"])(np.fft.fft)
        device.forward("ifft", ["complex64", "complex128"])(np.fft.ifft)
        # It does not pad an empty axis with zeros.
        device.forward("irfft", ["complex64", "complex128"], min_extent=1)(np.fft.irfft)
        device.forward("rfft", ["float32", "float64"])(np.fft.rfft)
    """
    run = run_source(source, "--jobs", "1")
    run.assert_passes()
    assert len(run.report["cells"]) == 8
