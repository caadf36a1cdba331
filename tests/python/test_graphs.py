"""Graphs of several ops: on compilers with wrong rewrites, and op by op on eager devices."""

import json
import textwrap

import pytest
from command_line import BUILD, PROGRAM, command
from runs import call, review, write_entries

pytestmark = pytest.mark.usefixtures("in_tmp_path", "without_ml_dtypes")

FORWARD = ("--op", "graph", "--dtype", "float32", "--direction", "forward")
PAD_FOLDED = "faulty:compiler=zero_pad_folded_into_max_pool"
QUEUED = BUILD / "tests/plugins/queued.so"
NAN_THROUGH_RELU = "graph/float32/forward/x=4:spot=0.5,nan/t=neg:x/y=relu:t"
RELU = """
    device = opconform.Device("mine")
    device.forward("neg", dtypes=["float32"])(np.negative)
    device.forward("relu", dtypes=["float32"])(lambda x: {})
"""


def opconform(*words, status=0):
    return command(PROGRAM, *words, cwd=".", status=status)


def run(device, *words, graphs=300):
    return call("run", "--device", device, *FORWARD, "--graphs", graphs, *words, out="out")


def steps_of(finding):
    return [line.split(" = ")[1].split("(")[0] for line in finding["graph"] if " = " in line]


def test_a_wrong_rewrite_is_shrunk_to_its_ops_which_each_pass_alone():
    result = run(PAD_FOLDED, graphs=3000).assert_exits(1, "each op passes alone", "= max_pool2d(")
    finding = result.report["findings"][0]
    assert steps_of(finding) == ["pad", "max_pool2d"]
    opconform("explain", finding["case"], "--device", PAD_FOLDED, status=1)
    opconform("explain", finding["case"], "--device", "faulty:compiler=op_by_op", status=0)


def test_every_wrong_rewrite_has_a_witness_and_sound_compilers_raise_no_alarm():
    words = ("--op", "graph", "--graphs", 150, "--faults", 0, "--json")
    measured = json.loads(opconform("power", *words))
    assert len(measured["rewrites"]) >= 20
    assert all(rewrite["witness_works"] for rewrite in measured["rewrites"])
    assert any(rewrite["caught"] for rewrite in measured["rewrites"])
    assert measured["false_alarms"] == []
    assert measured["sound"]["unconstrained_graphs"] < 0.05 * measured["sound"]["graphs"]


@pytest.mark.parametrize(
    ("compiler", "graph"),
    [
        ("folded_scale", "x=64/c=scalar:const:data=3/t=neg:x/y=div:t,c"),
        (
            "folded_batch_norm",
            "x=2x1x9/w=8x1x1/m=8:const/v=8:const/g=8/t=conv1d:x,w/y=batch_norm:t,m,v,g",
        ),
        ("regrouped", "x=64x64/a=64x1/b=scalar:const:data=-0.5/t=mul:x,a/y=mul:t,b/outputs=y,t,x"),
        ("regrouped", "x=16x16/a=16x16:const/b=16x16:const/t=mul:x,a/y=mul:t,b"),
        (
            "op_by_op",
            "x=1x1x2:range=1,2/w=1x1x1:range=1,2/t=conv1d:x,w:padding=1/r=reciprocal:t"
            "/y=hardsigmoid:r/n=neg:x/outputs=y,n",
        ),
    ],
)
def test_gradients_through_sound_rewrites_raise_no_alarm(compiler, graph):
    words = ("--device", f"faulty:compiler={compiler}", "--case", f"graph/float16/backward/{graph}")
    totals = call("run", *words, out="out").report["totals"]
    assert totals["pass"] + totals["relaxed"] + totals["unconstrained"] == 1


def test_regrouping_passes_only_as_declared():
    case = "graph/float32/forward/x=1:data=1e3/a=1:data=-1e3/b=1:data=0.01/t=add:x,a/y=add:t,b"
    words = ("explain", case, "--device", "faulty:compiler=regrouped")
    assert "relaxed by      reassociate" in opconform(*words)
    assert "would pass under reassociate" in opconform(*words, "--strict", status=1)


@pytest.mark.parametrize("flaw", ["dirty_padding", "out_of_order"])
def test_op_by_op_shows_what_one_op_does_to_the_next(flaw):
    device = f"{QUEUED}:flaw={flaw}"
    call("run", "--device", device, "--op", "neg", "--tier", "smoke", out="out").assert_passes()
    result = run(device, graphs=60).assert_exits(1, "each op passes alone")
    assert len(steps_of(result.report["findings"][0])) == 2
    run(QUEUED, graphs=60).assert_passes()


