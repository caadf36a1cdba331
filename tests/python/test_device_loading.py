"""A Python device that cannot be loaded says why."""

import json
import sys

import pytest
from command_line import opconform
from conftest import PREAMBLE

pytestmark = pytest.mark.usefixtures("without_ml_dtypes")

DEVICE = "device = opconform.Device('mine')\n"
ABS = DEVICE + "device.forward('abs', dtypes=['float32'])(np.abs)\n"
ONE_CASE = ("--case", "abs/float32/forward/x=3x4")
FRAMEWORKS = ("torch", "paddle")


def device_options(devices):
    return [word for device in devices for word in ("--device", device)]


def written(folder, sources):
    """Each source as a device in a folder of its own. One run takes them all, since the program
    is slow to start under the sanitizers."""
    devices = []
    for label, source in enumerate(sources):
        (folder / str(label)).mkdir(exist_ok=True)
        (folder / f"{label}/mine.py").write_text(PREAMBLE + source)
        devices.append(f"{label}/mine.py:label=device{label}")
    return devices


@pytest.fixture
def run_devices(run_device):
    def run(devices, **settings):
        return run_device(devices[0], *device_options(devices[1:]), *ONE_CASE, **settings)

    return run


def assert_unavailable(run, reasons):
    for device, reason in zip(run.assert_exits(3).report["devices"], reasons, strict=True):
        assert not device["available"], reason
        assert reason in device["reason"]


def test_a_file_that_is_no_device(run_devices, tmp_path):
    reasons = {
        "raise opconform.Unavailable('no board')": "no board",
        "": "must define `device = opconform.Device",
        "device = 'cpu'": "its `device` is a str",
        DEVICE: "registers no function",
        "def broken(:": "SyntaxError",
        "1 / 0": 'mine.py", line 3',
        "import os; os.abort()": "SIGABRT",
        DEVICE + "device.forward(np.abs)": "names its op and dtypes",
        DEVICE + "device.forward('abs', dtypes=['flaot32'])": 'unknown dtype "flaot32"',
        DEVICE + "device.forward('abs', dtypes=[np.float32])": "dtypes are given by name",
        DEVICE + "device.forward('abs', ['int8'], rank=2)(np.abs)": 'unknown keyword "rank"',
        DEVICE + "device.compile('abs', ['int8'], direction='up')": "direction must be",
        DEVICE + "device.forward('abs', ['int8'], relaxations=['fast'])(np.abs)": '"fast"',
        "opconform.Device('mine', layouts=['tiled'])": 'unknown layout "tiled"',
    }
    assert_unavailable(run_devices(written(tmp_path, reasons)), reasons.values())


def test_an_unknown_option_is_a_usage_error(run_source):
    source = "opconform.read_options(speed='1')\n" + ABS
    run_source(source, *ONE_CASE, options=":speed=2").assert_passes()
    run = run_source(source, options=":sped=2")
    assert run.status == 2
    assert 'unknown option "sped"; this device takes speed' in run.output


def test_without_numpy(run_source, python_without):
    run_source(ABS, python=python_without("numpy")).assert_unavailable("need NumPy")


def test_only_bfloat16_and_float8_need_ml_dtypes(run_source, python_without):
    python = python_without("ml_dtypes")
    run_source(ABS, *ONE_CASE, python=python).assert_passes()
    run = run_source(ABS.replace("float32", "bfloat16"), python=python)
    run.assert_unavailable("bfloat16 arrays need the package ml_dtypes")


def test_a_shipped_device_without_its_framework(run_devices, python_without):
    run = run_devices(FRAMEWORKS, python=python_without(*FRAMEWORKS))
    assert_unavailable(run, [f"has no {framework}" for framework in FRAMEWORKS])


def test_a_file_does_not_shadow_the_package_of_its_name(run_source):
    source = "from fractions import Fraction\n" + ABS
    run_source(source, *ONE_CASE, name="fractions.py").assert_passes()
    run = run_source("import acme_npu\n" + ABS, name="acme_npu.py")
    run.assert_unavailable("ModuleNotFoundError")


# The worker has imported textwrap and ml_dtypes by then, and not the others.
@pytest.mark.parametrize(
    "names",
    [
        ("my_kernels", "pytest", "colorsys", "textwrap"),
        pytest.param(("ml_dtypes",), marks=pytest.mark.needs_ml_dtypes),
    ],
    ids=" ".join,
)
def test_a_neighbour_is_importable_and_wins_over_an_installed_module(run_devices, tmp_path, names):
    sources = [f"import {name}\n" + ABS.replace("np.abs", f"{name}.absolute") for name in names]
    devices = written(tmp_path, sources)
    for label, name in enumerate(names):
        (tmp_path / f"{label}/{name}.py").write_text("from numpy import abs as absolute")
    run = run_devices(devices).assert_exits(0)
    assert [case["verdict"] for case in run.cases] == ["pass"] * len(names)


def test_a_linked_file_has_the_neighbours_of_its_target(run_device, tmp_path):
    (tmp_path / "source").mkdir()
    (tmp_path / "source/colorsys.py").write_text("import numpy as np")
    (tmp_path / "source/mine.py").write_text("import opconform\nfrom colorsys import np\n" + ABS)
    (tmp_path / "link.py").symlink_to("source/mine.py")
    run_device("link.py", *ONE_CASE).assert_passes()


def listed(devices, folder, python=sys.executable):
    """Whether each is available, and whether it is broken."""
    words = ("list", "devices", "--json", *device_options(devices), "--python", python)
    entries = json.loads(opconform(*words, cwd=folder))
    return [(entry["available"], entry["broken"]) for entry in entries]


def test_only_missing_hardware_is_no_fault(tmp_path):
    states = {
        "": (True, False),
        "raise opconform.Unavailable('no board')": (False, False),
        "import acme_runtime": (False, True),
        "import mine": (False, True),
        "def broken(:": (False, True),
        "raise OSError('no board')": (False, True),
        "raise opconform.Unsupported('no')": (False, True),
        "raise SystemExit(0)": (False, True),
        "import os; os._exit(0)": (False, True),
        "import os; os.abort()": (False, True),
    }
    devices = written(tmp_path, [f"{source}\n{ABS}" for source in states])
    assert dict(zip(states, listed(devices, tmp_path), strict=True)) == states


def test_only_a_shipped_device_may_lack_its_framework(tmp_path, python_without):
    own = written(tmp_path, [f"import opconform.{framework}" for framework in FRAMEWORKS])
    states = listed([*FRAMEWORKS, *own], tmp_path, python_without(*FRAMEWORKS))
    assert states == [(False, False)] * 2 + [(False, True)] * 2
