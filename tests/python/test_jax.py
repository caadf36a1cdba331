"""The JAX helper and the shipped jax device, on the CPU. XLA compiles each shape, so few run."""

import os
import subprocess
import sys
import textwrap

from command_line import PACKAGE

ONE_WORKER = ("--jobs", "1")

ONE_OF_EACH_FAMILY = "gelu,sum,cumsum,sort,concat,gather,matmul,conv1d,rfft,nonzero,uniform"


def _run_python(source):
    """In a process of its own, as JAX's threads do not survive the forks of other tests."""
    command = [sys.executable, "-B", "-c", textwrap.dedent(source)]
    environment = {**os.environ, "PYTHONPATH": str(PACKAGE)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_an_op_of_each_family_conforms(run_device):
    run = run_device(
        "jax", "--op", ONE_OF_EACH_FAMILY, "--dtype", "float32", "--max-shapes", "2", *ONE_WORKER
    )
    run.assert_passes()
    passed = {(case["op"], case["direction"]) for case in run.cases if case["verdict"] == "pass"}
    ops = set(ONE_OF_EACH_FAMILY.split(","))
    assert {op for op, direction in passed if direction == "forward"} == ops
    assert {op for op, direction in passed if direction == "backward"} == ops - {
        "nonzero",
        "uniform",
    }


def test_a_wrong_function_fails_and_its_gradient_passes(run_source):
    source = """
        import opconform.jax

        device = opconform.jax.Device("mine")

        @device.forward("neg", dtypes=["float32"])
        @device.autograd("neg", dtypes=["float32"])
        def neg(x):
            return 1 - x
    """
    run = run_source(source, "--max-shapes", "1", *ONE_WORKER)
    assert run.status == 1, run.output
    assert {(case["direction"], case["verdict"]) for case in run.cases} == {
        ("forward", "fail"),
        ("backward", "pass"),
    }


def test_graph_mode_compiles_ahead_of_time(run_source):
    source = """
        import opconform.jax

        device = opconform.jax.Device("mine")

        @device.graph("mul", dtypes=["complex64"])
        @device.graph_autograd("mul", dtypes=["complex64"])
        def mul(x, y):
            return x * y
    """
    run = run_source(source, "--max-shapes", "1", *ONE_WORKER)
    run.assert_passes()
    assert {(cell["mode"], cell["direction"]) for cell in run.report["cells"]} == {
        ("graph", "forward"),
        ("graph", "backward"),
    }


def test_loading_claims_every_function_and_compiles_nothing():
    counts = _run_python("""
        import runpy
        from pathlib import Path
        import jax.monitoring
        from opconform import abi

        events = []
        listen = jax.monitoring.register_event_duration_secs_listener
        listen(lambda name, *_, **__: events.append(name))
        file = Path(abi.__file__).parents[1] / "frameworks/jax_device.py"
        device = runpy.run_path(str(file))["device"]
        assert {claim.op for claim in device.claims} == {*device.functions, "graph"}
        for direction in (abi.FORWARD, abi.BACKWARD):
            ops = {claim.op for claim in device.claims if claim.direction == direction}
            print(sum("." not in op for op in ops - {"graph"}))
        assert any("trace" in name for name in events)
        print(sum("backend_compile" in name for name in events))
    """)
    assert counts.split() == ["185", "144", "0"]


def test_the_prelude_of_a_script_calls_and_differentiates():
    _run_python("""
        import numpy as np
        import opconform.jax

        exec(opconform.jax.Device("mine").script_prelude())
        x, y = (tensor(np.array([z]), "complex128", (1,), 0) for z in (1 + 2j, 3 + 4j))
        (product,) = call(lambda x, y: (x * y,), [x, y], False)
        assert values(product).dtype == np.complex128 and values(product) == -5 + 10j
        of_x, of_y = gradients(lambda x, y: (x * y,), [x, y], [x], [True, False], False)
        assert values(of_x) == (1 + 2j) * (3 - 4j) and of_y is None

        halves = tensor(np.array([0, 1.5], np.float32), "bfloat16", (1,), 0)
        kept = call(lambda x: x[x > 0], [halves], False)
        assert kept.dtype == "bfloat16" and values(kept).dtype == np.float32
        assert values(kept).tolist() == [1.5]
    """)


def test_a_platform_that_jax_lacks_is_unavailable(run_device):
    run_device("jax:device=abacus", *ONE_WORKER).assert_unavailable("jax cannot use abacus")


def test_without_the_package_the_device_is_unavailable(run_device, python_without):
    run_device("jax", python=python_without("jax")).assert_unavailable("has no jax")
