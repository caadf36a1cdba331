"""What `opconform trace` and `opconform.torch.record` write, and what they refuse."""

import threading

import numpy as np
import onnx
import opconform
import pytest
import torch
from onnx import TensorProto, helper, numpy_helper
from opconform.workload import module_patterns
from tracing import calls_of, read_workload, shapes_of, trace, traced


@pytest.fixture
def record(tmp_path):
    """Records a function in this process, which is quicker than a script."""

    def run(function, **keywords):
        with opconform.torch.record(tmp_path / "w.json", **keywords):
            function()
        return read_workload(tmp_path / "w.json")

    return run


def network():
    blocks = [torch.nn.Sequential(torch.nn.Linear(8, 8), torch.nn.GELU()) for _ in range(3)]
    return torch.nn.Sequential(*blocks, torch.nn.Linear(8, 2, bias=False))


def test_a_script_runs_as_it_would_alone(tmp_path):
    (tmp_path / "beside.py").write_text("WIDTH = 5")
    arguments = ["--out", "other", "-j", "[1,2]", "", "--", "--help", "a b.py"]
    source = f"""
        import os, sys, beside
        assert __name__ == "__main__" and sys.argv[1:] == {arguments}
        torch.nn.Linear(3, beside.WIDTH)(torch.ones(2, 3))
        os.chdir("/")
        sys.exit(0)
        """
    workload = traced(tmp_path, source, "--name", "mine", arguments=arguments)
    assert workload["name"] == "mine"
    assert [call["op"] for call in workload["calls"]] == ["full", "addmm"]
    assert workload["left_out"]["building"] > 0
    assert sorted(file.name for file in tmp_path.iterdir()) == ["beside.py", "model.py", "w.json"]


def test_training_is_recorded_with_its_modules_and_counts(record):
    def train():
        model = network()
        optimizer = torch.optim.AdamW(model.parameters())
        for _ in range(9):
            model(torch.ones(4, 8)).sum().backward()
            optimizer.step()

    workload = record(train)
    (product,) = calls_of(workload, "addmm")
    assert shapes_of(product) == [[8], [4, 8], [8, 8]]
    assert product["inputs"][2]["strides"] == [1, 8]
    assert (product["count"], product["modules"]) == (27, ["Sequential.*.0"])
    (gelu,) = calls_of(workload, "gelu", "backward")
    assert (gelu["modules"], gelu["phases"]) == (["Sequential.*.1"], ["backward"])
    assert any(call["modules"] == ["Sequential.3"] for call in calls_of(workload, "matmul"))
    averages = calls_of(workload, "lerp")
    assert {(*call["modules"], *call["phases"], call["in_place"]) for call in averages} == {
        ("AdamW", "optimizer", 0)
    }
    # The bias correction has another value at each step.
    divisions = [call for call in calls_of(workload, "div") if shapes_of(call) == [[2, 8], []]]
    assert (len(divisions), sum(call["count"] for call in divisions)) == (4, 9)
    assert not workload["unmapped"]
    assert not any("recorded" in call for call in workload["calls"])


def test_recording_changes_no_result(record):
    def draw():
        torch.manual_seed(1)
        x = torch.nn.functional.rrelu(torch.randn(5), training=True)
        results.append(torch.cat([torch.celu_(torch.nn.functional.dropout(x), 0.5), torch.rand(2)]))

    results = []
    draw()
    record(draw, with_data=True)
    assert torch.equal(*results)


def test_meta_tensors_and_inference_mode_give_the_calls_of_a_real_run(record):
    def attend(device, mode):
        with torch.device(device):
            model, x = network(), torch.empty(1, 2, 6, 8)
        with mode():
            model(torch.nn.functional.scaled_dot_product_attention(x, x, x, is_causal=True))

    real = record(lambda: attend("cpu", torch.no_grad))["calls"]
    assert real[0]["op"] == "attention"
    assert record(lambda: attend("meta", torch.no_grad))["calls"] == real
    assert record(lambda: attend("cpu", torch.inference_mode))["calls"] == real


def test_threads_and_compiled_functions_are_recorded(record):
    def run():
        thread = threading.Thread(target=torch.ones(3).exp)
        thread.start()
        thread.join()
        torch.compile(torch.sin, fullgraph=True)(torch.ones(3))

    assert {call["op"] for call in record(run)["calls"]} == {"full", "exp", "sin"}


def test_a_size_that_changes_between_passes_is_linked(record):
    model = network()
    workload = record(lambda: [model(torch.empty(rows, 8)) for rows in (3, 4)])
    first, second = calls_of(workload, "addmm")
    assert "follows" not in first
    assert workload["calls"][second["follows"]] == first


def test_what_is_not_mapped_is_listed_and_what_raised_is_not(record):
    def run():
        x = torch.eye(3)
        torch.linalg.qr(x)
        x.to_sparse() * 2
        with pytest.raises(RuntimeError):
            x @ torch.empty(4, 4)

    workload = record(run)
    reasons = {call["source"]: call["reason"] for call in workload["unmapped"]}
    assert reasons["aten::linalg_qr"] == "the catalogue has no such op"
    assert "sparse" in reasons["aten::mul.Tensor"]
    assert "aten::mm" not in reasons
    assert not calls_of(workload, "matmul")


