"""Makes the bundle for a GPU machine from a finished build.

Usage: bundle.py BUILD BUNDLE
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from requirements import DEVICES, shared_libraries

MOST_MEBIBYTES = 60
DEVICE_FILES = {"cuda.so", "torch.py", "torch.known.json"}
# The C and C++ runtimes must be the machine's own, since its PyTorch may need newer ones.
CARRIED_LIBRARIES = ("libfmt.", "libminizip.", "libtcmalloc")


def fill(bundle: Path, build: Path) -> None:
    install = ["cmake", "--install", str(build), "--strip", "--prefix", str(bundle)]
    subprocess.run(install, check=True, stdout=subprocess.DEVNULL)
    for file in (bundle / DEVICES).iterdir():
        if file.name not in DEVICE_FILES:
            file.unlink()
    for name, path in shared_libraries(bundle / "bin/opconform", {}).items():
        if path and name.startswith(CARRIED_LIBRARIES):
            shutil.copy(path, bundle / "lib" / name)
    here = Path(__file__).parent
    shutil.copy(here / "check.py", bundle / "check")
    for module in ("requirements.py", "steps.py"):
        shutil.copy(here / module, bundle)


def main(build: Path, bundle: Path) -> None:
    if not (build / DEVICES / "cuda.so").exists():
        sys.exit("The cuda device was not built: it needs nvcc and cuBLAS, from CUDA 12 or later")
    with tempfile.TemporaryDirectory() as scratch:
        fill(Path(scratch), build)
        size = sum(file.stat().st_size for file in Path(scratch).rglob("*")) / 2**20
        if size >= MOST_MEBIBYTES:
            sys.exit(
                f"The bundle would take {size:.0f} MiB, and the limit is {MOST_MEBIBYTES}: "
                "name fewer GPUs in CMAKE_CUDA_ARCHITECTURES"
            )
        # Results of an earlier check may lie in the folder, so it is not emptied.
        Path(scratch).chmod(0o755)
        shutil.copytree(scratch, bundle, dirs_exist_ok=True)
    print(f"{bundle}: {size:.0f} MiB. Copy it to the GPU machine, and run its `check` there.")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
