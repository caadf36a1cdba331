"""No file holds a secret or the home directory, and what goes by a device's name still works."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest
from command_line import BUILD, PROGRAM, execute, opconform
from runs import assert_same_results, call, merge, write_entries
from unruly_runs import PLUGINS

pytestmark = pytest.mark.usefixtures("without_ml_dtypes")

# It says all that it knows, in every way that a plugin can.
DEVICE = """
import json, os, urllib.parse
import numpy as np
import opconform

options = dict(opconform.options)
told = f"{options} {' '.join(options.values())} {json.dumps(options)} {__file__}"
told += " " + urllib.parse.urlencode(options) + " " + os.environ.get("BOARD_PASSWORD", "")
device = opconform.Device("board", version=told)

@device.forward("abs", dtypes=["float16", "float32"])
def absolute(x):
    if x.size == 2:
        raise opconform.Unsupported(told)
    if x.size != 4:
        # The middle of this is cut out.
        print(" ".join(options.values()) * 400, told)
        raise RuntimeError(told)
    return np.abs(x)
"""
# It takes any option, and says nothing of them.
QUIET_DEVICE = """
import numpy as np
import opconform

device = opconform.Device("quiet")

@device.forward("abs", dtypes=["float32"])
def absolute(x):
    if opconform.options.get("bug") == "error":
        raise RuntimeError("no")
    return np.abs(x) + np.float32(opconform.options.get("bug") == "value")
