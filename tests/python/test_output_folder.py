"""A command that cannot write its report says so, and leaves the earlier one whole."""

import os
import resource
import subprocess
from pathlib import Path

import pytest
from command_line import PROGRAM, flawed
from runs import ATAN, assert_same_results, files_of, merge, run

pytestmark = pytest.mark.usefixtures("in_tmp_path")

# Root may write anywhere, until it gives that up.
AS_A_USER = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] * (os.geteuid() == 0)


def disk_of(size):
    """Settings under which no file grows beyond this size."""
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


@pytest.fixture
def earlier(in_tmp_path):
    return files_of(run("bug=value", *ATAN, label="earlier").folder)


@pytest.mark.parametrize(
    ("file", "words"),
    [(".progress.json", ATAN), ("cases.jsonl", (*ATAN, "--tier", "standard"))],
)
def test_a_disk_that_fills_during_a_run(earlier, file, words):
    whole = run("", *words, out="whole")
    size = (whole.folder / file).stat().st_size - 100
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
    run("", *ATAN, "--resume").assert_exits(2, "cannot resume")
    merge("absent.json", out="out").assert_exits(2, "absent.json")
    assert files_of("out") == earlier


def test_files_are_replaced_and_not_rewritten(earlier):
    Path("reader").mkdir()
    for name in earlier:
        os.link(f"out/{name}", f"reader/{name}")
    run("", *ATAN).assert_exits(0)
    assert files_of("reader") == earlier
    assert all(contents != earlier[name] for name, contents in files_of("out").items())
    assert {file.name for file in Path("out").glob(".*")} == {".lock", ".progress.json"}


def test_a_closed_pipe_does_not_cost_the_report():
    reader, writer = os.pipe()
    os.close(reader)
    words = ["run", "--device", flawed("bug=value"), "--tier", "smoke", "--resume", "--out", "out"]
    status = subprocess.run([PROGRAM, *words], stdout=writer, stderr=writer, check=False).returncode
    os.close(writer)
    assert status == 1
    assert all(files_of("out").values())
