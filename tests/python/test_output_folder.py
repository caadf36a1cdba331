"""A command that cannot write its report says so, and leaves the earlier one whole."""

import json
import os
import resource
import shutil
import subprocess
from pathlib import Path

import pytest
from command_line import PROGRAM, flawed
from runs import ATAN, REPORT_FILES, assert_same_results, call, files_of, merge, run

pytestmark = pytest.mark.usefixtures("in_tmp_path")

# Root may read and write anywhere, until it gives that up.
POWERS = "--bounding-set=-dac_override,-dac_read_search"
AS_A_USER = ["setpriv", POWERS, "--inh-caps=-all"] * (os.geteuid() == 0)


def disk_of(size):
    """Settings under which no file grows beyond this size."""
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


@pytest.fixture
def earlier(in_tmp_path):
    return files_of(run("bug=value", *ATAN, label="earlier").folder)


@pytest.mark.parametrize(
    ("file", "as_large_as", "words"),
    [
        (".progress.json", "report.json", ATAN),
        ("cases.jsonl", "cases.jsonl", (*ATAN, "--tier", "standard")),
    ],
)
def test_a_disk_that_fills_during_a_run(earlier, file, as_large_as, words):
    whole = run("", *words, out="whole")
    size = (whole.folder / as_large_as).stat().st_size - 100
    run("", *words, **disk_of(size)).assert_exits(3, f"cannot write out/{file}: File too large")
    assert files_of("out") == earlier
    assert not list(Path("out").glob("*.new"))
    assert_same_results(run("", *words, "--resume"), whole)


def test_a_disk_that_fills_at_the_last_file_replaces_none(earlier):
    # The draft of the last file leads to a device that is always full.
    Path("out/.summary.md.new").symlink_to("/dev/full")
    run("", *ATAN).assert_exits(3, "cannot write out/summary.md: No space left on device")
    assert files_of("out") == earlier
    assert_same_results(run("", *ATAN, "--resume"), run("", *ATAN, out="whole"))


@pytest.mark.parametrize("size", [1_000, 30_000], ids=["journal", "report"])
def test_a_disk_that_fills_during_a_merge(earlier, size):
    merge(run("", *ATAN, out="part"), out="out", **disk_of(size)).assert_exits(3, "cannot write")
    assert files_of("out") == earlier


@pytest.mark.parametrize("out", ["out", "out/inner"])
def test_an_unwritable_folder_is_refused_at_the_start(earlier, out):
    Path("out").chmod(0o555)
    refused = run("", *ATAN, out=out, before=AS_A_USER)
    Path("out").chmod(0o755)
    refused.assert_exits(2, f"the folder {out}: Permission denied")
    assert files_of("out") == earlier


def test_a_file_in_place_of_the_folder_is_refused():
    Path("out").write_text("notes")
    run("", *ATAN).assert_exits(2, "cannot create the folder out")
    assert Path("out").read_text() == "notes"


def test_bad_usage_leaves_the_earlier_report(earlier):
    run("", "--op", "atna").assert_exits(2)
    merge("absent.json", out="out").assert_exits(2, "absent.json")
    assert files_of("out") == earlier


def test_files_are_replaced_and_not_rewritten(earlier):
    Path("reader").mkdir()
    for name in earlier:
        os.link(f"out/{name}", f"reader/{name}")
    run("", *ATAN).assert_exits(0)
    assert files_of("reader") == earlier
    assert all(contents != earlier[name] for name, contents in files_of("out").items())
    assert {file.name for file in Path("out").glob(".*")} == {".lock"}


def test_a_closed_pipe_does_not_cost_the_report():
    reader, writer = os.pipe()
    os.close(reader)
    words = ["run", "--device", flawed("bug=value"), "--tier", "smoke", "--resume", "--out", "out"]
    status = subprocess.run([PROGRAM, *words], stdout=writer, stderr=writer, check=False).returncode
    os.close(writer)
    assert status == 1
    assert all(files_of("out").values())


