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
from command_line import BUILD, PROGRAM, SOURCE, command, execute, opconform

pytestmark = pytest.mark.usefixtures("in_tmp_path")

PAGES = [SOURCE / "README.md", *sorted((SOURCE / "docs").glob("*.md"))]
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)

# The tables below name a block by its page and the start of its text.
EXEMPT = {
    "README.md: $ scripts/conform": "sample output",
    "README.md: FAIL ": "sample output",
    "cases.md: OP/DTYPE/": "a grammar",
    "frameworks.md: python3 -m venv": "needs the network",
    "frameworks.md: opconform run --device paddle:device=xpu": "needs Paddle and an XPU",
    "frameworks.md: opconform run --device torch:graph=on": "slow; test_torch.py has graph mode",
    "specs.md: op_specs/unary/atan.json: ": "sample output",
    "specs.md: mine/bias_gelu.json: ": "sample output",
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
}
EXCERPTS = {
    'architecture.md: function("atan"': "reference/ops/unary.cpp",
    "architecture.md: struct Log1p": "devices/kernels/ops/elementary.cpp",
}
CASE_IDS = "cases.md: add/float16/"
FORM = 'specs.md: {"x": ["...a"'

# Stands in for the program: cuts long commands down, and notes the exit code.
NARROWING = f"""#!/bin/bash
words=("$@")
narrow() {{ [[ " ${{words[*]}} " == *" $1 "* ]] || words+=("$@"); }}
case "$*" in
  run*faulty:*) narrow --tier standard; narrow --dtype float32; narrow --direction forward ;;
  run*.so* | run*.py* | run*--case*) ;;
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


def build_plugin(language, source):
    Path(f"acme.{language}").write_text(source)
    compiler = ("cc", "-std=c99") if language == "c" else ("c++", "-std=c++17")
    flags = ("-Wall", "-Werror", "-shared", "-fPIC", f"-I{BUILD}/include")
    command(*compiler, *flags, f"acme.{language}", "-lm", "-o", "libacme.so", cwd=".")


def assert_conforms(device, *words):
    cheaply = ("--tier", "smoke", "--jobs", 1, "--python", sys.executable)
    opconform("run", "--device", device, *cheaply, *words, cwd=".")


def supply_placeholders(block):
    for name in ("build/bin/opconform", "bin/opconform"):
        write_script(name, NARROWING)
    for name in (".venv/bin/python", "bin/python3"):
        write_script(name, f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    for name in EXEMPT_SCRIPTS:
        assert os.access(SOURCE / name, os.X_OK)
        write_script(name, "#!/bin/sh\n")
    shutil.copytree(SOURCE / "examples", "examples")
    Path("my_device.py").write_text(first_sample("python.md", "python"))
    if "./libacme.so" in block.text:
        source = (SOURCE / "devices/template/c/device.c").read_text().replace("@NAME@", "acme")
        has_bug = block.entry_in(FAILING)
        build_plugin("c", source.replace("atanf(", "1.01f * atanf(") if has_bug else source)


def check_commands(block):
    supply_placeholders(block)
    codes = Path("exit_codes").resolve()
    codes.touch()
    path = f"{Path('bin').resolve()}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path, "EXIT_CODES": str(codes)}
    result = execute("bash", "-euo", "pipefail", "-c", block.text, env=environment, timeout=300)
    found = [int(code) for code in codes.read_text().split()]
    assert result.returncode == 0, result.stdout
    assert found == (block.entry_in(FAILING) or [0] * len(found)), result.stdout


def check_plugin(block):
    build_plugin(block.language, block.text)
    assert_conforms("./libacme.so")


def check_cmake(block):
    Path("device.cpp").write_text(first_sample(block.page, "cpp"))
    preamble = "cmake_minimum_required(VERSION 3.25)\nproject(vendor LANGUAGES CXX)\n"
    Path("CMakeLists.txt").write_text(preamble + block.text)
    command("cmake", "-S", ".", "-B", "build", f"-DCMAKE_PREFIX_PATH={BUILD}", cwd=".")
    command("cmake", "--build", "build", cwd=".")
    command("ctest", "--test-dir", "build", "--output-on-failure", "--no-tests=error", cwd=".")


def check_python(block):
    """A sample that makes no device continues the page's first."""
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
    "c": check_plugin,
    "cmake": check_cmake,
    "cpp": check_plugin,
    "json": check_json,
    "python": check_python,
    "sh": check_commands,
}


@pytest.mark.parametrize("block", [b for b in BLOCKS if not b.entry_in(EXEMPT)], ids=str)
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
    for name in (*EXEMPT, *FAILING, *EXCERPTS, CASE_IDS, FORM):
        assert sum(block.is_named(name) for block in BLOCKS) == 1, name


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
