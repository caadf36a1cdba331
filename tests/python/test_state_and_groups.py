"""Ops that update their inputs, and inputs that depend on one another."""

import json
from pathlib import Path

import numpy as np
import pytest
from command_line import opconform

pytestmark = pytest.mark.usefixtures("without_ml_dtypes")

SERVING = Path(__file__).with_name("serving_device.py")

# vLLM's fused_add_rms_norm overwrites both of its operands.
IN_PLACE_NORM = {
    "name": "in_place_norm",
    "inputs": [
        {"name": "x", "shape": ["t", "n"], "dtypes": ["float32"]},
        {"name": "residual", "shape": ["t", "n"], "dtype": "x"},
    ],
    "steps": [
        {"op": "add", "inputs": ["x", "residual"], "output": "sum"},
        {"op": "rms_norm", "inputs": ["sum"], "attributes": {"epsilon": 1e-6}, "output": "y"},
    ],
    "outputs": ["y", "sum"],
    "updates": {"y": "x", "sum": "residual"},
}
NORM_DEVICE = """
    device = opconform.Device("mine")

    @device.forward("in_place_norm", ["float32"])
    def norm(x, residual):
        total = x.astype(float) + residual
        y = total / np.sqrt((total**2).sum(-1, keepdims=True) / max(x.shape[1], 1) + 1e-6)
        y, total = y.astype(x.dtype), total.astype(x.dtype)
        {ending}
"""

# The rows that `slots` names in the second input, each as heads, scaled by their number.
GATHER_HEADS = {
    "name": "gather_heads",
    "inputs": [
        {"name": "scale", "shape": ["h", "d"], "dtypes": ["float32"]},
        {"name": "table", "shape": ["n", "h*d"], "dtype": "scale"},
        {"name": "slots", "shape": ["t"], "role": "index", "index": {}},
    ],
    "steps": [
        {"op": "gather", "inputs": ["table", "slots"], "attributes": {"axis": 0}, "output": "rows"},
        {
            "op": "reshape",
            "inputs": ["rows"],
            "attributes": {"shape": ["t", "h", "d"]},
            "output": "a",
        },
        {"op": "full", "attributes": {"shape": [], "value": "h+1"}, "output": "heads"},
        {"op": "mul", "inputs": ["a", "scale"], "output": "b"},
        {"op": "mul", "inputs": ["b", "heads"], "output": "out"},
    ],
}


def with_rule(rule):
    return GATHER_HEADS | {
        "inputs": [*GATHER_HEADS["inputs"][:2], GATHER_HEADS["inputs"][2] | {"index": rule}]
    }


@pytest.fixture
def specs(tmp_path):
    def write(spec):
        (tmp_path / "specs").mkdir(exist_ok=True)
        (tmp_path / "specs/op.json").write_text(json.dumps(spec))
        return ["--specs", "specs"]

    return write


def test_numpy_agrees_with_the_reference(run_device):
    run = run_device(SERVING)
    run.assert_passes()
    assert {cell["status"] for cell in run.report["cells"]} == {"verified"}
    assert len(run.report["ops"]) >= 4


@pytest.mark.parametrize(
    "ending", ["x[...], residual[...] = y, total", "return y, total"], ids=["in_place", "returned"]
)
def test_state_is_updated_in_place_or_returned(run_source, specs, ending):
    run_source(NORM_DEVICE.format(ending=ending), *specs(IN_PLACE_NORM)).assert_passes()


@pytest.mark.parametrize("ending", ["x[...] = y", "return y", "pass"])
def test_state_that_is_not_updated_fails(run_source, specs, ending):
    run = run_source(NORM_DEVICE.format(ending=ending), *specs(IN_PLACE_NORM))
    assert run.status == 1
    assert "value" in run.kinds


@pytest.mark.parametrize(
    ("extra", "kind"),
    [
        ("k_cache[-1:, -1:] += 1", "value"),
        ("if k.flags.writeable and k.size: k[...] = k + 1", "input_modified"),
    ],
)
def test_nothing_else_may_change(run_source, extra, kind):
    source = SERVING.read_text().replace("= rows[slots >= 0]", f"= rows[slots >= 0]\n    {extra}")
    run = run_source(source, "--op", "cache_write", "--dtype", "int8")
    assert run.status == 1
    assert run.kinds - {"unwritten"} == {kind}


def test_a_refused_call_may_have_begun_its_update(run_source, specs):
    shapes = {"x": {"shape": [2, 3]}, "residual": {"shape": [2, 4]}}
    spec = IN_PLACE_NORM | {"invalid": [{"name": "clash", **shapes}]}
    source = NORM_DEVICE.format(ending="return y, total").replace(
        '"mine"', '"mine", validates=True'
    )
    source = source.replace(
        "total = x.", "x[...] = x if x.shape == residual.shape else 0; total = x.", 1
    )
    run = run_source(source, *specs(spec))
    run.assert_passes()
    assert run.report["cells"][0]["refused_calls"] == 1


def test_poison_in_unowned_slots_frees_nothing_under_finite_math(run_source):
    source = SERVING.read_text().replace('"serving"', '"serving", relaxations=["finite_math"]')
    case = (
        "paged_attention/float32/forward/q=1x1x2/k_cache=3x2x1x2/v_cache=3x2x1x2"
        "/block_table=1x2/lengths=1"
    )
    run_source(source, "--case", case).assert_passes()
    wrong = source.replace("out[own] = attend", "out[own] = 2 * attend")
    run_source(wrong, "--case", case).assert_fails("value")


