"""Shards add up to the whole run, and reports that do not are never green."""

import json
import resource
import shutil
from pathlib import Path

import pytest
from command_line import BUILD, SOURCE, flawed
from runs import ATAN, assert_same_results, call, files_of, merge, run, write_entries

pytestmark = pytest.mark.usefixtures("in_tmp_path")

# In the smoke tier, a cell is a single chunk.
MANY_CHUNKS = (*ATAN, "--tier", "standard")


def shard(index, count, options="", *words, **settings):
    settings.setdefault("out", f"shard{index}")
    return run(options, *words, "--shard", f"{index}/{count}", **settings)


@pytest.mark.parametrize(
    ("count", "arguments"),
    [
        (1, ("", *ATAN)),
        (3, ("bug=value_above_two", *MANY_CHUNKS)),
        (3, ("bug=crash,at=19", *MANY_CHUNKS)),
        (2, ("bug=crash", *MANY_CHUNKS)),
        (2, ("bug=flush,relaxation=flush_subnormals", "--device", flawed("bug=gradient"))),
        (8, ("bug=keeps_one_axis",)),
    ],
    ids=["one", "failures", "crashes", "nothing survives", "two devices", "more than chunks"],
)
def test_merged_shards_equal_the_whole_run(count, arguments):
    shards = [shard(i, count, *arguments, "--jobs", 1 + i % 2) for i in range(count)]
    assert {part.status for part in shards} <= {0, 1}
    assert_same_results(merge(*reversed(shards)), run(*arguments))


def test_shards_are_balanced():
    selection = ("--op", "squeeze", "--op", "add", "--op", "atan", "--direction", "forward")
    selection += ("--mode", "eager", "--tier", "standard")
    sizes = [len(shard(i, 3, "", *selection).assert_exits(0).cases) for i in range(3)]
    assert max(sizes) < 2 * min(sizes)


def test_a_merge_can_be_merged_with_the_shards_that_it_lacked():
    shards = [shard(i, 4, "bug=value") for i in range(4)]
    even = merge(shards[0], shards[2], out="even")
    assert even.report["run"]["problems"] == ["shards 1/4, 3/4 are missing"]
    assert merge(even, shards[1]).report["run"]["problems"] == ["shard 3/4 is missing"]
    odd = merge(shards[1], shards[3], out="odd")
    assert_same_results(merge(even, odd), run("bug=value"))


def test_cells_and_requirements_are_judged_at_the_merge():
    declining = [shard(i, 2, "bug=decline", *ATAN).assert_exits(0) for i in range(2)]
    merge(*declining).assert_exits(3, "nothing was verified in 1 claimed cell")

    for op, status in {"atan": 0, "exp": 1}.items():
        file = write_entries("required.json", "require", {"op": op, "dtype": "float32"})
        shards = [shard(i, 2, "", "--require", file).assert_exits(0) for i in range(2)]
        merge(*shards).assert_exits(status)


def assert_refused(merged, problem):
    """Every format says so, and so does a merge of this merge."""
    merged.assert_exits(3, problem)
    assert problem in "\n".join(merged.report["run"]["problems"])
    assert "<error" in (merged.folder / "junit.xml").read_text()
    assert "no verdict" in (merged.folder / "summary.md").read_text()
    merge(merged, out="again").assert_exits(3, problem)


def test_a_missing_or_duplicated_shard_is_named():
    shards = [shard(i, 3) for i in range(3)]
    assert_refused(merge(shards[0], shards[2]), "shard 1/3 is missing")
    assert_refused(merge(shard(0, 10_000, out="tiny")), "20/10000 and 9979 more are missing")

    whole = merge(*shards, out="whole").assert_exits(0)
    twice = merge(*shards, shards[1])
    assert_refused(twice, "shard 1/3 is duplicated")
    assert (twice.report["totals"], twice.cases) == (whole.report["totals"], whole.cases)
    assert_refused(merge(whole, shards[1]), "duplicates")


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (("", "--seed", 1), "seed 1, not 0"),
        (("", "--strict"), "--strict true, not false"),
        (("", "--specs", SOURCE / "examples/fused_ops"), "a different spec set"),
        (("", "--known", "known.json"), "different known failures"),
        (("", "--op", "atan"), "shard 1/2 is missing from the run of shard0"),
        (("at=1",), "a different plugin build of acme"),
        (("bug=unavailable",), "devices none, not acme"),
    ],
)
def test_a_shard_that_was_set_up_differently_is_named(arguments, problem):
    write_entries("known.json", "known", {"op": "exp", "kind": "value", "reason": "why"})
    assert_refused(merge(shard(0, 2), shard(1, 2, *arguments)), problem)


