"""Text from specs, plugins and paths stays text, wherever it is shown."""

import json
import os
import pty
import re
import shutil
import subprocess
from contextlib import suppress
from itertools import product
from pathlib import Path
from xml.etree import ElementTree

import pytest
from command_line import PROGRAM, flawed
from runs import review
from unruly_runs import BEFORE, PLUGINS

MARKUP = "]]><b>&amp;\"' | `x` [a](http://b) **c** @d #1"
SHELL = "$(touch run) `touch run`; touch run \\ %s !"
CONTROLS = "\x1b[2J\x1b]0;t\x07\r\x08\x7f\x9b\u202e\u2028\uffff\t"
TEXT = f"- {MARKUP}{CONTROLS}\nFORGED {SHELL}"
RAW_TEXT = TEXT + os.fsdecode(b"\xff\xc3")
FOLDER = RAW_TEXT.replace("/", "")
# A shell drops a final line break most easily.
SPECS = "specs\n"


def program(*words, cwd, **settings):
    return subprocess.run(
        [PROGRAM, *words],
        cwd=cwd,
        env={**os.environ, "UNRULY_TEXT": RAW_TEXT, "TERM": "xterm"},
        check=False,
        **{"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, **settings},
    )


def assert_inert(output):
    text = output.decode()
    assert "FORGED" in text
    assert not set(text) & set("\x1b\x07\r\x08\x7f\x9b\u202e\u2028\uffff")
    assert not re.search("^FORGED", text, re.MULTILINE)
    return text


class Bench:
    """A hostile plugin, spec and known failure in a hostile folder, and a run of them."""

    def __init__(self, home):
        self.home = home
        self.folder = home / FOLDER
        (self.folder / SPECS).mkdir(parents=True)
        self.plugin = shutil.copy(PLUGINS["c"], self.folder)
        self.absent = f"{self.plugin}:stage=create,misdeed=unavailable"
        spec = {"name": "abs", "family": TEXT, "summary": TEXT, "equals": TEXT}
        family = {"inputs": [{"name": "x", "dtypes": ["float16"]}], "shapes": {"x": ["..."]}}
        (self.folder / SPECS / "abs.json").write_text(json.dumps(spec))
        (self.folder / SPECS / "families.json").write_text(json.dumps({TEXT: family}))
        entry = {"op": "add", "kind": "value", "reason": TEXT, "expires": "2000-01-01"}
        known = self.folder / "known.json"
        known.write_text(json.dumps({"format": "opconform-known", "entries": [entry]}))
        self.specs = ("--specs", self.folder / SPECS)
        self.selection = ("--device", self.plugin, "--case", BEFORE, "--mode", "eager")
        self.out = self.folder / "out"
        self.run = self.program(
            *("run", *self.selection, "--device", self.absent, *self.specs, "--known", known),
            *("--launcher", "env 'A=\n\t$(touch run)'", "--out", self.out),
        )
        self.report = json.loads((self.out / "report.json").read_text())

    def program(self, *words, **settings):
        return program(*words, cwd=self.home, **settings)


@pytest.fixture(scope="module", name="bench")
def hostile_bench(tmp_path_factory):
    return Bench(tmp_path_factory.mktemp("hostile"))


def test_json_keeps_the_text_but_for_invalid_bytes(bench):
    text = TEXT + "\ufffd\ufffd"
    assert bench.report["findings"][0]["message"] == text
    assert bench.report["devices"][0]["version"] == text
    assert bench.report["cells"][0]["implementations"] == {text: 1}


def test_junit_keeps_its_structure(bench):
    root = ElementTree.parse(bench.out / "junit.xml").getroot()
    tags = ["testsuites", "testsuite", "testcase", "failure", "testsuite", "testcase", "error"]
    assert [element.tag for element in root.iter()] == tags
    assert MARKUP in root[0].get("name")
    assert MARKUP in assert_inert(root.find(".//failure").text.encode())
    assert f"\t\nFORGED {SHELL}" in root.find(".//error").get("message")


def test_markdown_has_no_markup_but_its_own(bench):
    text = assert_inert((bench.out / "summary.md").read_bytes())
    for line in text.splitlines()[1:]:
        bare = re.sub(r"\\.|&#8288;|<br>", "", line)
        assert not set(bare) & set("<>[]`*&@#$"), line
        assert "://" not in bare
        assert bare.count("|") in ((5, 6) if line.startswith("|") else (0,)), line
        assert not line.startswith("- -")


def test_a_run_prints_inert_text(bench):
    assert bench.run.returncode == 1
    assert_inert(bench.run.stdout)


COMMANDS = {
    "list ops": lambda b: ("list", "ops", "--op", "abs", *b.specs),
    "list devices": lambda b: ("list", "devices", "--device", b.plugin, "--device", b.absent),
    "list cells": lambda b: ("list", "cells", "--device", b.plugin),
    "list cells of an absent device": lambda b: ("list", "cells", "--device", b.absent),
    "describe": lambda b: ("describe", "abs", *b.specs),
    "explain": lambda b: ("explain", BEFORE, "--device", b.plugin, "--save", b.folder / "saved"),
    "explain on an absent device": lambda b: ("explain", BEFORE, "--device", b.absent),
    "report": lambda b: ("report", b.out, b.out, "--out", b.folder / "merged"),
    "sweep": lambda b: (
        *("sweep", "abs", "--dtype", "float16", "--mode", "eager"),
        *("--device", b.plugin, "--device", b.absent, "--out", b.folder / "swept"),
    ),
    "a missing file": lambda b: ("validate", b.folder / "absent.json"),
    "a wrong op": lambda b: ("describe", RAW_TEXT[2:]),
    "a wrong option": lambda b: ("list", "ops", f"--{RAW_TEXT}"),
}


@pytest.mark.parametrize("words", COMMANDS.values(), ids=COMMANDS)
def test_other_commands_print_inert_text(bench, words):
    assert_inert(bench.program(*words(bench)).stdout)


def test_diff_prints_inert_text(bench):
    bench.program("run", "--device", "xpu_sim", "--case", BEFORE, "--out", "other")
    assert_inert(bench.program("diff", "other", bench.out).stdout)
    assert_inert(bench.program("diff", bench.out, "other").stdout)


def test_the_progress_bar_holds_no_controls_but_its_own(bench):
    reader, terminal = pty.openpty()
    # The bar is first drawn after a tenth of a second.
    words = ("run", *bench.selection, "--launcher", "sleep 0.2;", "--case", f"{BEFORE}/again")
    bench.program(*words, "--out", "bar", stderr=terminal)
    os.close(terminal)
    shown = b""
    with suppress(OSError):
        shown = os.read(reader, 1 << 16)
    os.close(reader)
    assert b"\r\x1b[K" in shown
    assert shown.replace(b"\r\x1b[K", b"").decode().isprintable()


def test_a_replay_command_runs_as_it_is_shown(bench, tmp_path):
    (shown,) = re.findall("^  replay +(.*)", bench.run.stdout.decode(), re.MULTILINE)
    stored = bench.report["findings"][0]["replay"]
    assert stored in ElementTree.parse(bench.out / "junit.xml").find(".//failure").text
    for shell, replay in product(("sh", "bash"), (shown, f"OPCONFORM_LAUNCHER=env; {stored}")):
        result = subprocess.run(
            [shell, "-c", replay],
            cwd=tmp_path,
            env={**os.environ, "UNRULY_TEXT": "the same failure"},
            capture_output=True,
            check=False,
        )
        assert result.returncode == 1, result.stderr
        assert b"the same failure" in result.stdout
    assert not (tmp_path / "run").exists()
    assert not (bench.home / "run").exists()


def test_a_replay_command_quotes_printable_text_readably(tmp_path):
    plugin = shutil.copy(PLUGINS["c"], tmp_path / f"é ' {SHELL}.so")
    program("run", "--device", plugin, "--case", BEFORE, "--out", ".", cwd=tmp_path)
    replay = json.loads((tmp_path / "report.json").read_text())["findings"][0]["replay"]
    assert SHELL in replay
    assert subprocess.run(["sh", "-c", replay], cwd=tmp_path, check=False).returncode == 0
    assert not (tmp_path / "run").exists()


def test_a_run_of_such_a_plugin_can_be_resumed_and_excused(bench):
    words = ("run", *bench.selection, "--out", "again")
    # The disk fills at the last file, which leaves the run unfinished.
    (bench.home / "again").mkdir()
    (bench.home / "again/.summary.md.new").symlink_to("/dev/full")
    assert bench.program(*words).returncode == 3
    assert b"resuming after" in bench.program(*words, "--resume").stdout
    bench.program(*words, "--record-known", "draft.json")
    review(bench.home / "draft.json")
    excused = bench.program(*words, "--known", Path("draft.json"))
    # Its one case of add gives no values, so nothing fails and nothing is verified.
    assert excused.returncode == 3
    assert b"1 known and unverified" in excused.stdout


def test_names_from_a_model_stay_text(tmp_path):
    call = {"source": TEXT, "modules": [TEXT]}
    inputs = [{"dtype": "float32", "shape": [4]}]
    workload = {
        "format": "opconform-workload",
        "name": TEXT,
        "calls": [
            call | {"op": "atan", "inputs": inputs, "part": True},
            call | {"op": TEXT, "inputs": inputs},
        ],
        "unmapped": [call | {"reason": TEXT}],
    }
    (tmp_path / "w.json").write_text(json.dumps(workload))
    run = program("run", "--device", flawed("bug=value"), "--workload", "w.json", cwd=tmp_path)
    assert run.returncode == 1
    assert_inert(run.stdout)
    folder = tmp_path / "opconform-report"
    assert json.loads((folder / "report.json").read_text())["findings"][0]["modules"] == [TEXT]
    assert "b" not in {node.tag for node in ElementTree.parse(folder / "junit.xml").iter()}
    summary = assert_inert((folder / "summary.md").read_bytes())
    assert not re.search(r"(?<!\\)<b>|(?<!\\)\]\(", summary)
