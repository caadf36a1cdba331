"""What a new user does first. scripts/wheel runs it in an environment that has only the wheel."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import opconform
from opconform.installation import PREFIX

BIN = Path(sys.executable).parent
# Every manylinux system has these.
BASIC = r"linux-vdso|ld-linux|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|z)\.so"


def run(*words):
    # Neither the environment nor any other Python is on this PATH.
    return subprocess.check_output([BIN / "opconform", *words], text=True, env={"PATH": "/nowhere"})


def assert_self_contained():
    for file in (PREFIX / "bin/opconform", *PREFIX.glob("libexec/*/*"), *PREFIX.rglob("*.so")):
        for line in subprocess.check_output(["ldd", file], text=True).splitlines():
            assert re.search(BASIC, line) or str(BIN.parent) in line, f"{file} needs {line}"


assert_self_contained()
output = run("run", "--tier", "smoke", "--op", "atan,matmul", "--dtype", "float32")
for device in ("cpu", "xpu_sim", "ipu_sim"):
    assert re.search(f"(?m)^{device} +conforms", output), output

run("new-device", "acme", "--lang", "python")
assert "CONFORMS" in run("run", "--tier", "smoke", "--device", next(Path("acme").glob("*.py")))
assert (PREFIX / "lib/cmake/opconform/opconformConfig.cmake").exists()
assert (PREFIX / "include/opconform/plugin.h").exists()

assert opconform.check(np.tanh, "tanh", tier="smoke").passed
try:
    opconform.check(lambda x: np.expm1(2 * x) / (np.exp(2 * x) + 1), "tanh")
except AssertionError as findings:
    assert "got nan, want 1" in str(findings), findings
else:
    sys.exit("a tanh that overflows has passed")