def test_names_that_differ_only_in_numbers_are_joined():
    names = ["a.0.b.1", "a.0.b.2", "a.0.c", "fc1"]
    assert module_patterns(names) == ["a.0.b.*", "a.0.c", "fc1"]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("torch.ones(2).exp()\nraise ValueError('no data')", "failed: ValueError: no data"),
        ("import sys\ntorch.ones(2).exp()\nsys.exit(4)", "exited with 4"),
        ("import os\ntorch.ones(2).exp()\nos._exit(0)", "exited with 0 while tracing"),
        ("import os\nos.abort()", "was killed by SIGABRT"),
        ("torch.empty(3)", "no call that computes"),
        ("def (", "no Python script"),
    ],
)
def test_a_script_that_fails_leaves_the_earlier_workload(tmp_path, source, cause):
    earlier = '{"format": "opconform-workload", "calls": []}'
    (tmp_path / "w.json").write_text(earlier)
    (tmp_path / "model.py").write_text(f"import torch\n{source}")
    assert cause in trace(tmp_path, "--out", "w.json", "model.py", status=2)
    assert (tmp_path / "w.json").read_text() == earlier
    assert sorted(file.name for file in tmp_path.iterdir()) == ["model.py", "w.json"]


def test_bad_usage_is_named_and_no_file_is_lost(tmp_path):
    (tmp_path / "model.py").write_text("open('ran', 'w')")
    (tmp_path / "config.json").write_text("{}")
    (tmp_path / "weights.onnx").write_text("not a model")
    (tmp_path / "empty.onnx").touch()
    (tmp_path / "weights.pt").write_bytes(b"PK\3\4\0\0")
    for words, cause in [
        (["--out", "config.json", "model.py"], "would be replaced"),
        (["model.py", "--out", "w.json"], "--out is required. It goes before"),
        (["--out", "w.json", "absent.py"], "No such file"),
        (["--out", "w.json", "weights.pt"], "no Python script or .onnx file"),
        (["weights.onnx", "--out", "w.json"], "is no ONNX model"),
        (["empty.onnx", "--out", "w.json"], "is no ONNX model"),
    ]:
        assert cause in trace(tmp_path, *words, status=2)
    assert (tmp_path / "config.json").read_text() == "{}"
    assert not {"ran", "w.json"} & {file.name for file in tmp_path.iterdir()}


def save_onnx_model(file):
    """Flattens an image with computed extents, as exporters do."""
    node = helper.make_node
    nodes = [
        node("Conv", ["x", "filter"], ["a"], "/stem/conv/Conv", pads=[0, 0, 1, 1]),
        node("Shape", ["a"], ["extents"]),
        node("Gather", ["extents", "zero"], ["batch"]),
        node("Concat", ["batch", "rest"], ["flat"], axis=0),
        node("Reshape", ["a", "flat"], ["b"]),
        node("Gemm", ["b", "weight", "bias"], ["c"], "/head/Gemm", transB=1),
        node("Mul", ["c", "half"], ["d"], "/head/Mul"),
        node("Hardmax", ["d"], ["y"], "/head/Hardmax"),
    ]
    constants = {
        "filter": np.zeros((4, 3, 2, 2), np.float32),
        "weight": np.zeros((10, 100), np.float32),
        "bias": np.zeros(10, np.float32),
        "half": np.float32(0.5),
        "zero": np.array([0]),
        "rest": np.array([-1]),
    }
    graph = helper.make_graph(
        nodes,
        "net",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, ["batch", 3, 5, 5])],
        [helper.make_empty_tensor_value_info("y")],
        [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 12)])
    onnx.save(model, file, save_as_external_data=True, location="weights.bin")
    file.with_name("weights.bin").unlink()


def test_an_onnx_model_is_read_without_its_weights(tmp_path, run_device):
    save_onnx_model(tmp_path / "net.onnx")
    assert "'batch'=1" in trace(tmp_path, "net.onnx", "--out", "w.json")
    assert "it has: 'batch'" in trace(
        tmp_path, "net.onnx", "--out", "w.json", "--dim", "b=2", status=2
    )
    assert "onnx::Hardmax" in trace(tmp_path, "net.onnx", "--out", "w.json", "--dim", "batch=7")
    convolution, product, scaling = read_workload(tmp_path / "w.json")["calls"]
    assert (convolution["op"], convolution["modules"]) == ("conv2d.asymmetric", ["stem.conv"])
    assert shapes_of(product) == [[10], [7, 100], [100, 10]]
    assert product["inputs"][2]["strides"] == [1, 100]
    assert scaling["inputs"][1]["values"] == "data=0.5"
    run = run_device("cpu", "--workload", "w.json").assert_exits(3, "1 call not judged")
    assert run.report["workloads"][0]["answers"][0]["amounts"]["verified"]["calls"] == 3
