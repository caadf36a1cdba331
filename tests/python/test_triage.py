"""The order of findings, their shared causes, and the time for diagnosis."""

import re

import pytest

DEVICE = """
device = opconform.Device("acme")

def register(op, function):
    device.forward(op, ["float32"])(lambda x: np.asarray(function(x), np.float32))

def refusing_empty(function):
    def refusing(x):
        if x.size == 0:
            raise RuntimeError("empty")
        return function(x)
    return refusing

def one_pixel_lost(x):
    out = np.array(np.cos(x))
    if x.ndim == 3 and x.size:
        out.flat[-1] = 0
    return out

register("abs", refusing_empty(np.abs))
register("neg", refusing_empty(np.negative))
register("atan", lambda x: np.arctan(x) * np.float32(1 + 2e-6))
register("cos", one_pixel_lost)
register("relu", lambda x: np.fmax(x, 0))
register("sin", lambda x: np.sin(x) * np.float32(1.001))
register("tanh", lambda x: np.where(np.isnan(x), 1, np.tanh(x)))
"""


@pytest.fixture
def run(run_source):
    return run_source(DEVICE, "--diagnose", "0").assert_exits(1)


def test_findings_are_ranked_by_harm(run):
    ranked = [(finding["op"], finding["worst"]["harm"]) for finding in run.report["findings"]]
    harms = list(dict.fromkeys(harm for _, harm in ranked))
    assert harms == ["wrong", "wrong_at_extremes", "inaccurate", "last_digits", "empty_tensors"]
    assert ranked[0] == ("cos", "wrong")
    assert {("sin", "inaccurate"), ("atan", "last_digits")} < set(ranked)
    assert re.search(r"an inaccurate result, off by (0.1%|1.0e-03)", run.output)


def test_findings_with_one_cause_name_the_declaration_that_clears_them(run, run_source):
    causes = {one["declaration"]: set(one["ops"]) for one in run.report["shared_causes"]}
    assert causes == {
        "min_extent=1": {"abs", "neg", "graph"},
        "finite_math": {"cos", "relu", "tanh"},
    }
    assert "3 findings fail only on empty tensors" in run.output
    declared = DEVICE.replace('["float32"]', '["float32"], min_extent=1, relaxations="finite_math"')
    again = run_source(declared, "--diagnose", "0").assert_exits(1)
    still_failing = {finding["op"] for finding in again.report["findings"]}
    assert still_failing == {"atan", "cos", "sin", "graph"}


def test_diagnosis_can_be_skipped(run, run_source):
    assert {finding["diagnosis"] for finding in run.report["findings"]} == {""}
    assert all(finding["case"] == finding["origin"]["case"] for finding in run.report["findings"])
    run_source(DEVICE, "--diagnose", "soon").assert_exits(2, "--diagnose: expected")
