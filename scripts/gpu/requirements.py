"""Finds what the bundle needs on the machine where it runs."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

DEVICES = "lib/opconform/devices"

Environment = Mapping[str, str]


class MissingError(Exception):
    """Its text names what the machine lacks."""


def with_library_folder(environment: Environment, folder: Path) -> Environment:
    folders = [str(folder), environment.get("LD_LIBRARY_PATH")]
    return {**environment, "LD_LIBRARY_PATH": os.pathsep.join(filter(None, folders))}


def shared_libraries(binary: Path, environment: Environment) -> dict[str, Path | None]:
    """Each library that the file needs, and where the loader finds it."""
    listing = subprocess.run(
        ["ldd", binary], env=environment or None, capture_output=True, text=True, check=False
    )
    return {
        name: Path(place) if place else None
        for name, place in re.findall(r"(\S+) => (?:not found|(.+) \(0x)", listing.stdout)
    }


def toolkit_folders() -> list[Path]:
    named = [Path(os.environ[name]) for name in ("CUDA_HOME", "CUDA_PATH") if name in os.environ]
    beside_nvcc = [Path(nvcc).resolve().parents[1] for nvcc in filter(None, [shutil.which("nvcc")])]
    return [*named, *beside_nvcc, *sorted(Path("/usr/local").glob("cuda*")), Path("/opt/cuda")]


def package_folders(python: str) -> list[Path]:
    """Where that interpreter's packages keep NVIDIA's files. PyTorch's cuBLAS is among them."""
    if shutil.which(python) is None:
        return []
    search_path = subprocess.run(
        [python, "-c", "import sys; print(*sys.path, sep='\\n')"],
        capture_output=True,
        text=True,
        check=False,
    )
    return [
        folder
        for line in filter(None, search_path.stdout.splitlines())
        for pattern in ("nvidia/*", "torch")
        for folder in sorted(Path(line).glob(pattern))
    ]


def environment_for(plugin: Path, environment: Environment, roots: list[Path]) -> Environment:
    """Adds the folders of the libraries that the loader would not find by itself."""
    tried: set[str] = set()
    while True:
        libraries = shared_libraries(plugin, environment)
        name = next((name for name, path in libraries.items() if path is None), None)
        if name is None:
            return environment
        places = [root / folder / name for root in roots for folder in ("lib64", "lib")]
        found = next((place for place in places if place.exists()), None)
        if found is None or name in tried:
            raise MissingError(
                f"{name} is in no CUDA toolkit or Python package here: "
                "put its folder in LD_LIBRARY_PATH"
            )
        tried.add(name)
        environment = with_library_folder(environment, found.parent)


def compute_sanitizer(roots: list[Path]) -> str:
    folders = [*os.get_exec_path(), *(str(root / "bin") for root in roots)]
    found = shutil.which("compute-sanitizer", path=os.pathsep.join(folders))
    if found is None:
        raise MissingError("compute-sanitizer is not in PATH, a CUDA toolkit or a Python package")
    return found
