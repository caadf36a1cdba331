"""Runs clang-tidy on every translation unit of a build, except those that it has seen clean.

A unit is a folder or a file. clang-tidy takes long over one, so a clean result is remembered under
a hash of the preprocessed source, the configuration and the tool's version. CUDA is left to nvcc's
warnings.

Usage: tidy.py BUILD [FILE...]
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CONFIG = ROOT / ".clang-tidy"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "opconform" / "tidy"


def preprocessed(entry: dict[str, str]) -> bytes:
    """The source as the compiler sees it, the same in any checkout."""
    words = shlex.split(entry["command"])
    output = words.index("-o")
    del words[output : output + 2]
    source = subprocess.check_output([*words, "-E", "-P"], cwd=entry["directory"])
    return source.replace(bytes(ROOT), b"")


def sources(entry: dict[str, str]) -> set[Path]:
    """The files of the project that are compiled in this unit."""
    unit = Path(entry["file"])
    if unit.parent.name != "Unity":
        return {unit}
    return {Path(file) for file in re.findall(r'#include "(.*)"', unit.read_text())}


def is_clean(entry: dict[str, str], database: Path, settings: bytes) -> bool:
    marker = CACHE / hashlib.sha256(settings + preprocessed(entry)).hexdigest()
    if marker.exists():
        return True
    result = subprocess.run(
        ["clang-tidy", "-p", database, f"--config-file={CONFIG}", "--quiet", entry["file"]],
        capture_output=True,
        text=True,
        check=False,
    )
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
        return False
    marker.touch()
    return True


def main(build: str, files: list[str]) -> int:
    CACHE.mkdir(parents=True, exist_ok=True)
    settings = CONFIG.read_bytes()
    settings += subprocess.check_output(["clang-tidy", "--version"]).splitlines()[0]
    commands = json.loads((Path(build) / "compile_commands.json").read_text())
    entries = {entry["file"]: entry for entry in commands if "nvcc " not in entry["command"]}
    if files:
        chosen = {Path(file).resolve() for file in files}
        entries = {file: entry for file, entry in entries.items() if sources(entry) & chosen}
    # The kernels are compiled both ways, and clang-tidy would try every command that it finds.
    database = Path(build) / "tidy"
    database.mkdir(exist_ok=True)
    (database / "compile_commands.json").write_text(json.dumps(list(entries.values())))
    # The largest go first, so that no core idles at the end.
    units = sorted(entries.values(), key=lambda one: -sum(f.stat().st_size for f in sources(one)))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda one: is_clean(one, database, settings), units))
    print(f"clang-tidy: {sum(results)} of {len(results)} units are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
