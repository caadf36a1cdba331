"""`compile_graph`, on compilers that are written in NumPy."""

import numpy as np
import opconform
import pytest
from opconform.errors import ContractError

pytestmark = pytest.mark.usefixtures("without_ml_dtypes")

DEVICE = """
device = opconform.Device("mine")
OPS = {
    "add": np.add,
    "mul": np.multiply,
    "neg": np.negative,
    "relu": lambda x: np.maximum(x, 0),
    "concat": lambda xs, axis: np.concatenate(xs, axis),
    "split": lambda x, sizes, axis: np.split(x, np.cumsum(sizes)[:-1], axis),
}
"""
SOUND = """
@device.compile_graph(ops=list(OPS), dtypes=["float32"], dynamic=True)
def compile(graph):
    return lambda *arrays: graph.run(OPS, *arrays)
"""
SOME_GRAPHS = ("--op", "graph", "--graphs", "100", "--jobs", "1")
SUM = "graph/float32/forward/x1=3/x2=3/t1=add:x1,x2/t2=relu:t1"


def one(case):
    return ("--case", case, "--jobs", "1")


def test_a_sound_compiler_passes_and_needs_no_claim_of_single_ops(run_source):
    run = run_source(DEVICE + SOUND, *SOME_GRAPHS)
    run.assert_passes()
    assert {(case["op"], case["mode"]) for case in run.cases} == {("graph", "graph")}
    assert run.report["totals"]["pass"] >= 90


def test_a_wrong_rewrite_is_caught_and_shrunk_to_its_two_ops(run_source):
    wrong = """
@device.compile_graph(ops=list(OPS), dtypes=["float32"])
def compile(graph):
    sums = {step.outputs[0]: step for step in graph.steps if step.op == "add"}

    def execute(*arrays):
        values = dict(zip(graph.inputs, arrays))
        for step in graph.steps:
            results = OPS[step.op](*step.arguments(values), **step.attributes)
            if step.op == "relu" and step.inputs[0] in sums:
                results = np.add(*map(OPS["relu"], sums[step.inputs[0]].arguments(values)))
            values.update(zip(step.outputs, results if step.op == "split" else [results]))
        return [values[name] for name in graph.outputs]

    return execute
"""
    run = run_source(DEVICE + wrong, *SOME_GRAPHS)
    run.assert_fails("value")
    smallest = next(line for line in run.output.splitlines() if "smallest case" in line)
    assert [op for op in ("add", "mul", "neg", "relu", "concat", "split") if op in smallest] == [
        "add",
        "relu",
    ]
    assert "each op passes alone" in run.output


def test_the_graph_has_its_steps_types_constants_and_dynamic_axes(run_source):
    checking = """
compiled = []

@device.compile_graph(ops=[*OPS, "layer_norm"], dtypes=["float32"], dynamic=True)
def compile(graph):
    assert not compiled
    compiled.append(graph)
    assert (graph.inputs, graph.outputs) == (["x1", "c1"], ["t2", "x1"])
    assert graph.steps == [
        opconform.Step("concat", ["x1", "x1"], {"axis": 0}, ["t1"], variadic_count=2),
        opconform.Step("layer_norm", ["t1", None, "c1"], {"axis": -1, "epsilon": 0.25}, ["t2"]),
    ]
    assert graph.types["t1"] == opconform.TensorType(np.dtype("float32"), (8, 2), (2, 1), 0)
    assert graph.dynamic_axes == {"x1": (0,), "t1": (0,), "t2": (0,)}
    assert {name: one.tolist() for name, one in graph.constants.items()} == {"c1": [1.5, -2]}

    def layer_norm(x, weight, bias, axis, epsilon):
        x = x.astype(float) - x.mean(axis, float, keepdims=True)
        normal = x / np.sqrt(x.var(axis, keepdims=True) + epsilon)
        return (normal + graph.constants["c1"]).astype(np.float32)

    return lambda *arrays: graph.run({**OPS, "layer_norm": layer_norm}, *arrays)
"""
    case = (
        "graph/float32/forward/x1=Nx2/c1=2:const:data=1.5,-2/t1=concat:x1,x1:axis=0"
        "/t2=layer_norm:t1,-,c1:epsilon=0.25/outputs=t2,x1/N=4,7,1"
    )
    run_source(DEVICE + checking, *one(case)).assert_passes()


@pytest.mark.parametrize(("factor", "status"), [("x2", 0), ("x1", 1)])
def test_gradients_are_judged(run_source, factor, status):
    source = f"""
@device.compile_graph(ops=["mul", "neg"], dtypes=["float32"], direction="backward")
def compile(graph):
    assert graph.wanted == [True, False]
    assert [one.shape for one in graph.cotangents] == [(3,)]

    def backward(grads, inputs, outputs):
        x1, x2 = inputs
        assert np.allclose(outputs[0], -x1 * x2)
        return -grads[0] * {factor}, None

    return backward
"""
    case = "graph/float32/backward/x1=3/x2=3:const/t1=mul:x1,x2/t2=neg:t1"
    run_source(DEVICE + source, *one(case)).assert_exits(status)


def test_each_op_may_have_dtypes_of_its_own(run_source):
    ops = '{"add": ["float32", "int32"], "mul": ["float32", "int32"], "neg": ["int32"]}'
    source = SOUND.replace('list(OPS), dtypes=["float32"]', ops)
    run = run_source(DEVICE + source, *SOME_GRAPHS)
    run.assert_passes()
    assert {case["dtype"] for case in run.cases if "=neg:" in case["id"]} == {"int32"}
    assert {case["dtype"] for case in run.cases} == {"float32", "int32"}


@pytest.mark.parametrize(
    ("returned", "message"),
    [
        ("lambda x1, x2: np.maximum(x1 + x2, 0)", None),
        ("lambda x1, x2: (x1, x2)", "each name in graph.outputs, which has 1, but returned 2"),
        ("lambda x1, x2: None", "output 0 of the graph must be a NumPy array"),
        ("lambda *arrays: graph.run({}, *arrays)", "a step of add, which has no function"),
        ("None", "not the function to execute"),
    ],
)
def test_what_a_compiler_returns_is_checked(run_source, returned, message):
    source = SOUND.replace("lambda *arrays: graph.run(OPS, *arrays)", returned)
    run = run_source(DEVICE + source, *one(SUM), "--diagnose", "0")
    run.assert_fails("device_error", message) if message else run.assert_passes()


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"dtypes": ["float32"]}, "names its ops and their dtypes"),
        ({"ops": ["add"]}, "names its ops and their dtypes"),
        ({"ops": np.add}, "names its ops and their dtypes"),
        ({"ops": {"add": ["int8"]}, "dtypes": ["int32"]}, "add has int8, which is not among"),
        ({"ops": {"add": ["float"]}}, 'unknown dtype "float"'),
        ({"ops": ["add"], "dtypes": ["int32"], "direction": "both"}, "direction must be"),
    ],
)
def test_a_bad_registration_is_refused(keywords, message):
    with pytest.raises(ContractError, match=message):
        opconform.Device("mine").compile_graph(**keywords)


def test_graph_is_no_op_for_the_other_decorators():
    with pytest.raises(ContractError, match="compile_graph"):
        opconform.Device("mine").compile("graph", ["float32"])
