"""Every misdeed at every stage gets its verdict, and costs nothing else."""

from pathlib import Path
from xml.etree import ElementTree

import pytest
from command_line import opconform
from runs import merge
from unruly_runs import (
    ADD,
    CASES,
    PLUGINS,
    listed,
    memory_cap,
    needs_memory_cap,
    outcomes,
    run_unruly,
)

pytestmark = pytest.mark.usefixtures("in_tmp_path", "without_ml_dtypes")

# Importing a Python device is its load and its create.
OPENING = {"c": ("load", "create", "claims"), "python": ("load", "claims")}
CALLING = dict.fromkeys(PLUGINS, ("compile", "run", "download"))
ENDING = dict.fromkeys(PLUGINS, ("destroy",))

DEATHS = {
    "segfault": "killed by SIGSEGV",
    "abort": "killed by SIGABRT",
    "exit": "exited with status 0",
    "close_other_descriptors": "closed the worker's descriptors",
    "hang": "gave no answer within",
}
HARMLESS = ("flood", "child", "daemon", "fork_and_return", "leak", "close_standard_streams")
# The case that each would spoil.
ARITHMETIC = {"rounding_mode": 2, "flush_to_zero": 3}
# If a limit strikes anything but the hang, the machine is busy, and the next one is tried.
TIME_LIMITS = (0.5, 2, 8, 30)


def table(misdeeds, *stage_groups, together=False):
    """Python is slow to start, so it may commit the misdeeds together."""
    rows = [
        (language, stage, misdeed)
        for stages in stage_groups
        for language in PLUGINS
        for stage in stages[language]
        for misdeed in (["+".join(misdeeds)] if together and language == "python" else misdeeds)
    ]
    return pytest.mark.parametrize(("language", "stage", "misdeed"), rows)


def misbehave(language, stage, misdeed, *words):
    """Just once, so that no time goes into shrinking."""

    def run_once(*limit):
        for file in ("once", "misdeeds"):
            Path(file).unlink(missing_ok=True)
        return run_unruly(
            language,
            f"stage={stage},misdeed={misdeed},once=once",
            *words,
            *limit,
            mode="graph" if stage in ("compile", "destroy") else "eager",
            environment={"UNRULY_LOAD": misdeed} if (language, stage) == ("c", "load") else {},
        )

    if misdeed in ("hang", "endless_flood"):
        # Only the limit that is to strike is short. That on compiling covers the start too.
        option = "--timeout" if stage in ("run", "download", "destroy") else "--compile-timeout"
        hung_cases = int(stage in CALLING[language])
        for seconds in TIME_LIMITS:
            run = run_once(option, seconds)
            cut_short = sum(outcome in ("timeout", "skipped") for outcome in outcomes(run))
            if listed("misdeeds") and cut_short <= hung_cases:
                break
    else:
        run = run_once()
    assert listed("misdeeds"), run.output
    return run


def assert_costs_one_case(run, kind, text):
    run.assert_exits(1)
    assert outcomes(run) == ["pass", kind, "pass", "pass"], run.output
    assert text in run.cases[1]["message"] + run.cases[1].get("output", "")
    assert not run.report["devices"][0]["lost"]


@table(DEATHS, OPENING)
def test_a_death_while_opening_makes_the_device_unavailable(language, stage, misdeed):
    misbehave(language, stage, misdeed).assert_unavailable(DEATHS[misdeed])


@table(DEATHS, CALLING)
def test_a_death_in_a_call_costs_that_case(language, stage, misdeed):
    kind = "timeout" if misdeed == "hang" else "crash"
    assert_costs_one_case(misbehave(language, stage, misdeed), kind, DEATHS[misdeed])


@table(DEATHS, ENDING)
def test_a_death_in_destroy_fails_the_device_and_no_case(language, stage, misdeed):
    run = misbehave(language, stage, misdeed).assert_exits(1, "while destroying", DEATHS[misdeed])
    assert outcomes(run) == ["pass"] * len(CASES)


@table(HARMLESS, OPENING, CALLING, ENDING, together=True)
def test_bad_manners_change_no_verdict(language, stage, misdeed):
    run = misbehave(language, stage, misdeed).assert_exits(0)
    assert outcomes(run) == ["pass"] * len(CASES)
    assert all(len(case.get("output", "")) < 5000 for case in run.cases)


@table(ARITHMETIC, CALLING, ENDING, together=True)
def test_arithmetic_that_a_call_changes_is_put_back(language, stage, misdeed):
    assert outcomes(misbehave(language, stage, misdeed).assert_exits(0)) == ["pass"] * len(CASES)


@table(ARITHMETIC, OPENING, together=True)
def test_arithmetic_that_a_device_opens_with_is_its_own(language, stage, misdeed):
    run = misbehave(language, stage, misdeed).assert_exits(1)
    spoilt = {ARITHMETIC[name] for name in misdeed.split("+")}
    assert outcomes(run) == ["value" if i in spoilt else "pass" for i in range(len(CASES))]


