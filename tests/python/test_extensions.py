"""Extensions: who gets them, how specs inherit, and the reference against independent oracles."""

import json
from pathlib import Path

import pytest
from command_line import BUILD, opconform
from runs import write_entries
from torch_coverage import ops_defined_by_torch

pytestmark = pytest.mark.usefixtures("without_ml_dtypes", "in_tmp_path")

ORACLES = Path(__file__).with_name("extension_oracles.py")
ONE_WORKER = ("--jobs", "1")

ATTENTION = """
    device = opconform.Device("mine")
    np.seterr(all="ignore")

    def attend(q, k, v, mask, causal, scale, sinks=-np.inf, left=-1, right=-1, bottom_right=False):
        k, v = (x.repeat(q.shape[1] // x.shape[1], 1) for x in (k, v))
        scores = q @ k.swapaxes(2, 3) * (q.shape[3] ** -0.5 if scale is None else scale)
        if mask is not None:
            scores = scores + (np.where(mask, 0, -np.inf) if mask.dtype == bool else mask)
        queries, keys = scores.shape[2:]
        behind = np.arange(queries)[:, None] + (keys - queries) * bottom_right - np.arange(keys)
        hidden = (causal & (behind < 0)) | (0 <= left) & (left < behind)
        scores = np.where(hidden | (0 <= right) & (right < -behind), -np.inf, scores)
        sinks = np.reshape(sinks, (-1, 1, 1))
        largest = np.maximum(scores.max(3, keepdims=True, initial=-np.inf), sinks)
        weights = np.exp(scores - largest)
        total = weights.sum(3, keepdims=True) + np.exp(sinks - largest)
        return np.where(largest == -np.inf, 0, weights / total) @ v

    @device.forward("attention", ["float64"])
    def attention(q, k, v, mask, causal, scale):
        return attend(q, k, v, mask, causal, scale)
"""
WINDOW = """
    @device.forward("attention.window", ["float64"])
    def window(q, k, v, mask, causal, scale, window_left, window_right, bottom_right):
        band = (window_left, window_right, bottom_right)
        return attend(q, k, v, mask, causal, scale, -np.inf, *band)
"""


def write_spec(**spec):
    Path("specs").mkdir(exist_ok=True)
    Path(f"specs/{spec['name']}.json").write_text(json.dumps(spec))
    return ("--specs", "specs")


def listed(*words):
    return json.loads(opconform("list", *words, "--json", cwd="."))


def test_a_plain_claim_gets_nothing_new_and_meets_a_wildcard_requirement(run_source):
    entry = {"op": "attention*", "dtype": "float64", "direction": "forward"}
    required = ("--require", write_entries("required.json", "require", entry))
    run = run_source(ATTENTION, *required, *ONE_WORKER)
    run.assert_passes()
    own = ("--op", "attention", "--dtype", "float64", "--direction", "forward", "--tier", "smoke")
    ids = {case["id"] for case in listed("cases", *own) if "/invalid/" not in case["id"]}
    assert {case["id"] for case in run.cases} == ids
    assert "extension" not in run.output

    write_entries("required.json", "require", {**entry, "op": "attention.w*"})
    run = run_source(ATTENTION, *required, *ONE_WORKER).assert_exits(1)
    assert [cell["op"] for cell in run.report["missing"]] == ["attention.window"]


def test_a_plugin_of_the_first_release_sees_nothing_of_an_extension_of_its_op(run_device):
    plugin = f"{BUILD}/tests/plugins/abi_1.so"
    before = run_device(plugin).cases
    specs = write_spec(name="elu.in_place", updates={"out": "x"})
    run = run_device(plugin, *specs)
    run.assert_passes()
    assert "elu.in_place" in {op["name"] for op in run.report["catalogue"]}
    assert sorted(map(str, run.cases)) == sorted(map(str, before))


def test_a_claim_that_names_an_extension_gets_it_and_a_slip_in_it_is_found(run_source):
    run = run_source(ATTENTION + WINDOW, *ONE_WORKER)
    run.assert_exits(0, "mine ran 1 extension: attention.window")
    assert list(run.report["devices"][0]["claims"]) == ["attention", "attention.window"]
    run = run_source(ATTENTION.replace("left < behind", "left <= behind") + WINDOW, *ONE_WORKER)
    assert {finding["op"] for finding in run.report["findings"]} == {"attention.window"}


