"""Sound kernels pass, and a declared relaxation excuses no junk."""

import pytest

pytestmark = pytest.mark.usefixtures("without_ml_dtypes")

LOG = """
    np.seterr(all="ignore")
    device = opconform.Device("mine")

    @device.forward("log", dtypes=["float32"])
    def log(x):
        return np.log(x)
"""

# The furthest float32 from the true logarithm that is still within `ulps` of it.
ROUGH_LOG = """
    np.seterr(all="ignore")
    ulps = float(opconform.read_options(ulps="0")["ulps"])
    device = opconform.Device("mine")

    @device.forward("log", dtypes=["float32"])
    def log(x):
        exact = np.log(x.astype("f8"))
        ulp = np.ldexp(1.0, np.frexp(exact)[1] - 24)
        rough = np.sign(exact) * np.ceil(np.abs(exact) / ulp - ulps) * ulp
        return np.where(np.isfinite(exact) & (exact != 0), rough, exact).astype("f4")
"""

LOG_SOFTMAX = """
    np.seterr(all="ignore")
    device = opconform.Device("mine")

    @device.forward("log_softmax", dtypes=["float64"])
    def log_softmax(x, axis):
        largest = x.max(axis, keepdims=True)
        shifted = x - np.where(np.isfinite(largest), largest, 0)
        return shifted - np.log(np.exp(shifted).sum(axis, keepdims=True))
"""

SOFTPLUS_GRADIENT = """
    np.seterr(all="ignore")
    device = opconform.Device("mine")

    @device.backward("softplus", dtypes=["float16", "bfloat16", "float32"])
    def softplus(grads, inputs, outputs):
        g, x, y = (tensors[0].astype("f4") for tensors in (grads, inputs, outputs))
        return (np.asarray(g * np.exp(x - y)).astype(inputs[0].dtype),)
"""

NARROW_SOFTMAX = """
    junk = opconform.read_options(junk="")["junk"].split()
    device = opconform.Device("mine", relaxations=["narrow_accumulate"])

    @device.forward("softmax", dtypes=["bfloat16"])
    def softmax(x, axis):
        if junk:
            return np.full(x.shape, float(junk[x.ndim - 1]), x.dtype)
        weights = np.exp(x.astype("f4") - x.astype("f4").max())
        total = x.dtype.type(0)
        for weight in weights:
            total = x.dtype.type(np.float32(total) + weight)
        return (weights / np.float32(total)).astype(x.dtype)
"""

# As FlashAttention does, it rounds the weights for the second product.
ATTENTION = """
    gain = float(opconform.read_options(gain="1")["gain"])
    device = opconform.Device("mine", relaxations=["matmul_bf16"])

    @device.forward("attention", dtypes=["bfloat16"])
    def attention(q, k, v, mask, causal, scale):
        scores = q.astype("f4") @ k.astype("f4").swapaxes(2, 3) / np.float32(q.shape[3] ** 0.5)
        weights = np.exp(scores - scores.max(3, keepdims=True))
        mixed = weights.astype(q.dtype).astype("f4") @ v.astype("f4")
        return (gain * mixed / weights.sum(3, keepdims=True)).astype(q.dtype)
"""


@pytest.mark.parametrize("seed", range(3))
def test_numpys_log_passes(run_source, seed):
    run_source(LOG, "--tier", "standard", "--seed", seed).assert_passes()


def test_a_log_may_be_as_far_off_as_numpy_publishes_but_not_much_further(run_source):
    run_source(ROUGH_LOG, options=":ulps=3.83").assert_passes()
    run_source(ROUGH_LOG, options=":ulps=6").assert_fails("value")


def test_log_softmax_may_give_minus_infinity_beside_infinity(run_source):
    run_source(LOG_SOFTMAX, "--case", "log_softmax/float64/forward/x=2:data=inf,1").assert_passes()


@pytest.mark.needs_ml_dtypes
def test_the_gradient_of_softplus_may_come_from_its_output(run_source):
    run_source(SOFTPLUS_GRADIENT).assert_passes()


LONG_ROWS = ("--case", "softmax/bfloat16/forward/x=128", "--case", "softmax/bfloat16/forward/x=999")
JUNK = ("nan", "inf", "12345", "-3", "0", "0.5")


@pytest.mark.needs_ml_dtypes
def test_a_narrow_sum_in_softmax_is_relaxed(run_source):
    run = run_source(NARROW_SOFTMAX, *LONG_ROWS).assert_exits(0)
    assert run.report["totals"]["relaxed"] == 2


@pytest.mark.needs_ml_dtypes
def test_a_narrow_sum_does_not_excuse_junk_from_softmax(run_source):
    # The rank of a case chooses its junk, so that one run tries them all.
    cases = [
        word
        for axes in range(len(JUNK))
        for length in (128, 999)
        for word in ("--case", f"softmax/bfloat16/forward/x={'1x' * axes}{length}")
    ]
    run = run_source(NARROW_SOFTMAX, *cases, options=f":junk={' '.join(JUNK)}").assert_exits(1)
    assert [case["verdict"] for case in run.cases] == ["fail"] * 2 * len(JUNK)


@pytest.mark.needs_ml_dtypes
def test_cut_factors_excuse_rounded_weights_in_attention_but_not_zeros(run_source):
    case = ("--case", "attention/bfloat16/forward/q=1x4x1x128/k=1x1x512x128/v=1x1x512x128")
    assert run_source(ATTENTION, *case).assert_exits(0).report["totals"]["fail"] == 0
    run_source(ATTENTION, *case, options=":gain=0").assert_fails("value")
