"""`run --workload`: which cases a model's calls get, and the answer that they add up to."""

import json
import sys
import xml.etree.ElementTree as ElementTree

import jsonschema
import pytest
from command_line import BUILD, PACKAGE, SOURCE, command, opconform
from tracing import read_workload, traced

pytestmark = pytest.mark.usefixtures("without_ml_dtypes")

REPORT_SCHEMA = json.loads((BUILD / "share/opconform/report.schema.json").read_text())
SHIPPED = sorted((SOURCE / "workloads/models").glob("*.json"))

DEVICE = """
    device = opconform.Device("mine", layouts=["strided", "offset", "zero_stride"])

    @device.forward("matmul", ["float32"])
    def matmul(x, y, transpose_x, transpose_y):
        x, y = x.T if transpose_x else x, y.T if transpose_y else y
        product = (x.astype(float) @ y).astype(np.float32)
        if {matmul_bug}:
            product[-1, -1] += 1
        return product

    @device.forward("relu", ["float32"])
    def relu(x):
        if {relu_declines}:
            raise opconform.Unsupported("no")
        return np.maximum(x, 0) + ({relu_bug})
    """

MODEL = """
    class Net(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.up = torch.nn.Linear(24, 200, bias=False)
            self.down = torch.nn.Linear(200, 24, bias=False)

        def forward(self, x):
            return self.down(self.up(x).relu())

    net = Net()
    torch.nn.init.constant_(net.up.weight, 1)
    for rows, level in ((5, 1.0), (5, 777.0), (5, 2.0), (6, 1.0)):
        net(torch.tensor([[level] * 24] * rows))
    """


def device(**flaws):
    return DEVICE.format(**{"matmul_bug": False, "relu_bug": False, "relu_declines": False} | flaws)


def tensor(*shape, dtype="float32", **more):
    return {"dtype": dtype, "shape": shape, **more}


def write_workload(folder, *calls, **more):
    file = folder / "w.json"
    file.write_text(json.dumps({"format": "opconform-workload", "calls": calls, **more}))
    return file


def case_ids(folder, *words):
    return opconform("list", "cases", "--workload", "w.json", *words, cwd=folder).split()


def answer_of(run):
    jsonschema.validate(run.report, REPORT_SCHEMA)
    (answer,) = run.report["workloads"][0]["answers"]
    return answer


def calls_by_status(run):
    amounts = answer_of(run)["amounts"]
    return {status: amount["calls"] for status, amount in amounts.items() if amount["calls"]}


@pytest.fixture(scope="module")
def net(tmp_path_factory):
    folder = tmp_path_factory.mktemp("net")
    traced(folder, MODEL, "--with-data")
    return folder / "w.json"


def test_a_sound_device_runs_the_model(net, run_source):
    run = run_source(device(), "--workload", net, "--tier", "standard")
    run.assert_exits(0, "w on mine: 12 calls, 6 of them distinct")
    assert calls_by_status(run) == {"verified": 12}
    assert answer_of(run)["total"]["arithmetic"] == 21 * (2 * 24 * 200 + 200)


def test_a_bug_at_one_shape_is_found_and_attributed_to_its_module(net, run_source):
    run = run_source(device(matmul_bug="x.shape[1] == 200"), "--workload", net)
    run.assert_exits(
        1, "module          Net.down", "repair          matmul float32 forward: 4 calls"
    )
    (finding,) = run.report["findings"]
    assert finding["modules"] == ["Net.down"]
    assert "/x=1x200" in finding["case"]
    assert calls_by_status(run) == {"verified": 8, "failing": 4}
    assert "Net.down" in (run.folder / "summary.md").read_text()


def test_a_bug_at_a_length_that_the_trace_did_not_reach_is_found(net, run_source):
    buggy = device(matmul_bug="len(x) == 8")
    run_source(buggy, "--workload", net).assert_exits(0)
    run_source(buggy, "--workload", net, "--tier", "standard").assert_exits(1, "/x=8x")


def test_a_bug_that_needs_an_outlier_is_found_in_the_recorded_data(net, run_source, tmp_path):
    buggy = device(relu_bug="x == 24 * 777")
    run = run_source(buggy, "--workload", net).assert_exits(1, "module          Net\n")
    (finding,) = run.report["findings"]
    assert ":recorded=" in finding["origin"]["case"]
    assert finding["case"] == "relu/float32/forward/x=1:data=18648"
    words = (
        "explain",
        finding["origin"]["case"],
        "--device",
        "./mine.py",
        "--python",
        sys.executable,
    )
    assert "no --workload has" in opconform(*words, cwd=tmp_path, status=2)
    opconform(*words, "--workload", net, cwd=tmp_path, status=1)