def everything_in(folder):
    return {file.name: file.read_bytes() for file in Path(folder).iterdir()}


SWEEP = ("sweep", "abs", "--device", "xpu_sim", "--dtype", "float16")
USERS_TEXTS = {"notes": "# my notes\n", "json": '{"device":"mine","format":"opconform-report"}\n'}


@pytest.mark.parametrize("text", USERS_TEXTS.values(), ids=USERS_TEXTS)
@pytest.mark.parametrize(
    "name",
    [*REPORT_FILES, ".progress.json", ".cases.earlier", ".cases.unfinished", ".junit.xml.new"],
)
def test_a_users_file_is_kept_even_among_ours(earlier, name, text):
    shutil.copytree("out", "part")
    Path("out", name).write_text(text)
    before = everything_in("out")
    for refused in (run("", *ATAN), run("", *ATAN, "--resume"), merge("part", out="out")):
        assert "cases in" not in refused.assert_exits(2, name, "did not write it").output
    assert everything_in("out") == before


@pytest.mark.parametrize("name", ["sweep.json", "sweep.html"])
def test_a_sweep_keeps_a_users_file_and_replaces_its_own(name):
    for _ in range(2):
        call(*SWEEP, out="own").assert_exits(0)
    Path("out").mkdir()
    Path("out", name).write_text("mine")
    call(*SWEEP, out="out").assert_exits(2, name)
    merge("own", out="out").assert_exits(2, name)
    assert everything_in("out") == {name: b"mine"}
    run("", *ATAN).assert_exits(0)


@pytest.mark.parametrize("name", ["report.json", "cases.jsonl", ".summary.md.new", ".lock"])
@pytest.mark.parametrize("target", ["mine.txt", "absent.txt"])
def test_nothing_is_written_through_a_link(name, target):
    Path("mine.txt").write_text("mine")
    Path("out").mkdir()
    Path("out", name).symlink_to(f"../{target}")
    run("", *ATAN).assert_exits(2)
    assert Path("out", name).is_symlink()
    assert Path("mine.txt").read_text() == "mine"
    assert not Path("absent.txt").exists()


def test_a_report_that_was_laid_out_anew_is_ours_and_other_files_may_lie_beside_it(earlier):
    Path("out/report.json").write_text(json.dumps(json.loads(earlier["report.json"])))
    Path("out/notes.md").write_text("mine")
    Path("link").symlink_to("out")
    run("", *ATAN, out="link").assert_exits(0)
    assert Path("out/notes.md").read_text() == "mine"


def test_a_report_without_a_journal_does_not_cost_the_folder_its_own(earlier):
    shutil.copy("out/report.json", "copy.json")
    shutil.copy(run("", *ATAN, out="other").folder / "report.json", "other.json")
    merge("copy.json", out="out").assert_exits(2, "out/cases.jsonl would be lost")
    merge("out", "other.json", out="out").assert_exits(2, "other.json has no cases.jsonl")
    merge("copy.json", "out", out="out").assert_exits(2, "is left out")
    assert files_of("out") == earlier
    merge("out", "other.json").assert_exits(1, "the merged report gets none")


def test_a_journal_that_cannot_be_read_stops_a_merge(earlier):
    part = run("", *ATAN, out="part")
    Path("part/cases.jsonl").chmod(0)
    merge(part, out="out", before=AS_A_USER).assert_exits(2, "cannot read part/")
    assert files_of("out") == earlier


def test_a_merge_reads_a_link_to_the_journal_that_it_replaces(earlier):
    Path("view").mkdir()
    for name in REPORT_FILES:
        Path("view", name).symlink_to(f"../out/{name}")
    merged = merge(run("", *ATAN, out="other"), "view", out="out").assert_exits(1)
    assert len(merged.cases) == sum(merged.report["totals"].values())