def test_a_spec_of_ones_own_combines_two_extensions(run_source):
    left = {"name": "window_left", "type": "int", "default": -1, "values": [0, 2]}
    specs = write_spec(name="attention.sinks.window", attributes=[left])
    source = """
    @device.forward("attention.sinks.window", ["float64"])
    def both(q, k, v, mask, sinks, causal, scale, window_left):
        return attend(q, k, v, mask, causal, scale, sinks, window_left)
    """
    run = run_source(ATTENTION + source, *specs, "--op", "*.*", *ONE_WORKER)
    run.assert_passes()
    assert any("/sinks=" in case["id"] and "/window_left=" in case["id"] for case in run.cases)


def test_describe_and_list_name_bases_and_extensions():
    assert "  extensions   sum.wide\n" in opconform("describe", "sum", cwd=".")
    described = opconform("describe", "attention.lse", cwd=".")
    assert "attention.lse(q, k, v, mask?; causal=false, scale=null) -> out, lse" in described
    assert "  extends      attention\n" in described
    assert "gets no upstream gradient" in described
    ops = listed("ops", "--op", "sum*")
    assert {op["name"]: op["extends"] for op in ops} == {"sum": None, "sum.wide": "sum"}


@pytest.mark.parametrize(
    ("spec", "complaint"),
    [
        ({"name": "atention.mine"}, 'extends the op before the dot: unknown op "atention"'),
        ({"name": "attention."}, "is not a name"),
        ({"name": "attention.mine", "no_gradient": ["out"]}, "cannot be the first output"),
        ({"name": "sum.mine", "attributes": 2 * [{"name": "axes", "type": "axes"}]}, "this name"),
    ],
)
def test_a_bad_extension_is_explained(spec, complaint):
    write_spec(**spec)
    assert complaint in opconform("validate", "specs", cwd=".", status=2)


def test_a_built_in_extension_outlives_the_replacement_of_its_base():
    specs = write_spec(name="rope", family="unary", reference="neg")
    assert "rope.partial(x, cos, sin;" in opconform("describe", "rope.partial", *specs, cwd=".")


def test_a_result_in_place_is_never_larger_than_its_input():
    specs = write_spec(name="add.in_place", updates={"out": "x"})
    case = "add.in_place/float32/forward/x=1/y=3"
    assert "x cannot hold" in opconform("list", "cases", *specs, "--case", case, cwd=".", status=2)


def test_backward_gets_the_statistics_and_no_gradient_for_them(run_source):
    source = """
        device = opconform.Device("mine")
        np.seterr(all="ignore")

        @device.backward("layer_norm.statistics", ["float32"], attribute_values={"axis": [-1]},
                         min_rank=1, min_extent=1)
        def from_saved(grads, inputs, outputs, axis, epsilon):
            (g, *others), (x, weight, _), (_, mean, rstd) = grads, inputs, outputs
            assert others == [None, None]
            z, h = (x - mean) * rstd, g if weight is None else g * weight
            of_x = rstd * (h - h.mean(-1, keepdims=True) - z * (h * z).mean(-1, keepdims=True))
            rows = tuple(range(x.ndim - 1))
            return of_x, (g * z).sum(rows), g.sum(rows)
    """
    run_source(source, "--tier", "standard", *ONE_WORKER).assert_passes()


def test_the_reference_agrees_with_an_oracle_for_every_extension_that_torch_lacks(run_device):
    # In a fused op, a gradient may also come through these outputs.
    specs = ()
    for op in ("varlen_attention.lse", "rms_norm.statistics"):
        specs = write_spec(name=f"{op}.with_gradient", no_gradient=[])
    run = run_device(ORACLES, *specs, *ONE_WORKER)
    run.assert_passes()
    extensions = {op["name"] for op in listed("ops", *specs) if op["extends"]}
    cells = run.report["cells"]
    assert {cell["op"] for cell in cells} == extensions - ops_defined_by_torch()
    assert all(cell["counts"]["pass"] >= 5 for cell in cells)