def test_the_replay_of_recorded_data_names_the_workload(net, run_source, tmp_path):
    run = run_source(device(relu_bug="(x == 24 * 777) & (x.size > 500)"), "--workload", net)
    (finding,) = run.report["findings"]
    assert ":recorded=" in finding["case"]
    command("sh", "-c", finding["replay"], cwd=tmp_path, status=1)


def test_what_a_device_lacks_fails_and_is_ranked_by_its_share(tmp_path, run_source):
    write_workload(
        tmp_path,
        {"op": "relu", "inputs": [tensor(4)], "count": 90},
        {"op": "exp", "inputs": [tensor(4)], "count": 2},
        {"op": "matmul", "inputs": [tensor(64, 64, dtype="float16")] * 2, "modules": ["head"]},
        {"op": "matmul", "inputs": [tensor(3, 3)] * 2, "count": 7},
    )
    run = run_source(device(relu_declines=True), "--workload", "w.json")
    run.assert_exits(1, "w has 93 calls not claimed")
    assert [(step["status"], step["subject"]) for step in answer_of(run)["next"]] == [
        ("not_claimed", f"{subject} forward")
        for subject in ("matmul float16", "relu float32", "exp float32")
    ]
    assert (
        ElementTree.parse(run.folder / "junit.xml").find(".//*[@name='w claimed']/failure")
        is not None
    )
    narrowed = run_source(device(), "--workload", "w.json", "--op", "aten::relu_")
    assert calls_by_status(narrowed.assert_exits(0, "some of the calls")) == {"verified": 90}


def test_a_device_that_claims_nothing_of_a_model_fails(tmp_path, run_source):
    write_workload(tmp_path, {"op": "exp", "inputs": [tensor(4)]})
    run_source(device(), "--workload", "w.json").assert_exits(1, "1 call not claimed")


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        ({"op": "new_op", "inputs": [tensor(4)]}, 'unknown op "new_op"'),
        ({"op": "exp", "inputs": [tensor(4, dtype="int32")]}, "no forward cases in int32"),
        ({"op": "add", "inputs": [tensor(4), tensor(5)]}, "broadcast"),
        ({"op": "relu", "inputs": [tensor(*[2] * 9)]}, "rank 9"),
        ({"op": "relu", "inputs": []}, '"x" is missing'),
        ({"op": "matmul", "inputs": [tensor(2**18, 2**18)] * 2}, "skipped"),
    ],
)
def test_a_call_that_cannot_be_judged_leaves_no_verdict(tmp_path, run_source, call, reason):
    write_workload(tmp_path, {"op": "relu", "inputs": [tensor(4)]}, call)
    run = run_source(device(), "--workload", "w.json").assert_exits(3, reason)
    assert calls_by_status(run) == {"verified": 1, "not_judged": 1}


def test_a_call_is_made_with_its_own_strides_and_scalars(tmp_path, run_source):
    view = tensor(3, 5, 4, strides=[2, 0, 11], offset=3)
    write_workload(tmp_path, {"op": "mul", "inputs": [view, tensor(values="data=0.25")]})
    source = """
        device = opconform.Device("mine", layouts=["strided", "offset", "zero_stride"])

        @device.forward("mul", ["float32"])
        def mul(x, y):
            assert (x.strides, x.ctypes.data % 64, y) == ((8, 0, 44), 12, 0.25)
            return x * y
        """
    run_source(source, "--workload", "w.json", "--tier", "standard").assert_passes()
    assert case_ids(tmp_path) == [
        f"mul/float32/forward/x=3x5x4:{values}strides=2,0,11+3/y=scalar:data=0.25"
        for values in ("", "hard:", "sprinkled:")
    ]


def test_neighbours_keep_the_extents_that_go_together(tmp_path):
    def attention(keys, **more):
        return {
            "op": "attention",
            "inputs": [tensor(1, 2, 1, 8), *[tensor(1, 2, keys, 8)] * 2],
            **more,
        }

    write_workload(tmp_path, attention(20), attention(21, follows=0))
    sizes = {id.partition("/k=")[2] for id in case_ids(tmp_path) if ":" not in id}
    assert sizes == {f"1x2x{keys}x8/v=1x2x{keys}x8" for keys in (20, 21, 22, 32, 33)}


