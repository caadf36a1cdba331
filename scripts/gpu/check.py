#!/usr/bin/env python3
"""Checks the cuda device and PyTorch on this machine's GPU, in a fixed time and with no network."""

import argparse
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from requirements import (
    DEVICES,
    Environment,
    MissingError,
    compute_sanitizer,
    environment_for,
    package_folders,
    toolkit_folders,
    with_library_folder,
)
from steps import GRACE_SECONDS, Ending, Outcome, Runner

BUNDLE = Path(__file__).resolve().parent
PROGRAM = BUNDLE / "bin/opconform"
STANDARD = "cuda-standard"


class Check:
    def __init__(self, options: argparse.Namespace, runner: Runner, environment: Environment):
        self.options = options
        self.runner = runner
        self.environment = environment
        self.roots = toolkit_folders() + package_folders(options.python)
        self.selection = ["--op", options.op]

    def on_cuda(self, name: str, words: list[str], shards: int, deadline: float) -> Outcome:
        plugin = self.options.cuda_plugin
        environment = environment_for(plugin, self.environment, self.roots)
        words = ["--device", str(plugin), *self.selection, *words]
        return self.runner.run_in_shards(name, words, shards, environment, deadline)

    def smoke(self, name: str, deadline: float) -> Outcome:
        return self.on_cuda(name, ["--tier", "smoke"], 2, deadline)

    def sanitized(self, name: str, deadline: float) -> Outcome:
        # Its messages must go to files, since a worker talks through its standard output.
        logs = self.runner.scratch / "sanitizer"
        logs.mkdir()
        launcher = [compute_sanitizer(self.roots), "--log-file", str(logs / "%p.log")]
        launcher += ["--track-stream-ordered-races", "all", "--require-cuda-init", "no"]
        words = ["--tier", "smoke", "--timeout", "60", "--launcher", shlex.join(launcher)]
        outcome = self.on_cuda(name, words, 4, deadline)
        text = "".join(log.read_text(errors="replace") for log in sorted(logs.iterdir()))
        print(f"\ncompute-sanitizer:\n{text[:200_000]}", file=self.runner.log, flush=True)
        # A worker that is stopped leaves its errors, but no summary of them.
        has_errors = re.search(r"ERROR SUMMARY: [1-9]|Saved host backtrace", text)
        if has_errors and outcome.ending != Ending.NO_VERDICT:
            return Outcome(Ending.FAILS, f"the sanitizer's errors are in log.txt; {outcome.detail}")
        return outcome

    def torch(self, name: str, deadline: float) -> Outcome:
        words = ["--device", f"torch:device={self.options.torch_device}", *self.selection]
        words += ["--python", self.options.python, "--tier", "smoke"]
        return self.runner.run_in_shards(name, words, 2, self.environment, deadline)

    def standard(self, name: str, deadline: float) -> Outcome:
        return self.on_cuda(name, [], 16, deadline)

    def run(self, end: float) -> dict[str, Outcome]:
        # Steps take turns, since processes that share a GPU slow each other down. Each may use
        # this share of the time that is left.
        steps: list[tuple[str, Callable[[str, float], Outcome], float]] = [
            ("cuda-smoke", self.smoke, 0.2),
            ("cuda-sanitizer", self.sanitized, 0.3),
            ("torch-smoke", self.torch, 0.55),
            (STANDARD, self.standard, 1),
        ]
        outcomes = {}
        for name, step, share in steps:
            now = time.monotonic()
            try:
                outcomes[name] = step(name, now + share * (end - now))
            except MissingError as missing:
                outcomes[name] = Outcome(Ending.NO_VERDICT, str(missing))
            line = f"{name:15} {outcomes[name].ending.value}: {outcomes[name].detail}"
            print(line, flush=True)
            with (self.runner.out / "summary.txt").open("a") as summary:
                print(line, file=summary)
        return outcomes


def exit_code(outcomes: dict[str, Outcome]) -> int:
    if any(outcome.ending == Ending.FAILS for outcome in outcomes.values()):
        return 1
    enough = [
        outcome.ending == Ending.CONFORMS or (name == STANDARD and outcome.finished_shards > 0)
        for name, outcome in outcomes.items()
    ]
    return 0 if all(enough) else 3


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("--out", type=Path, default="gpu-results", help="a new or empty folder")
    add("--minutes", type=float, default=9, help="the time for all steps")
    add("--op", default="*", help="only these ops, as for opconform run")
    add("--python", default=sys.executable, help="the interpreter that has PyTorch")
    add("--torch-device", default="cuda", help="where PyTorch's tensors live")
    add(
        "--cuda-plugin", type=Path, default=BUNDLE / DEVICES / "cuda.so", help="such as cuda_sim.so"
    )
    options = parser.parse_args()
    if not 0.75 <= options.minutes <= 24 * 60:
        parser.error("--minutes must be from 0.75 to 1440")
    if not options.cuda_plugin.is_file():
        parser.error(f"{options.cuda_plugin}: no such plugin file")
    try:
        options.out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(f"--out: {error}")
    if any(options.out.iterdir()):
        parser.error(f"{options.out} is not empty: give another folder with --out")
    return options


def main() -> int:
    start = time.monotonic()
    options = read_options()
    environment = with_library_folder(os.environ, BUNDLE / "lib")
    version = subprocess.run([PROGRAM, "--version"], env=environment, check=False)
    if version.returncode != 0:
        print("The program does not start here: build the bundle on a system like this one")
        return 3
    with tempfile.TemporaryDirectory() as scratch, (options.out / "log.txt").open("w") as log:
        runner = Runner(PROGRAM, Path(scratch), options.out, log)
        # The last step still has to stop, and its shards to be merged.
        end = start + 60 * options.minutes - 3 * GRACE_SECONDS
        outcomes = Check(options, runner, environment).run(end)
    print(f"Bring back {options.out}, after {time.monotonic() - start:.0f} s")
    return exit_code(outcomes)


if __name__ == "__main__":
    sys.exit(main())
