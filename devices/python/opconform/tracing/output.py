"""Writes a workload and its tensors whole or not at all, and never over a user's file."""

from __future__ import annotations

import hashlib
import json
import os
import struct
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from opconform.workload import FORMAT, Workload

_MARK = f'"format": "{FORMAT}"'.encode()
_BYTES_WITH_MARK = 200
_SAFETENSORS_DTYPES = {
    **{f"float{bits}": f"F{bits}" for bits in (16, 32, 64)},
    **{f"int{bits}": f"I{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": f"U{bits}" for bits in (8, 16, 32, 64)},
    "bool": "BOOL",
    "bfloat16": "BF16",
    "float8_e4m3fn": "F8_E4M3",
    "float8_e5m2": "F8_E5M2",
    "complex64": "C64",
}


class TraceError(Exception):
    """Why no workload was written."""


@dataclass(frozen=True)
class RecordedTensor:
    dtype: str
    shape: tuple[int, ...]
    data: bytes

    @property
    def can_be_saved(self) -> bool:
        return self.dtype in _SAFETENSORS_DTYPES

    def name(self) -> str:
        """A number that follows from the contents, so that a case id can name the tensor."""
        digest = hashlib.sha256(f"{self.dtype}{self.shape}".encode())
        digest.update(self.data)
        return str(int.from_bytes(digest.digest()[:6], "little"))


def data_file_of(out: Path) -> Path:
    return out.with_name(out.name.removesuffix(".json") + ".data.safetensors")


def _is_replaceable(file: Path) -> bool:
    if file.is_symlink() or not file.is_file():
        return not os.path.lexists(file)
    with file.open("rb") as stream:
        start = stream.read(_BYTES_WITH_MARK)
    # An empty file, as mktemp makes, holds nothing to lose.
    return not start or _MARK in start


def check_destination(out: Path, with_data: bool) -> None:
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out.parent).close()
        for file in [out, data_file_of(out)] if with_data else [out]:
            if not _is_replaceable(file):
                raise TraceError(f"{file} would be replaced, and is no workload; move it away")
    except OSError as error:
        raise TraceError(f"{out} cannot be written: {error.strerror}") from None


def _safetensors(tensors: Mapping[str, RecordedTensor]) -> list[bytes]:
    header: dict[str, object] = {"__metadata__": {"format": FORMAT}}
    end = 0
    for name, tensor in tensors.items():
        start, end = end, end + len(tensor.data)
        dtype = _SAFETENSORS_DTYPES[tensor.dtype]
        header[name] = {"dtype": dtype, "shape": tensor.shape, "data_offsets": [start, end]}
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    return [struct.pack("<Q", len(text)), text, *(tensor.data for tensor in tensors.values())]


def write(workload: Workload, out: Path, tensors: Mapping[str, RecordedTensor]) -> None:
    if not workload.entries:
        raise TraceError("no call that computes was made, so there is nothing to record")
    check_destination(out, bool(tensors))
    files: dict[Path, Iterable[bytes]] = {}
    if tensors:
        files[data_file_of(out)] = _safetensors(tensors)
    files[out] = [workload.to_text(data_file_of(out).name if tensors else "").encode()]
    try:
        with tempfile.TemporaryDirectory(dir=out.parent, prefix=".opconform-") as drafts:
            for file, pieces in files.items():
                with Path(drafts, file.name).open("wb") as stream:
                    stream.writelines(pieces)
            for file in files:
                Path(drafts, file.name).replace(file)
    except OSError as error:
        raise TraceError(f"{out} cannot be written: {error.strerror}") from None