def test_a_few_draws_are_judged_in_a_larger_call(tmp_path, run_device):
    draw = {"op": "randint", "attributes": {"high": 10, "dtype": "int64"}}
    calls = [draw | {"attributes": draw["attributes"] | {"shape": shape}} for shape in ([], [1])]
    write_workload(tmp_path, *calls, {"op": "multinomial", "inputs": [tensor(1, 65)]})
    assert calls_by_status(run_device("cpu", "--workload", "w.json").assert_exits(0)) == {
        "verified": 3
    }


def test_shards_add_up_to_the_answer(net, tmp_path):
    run = "run", "--device", "cpu", "--workload", net
    opconform(*run, "--out", "whole", cwd=tmp_path)
    for shard in "01":
        opconform(*run, "--shard", f"{shard}/2", "--out", shard, cwd=tmp_path)
    opconform("report", "0", "1", "--out", "merged", cwd=tmp_path)
    whole, merged = (
        json.loads((tmp_path / name / "report.json").read_text()) for name in ("whole", "merged")
    )
    assert merged["workloads"] == whole["workloads"]
    opconform("report", "0", "--out", "half", cwd=tmp_path, status=3)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 2, "novel": 1}, "version"),
        ({"format": "opconform-known"}, "format"),
        ({"calls": []}, "has no call"),
        ({"calls": [{"op": "relu", "inputs": [tensor(-1)]}]}, "/calls/0/inputs/0/shape"),
        (
            {"calls": [{"op": "relu", "inputs": [tensor(2, strides=[1, 1])]}]},
            "a stride for each axis",
        ),
        ({"calls": [{"op": "relu", "inputs": [tensor(2)], "follows": 1}]}, "/calls/0/follows"),
        ({"data": "gone.safetensors"}, "gone.safetensors: No such file"),
        ({"data": "../other.safetensors"}, "beside the workload"),
    ],
)
def test_a_bad_workload_is_refused_before_anything_is_written(tmp_path, change, cause):
    file = write_workload(tmp_path, {"op": "relu", "inputs": [tensor(2)]})
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    assert cause in opconform("run", "--workload", file, cwd=tmp_path, status=2)
    assert list(tmp_path.iterdir()) == [file]


def test_a_stored_workload_of_the_first_version_gives_its_cases(tmp_path):
    stored = SOURCE / "tests/python/stored/workload"
    listed = opconform("list", "cases", "--workload", stored / "w.json", "--json", cwd=tmp_path)
    kept = [case["id"] for case in json.loads(listed) if case["generator"] in ("exact", "recorded")]
    assert sorted(kept) == (stored / "cases.txt").read_text().split()


def test_ops_go_by_their_aten_and_onnx_names(tmp_path):
    for name in ("aten::_foreach_sqrt_", "torch.ops.aten.sqrt.default", "Sqrt", "onnx::Sqrt"):
        assert f"{name} is judged as sqrt\n" in opconform("describe", name, cwd=tmp_path)
    listed = json.loads(opconform("list", "ops", "--json", "--op", "aten::mm,Gemm", cwd=tmp_path))
    assert [op["name"] for op in listed] == ["addmm", "matmul"]
    assert 'did you mean "aten::addmm"' in opconform(
        "describe", "aten::addmn", cwd=tmp_path, status=2
    )


@pytest.mark.parametrize("file", SHIPPED, ids=lambda file: file.stem)
def test_every_call_of_a_shipped_workload_has_a_case(file, tmp_path):
    assert not read_workload(file)["unmapped"]
    run = "run", "--workload", file.stem, "--device", "template", "--out", "out"
    opconform(*run, cwd=tmp_path, status=1)
    (workload,) = json.loads((tmp_path / "out/report.json").read_text())["workloads"]
    assert [call["reason"] for call in workload["calls"] if not call["case"]] == []


def test_the_shipped_workloads_are_what_their_script_makes(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(PACKAGE))
    names = ["llama-8b-decode", "moe-30b"]
    (tmp_path / "models").mkdir()
    for file in SHIPPED:
        if file.stem not in names:
            (tmp_path / "models" / file.name).symlink_to(file)
    command(sys.executable, "-B", SOURCE / "scripts/workloads.py", tmp_path, *names, cwd=tmp_path)
    for name in names:
        ours, shipped = (
            read_workload(folder / f"models/{name}.json")
            for folder in (tmp_path, SOURCE / "workloads")
        )
        assert ours["calls"] == shipped["calls"]
    assert (tmp_path / "needs.json").read_text() == (SOURCE / "workloads/needs.json").read_text()
