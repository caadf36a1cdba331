"""Random ops: generators that others wrote pass, and wrong uses of them fail."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from command_line import SOURCE, opconform
from runs import write_entries

pytestmark = pytest.mark.usefixtures("without_ml_dtypes")

DRAWING = Path(__file__).with_name("drawing_device.py")
SPECS = {
    file.stem: json.loads(file.read_text()) for file in (SOURCE / "op_specs/random").glob("*.json")
}
EVERY_OP = ("--op", ",".join(SPECS), "--jobs", "1")


def listed(op, index, dtype="float32", direction="forward"):
    """A case of the standard tier that has many draws."""
    return f"{op}/{dtype}/{direction}/{SPECS[op]['models']['draws'][index]}"


@pytest.mark.parametrize(("generator", "seed"), [("PCG64", 1), ("Philox", 2)])
def test_numpys_generators_pass(run_device, generator, seed):
    dtypes = ("--dtype", "float16,float32,int8,int64")
    run = run_device(f"{DRAWING}:generator={generator}", *EVERY_OP, *dtypes, "--seed", seed)
    run.assert_passes()
    assert {cell["op"] for cell in run.report["cells"]} == set(SPECS)
    assert {cell["status"] for cell in run.report["cells"]} == {"verified"}


def test_a_sampler_in_float32_passes_at_the_size_of_a_model(run_device):
    ids = [listed("sample_top_k_top_p", index) for index in (1, 2, 3)]
    ids.append("sample_top_k_top_p/float16/forward/logits=1x128256/top_k=50")
    cases = (word for one in ids for word in ("--case", one))
    run = run_device(f"{DRAWING}:generator=MT19937", "--jobs", "1", *cases)
    assert [case["verdict"] for case in run.cases] == ["pass"] * len(ids)


SAMPLER = "sample_top_k_top_p/float32/forward"
BOTH_FILTERS = f"{SAMPLER}/logits=5:data=2,1.5,1,0.75,0.5/top_k=3/top_p=0.75/samples=2000/seed=1"
TIES = f"{SAMPLER}/logits=5:data=1,0,2,1,1/top_k=2/samples=2000/seed=1"
FLAWS = {
    "low_bits_of_seed": (listed("uniform", 4), "calls with 2 seeds"),
    "seed_added_to_counter": (listed("uniform", 3), "repeat those from"),
    "first_draw_follows_seed": (listed("uniform", 5), "calls with 128 seeds"),
    "eight_bits": (listed("uniform", 1), "of the distribution"),
    "antithetic": (listed("uniform", 2), "of those 1 apart"),
    "weak_lag": (listed("uniform", 1), "of those 4096 apart"),
    "stuck_lane": (listed("bernoulli", 1), "too high"),
    "radius_shared_by_four": (listed("normal", 2), "outside the quartiles"),
    "clipped": (listed("normal", 0), "of the distribution"),
    "too_wide": (listed("normal", 0), "standardised variance"),
    "modulo": (listed("randint", 5, "int32"), "of the distribution"),
    "scaled_float": (listed("randint", 5, "int32"), "by their last 8 bits"),
    "one_cycle": (listed("randperm", 1, "int64"), "close a cycle"),
    "short_keys": (listed("randperm", 0, "int64"), "of those 1 apart"),
    "too_likely": (listed("bernoulli", 0), "are 1, want about 50%"),
    "mask_in_another_order": (
        "dropout/float32/backward/x=3x67/seed=1",
        "the forward call with this seed",
    ),
    "zeros_count_as_dropped": (listed("dropout", 2, direction="backward"), "are dropped"),
    "half_is_heavier": (listed("multinomial", 0), "in the order of indices"),
    "gumbel_without_log": (listed("multinomial", 4).replace(":constant", ""), "likeliest"),
    "one_draw_for_all_rows": (listed("sample_top_k_top_p", 4), "draws"),
    "too_warm": (listed("sample_top_k_top_p", 1), "no chance of being drawn"),
    "top_p_keeps_one_more": (BOTH_FILTERS, "no chance of being drawn"),
    "top_p_before_top_k": (BOTH_FILTERS, "no chance of being drawn"),
    "no_ties_in_top_k": (TIES, "draws"),
}


def with_flaw(number, case):
    return re.sub(r"(?<=/seed=)\d+", lambda seed: str(int(seed[0]) + (number << 20)), case)


def test_each_flaw_is_caught_by_the_test_that_is_meant_for_it(run_device, tmp_path):
    # A known failure is not shrunk, which would take most of the time.
    entry = {"op": list(SPECS), "kind": "value", "max_error": "any", "reason": "Seeded."}
    known = write_entries(tmp_path / "known.json", "known", entry)
    ids = [with_flaw(number, case) for number, (case, _) in enumerate(FLAWS.values(), 1)]
    cases = (word for one in ids for word in ("--case", one))
    run = run_device(f"{DRAWING}:flaws={'+'.join(FLAWS)}", "--jobs", "1", "--known", known, *cases)
    messages = {case["id"]: case.get("message", "") for case in run.cases}
    missed = {
        flaw: messages[one]
        for (flaw, (_, words)), one in zip(FLAWS.items(), ids, strict=True)
        if words not in messages[one]
    }
    assert not missed
    assert run.report["totals"]["known"] == len(FLAWS)


def test_check_judges_the_distribution_of_a_file(tmp_path):
    def check(draws, status):
        np.save(tmp_path / "draws.npy", draws.astype(np.float32))
        attributes = ("--attr", f"shape=[{draws.size}]", "--attr", "dtype=float32")
        words = ("check", "normal", *attributes, "--output", "draws.npy")
        return opconform(*words, cwd=tmp_path, status=status)

    draws = np.random.default_rng(0).standard_normal(10_000)
    assert "a chance that is off by 0.05" in check(draws, 0)
    assert "standardised mean" in check(draws + 0.25, 1)
    assert "so few draws" in check(draws[:2], 3)


def test_what_needs_one_right_result_is_refused(tmp_path):
    np.save(tmp_path / "x.npy", np.ones(3, np.float32))
    fused = {
        "name": "fused",
        "inputs": [{"name": "x", "shape": ["..."], "dtypes": ["float32"]}],
        "steps": [{"op": "dropout", "inputs": ["x"], "output": "y"}],
    }
    (tmp_path / "fused.json").write_text(json.dumps(fused))
    for words in (
        ("eval", "dropout", "--input", "x.npy", "--out", "answer"),
        ("sweep", "dropout"),
        ("validate", "fused.json"),
    ):
        assert "dropout is random, so" in opconform(*words, cwd=tmp_path, status=2)