@pytest.mark.parametrize(
    ("language", "stage", "misdeed", "kind", "text"),
    [
        ("c", "run", "garbage_shape", "shape", "has shape [-5, "),
        ("c", "run", "enormous_shape", "shape", "has shape [1099511627776, "),
        ("c", "run", "enormous_empty_shape", "shape", "2147483647, 0], want [7]"),
        ("c", "run", "large_shape", "shape", "has shape [4194304]"),
        ("c", "run", "garbage_dtype", "dtype", "want float32"),
        ("c", "compile", "large_shape", "shape", "compile gives out the shape [4194304]"),
        ("c", "compile", "garbage_dtype", "dtype", "compile says that out is"),
        ("c", "compile", "garbage_shape", "device_error", "no result"),
        ("c", "compile", "enormous_shape", "device_error", "no result"),
        *(
            ("c", stage, misdeed, "device_error", "no result")
            for stage in ("compile", "run")
            for misdeed in ("garbage_rank", "garbage_index", "null")
        ),
        *(
            ("c", stage, misdeed, "device_error", text)
            for stage in CALLING["c"]
            for misdeed, text in [
                ("invalid_utf8", "bad \ufffd\ufffd bytes"),
                ("unterminated_text", "a" * 4096),
                ("garbage_status", "status -77"),
            ]
        ),
        ("c", "allocate", "null", "device_error", "gave NULL"),
        ("c", "run", "endless_flood", "timeout", "flood"),
        ("python", "run", "enormous_shape", "shape", "has shape [1073741824, "),
        ("python", "run", "garbage_rank", "device_error", "which no op gives"),
        ("python", "run", "garbage_dtype", "device_error", "which opconform does not have"),
        ("python", "run", "null", "device_error", "is None"),
        ("python", "compile", "null", "device_error", "returned None"),
        ("python", "run", "sys_exit", "device_error", "SystemExit"),
        ("python", "run", "unprintable_exception", "device_error", "cannot be printed"),
        *(("python", at, "invalid_utf8", "device_error", " bytes") for at in CALLING["python"]),
    ],
    ids=lambda value: value[:24],
)
def test_a_garbage_answer_costs_that_case(language, stage, misdeed, kind, text):
    assert_costs_one_case(misbehave(language, stage, misdeed), kind, text)


@pytest.mark.parametrize(
    ("language", "stage", "misdeed", "reason"),
    [
        ("c", "load", "null", "null oc_plugin"),
        ("c", "create", "invalid_utf8", "bad \ufffd\ufffd bytes"),
        ("c", "create", "unterminated_text", "aaaa"),
        ("c", "describe", "null", "null oc_description"),
        ("c", "claims", "null", "needs op and dtypes"),
        ("c", "claims", "invalid_utf8", 'unknown dtype "float\ufffd"'),
        ("c", "claims", "endless_claims", "never returns NULL"),
        ("python", "load", "invalid_utf8", " bytes"),
        ("python", "load", "sys_exit", "SystemExit"),
    ],
)
def test_a_garbage_description_makes_the_device_unavailable(language, stage, misdeed, reason):
    misbehave(language, stage, misdeed).assert_unavailable(reason)


def test_a_device_that_dies_while_loading_costs_no_other_device():
    run = misbehave("c", "load", "segfault", "--device", "xpu_sim").assert_exits(3)
    assert [case["device"] for case in run.cases] == ["xpu_sim"] * len(CASES)


def test_a_death_in_destroy_shows_in_every_format_and_outlasts_a_merge():
    run_unruly("c", "").folder.rename("sound")
    run = misbehave("c", "destroy", "abort")
    assert "while destroying" in Path("out/summary.md").read_text()
    failure = ElementTree.parse("out/junit.xml").find(".//testcase[@name='destroy']/failure")
    assert "SIGABRT" in failure.get("message")
    merge(run).assert_exits(1, "while destroying")
    assert "while destroying" in opconform("diff", "sound", "out", cwd=".", status=1)


def test_a_hang_in_destroy_is_waited_for_only_once():
    # Each diagnosis of this failure ends a worker.
    run = run_unruly(
        "c", "stage=destroy,misdeed=hang", "--timeout", 2, environment={"UNRULY_TEXT": "broken"}
    )
    run.assert_exits(1, "while destroying")
    assert len(listed("pids")) > 1
    assert len(listed("misdeeds")) == 1


@pytest.mark.parametrize(
    ("language", "misdeed", "warning"),
    [
        ("c", "abort_at_exit", "killed by SIGABRT"),
        ("python", "abort_at_exit", "killed by SIGABRT"),
        ("python", "thread", "did not exit within 2 s"),
    ],
)
def test_trouble_after_destroy_gets_a_warning(language, misdeed, warning):
    run = misbehave(language, "run", misdeed, *(("--timeout", 2) if misdeed == "thread" else ()))
    run.assert_exits(0, "after destroying the device", warning)


def assert_outlasts_leak(language, misdeed, cases, **settings):
    run = run_unruly(language, f"stage=every_run,misdeed={misdeed}", cases=cases, **settings)
    assert outcomes(run.assert_exits(0)) == ["pass"] * len(cases)
    assert any("memory keeps growing" in case.get("output", "") for case in run.cases)
    assert len(listed("pids")) > 1


def test_a_leaking_worker_is_replaced():
    assert_outlasts_leak("c", "leak", [f"{ADD}/x={n}/y={n}" for n in range(1, 16)])


@needs_memory_cap
@pytest.mark.parametrize("language", PLUGINS)
def test_a_leaking_worker_is_replaced_between_cases_and_before_it_meets_a_cap(language):
    cases = [f"{ADD}/x={n}/y={n}/again" for n in range(1, 9)]
    assert_outlasts_leak(language, "leak_address_space", cases, preexec_fn=memory_cap(1500))
    # Both calls of each case ran, and both of each canary.
    assert len(listed("misdeeds")) == 2 * (len(cases) + len(listed("pids")) - 1)


def test_a_reset_command_that_hangs_is_given_up():
    # Only the first worker starts.
    launcher = "test ! -e once && exec"
    reset = "sleep 600 & echo $! >> pids; wait"
    words = ("--launcher", launcher, "--reset-command", reset, "--compile-timeout", 2)
    run = misbehave("c", "run", "abort", *words).assert_exits(1, "the reset command failed")
    assert outcomes(run) == ["pass", "crash", "skipped", "skipped"]
