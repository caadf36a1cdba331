"""Reads a problem as KernelBench writes it: Model, ModelNew, get_inputs and get_init_inputs."""

from __future__ import annotations

import functools
import importlib.util
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import torch


@functools.cache
def _load(file: Path, _modified: int) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"opconform_problem_{file.stem}", file)
    if spec is None or spec.loader is None:
        raise ValueError(f"{file} is no Python file")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    sys.path.insert(0, str(file.parent))
    spec.loader.exec_module(module)
    return module


def _defined(file: Path, name: str, fallback: Any = None) -> Any:
    found = getattr(_load(file, file.stat().st_mtime_ns), name, fallback)
    if found is None:
        raise ValueError(f"{file} defines no {name}")
    return found


class Solution(torch.nn.Module):
    """ModelNew, which each process builds from its file: it may hold code that was compiled."""

    def __init__(self, file: Path, settings: list[Any], device: str) -> None:
        super().__init__()
        self._recipe = file, settings, device
        self.model = _defined(file, "ModelNew")(*settings).to(device)

    def forward(self, *inputs: Any) -> Any:
        return self.model(*inputs)

    def __reduce__(self) -> Any:
        return Solution, self._recipe


class Problem(torch.nn.Module):
    """Model, with its state named as in a Solution."""

    def __init__(self, file: Path) -> None:
        super().__init__()
        self.settings = list(_defined(file, "get_init_inputs", list)())
        self.model = _defined(file, "Model")(*self.settings)
        # The examples may take gigabytes, and only their shapes are needed.
        with torch.device("meta"):
            self.inputs = tuple(_defined(file, "get_inputs")())

    def forward(self, *inputs: Any) -> Any:
        return self.model(*inputs)