@pytest.mark.parametrize(
    ("device", "implementation"), [("cpu", "onednn:post_ops"), ("ipu_sim", "tiles:fused")]
)
def test_shipped_compilers_really_fuse(device, implementation):
    result = run(device, "--mode", "graph")
    result.assert_passes()
    assert result.report["cells"][0]["implementations"][implementation] > 10


def test_cpu_gives_each_of_two_like_post_ops_its_own_parameters():
    steps = "t=matmul:x,w/u=clip:t:min=-0.5:max=1.5/y=clip:u:min=-0.5:max=0.5"
    case = f"graph/float32/forward/x=4x8/w=8x4:const/{steps}"
    opconform("explain", case, "--device", "cpu", "--mode", "graph")


def test_ipu_sim_reuses_the_memory_of_dead_values():
    # One tile holds four such tensors.
    steps = "".join(f"/t{i + 1}=flip:t{i}:axes=0" for i in range(8))
    case = f"graph/float32/forward/t0=16000{steps}"
    opconform("explain", case, "--device", "ipu_sim:tiles=1")
    all_alive = case + "/outputs=" + ",".join(f"t{i + 1}" for i in range(8))
    result = opconform("explain", all_alive, "--device", "ipu_sim:tiles=1", status=3)
    assert "out of tile memory" in result


def test_a_known_failure_of_one_op_makes_its_graphs_known(run_source):
    source = RELU.format("np.fmax(x, 0)")
    words = ("--case", NAN_THROUGH_RELU, "--case", NAN_THROUGH_RELU.replace(":spot=0.5,nan", ""))
    run_source(source, *words).assert_exits(1, "relu")
    entry = {"op": "relu", "kind": "special_value", "reason": "Drops NaN."}
    result = run_source(source, *words, "--known", write_entries("known.json", "known", entry))
    result.assert_passes()
    assert result.report["totals"]["known"] == 1
    assert result.report["cells"][0]["coverage"]["known_unverified"] == 1


def test_an_op_that_is_slightly_off_excuses_a_graph_in_which_its_result_cancels(run_source):
    source = textwrap.dedent(RELU.format("np.maximum(x, 0) * np.float32(1.00001)"))
    entry = {"op": "relu", "kind": "value", "max_error": {"relative": 1e-4}, "reason": "Rough."}
    result = run_source(
        source + 'device.forward("sub", dtypes=["float32"])(np.subtract)',
        *("--case", "graph/float32/forward/x=8:range=1,2/t=relu:x/y=sub:t,x"),
        *("--known", write_entries("known.json", "known", entry)),
    )
    assert result.report["totals"]["known"] == 1


def test_an_op_that_is_slightly_off_excuses_no_wrong_fusion(run_source):
    compiler = """
        @device.compile_graph(ops=["neg", "relu"], dtypes=["float32"])
        def compile(graph):
            return lambda x: (x * 1,)
    """
    source = textwrap.dedent(RELU.format("np.maximum(x, 0) * np.float32(1.00001)"))
    entry = {"op": "relu", "kind": "value", "max_error": {"relative": 1e-4}, "reason": "Rough."}
    result = run_source(
        source + textwrap.dedent(compiler),
        *("--case", "graph/float32/forward/x=8/t=neg:x/y=relu:t"),
        *("--known", write_entries("known.json", "known", entry)),
    )
    verdicts = {(one["mode"], one["verdict"]) for one in result.report["findings"]}
    assert verdicts == {("eager", "known"), ("graph", "fail")}


def test_only_an_entry_that_names_graphs_covers_them():
    entry = {"op": "*", "kind": ["value", "special_value"], "max_error": "any", "reason": "Folded."}
    for more, status in [
        ({}, 1),
        ({"op": "graph", "steps": "max_pool2d>pad"}, 1),
        ({"op": "graph", "steps": "pad>max_pool2d"}, 0),
    ]:
        known = write_entries("known.json", "known", entry | more)
        run(PAD_FOLDED, "--known", known, "--diagnose", 0, graphs=3000).assert_exits(status)


def test_a_drafted_entry_covers_a_wrong_rewrite():
    run(PAD_FOLDED, "--record-known", "known.json", graphs=3000).assert_exits(1)
    assert {entry["op"] for entry in review("known.json")} == {"graph"}
    run(PAD_FOLDED, "--known", "known.json", graphs=3000).assert_exits(0)


def test_graphs_come_from_workloads_and_from_fused_specs(request):
    def patterns(*words):
        listed = opconform("list", "cases", *FORWARD, "--graphs", 100, "--json", *words)
        return {case["generator"]: case["id"] for case in json.loads(listed)}

    assert "fused_spec" not in patterns()
    assert "fused_spec" in patterns("--specs", request.path.parent / "fused_specs")
    assert list(patterns("--workload", "resnet-50")) == ["workload"]
    run("faulty:compiler=op_by_op", "--workload", "resnet-50", graphs=2).assert_passes()
