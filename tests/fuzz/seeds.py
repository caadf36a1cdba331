"""Writes a seed corpus for each fuzz target, from the project's files and the program's output.

Usage: seeds.py BUILD FOLDER
"""

import hashlib
import io
import json
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(sys.argv[1]).resolve()
FLAWED = BUILD / "tests/plugins/flawed.so"

REQUIREMENTS = b"""{"format": "opconform-require", "version": 1, "entries": [
  {"op": ["matmul", "conv*"], "dtype": "float32", "direction": "forward", "mode": "graph"}]}"""
# Among them are results that are positions, or whose shape depends on the data.
JUDGED_CASES = [
    (f"{FLAWED}:bug=overrun", "atan/float32/forward/x=3/again"),
    (FLAWED, "atan/float32/backward/x=2x2"),
    (BUILD / "tests/plugins/contract.so", "add/float32/forward/x=2/y=2"),
    ("faulty", "sort/float32/forward/x=2x3:few"),
    ("faulty", "topk/float16/forward/x=5:few/k=2"),
    ("faulty", "argmax/int32/forward/x=2x3:few"),
    ("faulty", "nonzero/float32/forward/x=2x3:sparse"),
    ("faulty", "max/float32/backward/x=2x3:few"),
]


def opconform(*words: object, cwd: str | None = None) -> bytes:
    command = [str(word) for word in (BUILD / "bin/opconform", *words)]
    result = subprocess.run(command, cwd=cwd, stdout=subprocess.PIPE, check=False)
    if result.returncode == 2:
        sys.exit(f"refused: {' '.join(command)}")
    return result.stdout


def worker_stream(device: object, case: str) -> tuple[bytes, bytes]:
    """What a worker sends: its first frame, and the rest."""
    with tempfile.TemporaryDirectory() as folder:
        recorder = """sh -c '"$0" | tee stream$$'"""
        opconform("run", "--device", device, "--case", case, "--launcher", recorder, cwd=folder)
        stream = min(Path(folder).glob("stream*"), key=lambda f: f.stat().st_mtime).read_bytes()
    end = 8 + int.from_bytes(stream[:8], "little")
    return stream[:end], stream[end:]


def case_ids() -> Iterator[bytes]:
    """Most have one number at an extreme, which changing bytes rarely reaches."""
    extremes = [b"%d" % n for n in (0, -1, 2**31 - 1, 2**62, 2**63 - 1, -(2**63))]
    chance = random.Random(0)
    for case in opconform("list", "cases", "--tier", "smoke", "--dtype", "float32").split()[::10]:
        numbers = list(re.finditer(rb"(?<=[=,x])-?[0-9.]+", case))
        if numbers and len(case) < 200:
            number = chance.choice(numbers[-3:])
            yield case[: number.start()] + chance.choice(extremes) + case[number.end() :]
            if chance.random() < 0.25:
                yield case


def arrays() -> Iterator[bytes]:
    for index, dtype in enumerate(["<f4", ">f8", "<f2", "?", ">i8", "u1", "V2"]):
        for shape in [(), (0, 3), (2, 3)]:
            file = io.BytesIO()
            array = np.ones(shape, dtype, order="CF"[index % 2])
            np.lib.format.write_array(file, array, version=(1 + index % 3, 0))
            yield file.getvalue()


def shortened(value: object) -> object:
    """Small inputs are tried far more often."""
    if isinstance(value, dict):
        return {key: shortened(item) for key, item in value.items()}
    return [shortened(item) for item in value[:4]] if isinstance(value, list) else value


def reports() -> Iterator[bytes]:
    smoke = ("run", "--tier", "smoke", "--op", "atan")
    for words in [smoke, (*smoke, "--shard", "0/2"), ("sweep", "atan", "--shard", "0/4096")]:
        with tempfile.TemporaryDirectory() as folder:
            opconform(*words, "--device", f"{FLAWED}:bug=value", "--out", folder)
            report = Path(folder, "report.json" if words[0] == "run" else "sweep.json")
            yield json.dumps(shortened(json.loads(report.read_text()))).encode()


def known_failures() -> Iterator[bytes]:
    known = json.loads((SOURCE / "devices/cpu/known.json").read_text())
    return (json.dumps(known | {"entries": [entry]}).encode() for entry in known["entries"])


def files(*patterns: str) -> list[bytes]:
    return [file.read_bytes() for pattern in patterns for file in SOURCE.glob(pattern)]


def main(corpus: Path) -> None:
    streams = {case: worker_stream(device, case) for device, case in JUDGED_CASES}
    seeds = {
        "case_id": list(case_ids()),
        "entries": [REQUIREMENTS, *known_failures()],
        "loaded": [loaded for loaded, _ in streams.values() if len(loaded) < 4096],
        "npy": list(arrays()),
        "reply": [f"{case}\n".encode() + replies for case, (_, replies) in streams.items()],
        "report": [*reports(), *files("tests/python/stored/*/run/report.json")],
        "spec": files("op_specs/*/*.json", "examples/fused_ops/*.json"),
        "workload": files("workloads/models/*-base.json", "workloads/models/*-decode.json"),
    }
    for target, contents in seeds.items():
        (corpus / target).mkdir(parents=True, exist_ok=True)
        for seed in contents:
            (corpus / target / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


if __name__ == "__main__":
    main(Path(sys.argv[2]))