"""
MARK = "Zq7x"
OPTIONS = (
    f"token={MARK}{MARK},apiKey={MARK}<&\"'\\|*{MARK},db_password={MARK}é9,"
    f"url=https://{MARK}me:{MARK}%21pw@board.invalid/run?sig={MARK}sig&n=1,speed=fast"
)
LAUNCHER = f"env BOARD_PASSWORD={MARK}launched"
CASES = [word for n in (2, 3, 4) for word in ("--case", f"abs/float32/forward/x={n}")]


@pytest.fixture(autouse=True)
def home(in_tmp_path, tmp_path, monkeypatch):
    folder = tmp_path / f"home of {MARK}"
    folder.mkdir()
    (folder / "board.py").write_text(DEVICE)
    Path("quiet.py").write_text(QUIET_DEVICE)
    monkeypatch.setenv("HOME", str(folder))
    return folder


def board(home, options=OPTIONS):
    return "--device", f"{home}/board.py:{options}", "--python", sys.executable


def assert_clean(*paths):
    files = [file for path in paths for file in (Path(path), *Path(path).glob("*"))]
    for file in filter(Path.is_file, files):
        text = file.read_text()
        assert MARK[:3] not in text, re.search(f".{{,60}}{MARK[:3]}.{{,20}}", text)
        assert "BOARD_PASSWORD" not in text


def test_no_file_holds_a_secret_and_the_terminals_replay_works(home):
    words = ("run", *board(home), *CASES, "--launcher", LAUNCHER, "--reset-command", f"echo {MARK}")
    result = call(*words, "--record-known", "draft.json", out="out").assert_exits(1)
    assert_clean("out", "draft.json")
    (finding,) = result.report["findings"]
    assert "'speed': 'fast'" in finding["message"]
    assert "~/board.py" in finding["output"]
    assert "https://<hidden>@board.invalid/run?sig=<hidden>&n=1" in finding["output"]

    (replay,) = re.findall("^  replay +(.*)", result.output, re.MULTILINE)
    assert LAUNCHER in replay
    assert execute("sh", "-c", replay, cwd="/").returncode == 1

    draft = Path("draft.json")
    draft.write_text(draft.read_text().replace("TODO", "Accepted"))
    assert not call(*words, "--known", draft, out="out").report["totals"]["fail"]
    assert_clean("out")


def test_a_stored_replay_takes_its_secrets_from_variables(home):
    words = ("run", *board(home, f"token={MARK}"), *CASES, "--launcher", LAUNCHER)
    replay = call(*words, out="out").report["findings"][0]["replay"]
    refused = execute("sh", "-c", replay)
    assert "OPCONFORM_TOKEN" in refused.stdout
    assert "device_error" not in refused.stdout
    variables = (f"OPCONFORM_TOKEN={MARK}", f"OPCONFORM_LAUNCHER={LAUNCHER}")
    replayed = execute("env", *variables, "sh", "-c", replay, cwd="/")
    assert replayed.returncode == 1
    assert merge("out").report["findings"][0]["replay"] == replay


def test_saved_progress_holds_no_secret_and_resumes(home):
    words = ("run", *board(home), *CASES)
    Path("out").mkdir()
    Path("out/.summary.md.new").symlink_to("/dev/full")
    call(*words, out="out").assert_exits(3, "No space left")
    assert "board:token=" in Path("out/.progress.json").read_text()
    assert_clean("out")
    resumed = call(*words, "--resume", out="out").assert_exits(1, "resuming after 3 cases")
    assert_same_results(resumed, call(*words, out="unbroken"))


def test_a_sweep_holds_no_secret(home):
    words = ("sweep", "abs", "--dtype", "float16", *board(home), "--launcher", LAUNCHER)
    call(*words, out="out").assert_exits(1, LAUNCHER)
    assert_clean("out")


def test_a_device_that_will_not_start_gives_nothing_away(home):
    call("run", *board(home)[:2], "--python", home / "absent", out="out").assert_exits(3)
    assert "~/absent" in Path("out/summary.md").read_text().replace("\\", "")
    assert_clean("out")


def run_quiet(*options, more=(), out="out"):
    devices = [word for option in options for word in ("--device", f"quiet.py:{option}")]
    case = ("--case", "abs/float32/forward/x=1024")
    return call("run", *devices, "--python", sys.executable, *case, *more, out=out)


def names_in(result):
    return [device["name"] for device in result.report["devices"]]


def test_devices_that_differ_only_in_a_secret_stay_apart():
    both = run_quiet(f"token={MARK}A", f"token={MARK}B").assert_exits(0)
    assert len(set(names_in(both))) == 2
    parts = [run_quiet(f"token={MARK}{name}", out=name) for name in "AB"]
    assert_same_results(merge(*parts), both)
    assert "lost device" in opconform("diff", "A", "B", cwd=".", status=1)
    assert_clean("out", "merged")


def test_a_secret_that_is_an_ordinary_word_garbles_nothing():
    plain = run_quiet("bug=value,label=acme", out="plain")
    for value in ("1", "1024", "e", "abs", "float32", "value"):
        secret = run_quiet(f"bug=value,key={value},label=acme")
        for field in ("cells", "totals", "ops", "catalogue"):
            assert secret.report[field] == plain.report[field], value
        assert secret.cases == plain.cases, value
        for field in ("case", "message"):
            assert secret.report["findings"][0][field] == plain.report["findings"][0][field], value
        assert f"key={value}" not in Path("out/report.json").read_text()


@pytest.mark.parametrize(
    ("option", "is_secret"),
    [
        *((f"{name}=a1", True) for name in ("API_KEY", "apikey", "authToken", "db.passwd", "pwd")),
        *((f"{name}=a1", True) for name in ("client-secret", "credentials", "auth", "tokens")),
        ("args=--token=a1", True),
        *((plain, False) for plain in ("keys=131", "max_tokens=64", "tokenizer=bpe", "bypass=on")),
        ("pin_memory=true", False),
        ("url=http://board.invalid:8080/a@b?n=1", False),
    ],
)
def test_which_options_are_secret(option, is_secret):
    # This plugin takes any option.
    listed = opconform("list", "devices", "--json", "--device", f"{PLUGINS['c']}:{option}", cwd=".")
    assert (json.loads(listed)[0]["name"] != f"unruly:{option}") == is_secret


@pytest.mark.parametrize(
    ("pattern", "fits"),
    [
        (f"quiet:token={MARK}A,bug=BUG", True),
        (f"*:token={MARK}A,*", True),
        ("quiet:token=*", True),
        (f"quiet:token={MARK}B,*", False),
        (f"!(quiet:token={MARK}B,bug=BUG)", True),
    ],
)
def test_a_pattern_may_spell_a_secret_out(pattern, fits):
    name = {"device": pattern.replace("BUG", "none"), "op": "abs"}
    cell = {**name, "dtype": "float32", "direction": "forward"}
    required = ("--require", write_entries("required.json", "require", cell))
    run_quiet(f"token={MARK}A,bug=none", more=required).assert_exits(0 if fits else 1)
    assert_clean("out")

    entry = {"device": pattern.replace("BUG", "error"), "op": "abs", "kind": "device_error"}
    known = ("--known", write_entries("known.json", "known", {**entry, "reason": "why"}))
    totals = run_quiet(f"token={MARK}A,bug=error", more=known).report["totals"]
    assert (totals["fail"] == 0) == fits


def test_a_report_that_was_stored_with_its_secrets_still_fits_and_loses_them(home):
    options = f"bug=value,token={MARK}{MARK},folder={home}"
    new = run_quiet(options, out="new")
    (masked,), typed = names_in(new), f"quiet:{options}"
    report, cases = new.report, new.cases
    replay = f"opconform explain ID --device '{home}/{typed}' --launcher '{LAUNCHER}'"
    report["findings"][0].update(replay=replay, output=f"{MARK}{MARK} {MARK}launched")
    cases[0]["output"] = f"logged in with {MARK}{MARK}"
    Path("old").mkdir()
    Path("old/report.json").write_text(json.dumps(report).replace(masked, typed))
    lines = "".join(json.dumps(case, separators=(",", ":")) + "\n" for case in cases)
    Path("old/cases.jsonl").write_text(lines.replace(masked, typed))

    assert "0 regressions, 0 fixes" in opconform("diff", "old", "new", cwd=".")
    run_quiet("", out="sound")
    Path("diff.json").write_text(opconform("diff", "sound", "old", "--json", cwd=".", status=1))
    for out in ("merged", "old"):
        merged = merge("old", out=out).assert_exits(1)
        assert merged.report["cells"] == new.report["cells"]
        assert merged.cases[1:] == new.cases[1:]
        assert merged.cases[0]["output"] == "logged in with <hidden>"
    assert_clean("merged", "old", "diff.json")


@pytest.mark.parametrize("language", ["c", "python"])
def test_a_new_project_finds_an_installation_in_the_home_directory_by_name(home, language):
    (home / "bin").mkdir()
    program = shutil.copy(PROGRAM, home / "bin")
    (home / "share").symlink_to(BUILD / "share")
    assert execute(program, "new-device", "acme", "--lang", language).returncode == 0
    assert 'HINTS "$ENV{HOME}"' in Path("acme/CMakeLists.txt").read_text()
    assert_clean("acme")
