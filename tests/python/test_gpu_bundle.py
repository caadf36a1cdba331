"""The bundle for a GPU machine, tried on the simulated GPU."""

import json
import os
import shutil
import sys
import time

import pytest
from command_line import BUILD, SOURCE, command, execute

SIMULATOR = BUILD / "lib/opconform/devices/cuda_sim.so"
PLANTED = BUILD / "tests/plugins/planted_cuda.so"

pytestmark = pytest.mark.skipif(not SIMULATOR.exists(), reason="built without nvcc")

# The real one needs a GPU. This one takes the same arguments, and reports what it is told to.
SANITIZER = """#!/bin/sh
echo "========= ERROR SUMMARY: $ERRORS errors" >"$(dirname "$2")/$$.log"
while [ "${1#--}" != "$1" ]; do shift 2; done
exec "$@"
"""


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gpu")
    command(sys.executable, "-B", SOURCE / "scripts/gpu/bundle.py", BUILD, "made", cwd=folder)
    return (folder / "made").rename(folder / "moved away")


@pytest.fixture
def check(bundle, tmp_path):
    sanitizer = tmp_path / "toolkit/bin/compute-sanitizer"
    sanitizer.parent.mkdir(parents=True)
    sanitizer.write_text(SANITIZER)
    sanitizer.chmod(0o755)

    def run(*options, status, errors=0, **variables):
        variables |= {"CUDA_HOME": str(tmp_path / "toolkit"), "ERRORS": str(errors)}
        variables["PATH"] = os.defpath
        words = [sys.executable, bundle / "check", "--torch-device", "cpu", *options]
        result = execute(*words, cwd=tmp_path, env=os.environ | variables)
        assert result.returncode == status, result.stdout
        lines = (tmp_path / "gpu-results/summary.txt").read_text().splitlines()
        return dict(line.split(maxsplit=1) for line in lines)

    return run


def test_every_step_runs_and_leaves_a_few_small_files(check, bundle, tmp_path):
    summary = check("--cuda-plugin", SIMULATOR, "--op", "arange", status=0)
    assert list(summary) == ["cuda-smoke", "cuda-sanitizer", "torch-smoke", "cuda-standard"]
    assert all(line.startswith("conforms") for line in summary.values())
    files = list((tmp_path / "gpu-results").iterdir())
    assert len(files) == 6
    assert max(file.stat().st_size for file in files) < 2**20
    standard = json.loads((tmp_path / "gpu-results/cuda-standard.json").read_text())
    assert (standard["run"]["tier"], standard["run"]["complete"]) == ("standard", True)
    assert sum(file.stat().st_size for file in bundle.rglob("*")) < 60 * 2**20

    again = execute(sys.executable, bundle / "check", cwd=tmp_path)
    assert again.returncode == 2
    assert "is not empty" in again.stdout
    assert list((tmp_path / "gpu-results").iterdir()) == files


def test_the_sanitizers_errors_fail_it_and_a_missing_torch_is_named(check, python_without):
    options = ["--cuda-plugin", PLANTED, "--op", "neg", "--python", python_without("torch")]
    summary = check(*options, errors=2, status=1)
    assert summary["cuda-smoke"].startswith("conforms")
    assert summary["cuda-sanitizer"].startswith("FAILS: the sanitizer's errors")
    assert summary["torch-smoke"].startswith("NO VERDICT")
    assert "torch" in summary["torch-smoke"]


def test_it_ends_in_time_and_a_cut_smoke_tier_is_no_pass(check):
    start = time.monotonic()
    summary = check("--cuda-plugin", SIMULATOR, "--minutes", "0.75", "--python", "false", status=3)
    assert time.monotonic() - start < 45
    assert not summary["cuda-smoke"].startswith(("conforms", "FAILS"))


@pytest.mark.parametrize("is_installed", [True, False])
def test_a_library_is_found_among_pythons_packages_or_named(check, tmp_path, is_installed):
    """This plugin needs a library that the loader does not find, as cuda.so needs cuBLAS."""
    packages = tmp_path / "site-packages"
    if is_installed:
        (packages / "nvidia/cu13/lib").mkdir(parents=True)
        shutil.copy(BUILD / "tests/plugins/libvendor_runtime.so", packages / "nvidia/cu13/lib")
    (packages / "torch").mkdir(parents=True)
    (packages / "torch/__init__.py").write_text("raise ModuleNotFoundError(name='torch')")
    plugin = BUILD / "tests/plugins/missing_library.so"
    summary = check("--cuda-plugin", plugin, "--op", "neg", status=3, PYTHONPATH=str(packages))
    assert ("libvendor_runtime.so" in summary["cuda-smoke"]) != is_installed
    assert (tmp_path / "gpu-results/cuda-smoke.json").exists() == is_installed
