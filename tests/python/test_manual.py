"""README.md and docs/, with their commands and samples run as they stand in the pages."""

import json
import os
import re
import shutil
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest
from command_line import BUILD, PACKAGE, PROGRAM, SOURCE, command, execute, opconform

pytestmark = pytest.mark.usefixtures("in_tmp_path")

PAGES = [SOURCE / "README.md", *sorted((SOURCE / "docs").glob("*.md"))]
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)

# The tables below name a block by its page and the start of its text.
EXEMPT = {
    "README.md: $ scripts/conform": "sample output",
    "README.md: FAIL ": "sample output",
    "architecture.md: spec -> generate": "a diagram",
    "cases.md: OP/DTYPE/": "a grammar",
    "cuda.md: opconform run --device cuda_sim": "needs nvcc; test_cuda_sim.py runs it",
    "cuda.md: scripts/gpu-bundle": "needs a GPU; test_gpu_bundle.py runs it without one",
    "frameworks.md: python3 -m venv": "needs the network",
    "frameworks.md: opconform run --device paddle:device=xpu": "needs Paddle and an XPU",
    "frameworks.md: opconform run --device torch:device=npu": "needs torch_npu and an NPU",
    "frameworks.md: opconform run --device torch:graph=on": "slow; test_torch.py has graph mode",
    "graphs.md: #include": "a sketch; the shipped compilers are built on these calls",
    "jax.md: python3 -m venv": "needs the network",
    "onnxruntime.md: opconform run": "slow; test_onnxruntime.py runs a part",
    "specs.md: op_specs/unary/atan.json: ": "sample output",
    "specs.md: mine/bias_gelu.json: ": "sample output",
    "workloads.md: resnet-50 on acme": "sample output",
    "workloads.md: import opconform": "needs a model; test_trace.py calls `record`",
}
# Another block runs these whole, so they need no run of their own.
RUN_BY_ANOTHER = {
    "plugins.md: #include <cmath>": "plugins.md: find_package(",
    'python.md: import numpy as np\nimport opconform\n\ndevice = opconform.Device("mine")': (
        "python.md: opconform run --device my_device.py"
    ),
}
# These do nothing here, so the rest of their block still runs.
EXEMPT_SCRIPTS = {
    "scripts/bench": "takes minutes",
    "scripts/conform": "builds the program, and then is `opconform run`",
    "scripts/test": "is the test command itself",
}
# The exit code of each opconform command, where not all are 0. Here ./libacme.so has a bug.
FAILING = {
    "known.md: opconform run --device ./libacme.so --record-known": [1],
    "power.md: opconform run --device faulty:": [1],
    "random.md: opconform run --device faulty:": [1],
}
EXCERPTS = {
    'architecture.md: function("atan"': "reference/ops/unary.cpp",
    "architecture.md: struct Log1p": "devices/kernels/ops/elementary.cpp",
}
CASE_IDS = "cases.md: add/float16/"
# Its blocks build on one another, so one test goes through them in order.
TUTORIAL = "tutorial.md"
FORM = 'specs.md: {"x": ["...a"'

# Stands in for the program: cuts long commands down, and notes the exit code.
NARROWING = f"""#!/bin/bash
words=("$@")
narrow() {{ [[ " ${{words[*]}} " == *" $1 "* ]] || words+=("$@"); }}
case "$*" in
  run*faulty:*) narrow --tier standard; narrow --dtype float32; narrow --direction forward ;;
  run*.so* | run*.py* | run*--case* | run*--workload*) ;;
  run*) narrow --op atan ;;
  sweep*--shard*) narrow --dtype float16 ;;
  sweep*) narrow --shard 0/4096 ;;
esac
if [[ $1 == run ]]; then narrow --tier smoke; narrow --jobs 1; fi
"{PROGRAM}" "${{words[@]}}"
echo $? >>"$EXIT_CODES"
"""
MY_KERNELS = """
import torch

def fused_gelu(x, approximate):
    return torch.nn.functional.gelu(x.double(), approximate=approximate).to(x.dtype)
"""


@dataclass(frozen=True)
class Block:
    page: str
    language: str
    text: str

    def __str__(self):
        return f"{self.page}: {self.text.splitlines()[0][:60]}"

    def is_named(self, name):
        return f"{self.page}: {self.text}".startswith(name)

    def entry_in(self, table):
        return next((value for name, value in table.items() if self.is_named(name)), None)


