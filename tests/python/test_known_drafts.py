"""The life of a known failure: drafted, matched, stale, expired."""

import json
import stat
from pathlib import Path

import pytest
from runs import ATAN, merge, review, run, write_entries

pytestmark = pytest.mark.usefixtures("in_tmp_path")

RECORD = ("--record-known", "known.json")
KNOWN = ("--known", "known.json")
ENTRY = {"op": "atan", "kind": "value", "direction": "forward", "mode": "eager", "reason": "why"}


def entries():
    return json.loads(Path("known.json").read_text())["entries"]


@pytest.mark.parametrize(
    "bug",
    [
        "value",
        "lost_nan",
        "zero_sign",
        "ignores_strides",
        "unwritten,at=19",
        "overrun",
        "dtype,at=19",
        "gradient",
        "folds_constants",
        "accepts_invalid",
        "crash,at=90",
        "error,at=90",
    ],
)
def test_drafts_make_the_run_green(bug):
    ops = ATAN if "at=" in bug else ("--op", "atan", "--op", "squeeze")
    totals = run(f"bug={bug}", *ops, *RECORD, label="a[1]*").assert_exits(1).report["totals"]
    review("known.json")
    again = run(f"bug={bug}", *ops, *KNOWN, label="a[1]*").assert_exits(0).report
    assert again["totals"]["known"] == totals["fail"] + totals["crash"]
    assert "matched" in {entry["status"] for entry in again["known_failures"]}
    run(f"bug={bug}", *ops, *KNOWN, "--seed", "77", label="a[1]*").assert_exits(0)


@pytest.mark.parametrize("bug", ["unwritten", "dtype"])
def test_drafts_do_not_verify_a_kernel_that_gives_no_whole_result(bug):
    run(f"bug={bug}", *ATAN, *RECORD).assert_exits(1)
    review("known.json")
    run(f"bug={bug}", *ATAN, *KNOWN).assert_exits(3, "known and unverified")


def test_a_draft_names_the_cell_the_library_and_the_values():
    run("bug=value_above_two", "--op", "atan", *RECORD).assert_exits(1, "Drafted 1 known failure")
    (entry,) = entries()
    assert entry.pop("reason").startswith("TODO")
    assert 1.5 < min(float(low) for low, _ in entry.pop("where")["x"]) <= 2
    assert min(entry.pop("max_error").values()) > 0
    assert 0 < entry.pop("max_share") <= 1
    entry.pop("max_elements", None)
    assert entry == {
        "op": "atan",
        "kind": "value",
        "device": "acme",
        "dtype": "float32",
        "direction": "forward",
        "mode": ["eager", "graph"],
        "library": "flawed=1.2",
    }


@pytest.mark.parametrize(
    ("recorded", "other"),
    [
        ("value_above_two", "value"),
        ("value_above_two", "lost_nan"),
        ("lost_nan", "zero_sign"),
        ("value,at=90", "value,at=19"),
        ("ignores_strides", "value,at=90"),
        ("error,at=90", "error,at=19"),
        ("overrun,at=90", "overrun"),
    ],
)
def test_drafts_do_not_hide_another_bug(recorded, other):
    run(f"bug={recorded}", *ATAN, *RECORD).assert_exits(1)
    review("known.json")
    run(f"bug={other}", *ATAN, *KNOWN).assert_exits(1)


