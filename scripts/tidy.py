"""Runs clang-tidy on every C and C++ file of a build, except those that it has seen clean.

clang-tidy takes seconds per file, so a clean result is remembered under a hash of the preprocessed
source, the configuration and the tool's version. CUDA files are left to nvcc's warnings.

Usage: tidy.py BUILD [FILE...]
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "opconform" / "tidy"


def preprocessed(entry: dict[str, str]) -> bytes:
    """The source as the compiler sees it, the same in any checkout."""
    words = shlex.split(entry["command"])
    output = words.index("-o")
    del words[output : output + 2]
    source = subprocess.check_output([*words, "-E", "-P"], cwd=entry["directory"])
    return source.replace(bytes(ROOT), b"")


def is_clean(entry: dict[str, str], database: Path, settings: bytes) -> bool:
    marker = CACHE / hashlib.sha256(settings + preprocessed(entry)).hexdigest()
    if marker.exists():
        return True
    result = subprocess.run(
        ["clang-tidy", "-p", database, "--quiet", entry["file"]],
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
    settings = (ROOT / ".clang-tidy").read_bytes()
    settings += subprocess.check_output(["clang-tidy", "--version"]).splitlines()[0]
    commands = json.loads((Path(build) / "compile_commands.json").read_text())
    entries = {entry["file"]: entry for entry in commands if "nvcc " not in entry["command"]}
    if files:
        chosen = {Path(file).resolve() for file in files}
        entries = {file: entry for file, entry in entries.items() if Path(file) in chosen}
    # The kernels are compiled both ways, and clang-tidy would try every command that it finds.
    database = Path(build) / "tidy"
    database.mkdir(exist_ok=True)
    (database / "compile_commands.json").write_text(json.dumps(list(entries.values())))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda one: is_clean(one, database, settings), entries.values()))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
