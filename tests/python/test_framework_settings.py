"""The options and known failures of the framework devices, which need no framework."""

import json

import pytest
from command_line import SOURCE

pytestmark = pytest.mark.usefixtures("without_ml_dtypes")

FRAMEWORKS = SOURCE / "devices/python/frameworks"

# The departures of these ops lie in code that all backends share: Python, shape inference, the
# types of attributes, and formulas of gradients. An entry for any other op must name the CPU.
IN_SHARED_CODE = {
    "torch": """
        put_along_axis take_along_axis avg_pool3d batch_norm group_norm cross_entropy
        binary_cross_entropy_with_logits index_put ldexp gather_nd""",
    "paddle": """
        elu selu hardsigmoid prelu clip hypot logaddexp layer_norm group_norm batch_norm argmax
        argmin max min topk conv?d max_pool?d avg_pool?d adaptive_avg_pool?d grid_sample flip roll
        gather take_along_axis put_along_axis nonzero transpose broadcast_to slice pad tril triu
        addmm cross_entropy huber_loss cdist pdist unfold histogram index_put isin ldexp
        slice_scatter""",
}

RELAXED_DEVICE = """
    from opconform.relaxed import parse_relaxed

    rows = parse_relaxed(opconform.options, "relaxations", ["abs", "neg"])
    device = opconform.Device("mine")
    for op, function in (("abs", np.abs), ("neg", np.negative)):
        names = [row.relaxation for row in rows if row.covers("forward", "float32", op)]
        device.forward(op, ["float32"], relaxations=names)(lambda x, f=function: f(x) + 0)
"""


@pytest.mark.parametrize("framework", IN_SHARED_CODE)
def test_only_departures_of_shared_code_are_known_on_other_backends(framework):
    ops = set()
    for entry in json.loads((FRAMEWORKS / f"{framework}.known.json").read_text())["entries"]:
        if not entry.get("instruction_set", "").startswith("cpu"):
            ops |= {entry["op"]} if isinstance(entry["op"], str) else set(entry["op"])
    assert ops == set(IN_SHARED_CODE[framework].split())


@pytest.mark.parametrize(("instruction_set", "verdict"), [("cpu_avx2", "known"), ("cuda", "fail")])
def test_a_bug_of_a_cpu_kernel_fails_elsewhere(run_source, instruction_set, verdict):
    source = f"""
        device = opconform.Device(
            "mine", libraries={{"torch": "2.16.0"}}, instruction_set="{instruction_set}"
        )
        device.forward("sign", ["float32"])(lambda x: np.sign(np.nan_to_num(x)))
    """
    known = ("--known", FRAMEWORKS / "torch.known.json")
    run = run_source(source, *known, "--case", "sign/float32/forward/x=1:data=nan")
    assert run.cases[0]["verdict"] == verdict


@pytest.mark.parametrize(
    ("relaxations", "verdict"),
    [("finite_math+unsigned_zero", "relaxed"), ("unsigned_zero:a*", "fail")],
)
def test_a_relaxation_holds_for_the_ops_that_it_names(run_source, relaxations, verdict):
    case = ("--case", "neg/float32/forward/x=1:data=0")
    run = run_source(RELAXED_DEVICE, *case, options=f":relaxations={relaxations}")
    assert run.cases[0]["verdict"] == verdict


def test_a_relaxation_for_no_op_is_a_usage_error(run_source):
    run = run_source(RELAXED_DEVICE, options=":relaxations=unsigned_zero:abacus")
    run.assert_exits(2, 'found "unsigned_zero:abacus"')
