"""What makes a CI job red or green: diff, --require, and the files that CI servers read."""

import json
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest
from command_line import flawed, opconform
from runs import ATAN, call, merge, run, write_entries

pytestmark = pytest.mark.usefixtures("in_tmp_path")

BOTH_MODES = ATAN[:4]


def diff(old, new, status):
    """The kinds of the regressions, and of the fixes."""
    found = json.loads(opconform("diff", old, new, "--json", cwd=".", status=status))
    assert found["exit_code"] == status
    return tuple({change["change"] for change in found[key]} for key in ("regressions", "fixes"))


def edited(name, original, edit):
    report = original.report
    edit(report)
    Path(name).write_text(json.dumps(report))
    return name


@pytest.fixture(scope="module")
def versions(tmp_path_factory):
    """Reports of one device at several points in its life."""
    folder = tmp_path_factory.mktemp("versions")
    entry = {"op": "atan", "kind": "value", "reason": "accepted"}
    known = write_entries(folder / "known.json", "known", entry)
    for name, arguments in {
        "sound": ("", *ATAN),
        "both_modes": ("", *BOTH_MODES),
        "two_devices": ("", *ATAN, "--device", flawed("label=second")),
        "wrong": ("bug=value,at=90", *ATAN),
        "more_wrong": ("bug=value", *ATAN),
        "wrong_on_seed_1": ("bug=value", *ATAN, "--seed", 1),
        "known": ("bug=value,at=90", *ATAN, "--known", known),
        "more_known": ("bug=value", *ATAN, "--known", known),
        "crashing": ("bug=crash,at=90", *ATAN),
        "declares": ("relaxation=flush_subnormals", *ATAN),
        "relaxed": ("relaxation=flush_subnormals,bug=flush", *ATAN),
        "declines": ("bug=decline,at=90", *ATAN),
        "declines_all": ("bug=decline", *ATAN),
        "unavailable": ("bug=unavailable", *ATAN),
    }.items():
        run(*arguments, out=folder / name)
    return folder


@pytest.mark.parametrize(
    ("old", "new", "regression", "fix"),
    [
        ("sound", "sound", None, None),
        ("wrong", "wrong", None, None),
        ("sound", "wrong", "new failure", None),
        ("wrong", "more_wrong", "new failure", None),
        ("known", "wrong", "new failure", None),
        ("wrong", "crashing", "new failure", "fixed"),
        ("sound", "known", "became known", None),
        ("known", "more_known", "became known", None),
        ("sound", "declares", "new relaxation", None),
        ("declares", "relaxed", "new relaxation", None),
        ("both_modes", "sound", "lost cell", None),
        ("sound", "declines_all", "lost cell", None),
        ("sound", "declines", "lost cases", None),
        ("two_devices", "sound", "lost device", None),
        ("sound", "unavailable", "lost device", None),
        ("wrong", "sound", None, "fixed"),
        ("known", "sound", None, "fixed"),
        ("wrong", "declines", None, "now declined"),
        ("relaxed", "declares", None, "relaxation dropped"),
        ("declares", "sound", None, "relaxation dropped"),
        ("sound", "both_modes", None, "new cell"),
        ("declines_all", "sound", None, "new cell"),
        ("sound", "two_devices", None, "new device"),
        ("wrong", "known", None, None),
        ("more_wrong", "wrong", None, None),
        ("wrong", "wrong_on_seed_1", None, None),
    ],
)
def test_diff_names_each_change(versions, old, new, regression, fix):
    found = diff(versions / old, versions / new, status=1 if regression else 0)
    assert found == ({regression} - {None}, {fix} - {None})


def test_diff_prints_a_regression_with_its_replay(versions):
    printed = opconform("diff", versions / "sound", versions / "wrong", cwd=".", status=1)
    assert "REGRESSION  acme  atan float32 forward eager" in printed
    assert "explain atan/float32/forward/" in printed
    assert printed.endswith("1 regression, 0 fixes\n")


def test_diff_notices_a_check_that_was_switched_off():
    sound = run("", *ATAN)
    off = edited("off.json", sound, lambda r: r["cells"][0].update(checks_off=["output_guards"]))
    assert diff("out", off, status=1) == ({"check off"}, set())
    assert diff(off, "out", status=0) == (set(), {"check on"})


def test_diff_claims_no_fix_from_a_run_that_was_cut_short(versions):
    short = edited("short.json", run("", *ATAN), lambda r: r["run"].update(complete=False))
    assert diff(versions / "wrong", short, status=3) == (set(), set())


def test_old_failures_do_not_hide_from_diff_that_a_device_did_not_run(versions):
    run("bug=value,at=90", *ATAN, "--device", flawed("bug=unavailable")).assert_exits(1)
    assert diff(versions / "wrong", "out", status=3) == (set(), set())


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda report: report.update(version=99), "reads versions up to 1, not 99"),
        (lambda report: report.update(format="opconform-known"), "/format"),
        (lambda report: report.pop("cells"), "/cells: missing"),
        (lambda report: report.update(devices=[]), 'expected one device named "acme"'),
        (lambda report: report["cells"][0]["counts"].update(fail=-1), "/cells/0/counts/fail"),
    ],
)
def test_a_damaged_report_is_refused(edit, message):
    damaged = edited("damaged.json", run("", *ATAN), edit)
    assert message in opconform("diff", "out", damaged, cwd=".", status=2)
    assert not merge(damaged).assert_exits(2, message).folder.exists()


def require(*entries):
    return "--require", write_entries("required.json", "require", *entries)


def missing(run):
    return {" ".join(cell.values()).strip() for cell in run.report["missing"]}