def test_drafts_do_not_cover_another_device():
    run("bug=value", *ATAN, *RECORD).assert_exits(1)
    review("known.json")
    run("bug=value", *ATAN, *KNOWN, label="acme2").assert_exits(1)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_recording_keeps_the_files_text_and_adds_nothing_twice(newline):
    lines = [
        "\ufeff// Ours [see the wiki]",
        '{"format": "opconform-known", /* [ */ "version": 1, "entries": [ // newest first',
        '\t{"op": "exp", "kind": "value", "reason": "naïve [sic]"} // since May',
        "]}",
    ]
    real = Path("real.json")
    real.write_bytes(newline.join(lines).encode())
    real.chmod(0o660)
    Path("known.json").symlink_to(real)

    run("bug=lost_nan", *ATAN, *RECORD).assert_exits(1)
    after = real.read_bytes().decode().split(newline)
    assert after[:2] + after[3:] == lines
    assert stat.S_IMODE(real.stat().st_mode) == 0o660

    reviewed = real.read_bytes().replace(b"TODO: say why this is accepted.", b"Ticket 12.")
    real.write_bytes(reviewed)
    run("bug=lost_nan", *ATAN, *RECORD).assert_exits(1, "Drafted 0")
    assert real.read_bytes() == reviewed
    run("bug=lost_nan", *ATAN, *KNOWN).assert_exits(0)


def test_recording_fills_an_empty_file_and_refuses_one_of_another_kind():
    Path("known.json").touch()
    run("bug=lost_nan", *ATAN, *RECORD).assert_exits(1, "Drafted 1")
    before = Path(write_entries("known.json", "require")).read_text()
    run("bug=lost_nan", *ATAN, *RECORD).assert_exits(2, "known.json: /format")
    assert Path("known.json").read_text() == before
    run("", "--record-known", "absent/known.json").assert_exits(2, "cannot write absent/known.json")


def test_a_merge_drafts_entries_that_cover_the_whole_run():
    bug = ("bug=value_above_two", *ATAN, "--tier", "standard")
    shards = [run(*bug, "--shard", f"{i}/2", out=f"shard{i}") for i in range(2)]
    merge(*shards, *RECORD).assert_exits(1, "Drafted 1", "Not all were tried with other seeds")
    (entry,) = review("known.json")
    assert {"where", "max_error", "max_share"} <= set(entry)
    run(*bug, *KNOWN).assert_exits(0)
    run("bug=value", *ATAN, *KNOWN).assert_exits(1)


def test_drafting_needs_the_journal():
    failing = run("bug=value", *ATAN)
    (failing.folder / "cases.jsonl").write_text("")
    merge(failing, *RECORD).assert_exits(2, "does not describe the failures")
    (failing.folder / "cases.jsonl").unlink()
    merge(failing, *RECORD).assert_exits(2, "cases.jsonl")
    assert not Path("known.json").exists()


def status_of(run):
    (entry,) = run.report["known_failures"]
    return entry["status"]


def test_an_expired_entry_covers_nothing_and_is_named():
    write_entries("known.json", "known", {**ENTRY, "expires": "2999-01-01"})
    assert status_of(run("bug=value", *ATAN, *KNOWN).assert_exits(0)) == "matched"
    write_entries("known.json", "known", {**ENTRY, "expires": "2001-01-01"})
    expired = run("bug=value", *ATAN, *KNOWN).assert_exits(1, "expired known failure of atan")
    assert status_of(expired) == "expired"
    assert "expired known failure" in (expired.folder / "summary.md").read_text()


def test_only_a_whole_run_calls_an_entry_stale():
    write_entries("known.json", "known", ENTRY)
    assert status_of(run("", *ATAN, *KNOWN)) == "not run"
    standard = (*ATAN, *KNOWN, "--tier", "standard")
    shards = [run("", *standard, "--shard", f"{i}/2", out=f"shard{i}") for i in range(2)]
    assert "stale" not in shards[0].output + merge(shards[0]).output
    assert status_of(merge(*shards).assert_exits(0, "stale known failure of atan")) == "stale"


def test_an_entry_that_matches_in_one_shard_is_not_stale():
    write_entries("known.json", "known", ENTRY)
    bug = ("bug=value,at=90", *ATAN, *KNOWN, "--tier", "standard")
    shards = [run(*bug, "--shard", f"{i}/3", out=f"shard{i}") for i in range(3)]
    assert {status_of(shard) for shard in shards} == {"matched", "unmatched"}
    assert status_of(merge(*shards).assert_exits(0)) == "matched"
