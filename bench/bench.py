"""Measures opconform and its peers side by side, on the same cores and the same work.

Usage: bench.py BUILD [ROW...]
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import peers

ROOT = Path(__file__).resolve().parent.parent
CORES = sorted(os.sched_getaffinity(0))
SMALL_GENERATORS = ["shapes", "degenerate", "broadcasts", "layouts"]
LARGE_ELEMENTS = 4 << 20
LARGE_CASES = 16
GRADCHECK_CASES = 150
SCALING_OPS = ["add", "atan", "gather", "matmul", "softmax", "sum", "transpose", "where"]


@dataclass
class Row:
    work: str
    ours: float
    peer: float | None
    unit: str
    peer_name: str

    def __str__(self) -> str:
        peer = "" if self.peer is None else f"{self.peer:,.1f}"
        ratio = "" if self.peer is None else f"{self.ours / self.peer:.2f}"
        cells = (self.work, f"{self.ours:,.1f}", peer, self.unit, self.peer_name, ratio)
        return f"| {' | '.join(cells)} |"


@dataclass
class Bench:
    build: Path
    scratch: Path

    def opconform(self, command: str, *words: str, cores: list[int] = CORES) -> Any:
        """The command's report. Its seconds leave out loading, as the peers' leave out imports."""
        out = self.scratch / "out"
        pinned = ["taskset", "-c", ",".join(map(str, cores)), str(self.build / "bin/opconform")]
        defaults = [
            f"{option}={value}"
            for option, value in (("--device", "cpu"), ("--mode", "eager"))
            if not any(word.startswith(option) for word in words)
        ]
        subprocess.run(
            [*pinned, command, *words, *defaults, "--out", out], check=True, capture_output=True
        )
        return json.loads((out / f"{command.replace('run', 'report')}.json").read_text())

    def floor(self, *words: str) -> float:
        return float(subprocess.check_output([self.build / "bench/bare_loops", *words]))

    def small_cases(self, direction: str, *words: str) -> tuple[list[Any], float]:
        """Runs the ops that the peer has, with only the generators that make small cases."""
        specs = self.scratch / "specs"
        specs.mkdir(exist_ok=True)
        for file in (ROOT / "op_specs").glob("*/*.json"):
            if file.stem in peers.OPS:
                spec = json.loads(file.read_text()) | {"generators": SMALL_GENERATORS}
                (specs / file.name).write_text(json.dumps(spec))
        ops = [f"--op={op}" for op in peers.OPS]
        words = (f"--specs={specs}", f"--direction={direction}", *ops, *words)
        # The run that is timed writes the default journal, which lacks the cases that pass.
        self.opconform("run", *words, "--journal=all")
        lines = (self.scratch / "out/cases.jsonl").read_text().splitlines()
        report = self.opconform("run", *words)
        cases = [json.loads(line) for line in lines if "/invalid" not in line]
        return cases, report["run"]["seconds"]


def forward(bench: Bench) -> Iterator[Row]:
    cases, seconds = bench.small_cases("forward", *[f"--dtype={name}" for name in peers.DTYPES])
    peer = peers.bare_loop([peers.Call.of(case["id"]) for case in cases])
    count = len(cases)
    yield Row("small forward cases", count / seconds, count / peer, "cases/s", "bare loop")


def python(bench: Bench) -> Iterator[Row]:
    dtypes = [f"--dtype={name}" for name in peers.DTYPES]
    # A second worker would spend the whole run importing torch.
    device = ("--device=torch:probe=off", f"--python={sys.executable}", "--jobs=1")
    cases, seconds = bench.small_cases("forward", *device, *dtypes)
    peer = peers.bare_loop([peers.Call.of(case["id"]) for case in cases])
    count = len(cases)
    yield Row("small cases on torch", count / seconds, count / peer, "cases/s", "bare loop")


def graphs(bench: Bench) -> Iterator[Row]:
    words = ("--op=graph", "--dtype=float32", "--direction=forward", "--mode=graph")
    report = bench.opconform("run", *words)
    rate = sum(report["totals"].values()) / report["run"]["seconds"]
    yield Row("generated graphs", rate, None, "graphs/s", "none")


def gradient(bench: Bench) -> Iterator[Row]:
    cases, seconds = bench.small_cases("backward", "--dtype=float64")
    calls = [peers.Call.of(case["id"]) for case in cases if case.get("numeric_gradient")]
    calls.sort(key=str)
    sample = calls[:: max(len(calls) // GRADCHECK_CASES, 1)]
    peer = len(sample) / peers.gradcheck(sample)
    yield Row("gradient cases", len(calls) / seconds, peer, "cases/s", "gradcheck")


def large(bench: Bench) -> Iterator[Row]:
    ids = [f"atan/float32/forward/x={LARGE_ELEMENTS}:draw{i + 1}" for i in range(LARGE_CASES)]
    seconds = bench.opconform("run", *[f"--case={one}" for one in ids])["run"]["seconds"]
    peer = peers.bare_loop([peers.Call.of(one) for one in ids])
    millions = LARGE_CASES * LARGE_ELEMENTS / 1e6
    yield Row("atan on 4M", millions / seconds, millions / peer, "M elements/s", "bare loop")


def contractions(bench: Bench) -> Iterator[Row]:
    for case in (
        "matmul/float32/forward/x=512x512/y=512x512",
        "conv2d/float32/forward/x=2x64x56x56/weight=64x64x3x3",
    ):
        call = peers.Call.of(case)
        ours = 1 / bench.floor("reference", str(ROOT / "op_specs"), case)
        peer = 1 / peers.value_and_magnitude(call)
        yield Row(f"{call.op} reference", ours, peer, "calls/s", "float64 torch, one core")


def huge(bench: Bench) -> Iterator[Row]:
    case = "matmul/bfloat16/forward/x=4096x4096/y=4096x4096"
    ours = 1 / bench.floor("judging", str(ROOT / "op_specs"), case)
    peer = 1 / peers.square_product(4096)
    yield Row("matmul of 4,096 cubed", ours, peer, "calls/s", "float64 torch, one core")


def sweep(bench: Bench) -> Iterator[Row]:
    millions = 2**32 / 1e6
    ours = millions / bench.opconform("sweep", "atan")["run"]["seconds"]
    floor = millions / bench.floor("atan", str(len(CORES)))
    yield Row("sweep atan", ours, floor, "M inputs/s", "kernel and reference alone")
    yield Row("sweep atan", ours, peers.numpy_sweep() / 1e6, "M inputs/s", "NumPy, one core")


def scaling(bench: Bench) -> Iterator[Row]:
    def rate(cores: list[int]) -> float:
        report = bench.opconform("run", *[f"--op={op}" for op in SCALING_OPS], cores=cores)
        return float(sum(report["totals"].values()) / report["run"]["seconds"])

    yield Row("two jobs", rate(CORES[:2]), rate(CORES[:1]), "cases/s", "one job on one core")


def main(build: str, chosen: list[str]) -> int:
    measures: list[Callable[[Bench], Iterator[Row]]]
    measures = [forward, python, graphs, gradient, large, contractions, huge, sweep, scaling]
    by_name = {measure.__name__: measure for measure in measures}
    if unknown := set(chosen) - set(by_name):
        print(f"unknown row {min(unknown)}; expected some of: {' '.join(by_name)}", file=sys.stderr)
        return 2
    print(f"{len(CORES)} cores, {peers.versions()}\n")
    print("| work | opconform | peer | unit | the peer | ratio |")
    print("| --- | ---: | ---: | --- | --- | ---: |")
    with tempfile.TemporaryDirectory() as scratch:
        for name in chosen or by_name:
            for row in by_name[name](Bench(Path(build), Path(scratch))):
                print(row, flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
