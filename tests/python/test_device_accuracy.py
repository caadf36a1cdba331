"""A device declares the accuracy of its functions, and is held to it."""

import json
import sys

import pytest
from command_line import BUILD, command, opconform

pytestmark = pytest.mark.usefixtures("without_ml_dtypes")

# Each function is off by up to `off` ULPs, or for a table by that much absolutely.
DEVICE = """
np.seterr(all="ignore")
device = opconform.Device("mine", dense=True, {declared})

def wobble(x):
    return {off} * np.sin(41 * np.nan_to_num(np.clip(x, -1e3, 1e3)))

def rough(y, x):
    ulp = np.nan_to_num(np.abs(np.spacing(y.astype(np.float32) * np.float32(0.999))))
    return np.where(y == 0, y, y + ulp * wobble(x)).astype(np.float32)

def exp(x):
    return np.abs(rough(np.exp(x.astype(np.float64)), x))

def softmax(x, axis):
    weights = exp(x - x.max(axis, keepdims=True))
    return weights / weights.sum(axis, keepdims=True)

def reciprocal(x):
    return rough(1 / x.astype(np.float64), x)

def pow(x, y):
    return rough(x.astype(np.float64) ** y, x + y)

def table(function):
    def look_up(x, **attributes):
        y = function(x.astype(np.float64))
        return np.asarray(y + np.where(np.abs(x) < 8, wobble(x), 0)).astype(np.float32)
    return look_up

tanh = table(np.tanh)
sigmoid = table(lambda x: 1 / (1 + np.exp(-x)))
silu = table(lambda x: x / (1 + np.exp(-x)))
mish = table(lambda x: x * np.tanh(np.logaddexp(x, 0)))

def swiglu(gate, x):
    return np.asarray(silu(gate) * x)

device.forward("{op}", ["float32"], min_rank=1, min_extent=1, {terms})({op})
"""


def source(op, off, declared="", terms=""):
    return DEVICE.format(op=op, off=off, declared=declared, terms=terms)


def assert_relaxed(run):
    assert run.status == 0, run.output
    (cell,) = run.report["cells"]
    assert list(cell["relaxations"]) == ["declared_accuracy"]
    assert run.report["totals"]["relaxed"] > 0


@pytest.mark.parametrize(
    ("op", "keyword", "function", "figure"),
    [
        ("exp", "ulp", "exp", 40),
        ("softmax", "ulp", "exp", 40),
        ("reciprocal", "ulp", "div", 40),
        ("pow", "ulp", "pow", 100),
        ("tanh", "absolute_error", "tanh", 1e-4),
        ("sigmoid", "absolute_error", "sigmoid", 1e-4),
        ("silu", "absolute_error", "silu", 1e-4),
        ("mish", "absolute_error", "mish", 1e-4),
        ("swiglu", "absolute_error", "silu", 1e-4),
    ],
)
def test_a_figure_admits_that_much_and_no_more(run_source, op, keyword, function, figure):
    declared = f"{keyword}={{'{function}': {figure}}}"
    assert_relaxed(run_source(source(op, 0.9 * figure, declared)))
    # The errors of softmax's weights partly cancel.
    worse = (2.5 if op == "softmax" else 1.5) * figure
    run_source(source(op, worse, declared)).assert_fails("value")


def test_a_figure_is_for_its_function_alone(run_source):
    run_source(source("exp", 30, "ulp={'log': 40}")).assert_fails("value")


@pytest.mark.parametrize("op", ["exp", "softmax"])
def test_reports_show_the_declared_and_the_measured_figure(run_source, op):
    run = run_source(source(op, 30, 'ulp={"exp": 100, "log": 9}'))
    run.assert_exits(0, "exp is declared at 100 ULP, and measured at")
    exp, log = run.report["devices"][0]["declared_accuracy"]
    assert (exp["declared"], log["declared"], log["measured"]) == (100, 9, 0)
    assert 15 < exp["measured"] < 34
    assert run.report["cells"][0]["declared_accuracy"] == [exp]
    for name in ("summary.md", "junit.xml"):
        assert "exp is declared at 100 ULP" in (run.folder / name).read_text()


def test_diff_reports_a_larger_figure(run_source, tmp_path):
    for figure in (40, 80):
        run_source(source("exp", 30, f'ulp={{"exp": {figure}}}')).folder.rename(
            tmp_path / str(figure)
        )
    assert "declared at 80 ULP" in opconform("diff", "40", "80", cwd=tmp_path, status=1)
    opconform("diff", "80", "40", cwd=tmp_path)


def test_no_figure_allows_more_than_a_sixteenth(run_source):
    run_source(source("exp", 2e6, 'ulp={"exp": 4e6}')).assert_exits(1)
    run_source(source("tanh", 0, 'absolute_error={"tanh": 0.9}')).assert_unavailable("at most")