@pytest.mark.parametrize(
    ("entry", "lacking"),
    [
        ({"op": "atan", "dtype": "F32"}, set()),
        ({"op": "atan", "dtype": "float32", "device": "ac*", "mode": "eager"}, set()),
        ({"op": "atan", "dtype": "half", "direction": "forward"}, {"acme atan float16 forward"}),
        ({"op": ["add", "atan"], "dtype": "float32"}, {"acme add float32 backward"}),
        ({"op": "atan", "dtype": "float32", "mode": "*"}, {"acme atan float32 backward graph"}),
        (
            {"op": "add", "dtype": "float32", "direction": "forward", "device": "other"},
            {"other add float32 forward"},
        ),
    ],
)
def test_require_fails_on_just_the_missing_cells(entry, lacking):
    result = run("", *require(entry))
    assert missing(result.assert_exits(1 if lacking else 0)) == lacking


ATAN_FORWARD = {"op": "atan", "dtype": "float32", "direction": "forward"}


@pytest.mark.parametrize(
    "arguments", [("bug=decline", *ATAN), ("bug=unavailable", *ATAN), ("", "--op", "add")]
)
def test_a_required_cell_must_have_been_verified(arguments):
    result = run(*arguments, *require(ATAN_FORWARD)).assert_exits(1, "missing 1 required cell")
    assert missing(result) == {"acme atan float32 forward"}


def test_a_required_device_may_have_options():
    required = require({**ATAN_FORWARD, "device": "flawed"})
    device = ("--device", flawed("at=1"), "--tier", "smoke")
    call("run", *device, *ATAN, *required, out="out").assert_exits(0)


def test_requirements_apply_to_a_finished_report_and_stay_with_it(versions):
    required = require({**ATAN_FORWARD, "op": "exp"})
    judged = merge(versions / "sound", *required).assert_exits(1, "exp float32 forward")
    assert merge(judged, out="again").assert_exits(1).report == judged.report
    assert merge(judged, *required, out="again").report == judged.report


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"op": "atna"}, 'did you mean "atan"'),
        ({"op": "atan", "dtypes": "float32"}, 'did you mean "dtype"'),
        ({"op": "atan", "dtype": "int8"}, "would require nothing"),
        ({"dtype": "float32"}, "/entries/0/op: missing"),
    ],
)
def test_a_slip_in_requirements_is_refused_before_the_run(entry, message):
    assert not run("", *require(entry)).assert_exits(2, message).folder.exists()


def junit_outcomes(run):
    """Checks what Jenkins and GitLab rely on, and counts the tests by outcome."""
    root = ElementTree.parse(run.folder / "junit.xml").getroot()
    assert root.tag == "testsuites"
    # The JUnit schema of Jenkins's xUnit plugin allows no others.
    assert set(root.keys()) == {"name", "tests", "failures", "errors", "time"}
    for suite in (root, *root):
        assert float(suite.get("time")) >= 0
        for attribute, tag in {
            "tests": "testcase",
            "failures": "failure",
            "errors": "error",
        }.items():
            assert int(suite.get(attribute)) == len(suite.findall(f".//{tag}"))
    for suite in root:
        assert int(suite.get("skipped")) == len(suite.findall("testcase/skipped"))
    tests = root.findall("testsuite/testcase")
    # GitLab drops all but one of the tests that share a name.
    assert len({(test.get("classname"), test.get("name")) for test in tests}) == len(tests)
    assert all(len(test) <= 1 and all(child.get("message") for child in test) for test in tests)
    # GitLab shows the body alone.
    assert all(child.text.startswith(child.get("message")) for test in tests for child in test)
    return Counter(test[0].tag if len(test) else "pass" for test in tests)


@pytest.mark.parametrize(
    ("arguments", "status", "outcomes"),
    [
        (("", *BOTH_MODES), 0, {"pass": 2}),
        (("bug=crash,at=90", *ATAN), 1, {"failure": 1}),
        (("bug=decline", *ATAN), 3, {"error": 1}),
        (("bug=unavailable", *ATAN), 3, {"error": 2}),
        (("", "--op", "exp"), 3, {"error": 1}),
        (("bug=decline", *ATAN, "--shard", "0/1"), 0, {"skipped": 1}),
    ],
)
def test_junit_is_red_just_when_the_exit_code_is(arguments, status, outcomes):
    assert junit_outcomes(run(*arguments).assert_exits(status)) == outcomes


def test_junit_shows_missing_cells_and_shards():
    required = require({**ATAN_FORWARD, "op": "exp"})
    assert junit_outcomes(run("", *ATAN, *required)) == {"pass": 1, "failure": 1}
    assert junit_outcomes(merge(run("", "--shard", "0/2")))["error"] == 1


@pytest.mark.parametrize("noise", ["|<@", "\N{COLLISION SYMBOL}", "\x1b\n"])
def test_the_summary_of_a_badly_failing_run_fits_in_a_comment(noise):
    text = noise * 400

    def spoil(report):
        (device,), (cell,), (finding,) = report["devices"], report["cells"], report["findings"]
        names = [f"{i}{text}" for i in range(30)]
        keys = [{"device": name, "op": text} for name in names]
        absent = {**device, "available": False, "reason": text}
        report["devices"] = [{**absent, "name": name} for name in names]
        report["cells"] = [{**cell, **key} for key in keys]
        report["findings"] = [{**finding, **k, "message": text, "diagnosis": text} for k in keys]
        report["known_failures"] = [
            {"op": name, "reason": text, "status": "expired"} for name in names
        ]

    merged = merge(edited("bad.json", run("bug=value,at=90", *ATAN), spoil)).assert_exits(1)
    summary = (merged.folder / "summary.md").read_bytes()
    assert len(summary) < 65_536
    assert summary.decode().startswith("## opconform: fails\n")
    assert b"report.html has 15 more." in summary
    assert junit_outcomes(merged)["failure"] == 30
