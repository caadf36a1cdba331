"""The memory that a worker shares with the harness gives a plugin no more than a pipe does."""

import textwrap

import pytest

DEVICE = """
    import ctypes
    import time
    from pathlib import Path

    device = opconform.Device("mine")

    def shared():
        for line in Path("/proc/self/maps").read_text().splitlines():
            if "memfd:opconform" in line:
                start, end = (int(word, 16) for word in line.split()[0].split("-"))
                yield start, end - start, "w" in line.split()[1]

    @device.forward("neg", dtypes=["int64"])
    def neg(x):
{}
        return -x
"""
CASES = [word for i in range(3) for word in ("--case", f"neg/int64/forward/x=1:data={i + 771234}")]


def run_with(run_source, body, *words):
    source = DEVICE.format(textwrap.indent(textwrap.dedent(body), " " * 8))
    return run_source(source, *CASES, "--jobs", "1", "--diagnose", "0", *words)


def test_it_holds_the_inputs_and_no_answer(run_source):
    body = """
        memory = b"".join(ctypes.string_at(start, size) for start, size, _ in shared())
        assert x.tobytes() in memory and (-x).tobytes() not in memory
        assert [writable for _, _, writable in shared()].count(True) == 1
    """
    run_with(run_source, body).assert_passes()


@pytest.mark.parametrize("byte", [0x01, 0xFF])
def test_a_plugin_that_overwrites_it_fails_and_the_run_goes_on(run_source, byte):
    body = f"""
        for start, size, writable in shared():
            if writable and x[0] == 771235:
                ctypes.memset(start, {byte}, size)
                time.sleep(60)
    """
    run = run_with(run_source, body).assert_exits(1, "malformed")
    assert run.cases[-1]["verdict"] == "pass"


def test_a_launcher_keeps_the_byte_stream(run_source):
    run_with(run_source, "assert not list(shared())", "--launcher", "env").assert_passes()
