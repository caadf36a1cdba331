"""A diagnosis names the cause that the errors look like, and not just one that covers them."""

import re
import sys

import pytest
from command_line import opconform

pytestmark = pytest.mark.usefixtures("without_ml_dtypes")

KERNELS = """
np.seterr(all="ignore")
device = opconform.Device("mine", dense=True, {declared})
wide = lambda x: x.astype(np.float64)
single = lambda x: np.asarray(x).astype(np.float32)

def claim(op, dtype, **terms):
    return device.forward(op, [dtype], min_rank=2 if op == "matmul" else 1, min_extent=1, **terms)

def rough(y, x):
    return single(y * (1 + 2e-6 * np.sin(41 * np.nan_to_num(np.clip(x, -1e3, 1e3)))))

def rough_exp(x):
    return rough(np.exp(wide(x)), x)

def softmax(exp, divide=np.divide):
    def kernel(x, axis):
        weights = exp(single(x) - single(x).max(axis, keepdims=True))
        return divide(weights, weights.sum(axis, keepdims=True)).astype(x.dtype)
    return kernel

def cut(x, bits, noise=0):
    words = single(x).view(np.uint32)
    kept = (words + np.uint32(noise)) & np.uint32(2**32 - 2 ** (24 - bits))
    return np.where(np.isfinite(x), kept.view(np.float32), x)

def matmul(bits):
    def kernel(x, y, transpose_x, transpose_y):
        x, y = x.swapaxes(-1, -2) if transpose_x else x, y.swapaxes(-1, -2) if transpose_y else y
        return cut(x, bits) @ cut(y, bits)
    return kernel

def attention_with_stored_weights(q, k, v, mask, causal, scale):
    k, v = (np.repeat(single(x), q.shape[1] // x.shape[1], 1) for x in (k, v))
    scores = single(q) @ k.swapaxes(2, 3) * single(q.shape[3] ** -0.5 if scale is None else scale)
    if mask is not None:
        scores += np.where(mask, 0, -np.inf) if mask.dtype == bool else single(mask)
    if causal:
        scores = np.where(np.tri(*scores.shape[2:]) > 0, scores, single(-np.inf))
    top = scores.max(3, keepdims=True)
    weights = np.exp(scores - np.where(top == -np.inf, 0, top))
    total = np.where(top == -np.inf, 1, weights.sum(3, keepdims=True))
    return (single(weights.astype(q.dtype)) @ v / total).astype(q.dtype)
"""
ROUGH_SOFTMAX = "claim('softmax', 'float32')(softmax(rough_exp))\n"
ROUGH_EXP = "claim('exp', 'float32')(rough_exp)\n"
SECONDS_PER_FINDING = 8


@pytest.fixture
def diagnose(run_source, tmp_path):
    def diagnosis(claims, op, *words):
        run = run_source(KERNELS.format(declared="") + claims, "--op", op, *words)
        assert run.status == 1, run.output
        finding = next(one for one in run.report["findings"] if one["kind"] == "value")
        if run.report["run"]["seconds"] < SECONDS_PER_FINDING:
            return finding["diagnosis"]
        # On a busy machine the run may have cut the diagnosis short. `explain` allows a minute.
        device = ("--device", "mine.py", "--python", sys.executable)
        text = opconform("explain", finding["origin"]["case"], *device, cwd=tmp_path, status=1)
        return re.search("^ *diagnosis +(.*)", text, re.MULTILINE)[1]

    return diagnosis


@pytest.mark.parametrize(
    ("claims", "op", "function"),
    [
        (ROUGH_EXP, "exp", "exp"),
        (ROUGH_SOFTMAX, "softmax", "exp"),
        (ROUGH_SOFTMAX + ROUGH_EXP, "softmax", "exp"),
        (
            "divide = lambda x, y: rough(wide(x) / y, y)\n"
            "claim('softmax', 'float32')(softmax(np.exp, divide))\n"
            "claim('div', 'float32')(divide)",
            "softmax",
            "div",
        ),
        (
            "claim('tanh', 'float32')(lambda x: single(np.round(np.tanh(wide(x)), 4)))",
            "tanh",
            "tanh",
        ),
    ],
    ids=["exp", "softmax", "softmax and exp", "division", "table"],
)
def test_a_rough_function_comes_with_a_declaration_that_admits_it(
    diagnose, run_source, claims, op, function
):
    diagnosis = diagnose(claims, op)
    found = re.fullmatch(
        r"matches a rough (\w+) \(declaring (.*: (.*)}) would cover it\)", diagnosis
    )
    assert found, diagnosis
    assert found[1] == function
    assert float(found[3]) <= (1e-4 if function == "tanh" else 60)
    source = KERNELS.format(declared=found[2]) + claims
    run_source(source, "--op", op, "--tier", "standard").assert_exits(0)


@pytest.mark.needs_ml_dtypes
def test_rounding_by_chance(diagnose):
    claims = """
@claim("mul", "bfloat16")
def mul(x, y):
    exact = single(x) * single(y)
    noise = (exact.view(np.uint32) * np.uint32(2654435761)) >> 16
    return cut(exact, 8, noise).astype(x.dtype)
"""
    assert "the relaxation stochastic_rounding" in diagnose(claims, "mul")


@pytest.mark.needs_ml_dtypes
def test_rounding_twice(diagnose):
    claims = """
@claim("mul", "bfloat16")
def mul(x, y):
    return cut(single(x) * single(y), 12, 2**11).astype(x.dtype)
"""
    assert diagnose(claims, "mul").endswith("as from rounding twice")


def test_a_cancellation_is_neither_rounding_nor_a_rough_function(diagnose):
    claims = """
@claim("expm1", "float16")
def expm1(x):
    return (np.exp(single(x)) - 1).astype(x.dtype)
"""
    assert "small in absolute terms" in diagnose(claims, "expm1", "--tier", "standard")


@pytest.mark.parametrize(("bits", "inputs"), [(11, "TF32"), (8, "bfloat16"), (18, None)])
def test_narrow_factors(diagnose, bits, inputs):
    diagnosis = diagnose(f"claim('matmul', 'float32')(matmul({bits}))", "matmul")
    assert re.findall(r"matches (\w+) inputs", diagnosis) == ([inputs] if inputs else [])


@pytest.mark.parametrize(
    "dtype", ["float16", pytest.param("bfloat16", marks=pytest.mark.needs_ml_dtypes)]
)
def test_stored_weights_are_no_narrow_factors(diagnose, dtype):
    diagnosis = diagnose(
        f"claim('attention', '{dtype}')(attention_with_stored_weights)", "attention"
    )
    assert "the relaxation narrow_probabilities would cover it" in diagnosis
    assert "inputs" not in diagnosis
