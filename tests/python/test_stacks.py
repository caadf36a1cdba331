"""Stacked calls, whose copies a sound device may round differently."""

import pytest
from command_line import opconform

pytestmark = pytest.mark.usefixtures("without_ml_dtypes", "in_tmp_path")

# Each copy adds its terms in another order. The number of copies chooses how one element of a late
# copy is spoiled.
VARYING = """
    device = opconform.Device("varying")

    @device.forward("matmul", dtypes=["float32"])
    def matmul(x, y, transpose_x, transpose_y):
        out = np.stack([
            np.cumsum(np.roll(copy[:, :, None] * y, turn, 1), 1)[:, -1]
            for turn, copy in enumerate(x)
        ])
        assert len(x) == 1 or len(np.unique(out[:, -1], axis=0)) > 10
        if np.isnan(x).any():
            out[::2, 0] = -out[::2, 0]
        if len(x) == 56:
            out[-2, 0, 0] = 1
        elif len(x) > 50:
            out[-2, -1, 1] *= {51: 1.01, 52: 0.99, 53: -1, 54: 0, 55: np.nan}[len(x)]
        return out
"""
PRODUCT = "matmul/float32/forward/x=1x3x67/y=67x5/stacked="
WITH_NAN = "matmul/float32/forward/x=1x3x67:spot=0,nan/y=67x5/stacked="


def test_copies_may_differ_within_their_bounds(run_source):
    run = run_source(VARYING, f"--case={PRODUCT}50", f"--case={WITH_NAN}50")
    assert [case["verdict"] for case in run.cases] == ["pass", "pass"], run.output
    assert run.report["cells"][0]["largest"]["multiply_adds"] == 50 * 3 * 67 * 5


def test_one_wrong_element_of_a_late_copy_fails(run_source):
    places = {f"{PRODUCT}{copies}": "out[0, 2, 1]" for copies in range(51, 56)}
    # A number among NaNs of both signs.
    places[f"{WITH_NAN}56"] = "out[0, 0, 0]"
    run = run_source(VARYING, *(f"--case={id}" for id in places))
    assert {case["verdict"] for case in run.cases} == {"fail"}, run.output
    assert {case["id"]: case["message"].split(" got ")[0] for case in run.cases} == places


@pytest.mark.parametrize(
    "case",
    [
        "softmax/float32/forward/x=2x9/axis=0/stacked=9",
        # The values stay the same, but the sums grow longer.
        "batch_norm/float32/forward/x=2x3x4/mean=3/variance=3/training=true/stacked=9",
    ],
)
def test_a_call_that_sums_over_its_copies_is_refused(tmp_path, case):
    assert "can be stacked" in opconform("run", "--case", case, cwd=tmp_path, status=2)