def test_strict_ignores_figures(run_source):
    run_source(source("exp", 30, "ulp={'exp': 40}"), "--strict").assert_fails("value")


def test_a_registration_wins_over_the_device(run_source):
    assert_relaxed(run_source(source("exp", 30, "ulp={'exp': 10}", "ulp={'exp': 40}")))
    assert_relaxed(run_source(source("exp", 30, "ulp={'exp': 40}", "ulp={'log': 10}")))
    run_source(source("exp", 30, "ulp={'exp': 40}", "ulp={'exp': 10}")).assert_fails("value")


@pytest.mark.parametrize(("off", "figure", "failing"), [(30, 40, "mine"), (2, 1, "declaring")])
def test_a_figure_is_for_its_device_alone(run_source, tmp_path, off, figure, failing):
    declaring = source("exp", off, f"ulp={{'exp': {figure}}}")
    (tmp_path / "other.py").write_text("import numpy as np, opconform\n" + declaring)
    run = run_source(source("exp", off), "--device", "other.py:label=declaring")
    assert {finding["device"] for finding in run.report["findings"]} == {failing}


def test_a_figure_below_the_specs_is_a_promise(run_source):
    run_source(source("exp", 2)).assert_passes()
    run_source(source("exp", 2, "ulp={'exp': 1}")).assert_fails("value", "as the device declares")
    run = run_source(source("exp", 0.5, "ulp={'exp': 1}"))
    run.assert_passes()
    assert run.report["totals"]["relaxed"] == 0


@pytest.mark.parametrize(("figure", "status"), [(1, 1), (2.5, 0)])
def test_a_sweep_holds_a_device_to_that_promise(tmp_path, figure, status):
    declaring = source("exp", 2, f"ulp={{'exp': {figure}}}")
    (tmp_path / "mine.py").write_text("import numpy as np, opconform\n" + declaring)
    words = ("--device", "mine.py", "--python", sys.executable, "--dtype", "float32")
    opconform("sweep", "exp", *words, "--shard", "1016/4096", cwd=tmp_path, status=status)


@pytest.mark.parametrize("place", ["declared", "terms"])
@pytest.mark.parametrize(
    ("declaration", "reason"),
    [
        ("ulp={'sigmod': 4}", 'did you mean "sigmoid"'),
        ("ulp={'softmax': 4}", "can be declared for acos"),
        ("ulp={'exp': -1}", 'not negative, such as 40, not "-1.0"'),
        ("ulp={'exp': float('nan')}", 'not "nan"'),
        ("absolute_error={'exp': float('inf')}", 'such as 1e-4, not "inf"'),
        ("absolute_error={'div': 1e-4}", "declare it with ulp"),
        ("ulp={'exp': '40'}", "is a number"),
        ("ulp={np.exp: 40}", 'a name such as "exp"'),
        ("ulp=40", 'ulp={"exp": 40}'),
        ("relaxations=['declared_accuracy']", "declare figures with ulp"),
    ],
)
def test_a_bad_declaration(run_source, place, declaration, reason):
    run_source(source("exp", 0, **{place: declaration})).assert_unavailable(reason)


@pytest.mark.parametrize(
    ("on_device", "on_claim", "status"),
    [("exp=40", "", 0), ("exp=10", "log=2 exp=40", 0), ("exp=10", "", 1), ("exp=40 exp=50", "", 3)],
)
def test_a_plugin_in_c(run_device, tmp_path, on_device, on_claim, status):
    opconform("new-device", "acme", "--lang", "c", cwd=tmp_path)
    text = (tmp_path / "acme/device.c").read_text()
    text = text.replace('.op = "atan"', f'.ulp = "{on_claim}", .op = "atan"').replace(
        '"atan"', '"exp"'
    )
    text = text.replace("atanf(", "0.999998f * expf(")
    (tmp_path / "acme.c").write_text(text.replace(".version", f'.ulp = "{on_device}", .version'))
    flags = ("-shared", "-fPIC", f"-I{BUILD}/include")
    command("cc", *flags, "acme.c", "-lm", "-o", "acme.so", cwd=tmp_path)
    run_device("./acme.so").assert_exits(status)


def test_an_option_of_a_framework_device(tmp_path):
    words = ("list", "devices", "--json", "--python", sys.executable, "--device")
    device = "torch:probe=off,ulp=exp:4e+1+log=6,absolute_error=tanh:1e-4"
    output = opconform(*words, device, cwd=tmp_path)
    (entry,) = (json.loads(line) for line in output.splitlines() if line.startswith("  {"))
    assert (entry["ulp"], entry["absolute_error"]) == ({"exp": 40, "log": 6}, {"tanh": 1e-4})
    assert "as in ulp=exp:40" in opconform(*words, "torch:ulp=40", cwd=tmp_path, status=2)
