"""A vendor's path, from an installation that was moved after it was made."""

import json
import os
import re
import sys
import tarfile

import pytest
from command_line import BUILD, SOURCE, command

pytestmark = pytest.mark.usefixtures("without_ml_dtypes")


@pytest.fixture(scope="module", name="prefix")
def moved_installation(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    command("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder, cwd=folder)
    with tarfile.open(next(folder.glob("opconform-*.tar.gz"))) as archive:
        assert not any(member.issym() for member in archive)
        top = archive.getnames()[0].split("/")[0]
    command("tar", "xf", f"{top}.tar.gz", cwd=folder)
    return (folder / top).rename(folder / "some where")


def build(project, *options):
    command("cmake", "-S", ".", "-B", "build", *options, cwd=project)
    command("cmake", "--build", "build", cwd=project)


def ctest(project, *options, status=0):
    words = ["ctest", "--test-dir", "build", "--output-on-failure", *options]
    return command(*words, cwd=project, status=status)


def scaffold(prefix, folder, language):
    command(prefix / "bin/opconform", "new-device", "acme", "--lang", language, cwd=folder)
    return folder / "acme"


def test_the_installed_program_uses_only_its_own_parts(prefix, tmp_path):
    program = prefix / "bin/opconform"
    assert re.fullmatch(r"opconform \d+\.\d+\.\d+\n", command(program, "--version", cwd=tmp_path))
    assert str(prefix) in command(program, "describe", "atan", cwd=tmp_path)
    devices = json.loads(command(program, "list", "devices", "--json", cwd=tmp_path))
    assert all(device["plugin"].startswith(str(prefix)) for device in devices)
    assert "CONFORMS" in command(program, "run", "--op", "sum", "--tier", "smoke", cwd=tmp_path)


def test_the_installed_manual_has_the_examples_that_it_links_to(prefix):
    assert os.access(prefix / "share/opconform/examples/ci/slurm/submit.sh", os.X_OK)


def with_backward_from_readme(language, source, readme):
    sample = re.search(rf"```{language}\n(.*?)```", readme, re.DOTALL).group(1)
    if language == "python":
        return source + sample
    if language == "cpp":
        return source.replace("  device.forward(", sample + "  device.forward(")
    dispatch = 'if (strcmp(call->op, "atan") == 0 && !forward) return atan_backward(call, error);\n'
    source = source.replace("= OC_FORWARD}", "= OC_FORWARD | OC_BACKWARD}")
    source = source.replace("static oc_status run(", sample + "static oc_status run(")
    return source.replace("  if (strcmp(call->op,", dispatch + "  if (strcmp(call->op,", 1)


@pytest.mark.parametrize(
    ("language", "file", "most_lines"),
    [("c", "device.c", 59), ("cpp", "device.cpp", 24), ("python", "device.py", 9)],
)
def test_a_scaffold_passes_takes_a_gradient_and_shows_a_bug(
    prefix, tmp_path, language, file, most_lines
):
    project = scaffold(prefix, tmp_path, language)
    source = (project / file).read_text()
    assert len(source.splitlines()) <= most_lines
    build(project, f"-DPYTHON={sys.executable}")
    assert "acme.atan" in ctest(project)

    source = with_backward_from_readme(language, source, (project / "README.md").read_text())
    (project / file).write_text(source)
    build(project)
    ctest(project)
    report = json.loads((project / "build/acme-reports/atan/report.json").read_text())
    assert any(cell["numeric_gradient_cases"] > 0 for cell in report["cells"])

    (project / file).write_text(source.replace("(1 + ", "(1.001 + "))
    build(project)
    assert "FAIL  acme  atan  float32  backward" in ctest(project, status=8)


def test_new_device_never_overwrites(prefix, tmp_path):
    project = scaffold(prefix, tmp_path, "c")
    (project / "device.c").write_text("mine")
    words = [prefix / "bin/opconform", "new-device", "acme", "--lang", "c"]
    assert "exists already" in command(*words, cwd=tmp_path, status=2)
    assert (project / "device.c").read_text() == "mine"


def test_ctest_gets_a_locked_test_per_op_and_a_failing_one_for_a_dead_device(prefix, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.25)
        project(vendor LANGUAGES NONE)
        find_package(opconform 0.1 REQUIRED)
        enable_testing()
        opconform_add_conformance_tests(DEVICE xpu_sim OPTIONS gemm=fp32 TIER smoke ARGS --strict)
        opconform_add_conformance_tests(DEVICE missing.so)""")
    build(tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    tests = {t["name"]: t for t in json.loads(ctest(tmp_path, "--show-only=json-v1"))["tests"]}
    assert "xpu_sim.i0" not in tests
    assert {"name": "RESOURCE_LOCK", "value": ["xpu_sim"]} in tests["xpu_sim.topk"]["properties"]
    assert {"xpu_sim:gemm=fp32", "smoke", "--strict"} <= set(tests["xpu_sim.topk"]["command"])
    ctest(tmp_path, "-R", "xpu_sim.size")
    assert "no such plugin file" in ctest(tmp_path, "-R", "missing.loads", status=8)


def test_googletest_filters_by_op_and_dtype(prefix, tmp_path):
    (tmp_path / "main.cpp").write_text("""
        #include <opconform/gtest.hpp>
        int main(int argc, char** argv) {
          testing::InitGoogleTest(&argc, argv);
          opconform::register_conformance_tests({argv[1], argv[2], {}, {"--strict"}});
          return RUN_ALL_TESTS();
        }""")
    command("c++", "-std=c++17", f"-I{prefix}/include", "main.cpp", "-lgtest", cwd=tmp_path)
    words = ["./a.out", prefix / "bin/opconform"]
    passing = command(*words, "xpu_sim", "--gtest_filter=size.float*", cwd=tmp_path)
    assert "OK ] size.float16" in passing and "size.int32" not in passing
    failing = command(*words, "xpu_sim", "--gtest_filter=matmul.float32", cwd=tmp_path, status=1)
    assert "FAIL  xpu_sim  matmul  float32" in failing
    assert "FAILED  ] device.loads" in command(*words, "./none.so", cwd=tmp_path, status=1)


def test_fetch_content_brings_the_program_but_no_devices_or_tests(prefix, tmp_path):
    project = scaffold(prefix, tmp_path, "c")
    fetch = f"""include(FetchContent)
        FetchContent_Declare(opconform SOURCE_DIR [[{SOURCE}]])
        FetchContent_MakeAvailable(opconform)"""
    lists = project / "CMakeLists.txt"
    lists.write_text(re.sub(r"find_package\(.*\)", fetch, lists.read_text()))
    command("cmake", "-S", ".", "-B", "build", "-G", "Ninja", cwd=project)
    command("ninja", "-C", "build", "acme", cwd=project)
    plan = command("ninja", "-C", "build", "-t", "commands", "all", cwd=project)
    assert "bin/opconform" in plan and "opconform-worker" in plan
    assert "xpu_sim" not in plan and "_tests.dir" not in plan
