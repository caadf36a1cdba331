"""`sweep`, on devices whose errors are known."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
from browser import Browser
from command_line import command, flawed
from runs import call, merge, write_entries

pytestmark = pytest.mark.usefixtures("in_tmp_path", "without_ml_dtypes")

DEVICE = """
import numpy as np
import opconform

device = opconform.Device("mine", relaxations=opconform.options.get("relax", "").split())
bug = opconform.options.get("bug")

@device.forward("atan", dtypes=["float16"])
def atan(x):
    y = np.arctan(x.astype(np.float64)).astype(np.float16)
    if bug == "one":
        y[x == 3] += np.float16(0.01)
    if bug == "flush":
        y[np.abs(x) < 2.0**-14] *= 0
    return y
"""


def sweep(*words, out="out"):
    run = call("sweep", *words, out=out)
    return run, json.loads(Path(out, "sweep.json").read_text())


def sweep_mine(options, *words, **settings):
    Path("mine.py").write_text(DEVICE)
    device = ("--device", f"mine.py:label=mine{options}", "--python", sys.executable)
    return sweep("atan", "--dtype", "half", *device, *words, **settings)


def occurring(counts):
    return {verdict: count for verdict, count in counts.items() if count}


def test_the_errors_by_binade_are_those_that_numpy_finds():
    run, report = sweep_mine("")
    (found,) = report["sweeps"]
    assert (run.status, found["exhaustive"]) == (0, True), run.output
    assert occurring(found["counts"]) == {"pass": 65536}

    x = np.arange(1, 0x7C00, dtype=np.uint16).view(np.float16).astype(np.float64)
    want = np.arctan(x)
    ulp = 2.0 ** (np.maximum(np.floor(np.log2(want)), -14) - 10)
    errors = np.abs(want.astype(np.float16) - want) / ulp
    assert found["worst"]["ulp"] == pytest.approx(errors.max())
    assert abs(float(found["worst"]["x"])) == pytest.approx(x[errors.argmax()], rel=1e-4)
    assert len(found["binades"]) == 2 * 40
    for binade in found["binades"]:
        inside = np.floor(np.log2(x)) == binade["from"]
        assert binade["inputs"] == inside.sum()
        assert binade["error"] == pytest.approx(errors[inside].max(), rel=0.01)
    specials = {special["x"]: special["got"] for special in found["specials"]}
    assert (specials["nan"], specials["-0"], specials["inf"]) == ("nan", "-0", "1.5703")


def test_one_wrong_input_is_found_replayed_and_drawn(tmp_path):
    run, report = sweep_mine(",bug=one")
    (found,) = report["sweeps"]
    assert run.status == 1, run.output
    assert occurring(found["counts"]) == {"pass": 65535, "fail": 1}
    assert [(b["negative"], b["from"]) for b in found["binades"] if b["wrong"]] == [(False, 1)]
    (failure,) = found["failures"]
    assert failure["case"] == found["worst"]["case"] == "atan/float16/forward/x=1:data=3"
    assert "for x = 3" in command("sh", "-c", failure["replay"], cwd="/", status=1)

    with Browser(tmp_path / "profile") as page:
        page.open(tmp_path / "out/sweep.html")
        assert "at x = 3" in page.text("#sweeps")
        assert page.each(".plot .beyond") and not page.errors


def test_known_failures_and_relaxations_count_input_by_input():
    entry = {"op": "atan", "kind": "value", "where": {"x": [-1e-4, 0]}, "reason": "why"}
    known = write_entries("known.json", "known", {**entry, "max_error": {"absolute": 1e-4}})
    run, report = sweep_mine(",bug=flush", "--known", known)
    assert run.status == 1
    assert occurring(report["sweeps"][0]["counts"]) == {"pass": 63490, "known": 1023, "fail": 1023}

    run, report = sweep_mine(",bug=flush,relax=flush_subnormals")
    assert run.status == 0, run.output
    assert occurring(report["sweeps"][0]["counts"]) == {"pass": 63490, "relaxed": 2046}


def test_shards_merge_to_the_whole_and_a_missing_one_is_named():
    whole = sweep_mine(",bug=one", "--jobs", "3")[1]
    parts = [sweep_mine(",bug=one", "--shard", f"{i}/3", out=f"part{i}")[0] for i in range(3)]
    assert merge(*reversed(parts)).status == 1
    assert json.loads(Path("merged/sweep.json").read_text())["sweeps"] == whole["sweeps"]

    assert "shard 2/3 is missing" in merge(*parts[:2]).output
    Path("merged").rename("half")
    staged = merge("half", parts[2], out="staged")
    assert "missing" not in staged.output
    assert json.loads(Path("staged/sweep.json").read_text())["sweeps"] == whole["sweeps"]

    sound = sweep_mine("", "--shard", "1/3", out="sound")[0]
    lacking = merge(sound, sound, parts[0])
    assert lacking.status == 1
    for problem in ("shard 2/3 is missing", "shard 1/3 is duplicated", "plugin build of mine"):
        assert problem in lacking.output


def test_float32_and_float64_shards_spread_over_the_whole_range():
    run, report = sweep("atan", "--device", flawed("bug=value_above_two"), "--shard", "0/256")
    (found,) = report["sweeps"]
    assert (run.status, found["inputs"], found["exhaustive"]) == (1, 2**24, False)
    assert len(found["binades"]) > 400
    for binade in found["binades"]:
        assert (binade["wrong"] > 0) == (not binade["negative"] and binade["from"] >= 1)

    run, report = sweep("abs", "--device", "faulty", "--dtype", "float64", "--shard", "0/64")
    exponents = [binade["from"] for binade in report["sweeps"][0]["binades"]]
    assert run.status == 0 and min(exponents) < -900 and max(exponents) > 900


def test_each_choice_of_an_attribute_is_swept_unless_one_is_given():
    gelu = ("gelu", "--device", "faulty", "--dtype", "bf16")
    swept = {found["attributes"] for found in sweep(*gelu)[1]["sweeps"]}
    assert swept == {"approximate=none", "approximate=tanh"}
    (found,) = sweep(*gelu, "--attr", "approximate=tanh")[1]["sweeps"]
    assert found["attributes"] == "approximate=tanh"


def test_a_crashing_device_fails_without_a_restart_for_every_block():
    run, report = sweep("atan", "--device", flawed("bug=crash"), "--shard", "0/4096", "--jobs", "1")
    assert run.status == 1
    assert occurring(report["sweeps"][0]["counts"]) == {"crash": 3 << 14, "skipped": 61 << 14}


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (("matmul",), 2, "only an elementwise op of one real input"),
        (("bitwise_not",), 2, "choose one with --dtype"),
        (("atna",), 2, 'did you mean "atan"'),
        (("exp",), 3, "no device claims"),
    ],
)
def test_what_cannot_be_swept_is_said(words, status, message):
    run = call("sweep", *words, "--device", flawed("bug=none"), out="out")
    assert run.status == status and message in run.output, run.output