def saved_inputs(tmp_path, case, seed):
    folder = tmp_path / f"saved{seed}"
    opconform("explain", case, "--device", "cpu", "--seed", seed, "--save", folder, cwd=tmp_path)
    return {file.stem: np.load(file) for file in folder.glob("*.npy")}


def test_a_paged_call_keeps_its_rules_and_poisons_the_rest(tmp_path):
    case = (
        "paged_attention/float32/forward/q=30x2x2/k_cache=40x4x1x2/v_cache=40x4x1x3"
        "/block_table=12x3/lengths=12/query_offsets=13"
    )
    counts, remainders = set(), set()
    for seed in range(4):
        saved = saved_inputs(tmp_path, case, seed)
        table, lengths, offsets = saved["block_table"], saved["lengths"], saved["query_offsets"]
        assert (offsets[0], offsets[-1]) == (0, 30)
        assert ((np.diff(offsets) >= 0) & (np.diff(offsets) <= lengths) & (lengths <= 12)).all()
        used = np.arange(3) * 4 < lengths[:, None]
        assert (table[~used] == -1).all()
        assert len(set(table[used])) == used.sum()
        owned = np.zeros((40, 4), bool)
        for row, length in zip(table, lengths, strict=True):
            owned[row[np.arange(length) // 4], np.arange(length) % 4] = True
        for cache in (saved["k_cache"], saved["v_cache"]):
            assert (np.isnan(cache) == ~owned[..., None, None]).all()
        counts |= set(np.diff(offsets))
        remainders |= set(lengths % 4)
    assert {0, 1, 2} < counts
    assert remainders == {0, 1, 2, 3}


def test_a_paged_failure_shrinks_with_its_batch(run_device):
    case = (
        "paged_attention/float16/forward/q=30x4x8/k_cache=40x4x2x8/v_cache=40x4x2x8"
        "/block_table=7x5/lengths=7/query_offsets=8/window=2"
    )
    run = run_device("faulty:fault=paged_attention_window_off_by_one", "--case", case)
    (finding,) = run.report["findings"]
    smallest = json.dumps(finding)
    assert "/q=1x1x1/k_cache=2x1x1x1/v_cache=2x1x1x1/block_table=1x2/lengths=1/" in smallest


@pytest.mark.parametrize(
    ("rule", "holds"),
    [
        ({"into": "table[0]"}, "(abs(slots) <= len(table)).all()"),
        ({"kind": "distinct", "into": "table[0]"}, "len(set(slots)) == len(slots)"),
    ],
)
def test_a_users_spec_has_index_rules_and_shape_symbols(run_source, specs, rule, holds):
    source = f"""
        device = opconform.Device("mine")

        @device.forward("gather_heads", ["float32"])
        def gather_heads(scale, table, slots):
            assert {holds}
            rows = table[slots].reshape(len(slots), *scale.shape)
            return rows * scale * np.float32(len(scale) + 1)
    """
    run_source(source, *specs(with_rule(rule))).assert_passes()


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        (with_rule({"kind": "distinct"}), "into: missing"),
        (with_rule({"kind": "ofsets", "into": "table[0]"}), 'did you mean "offsets"'),
        (with_rule({"into": "tabel[0]"}), 'did you mean "table"'),
        (with_rule({"into": "table[first]"}), "expected an axis of an input"),
        (with_rule({"kind": "ends", "into": 4, "unused": -1}), "unused"),
        (with_rule({"kind": "lengths", "into": 4, "at_least": "table"}), "expected offsets"),
        (json.loads(json.dumps(GATHER_HEADS).replace("h+1", "g")), 'the symbol "g"'),
        (IN_PLACE_NORM | {"updates": {"y": "x", "sum": "x"}}, "already updates this input"),
        (IN_PLACE_NORM | {"updates": {"z": "x"}}, '"z"'),
        (with_rule({"into": "table[0]"}) | {"updates": {"out": "table"}}, "another dtype or shape"),
    ],
)
def test_a_bad_rule_is_refused(tmp_path, specs, spec, message):
    assert message in opconform("validate", specs(spec)[1], cwd=tmp_path, status=2)


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ("grouped_matmul/float32/forward/x=2x1/weight=0x1x1/ends=0", "too few groups"),
        (
            "sgd_step/float32/forward/weight=2:expanded0/gradient=2/momentum_buffer=2",
            "weight cannot repeat",
        ),
    ],
)
def test_a_case_whose_inputs_clash_is_refused(tmp_path, case, message):
    assert message in opconform("run", "--case", case, cwd=tmp_path, status=2)


def test_a_key_that_is_hidden_may_hold_nan(tmp_path):
    """A kernel that skips padding never reads it."""
    arrays = {"q": [1], "k": [1, np.nan], "v": [5, np.nan], "out": [5]}
    arrays = {name: np.float32(values).reshape(1, 1, -1, 1) for name, values in arrays.items()}
    np.savez(tmp_path / "call.npz", **arrays, mask=np.array([[True, False]]))
    words = ["check", "attention", *["--input", "call.npz"] * 4, "--output", "call.npz"]
    assert "unconstrained" in opconform(*words, cwd=tmp_path, status=3)
