"""Options take their values in the forms that people type."""

import json
import re

import pytest
from command_line import flawed, opconform
from runs import ATAN, call, run

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def listed(what, field, *words):
    return {item[field] for item in json.loads(opconform("list", what, "--json", *words, cwd="."))}


@pytest.mark.parametrize(
    ("dtype", "spellings"),
    [
        ("float16", "fp16,half,F16,torch.float16,torch.half,np.float16"),
        ("bfloat16", "bf16,torch.bfloat16,jnp.bfloat16,ml_dtypes.bfloat16"),
        ("float32", "float,f32,torch.float,np.float32,numpy.single"),
        ("float64", "double,torch.double,np.float"),
        ("int32", "int,torch.int,i32"),
        ("int64", "long,torch.long"),
        ("bool", "torch.bool,np.bool_"),
    ],
)
def test_spellings_of_a_dtype(dtype, spellings):
    ids = listed("cases", "id", "--op", "size", "--tier", "smoke", "--dtype", spellings)
    assert {case.split("/")[1] for case in ids} == {dtype}


def test_lists():
    assert listed("ops", "name", "--op", "add, mul", "--op", "[s,t]in,") == {"add", "mul", "sin"}
    assert listed("devices", "name", "--device", "xpu_sim,ipu_sim") == {"xpu_sim", "ipu_sim"}
    words = ("--op", "add,atan", "--dtype", "fp32,bf16", "--mode", "eager,graph")
    result = run("", *words, "--direction", "forward,backward")
    assert result.report["run"]["selection"] == {
        "op": ["add", "atan"],
        "dtype": ["bfloat16", "float32"],
    }
    swept = call("sweep", "-j", "abs,neg", "--device", "xpu_sim", "--dtype", "half", out="swept")
    swept.assert_exits(0, "in 2 sweeps")


def test_commas_stay_in_a_case_id_and_in_a_devices_options():
    case = "atan/float32/forward/x=2:data=1,2"
    result = call("run", "--device", flawed("at=1,bug=value"), "--case", case, out="out")
    assert {(line["device"], line["id"]) for line in result.cases} == {
        ("flawed:at=1,bug=value", case)
    }


@pytest.mark.parametrize(
    ("time", "seconds"),
    [("30", 30), ("30s", 30), ("5m", 300), ("1.5 min", 90), ("1h1m1s", 3661), ("20500ms", 20.5)],
)
def test_durations(time, seconds):
    words = ("--case", "atan/float32/forward/x=7", "--timeout", time, "--compile-timeout", time)
    output = run("bug=value", *ATAN, *words).assert_exits(1).output
    assert [float(found) for found in re.findall(r"timeout (\S+)", output)] == [seconds] * 2


@pytest.mark.parametrize("words", [["-j", "2"], ["-j2"], ["-j"]])
def test_jobs(words):
    run("", *words, *ATAN).assert_passes()
