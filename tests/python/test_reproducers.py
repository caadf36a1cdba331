"""The scripts that `explain --save` writes for a framework's bugs."""

import sys
from pathlib import Path

import pytest
from command_line import execute, opconform

pytestmark = pytest.mark.usefixtures("in_tmp_path")

DEVICE = """
import opconform.torch
import torch

device = opconform.torch.Device("acme")
device.functions = {"relu": torch.relu}
device.autograd("relu", ["bfloat16"])(lambda x: x.relu() * (1 if x.numel() < 300 else 2))
"""


def explain(case, device, *options, status=1):
    words = ("--device", device, "--python", sys.executable, "--save", "saved", *options)
    return opconform("explain", case, *words, cwd=".", status=status)


def reproduce():
    script = Path("saved/reproduce.py").read_text()
    assert "import opconform" not in script
    assert "# Seen with torch " in script
    return execute(sys.executable, "-I", "saved/reproduce.py")


@pytest.mark.parametrize(
    "case", ["i0/float32/backward/x=2:data=90,-90", "sign/bfloat16/forward/x=1:data=nan"]
)
def test_a_bug_of_torch_shows_without_opconform(case):
    explain(case, "torch:probe=off", "--no-known")
    ended = reproduce()
    assert ended.returncode == 1 and "AssertionError" in ended.stdout, ended.stdout


def test_a_reproducer_passes_where_the_framework_is_right():
    """The device's bug is not in the function that the script calls."""
    Path("acme.py").write_text(DEVICE)
    explain("relu/bfloat16/backward/x=512", "acme.py")
    ended = reproduce()
    assert ended.returncode == 0 and "want" in ended.stdout, ended.stdout
    assert "smallest/x.npy" in Path("saved/reproduce.py").read_text()


def test_a_script_of_the_users_is_not_replaced():
    Path("saved").mkdir()
    Path("saved/reproduce.py").write_text("print('mine')")
    assert "would be replaced" in explain("sin/float32/forward/x=5", "faulty", status=2)
    assert Path("saved/reproduce.py").read_text() == "print('mine')"
