"""A Python device that cannot be loaded says why."""

import json
import sys

import pytest
from command_line import opconform

pytestmark = pytest.mark.usefixtures("without_ml_dtypes")

DEVICE = "device = opconform.Device('mine')\n"
ABS = DEVICE + "device.forward('abs', dtypes=['float32'])(np.abs)\n"


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("raise opconform.Unavailable('no board')", "no board"),
        ("", "must define `device = opconform.Device"),
        ("device = 'cpu'", "its `device` is a str"),
        (DEVICE, "registers no function"),
        ("def broken(:", "SyntaxError"),
        ("1 / 0", 'mine.py", line 3'),
        ("import os; os.abort()", "SIGABRT"),
        (DEVICE + "device.forward(np.abs)", "names its op and dtypes"),
        (DEVICE + "device.forward('abs', dtypes=['flaot32'])", 'unknown dtype "flaot32"'),
        (DEVICE + "device.forward('abs', dtypes=[np.float32])", "dtypes are given by name"),
        (DEVICE + "device.forward('abs', ['int8'], rank=2)(np.abs)", 'unknown keyword "rank"'),
        (DEVICE + "device.compile('abs', ['int8'], direction='up')", "direction must be"),
        (DEVICE + "device.forward('abs', ['int8'], relaxations=['fast'])(np.abs)", '"fast"'),
        ("opconform.Device('mine', layouts=['tiled'])", 'unknown layout "tiled"'),
    ],
)
def test_a_file_that_is_no_device(run_source, source, reason):
    run_source(source).assert_unavailable(reason)


def test_an_unknown_option_is_a_usage_error(run_source):
    source = "opconform.read_options(speed='1')\n" + ABS
    run_source(source, options=":speed=2").assert_passes()
    run = run_source(source, options=":sped=2")
    assert run.status == 2
    assert 'unknown option "sped"; this device takes speed' in run.output


def test_without_numpy(run_source, python_without):
    run_source(ABS, python=python_without("numpy")).assert_unavailable("need NumPy")


def test_only_bfloat16_and_float8_need_ml_dtypes(run_source, python_without):
    python = python_without("ml_dtypes")
    run_source(ABS, python=python).assert_passes()
    run = run_source(ABS.replace("float32", "bfloat16"), python=python)
    run.assert_unavailable("bfloat16 arrays need the package ml_dtypes")


@pytest.mark.parametrize("framework", ["torch", "paddle"])
def test_a_shipped_device_without_its_framework(run_device, python_without, framework):
    run = run_device(framework, python=python_without(framework))
    run.assert_unavailable(f"has no {framework}")


def test_neighbouring_files_are_importable(run_source, tmp_path):
    (tmp_path / "my_kernels.py").write_text("from numpy import abs as absolute")
    run_source("import my_kernels\n" + ABS.replace("np.abs", "my_kernels.absolute")).assert_passes()


def test_a_file_does_not_shadow_the_package_of_its_name(run_source):
    run_source("from fractions import Fraction\n" + ABS, name="fractions.py").assert_passes()
    run = run_source("import acme_npu\n" + ABS, name="acme_npu.py")
    run.assert_unavailable("ModuleNotFoundError")


# The worker has imported textwrap and ml_dtypes by then, and not the other two.
@pytest.mark.parametrize(
    "name",
    [
        "pytest",
        "colorsys",
        "textwrap",
        pytest.param("ml_dtypes", marks=pytest.mark.needs_ml_dtypes),
    ],
)
def test_a_neighbour_wins_over_an_installed_module(run_source, tmp_path, name):
    (tmp_path / f"{name}.py").write_text("from numpy import abs as absolute")
    run_source(f"import {name}\n" + ABS.replace("np.abs", f"{name}.absolute")).assert_passes()


def test_a_linked_file_has_the_neighbours_of_its_target(run_device, tmp_path):
    (tmp_path / "source").mkdir()
    (tmp_path / "source/colorsys.py").write_text("import numpy as np")
    (tmp_path / "source/mine.py").write_text("import opconform\nfrom colorsys import np\n" + ABS)
    (tmp_path / "link.py").symlink_to("source/mine.py")
    run_device("link.py").assert_passes()


def listed(device, folder, python=sys.executable):
    words = ("list", "devices", "--json", "--device", device, "--python", python)
    (entry,) = json.loads(opconform(*words, cwd=folder))
    return entry["available"], entry["broken"]


@pytest.mark.parametrize(
    ("source", "available", "broken"),
    [
        ("", True, False),
        ("raise opconform.Unavailable('no board')", False, False),
        ("import acme_runtime", False, True),
        ("import mine", False, True),
        ("def broken(:", False, True),
        ("raise OSError('no board')", False, True),
        ("raise opconform.Unsupported('no')", False, True),
        ("raise SystemExit(0)", False, True),
        ("import os; os._exit(0)", False, True),
        ("import os; os.abort()", False, True),
    ],
)
def test_only_missing_hardware_is_no_fault(tmp_path, source, available, broken):
    (tmp_path / "mine.py").write_text(f"import numpy as np, opconform\n{source}\n{ABS}")
    assert listed("mine.py", tmp_path) == (available, broken)


@pytest.mark.parametrize("framework", ["torch", "paddle"])
def test_only_a_shipped_device_may_lack_its_framework(tmp_path, python_without, framework):
    python = python_without(framework)
    assert listed(framework, tmp_path, python) == (False, False)
    (tmp_path / "mine.py").write_text(f"import opconform.{framework}")
    assert listed("mine.py", tmp_path, python) == (False, True)