def test_shards_of_another_tier_or_count_are_named():
    first = shard(0, 2, "", *ATAN)
    assert_refused(merge(first, shard(1, 2, "", *MANY_CHUNKS)), "tier standard, not smoke")
    assert_refused(merge(first, shard(1, 3, "", *ATAN)), "shard 1/2 is missing")


def test_a_plugin_is_known_by_its_bytes_and_not_by_its_path():
    copy = Path(shutil.copy(BUILD / "tests/plugins/flawed.so", "copy.so"))
    second = ("run", "--device", "./copy.so:label=acme", "--tier", "smoke", "--shard", "1/2")
    first = shard(0, 2)
    merge(first, call(*second, out="shard1")).assert_exits(0)
    copy.write_bytes(copy.read_bytes() + b"\0")
    assert_refused(merge(first, call(*second, out="shard1")), "a different plugin build of acme")


def test_an_incomplete_shard_makes_an_incomplete_merge():
    first, second = shard(0, 2), shard(1, 2)
    report = second.report
    report["run"]["complete"] = False
    (second.folder / "report.json").write_text(json.dumps(report))
    assert not merge(first, second).assert_exits(3, "cut short").report["run"]["complete"]


@pytest.mark.parametrize("text", ["2/2", "-1/2", "0/0", "1", "a/b", "0/10001"])
def test_an_impossible_shard_is_refused(text):
    run("", f"--shard={text}").assert_exits(2, "expected I/N")


def test_machines_with_different_devices_merge_to_one_run_of_all():
    one = [shard(i, 2, "bug=lost_nan") for i in range(2)]
    other = run("", label="second", out="second")
    both = run("bug=lost_nan", "--device", flawed("label=second"))
    assert_same_results(merge(*one, other), both)
    merge(one[0], other).assert_exits(one[0].status or 3, "shard 1/2 is missing")


def test_machines_may_share_out_the_ops_of_a_device_but_not_repeat_them():
    atan, add = run("", "--op", "atan", out="atan"), run("", "--op", "add", out="add")
    merged = merge(atan, add).assert_exits(0).report
    assert {cell["op"] for cell in merged["cells"]} == {"add", "atan"}
    assert_refused(merge(atan, run("")), "label= tells devices apart")
    assert_refused(merge(atan, run("", "--op", "add", "--seed", 1)), "seed 1, not 0")


def test_a_device_that_one_machine_lacks_is_excused_only_where_another_ran_its_cases():
    lacking = run("bug=unavailable", "--op", "atan", out="lacking").assert_exits(3)
    merge(lacking, run("", "--op", "atan")).assert_exits(0)
    assert_refused(merge(lacking, run("", "--op", "add")), "acme is unavailable in lacking")


def test_rendering_a_report_in_place_changes_nothing():
    before = files_of(run("bug=value").folder)
    assert files_of(merge("out", out="out").assert_exits(1).folder) == before


def test_a_merge_may_be_written_over_one_of_its_parts():
    assert_same_results(merge(shard(0, 2), shard(1, 2), out="shard0"), run(""))


def test_more_shards_than_descriptors_keep_every_case():
    first = shard(0, 1, "", *ATAN)
    report = first.report
    folders = [Path(f"part{i}") for i in range(300)]
    for i, folder in enumerate(folders):
        folder.mkdir()
        report["run"]["shards"].update(count=len(folders), indices=[i])
        (folder / "report.json").write_text(json.dumps(report))
        shutil.copy(first.folder / "cases.jsonl", folder)

    def few_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))

    merged = merge(*folders, out="part7", preexec_fn=few_descriptors).assert_exits(0)
    assert merged.cases == first.cases * len(folders)
