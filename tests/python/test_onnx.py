"""The map of ONNX nodes and the reference, against the node tests of the `onnx` package."""

import json
import subprocess
import warnings
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
from command_line import PROGRAM, opconform
from onnx.backend.test.loader import load_model_tests
from opconform.onnx_ops import OPS_OF_RULES, RULES
from opconform.workload import Unmapped, need


def plain(value):
    if isinstance(value, onnx.TensorProto):
        return onnx.numpy_helper.to_array(value)
    return value.decode() if isinstance(value, bytes) else value


def node_cases():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        cases = load_model_tests(kind="node")
    return [
        case
        for case in cases
        if "_expanded" not in case.name
        and len(case.model.graph.node) == 1
        and case.model.graph.node[0].op_type in RULES
    ]


def translate(case, dtypes_of):
    """Our call, and the outputs that ONNX expects of it."""
    node = case.model.graph.node[0]
    inputs, outputs = ([np.asarray(plain(x)) for x in side] for side in case.data_sets[0])
    given = iter(inputs)
    call = RULES[node.op_type](
        *(next(given) if name else None for name in node.input),
        **{one.name: plain(onnx.helper.get_attribute_value(one)) for one in node.attribute},
    )
    assert call.op in OPS_OF_RULES[node.op_type]
    data = [x for x in call.inputs if x is not None][call.op == "where" :]
    need((data or outputs)[0].dtype.name in dtypes_of[call.op], "ours does not take this dtype")
    need(outputs[0].dtype.name in dtypes_of["cast"], "we do not have this dtype")
    return call, call.outputs(outputs)


def saved(flag, arrays, folder):
    words = []
    for i, array in enumerate(arrays):
        file = folder / f"{flag}{i}.npy"
        if array is not None:
            np.save(file, array)
        words += [f"--{flag}", "none" if array is None else file]
    return words


def compare(case, call, expected, folder):
    """Returns "bound" if ONNX's outputs pass our bound, and "tolerance" if they only pass ONNX's
    own: some are written to four digits, or computed in float16. Otherwise, what is wrong."""
    folder.mkdir()
    words = [call.op, *saved("input", call.inputs, folder)]
    for name, value in call.attributes.items():
        words += ["--attr", f"{name}={json.dumps(value, default=lambda x: x.tolist())}"]
    for x in call.inputs[:1]:
        is_raw = x.dtype.type.__module__ == "ml_dtypes"
        words += ["--dtype", x.dtype.name] if is_raw else []

    def run(*command):
        return subprocess.run([PROGRAM, *command], capture_output=True, text=True, check=False)

    checked = run("check", *words, *saved("output", expected, folder))
    if checked.returncode == 0:
        return "bound"
    if run("eval", *words, "--out", folder).returncode == 0:
        ours = [np.load(folder / f"{i}.npy") for i in range(len(expected))]
        if all(is_close(x, y, case) for x, y in zip(ours, expected, strict=True)):
            return "tolerance"
    return checked.stdout + checked.stderr


def is_close(ours, theirs, case):
    is_bfloat16 = theirs.dtype == "bfloat16"
    ours = ours.view(theirs.dtype) if is_bfloat16 else ours
    if (ours.shape, ours.dtype) != (theirs.shape, theirs.dtype) or ours.dtype.kind in "biu":
        return False
    # ONNX's runner allows bfloat16 this much.
    rtol = max(case.rtol, 2**-6) if is_bfloat16 else case.rtol
    return np.allclose(theirs.astype(float), ours.astype(float), rtol, case.atol, equal_nan=True)


def test_the_reference_agrees_wherever_the_meaning_is_the_same(tmp_path):
    listed = json.loads(opconform("list", "ops", "--json", cwd=tmp_path))
    dtypes_of = {op["name"]: op["dtypes"] for op in listed}
    outcomes, ops, left_out = {}, set(), Counter()
    with ThreadPoolExecutor(2) as pool:
        for case in node_cases():
            try:
                call, expected = translate(case, dtypes_of)
            except Unmapped as difference:
                left_out[f"{case.model.graph.node[0].op_type}: {difference}"] += 1
                continue
            ops.add(call.op)
            outcomes[case.name] = pool.submit(compare, case, call, expected, tmp_path / case.name)
    results = {name: outcome.result() for name, outcome in outcomes.items()}
    counts = Counter(results.values())
    print(f"{len(results)} cases of {len(ops)} ops, {counts['bound']} within our bound")
    print("within ONNX's tolerance:", *(name for name in results if results[name] == "tolerance"))
    print("left out:", *(f"{count} of {why}" for why, count in left_out.items()), sep="\n  ")

    wrong = [f"{name}: {why}" for name, why in results.items() if why not in ("bound", "tolerance")]
    assert not wrong, "\n".join(wrong)
    assert len(ops) >= 125
    assert counts["bound"] >= 740
