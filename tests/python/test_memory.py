"""What a run does where memory is short."""

import os
import resource

import pytest
from runs import call

HUGE = "abs/int8/forward/x=4x1024/stacked=1048577"


@pytest.mark.skipif("OPCONFORM_SANITIZED" in os.environ, reason="ASan needs its address space")
def test_a_huge_case_is_skipped_with_its_reason(tmp_path):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))

    words = ("run", "--device", "faulty", "--case", HUGE, "--jobs", "1")
    run = call(*words, out=tmp_path, preexec_fn=cap)
    (case,) = run.cases
    assert (run.status, case["verdict"]) == (3, "skipped")
    assert case["message"] == "it needs 16.0 GiB of memory, and this run may use 4.0"
