"""Runs one step of the check against the clock."""

import enum
import json
import shlex
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from requirements import Environment

# What a run gets, once it is told to stop, to write its report.
GRACE_SECONDS = 10


class Ending(enum.Enum):
    CONFORMS = "conforms"
    OUT_OF_TIME = "no failure in the part that ran"
    FAILS = "FAILS"
    NO_VERDICT = "NO VERDICT"


@dataclass
class Outcome:
    ending: Ending
    detail: str
    finished_shards: int = 0


@dataclass
class Runner:
    program: Path
    scratch: Path
    out: Path
    log: TextIO

    def call(self, words: list[str], environment: Environment, deadline: float) -> int | None:
        """The exit code, or None if the command was stopped before it had one of its own."""
        print("\n$ opconform", shlex.join(words), file=self.log, flush=True)
        with subprocess.Popen(
            [self.program, *words], env=environment, stdout=self.log, stderr=self.log
        ) as process:
            for stop, seconds in [
                (process.terminate, deadline - time.monotonic()),
                (process.kill, GRACE_SECONDS),
            ]:
                try:
                    process.wait(seconds)
                    break
                except subprocess.TimeoutExpired:
                    stop()
            else:
                return None
        was_interrupted = time.monotonic() >= deadline and process.returncode not in (0, 1)
        return None if was_interrupted else process.returncode

    def run_in_shards(
        self, name: str, words: list[str], shards: int, environment: Environment, deadline: float
    ) -> Outcome:
        """Each shard is spread over the ops, so a step that is cut short still has breadth."""
        codes: list[int | None] = []
        reports: list[Path] = []
        while len(codes) < shards and set(codes) <= {0, 1} and time.monotonic() < deadline:
            folder = self.scratch / name / str(len(codes))
            shard = ["--shard", f"{len(codes)}/{shards}"] if shards > 1 else []
            codes.append(
                self.call(["run", *words, *shard, "--out", str(folder)], environment, deadline)
            )
            # Merging would copy the journal, which is large.
            (folder / "cases.jsonl").unlink(missing_ok=True)
            reports += folder.glob("report.json")
        merged = self.scratch / name / "merged"
        merge = ["report", *map(str, reports), "--out", str(merged)]
        code = self.call(merge, environment, time.monotonic() + GRACE_SECONDS) if reports else None
        if not (merged / "report.json").exists():
            ending = Ending.FAILS if 1 in codes else Ending.NO_VERDICT
            return Outcome(ending, "it left no report: see log.txt")
        shutil.copy(merged / "report.json", self.out / f"{name}.json")
        return outcome_of(merged / "report.json", code, codes, shards)


def outcome_of(
    file: Path, merged_code: int | None, codes: list[int | None], shards: int
) -> Outcome:
    report = json.loads(file.read_text())
    finished = sum(code in (0, 1) for code in codes)
    counts = ", ".join(f"{n:,} {verdict}" for verdict, n in report["totals"].items() if n)
    if merged_code == 1 or 1 in codes:
        ending = Ending.FAILS
    elif merged_code == 0:
        ending = Ending.CONFORMS
    elif finished < shards and set(codes) <= {0, None} and report["totals"]["pass"] > 0:
        ending = Ending.OUT_OF_TIME
    else:
        unavailable = [device["reason"] for device in report["devices"] if not device["available"]]
        return Outcome(Ending.NO_VERDICT, "; ".join(unavailable or report["run"]["reasons"][:3]))
    part = f"; {finished} of {shards} shards finished" if finished < shards else ""
    return Outcome(ending, counts + part, finished)
