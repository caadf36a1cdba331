"""A plugin can corrupt its worker, so the harness trusts no length, index or enum."""

import shlex
import struct
import sys
from pathlib import Path

import pytest
from unruly_runs import outcomes, run_unruly

pytestmark = pytest.mark.usefixtures("in_tmp_path")

FLOAT32 = 2 | 32 << 8 | 1 << 16


def count(number):
    return struct.pack("=Q", number)


def sized(data):
    """A frame, a text or a run of bytes."""
    return count(len(data)) + data


def items(*parts):
    return count(len(parts)) + b"".join(parts)


def present_type(shape):
    return struct.pack(f"=?IQ{len(shape)}q", True, FLOAT32, len(shape), *shape)


def result(shape, data_bytes):
    return items(present_type(shape) + sized(bytes(data_bytes)))


def damage(role=0, index=0, byte=0, tensor_bytes=28):
    return items(struct.pack("=BI?qq", role, index, False, byte, tensor_bytes))


NONE = items()


def reply(stage=0, message=NONE, results=NONE, compiled=NONE, damaged=NONE, number=1, more=b""):
    fields = struct.pack("=Bi", stage, 0) + message + sized(b"") + results + compiled + damaged
    return sized(fields + struct.pack("=?Q", False, number) + more)


def loaded(workers=1, claims=NONE):
    return sized(
        bytes(4) + sized(b"") * 8 + struct.pack("=II?", 0, workers, False) + claims + b"\0"
    )


def run_lying(frame, lie):
    Path("lie").write_bytes(lie)
    script = Path(__file__).with_name("lying_launcher.py")
    launcher = shlex.join([sys.executable, "-S", str(script), str(frame)])
    return run_unruly("c", "", "--launcher", launcher)


MALFORMED = {
    "text for a frame": b"Welcome to the cluster\n",
    "a frame of 4 GiB": count(2**32),
    "an empty frame": sized(b""),
    "bytes after the message": reply(more=b"\0"),
    "a text longer than its frame": reply(message=count(2**62)),
    "a list longer than its frame": reply(results=count(2**62)),
    "a million absent results": reply(results=count(2**20) + bytes(2**20)),
    "too many compiled types": reply(compiled=count(5000) + bytes(5000)),
    "a rank that overflows": reply(results=items(struct.pack("=?IQ", True, FLOAT32, 2**61))),
    "rank 9": reply(results=result([1] * 9, 4)),
    "compiled rank 9": reply(compiled=items(present_type([1] * 9))),
    "an unknown stage": reply(stage=3),
    "endless announcements": reply(stage=1) * 5,
    "an unknown role": reply(damaged=damage(role=6)),
    "an absurd index": reply(damaged=damage(index=2**32 - 1)),
    "an absurd place": reply(damaged=damage(byte=-(2**63))),
    "another request's reply": reply(number=0),
}
WRONG = {
    "too little data": (reply(results=result([7], 4)), "shape"),
    "too much data": (reply(results=result([7], 4000)), "shape"),
    "an overflowing shape": (reply(results=result([2**62, 2**62], 0)), "shape"),
    "no result": (reply(), "unwritten"),
    **{
        f"damage to an absent tensor of role {role}": (
            reply(results=result([7], 28), damaged=damage(role, index=9)),
            "out_of_bounds",
        )
        for role in range(5)
    },
}


@pytest.mark.parametrize("lie", MALFORMED.values(), ids=MALFORMED)
def test_a_malformed_reply_is_a_crash_of_its_case(lie):
    run = run_lying(2, lie).assert_exits(1, "malformed")
    assert outcomes(run) == ["pass", "crash", "pass", "pass"]


@pytest.mark.parametrize(("lie", "kind"), WRONG.values(), ids=WRONG)
def test_a_reply_at_odds_with_its_request_fails_its_case(lie, kind):
    run = run_lying(2, lie).assert_exits(1)
    assert [case["verdict"] for case in run.cases] == ["pass", "fail", "pass", "pass"]
    assert kind in run.cases[1]["kinds"]


@pytest.mark.parametrize(
    "lie",
    [b"Welcome to the cluster\n", count(2**32), loaded(workers=0), loaded(claims=count(2**40))],
    ids=["text", "a frame of 4 GiB", "no workers", "too many claims"],
)
def test_a_malformed_description_makes_the_device_unavailable(lie):
    run_lying(0, lie).assert_unavailable("malformed")


def test_a_well_formed_description_is_accepted():
    assert run_lying(0, loaded()).report["devices"][0]["available"]