BLOCKS = [
    Block(page.name, language, textwrap.dedent(text))
    for page in PAGES
    for language, text in FENCED.findall(page.read_text())
]


def first_sample(page, language):
    return next(block.text for block in BLOCKS if (block.page, block.language) == (page, language))


def write_script(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    Path(name).chmod(0o755)


def build_c_plugin(source):
    Path("acme.c").write_text(source)
    flags = ("-std=c99", "-Wall", "-Werror", "-shared", "-fPIC", f"-I{BUILD}/include")
    command("cc", *flags, "acme.c", "-lm", "-o", "libacme.so", cwd=".")


def write_python_launcher(name):
    write_script(name, f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')


def with_bin_on_path():
    return {**os.environ, "PATH": f"{Path('bin').resolve()}{os.pathsep}{os.environ['PATH']}"}


def assert_conforms(device, *words):
    cheaply = ("--tier", "smoke", "--jobs", 1, "--python", sys.executable)
    opconform("run", "--device", device, *cheaply, *words, cwd=".")


def supply_placeholders(block):
    for name in ("build/bin/opconform", "bin/opconform"):
        write_script(name, NARROWING)
    for name in (".venv/bin/python", "bin/python3"):
        write_python_launcher(name)
    for name in EXEMPT_SCRIPTS:
        assert os.access(SOURCE / name, os.X_OK)
        write_script(name, "#!/bin/sh\n")
    shutil.copytree(SOURCE / "examples", "examples")
    Path("my_device.py").write_text(first_sample("python.md", "python"))
    if "./libacme.so" in block.text:
        source = (SOURCE / "devices/template/c/device.c").read_text().replace("@NAME@", "acme")
        has_bug = block.entry_in(FAILING)
        build_c_plugin(source.replace("atanf(", "1.01f * atanf(") if has_bug else source)


def check_commands(block):
    supply_placeholders(block)
    codes = Path("exit_codes").resolve()
    codes.touch()
    environment = {**with_bin_on_path(), "EXIT_CODES": str(codes)}
    result = execute("bash", "-euo", "pipefail", "-c", block.text, env=environment, timeout=300)
    found = [int(code) for code in codes.read_text().split()]
    assert result.returncode == 0, result.stdout
    assert found == (block.entry_in(FAILING) or [0] * len(found)), result.stdout


def check_cmake(block):
    Path("device.cpp").write_text(first_sample(block.page, "cpp"))
    preamble = "cmake_minimum_required(VERSION 3.25)\nproject(vendor LANGUAGES CXX)\n"
    Path("CMakeLists.txt").write_text(preamble + block.text)
    flags = "-DCMAKE_CXX_FLAGS=-std=c++17 -Wall -Werror"
    command("cmake", "-S", ".", "-B", "build", f"-DCMAKE_PREFIX_PATH={BUILD}", flags, cwd=".")
    command("cmake", "--build", "build", cwd=".")
    command("ctest", "--test-dir", "build", "--output-on-failure", "--no-tests=error", cwd=".")


def check_script(block):
    Path("sample.py").write_text(block.text)
    environment = os.environ | {"PYTHONPATH": str(PACKAGE), "TMPDIR": os.getcwd()}
    ended = execute(sys.executable, "-B", "sample.py", env=environment)
    _, _, promised = block.text.partition("# AssertionError: ")
    assert ended.returncode == bool(promised), ended.stdout
    assert promised.strip() in ended.stdout


def check_python(block):
    """A sample that makes no device, and checks no function, continues the page's first."""
    if "opconform.check(" in block.text:
        return check_script(block)
    start = "" if "device = " in block.text else first_sample(block.page, "python")
    Path("sample.py").write_text(start + block.text)
    Path("my_kernels.py").write_text(MY_KERNELS)
    assert_conforms("sample.py:device=cpu")


def check_json(block):
    text = block.text
    if block.is_named(FORM):
        topk = json.loads((SOURCE / "op_specs/order/topk.json").read_text())
        text = json.dumps({**topk, "shapes": [json.loads(text)]})
    Path("sample.json").write_text(text)
    opconform("validate", "sample.json", cwd=".")


CHECKS = {
    "cmake": check_cmake,
    "json": check_json,
    "python": check_python,
    "sh": check_commands,
}


def runs_alone(block):
    return block.page != TUTORIAL and not block.entry_in(EXEMPT | RUN_BY_ANOTHER)


@pytest.mark.parametrize("block", list(filter(runs_alone, BLOCKS)), ids=str)
def test_a_block_works(block):
    if file := block.entry_in(EXCERPTS):
        source = (SOURCE / file).read_text()
        quoted = (line for line in block.text.splitlines() if not line.startswith("//"))
        assert [line for line in quoted if line.strip() not in source] == []
    elif block.is_named(CASE_IDS):
        assert_conforms("faulty", *(f"--case={case}" for case in block.text.split()))
    else:
        assert block.language in CHECKS, "nothing runs this block: check it, or add it to EXEMPT"
        CHECKS[block.language](block)


def test_each_name_is_that_of_one_block():
    pairs = (*RUN_BY_ANOTHER, *RUN_BY_ANOTHER.values())
    for name in (*EXEMPT, *pairs, *FAILING, *EXCERPTS, CASE_IDS, FORM):
        assert sum(block.is_named(name) for block in BLOCKS) == 1, name


def write_tutorial_file(block):
    """The block's first line is a comment that names the file."""
    name, continued = re.match(r"(?:#|//) (\S+?)(, continued)?\n", block.text).groups()
    with open(name, "a" if continued else "w") as file:
        file.write(block.text)


def repeatable_part_of_run(output):
    """Counts change with the generators, and a run shrinks and diagnoses only while time lasts."""
    output = re.sub(
        r"^  (smallest case|value|harm|worst element| +in|diagnosis|replay) .*\n",
        "",
        output,
        flags=re.M,
    )
    output = re.sub(r"^ *\d+%  .*\n", "", output, flags=re.M)  # Progress, on a slow machine.
    return re.sub(r"\b\d[\d,.]* (?=cases|pass|fail|of|s$)", "N ", output, flags=re.M)


def check_tutorial_command(block):
    """The block has a command, its output and its exit code, which is returned."""
    parts = re.fullmatch(r"\$ ([^\n]*)\n(.*)\$ echo \$\?\n(\d)\n", block.text, re.DOTALL)
    typed, shown, code = parts.groups()
    result = execute("bash", "-c", typed, env=with_bin_on_path(), timeout=300)
    assert result.returncode == int(code), result.stdout
    if typed.startswith("opconform run"):
        assert repeatable_part_of_run(result.stdout) == repeatable_part_of_run(shown)
    else:
        assert result.stdout == shown
    return result.returncode


def test_the_tutorial_fails_and_passes_where_it_says():
    write_script("bin/opconform", f'#!/bin/sh\nexec "{PROGRAM}" "$@"\n')
    write_python_launcher("bin/python3")
    codes = []
    for block in (block for block in BLOCKS if block.page == TUTORIAL):
        if block.language == "console":
            codes.append(check_tutorial_command(block))
        else:
            write_tutorial_file(block)
    # The bug, its replay, the fix, the gate that lacks a cell, and the gate that is met.
    assert codes == [1, 1, 0, 1, 0]


def prose_of(page):
    return FENCED.sub("", page.read_text())


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    prose = prose_of(page)
    assert "```" not in prose and "~~~" not in prose, "a fence that FENCED does not match"
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", re.sub(r"`[^`\n]*`", "", prose)):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists(), link
        assert not anchor or anchor in anchors_of(target), link


def test_the_readme_lists_every_page():
    table = re.findall(r"^\| \[.*?\]\(docs/(.*?)\)", PAGES[0].read_text(), re.MULTILINE)
    assert sorted(table) == [page.name for page in PAGES[1:]]
    assert table[0] == TUTORIAL


def test_the_architecture_names_every_step_of_the_harness():
    page = (SOURCE / "docs/architecture.md").read_text()
    folders = (folder.name for folder in (SOURCE / "harness").iterdir() if folder.is_dir())
    assert [name for name in folders if f"| `{name}/` |" not in page] == []


def test_every_command_and_option_is_in_the_manual():
    manual = "\n".join(page.read_text() for page in PAGES)
    overview = opconform("--help", cwd=".")
    commands = re.findall(r"^  (\w\S*)", overview.partition("Subcommands:")[2], re.MULTILINE)
    assert "run" in commands
    assert [name for name in commands if not re.search(rf"`(opconform )?{name}\b", manual)] == []
    helps = overview + "".join(opconform(name, "--help", cwd=".") for name in commands)
    option = re.compile(r"--\w[\w-]*")
    assert set(option.findall(helps)) - set(option.findall(manual)) == set()
