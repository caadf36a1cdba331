"""The functions that users call. docs/check.md is their manual."""

from __future__ import annotations

import json
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from opconform.checking.job import Job, Registration
from opconform.checking.named_op import registration_for
from opconform.checking.report import Report, run_job
from opconform.claim import ClaimKeywords

File = str | os.PathLike[str]

run_options: dict[str, Any] = {}
"""The tier, seed and budget that pytest's command line gave. They replace those of a call."""

_OF_THE_DEVICE = ("dense", "layouts", "alignment", "workers", "allow_fallback")


def _name_of(function: Any) -> str:
    is_file = isinstance(function, str | os.PathLike)
    own = Path(function).stem if is_file else getattr(function, "__name__", type(function).__name__)
    return re.sub(r"\W", "_", own.strip("<>"), flags=re.ASCII)


def _dtype_names(dtypes: Any) -> list[str]:
    def name(dtype: Any) -> str:
        is_named = isinstance(dtype, str) or str(dtype).startswith("torch.")
        return str(dtype).removeprefix("torch.") if is_named else np.dtype(dtype).name

    if isinstance(dtypes, str):
        return dtypes.replace(",", " ").split()
    return list(map(name, dtypes if isinstance(dtypes, Iterable) else [dtypes] * bool(dtypes)))


def _add_reference(job: Job, given: Registration, reference: Any, inputs: Any) -> None:
    import torch

    from opconform.checking import kernelbench
    from opconform.checking.reference import add_registrations

    if isinstance(given.function, str | os.PathLike):
        job.torch_device = job.torch_device or ("cuda" if torch.cuda.is_available() else "cpu")
        job.device_keywords.setdefault("dense", True)
        reference = kernelbench.Problem(Path(reference or given.function).absolute())
        file = Path(given.function).absolute()
        given = replace(
            given, function=kernelbench.Solution(file, reference.settings, job.torch_device)
        )
        inputs = inputs or [reference.inputs]
    if isinstance(inputs, tuple | torch.Tensor):
        is_one = isinstance(inputs, torch.Tensor) or not all(isinstance(x, tuple) for x in inputs)
        inputs = [inputs] if is_one else inputs
    examples = [one if isinstance(one, tuple | list) else (one,) for one in inputs or ()]
    tensors = [x for example in examples for x in example if isinstance(x, torch.Tensor)]
    if not tensors:
        raise TypeError("a reference needs examples with torch tensors, as in inputs=[(x, weight)]")
    job.torch_device = job.torch_device or ("cpu" if tensors[0].is_meta else str(tensors[0].device))
    add_registrations(job, replace(given, op=f"traced_{job.name}"), reference, examples)


def _show_in_notebook(report: Report) -> None:
    shell = "IPython" in sys.modules and sys.modules["IPython"].get_ipython()
    if hasattr(shell, "kernel"):
        sys.modules["IPython.display"].display(report)


def _run(job: Job, settings: Mapping[str, Any]) -> Report:
    """After a failure the folder stays, since the replay commands need it."""
    folder = Path(tempfile.mkdtemp(prefix="opconform-"))
    given = {name: value for name, value in settings.items() if value is not None}
    options = [word for name, value in given.items() for word in (f"--{name}", value)]
    is_kept = False
    try:
        report = run_job(job, folder, options)
        is_kept = not report.passed
    finally:
        if not is_kept:
            shutil.rmtree(folder)
    of_the_folder = r"(?m)^(Report|to run the same cases again): .*\n"
    return report if is_kept else replace(report, text=re.sub(of_the_folder, "", report.text))


def _save_specs(specs: Sequence[Mapping[str, Any]], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for spec in specs:
        file = folder / f"{spec['name']}.json"
        if file.exists() and spec["summary"] not in file.read_text(errors="replace"):
            raise FileExistsError(f"{file} would be replaced, but is no traced spec")
        file.write_text(json.dumps(spec, indent=1) + "\n")


def check(
    function: Callable[..., Any] | File,
    op: str | None = None,
    *,
    reference: Callable[..., Any] | File | None = None,
    inputs: Any = None,
    dtypes: Any = None,
    backward: Callable[..., Any] | bool = False,
    device: Any = None,
    tier: str | None = None,
    seed: int | str | None = None,
    budget: float | str | None = None,
    diagnose: float | str | None = None,
    known: File | None = None,
    save_spec: File | None = None,
    **keywords: Any,
) -> Report:
    """Judges a function as the op of this name, or against a PyTorch `reference` with `inputs`.

    Raises AssertionError with the findings, unless it conforms. Other keywords are those of a
    registration, and `dense`, `layouts`, `alignment`, `workers` and `allow_fallback`.
    """
    __tracebackhide__ = True
    of_device = {name: keywords.pop(name) for name in _OF_THE_DEVICE if name in keywords}
    job = Job(_name_of(function), None if device is None else str(device), of_device)
    given = Registration(op or "", _dtype_names(dtypes), function, backward, keywords)  # type: ignore[arg-type]
    if unknown := keywords.keys() - ClaimKeywords.__annotations__.keys():
        raise TypeError(f"check takes no keyword {min(unknown)}")
    if (op is None) == (reference is None and callable(function)):
        raise TypeError("check takes either the name of an op, or reference= with inputs=")
    if op is None:
        _add_reference(job, given, reference, inputs)
    elif backward is True and device is None:
        raise TypeError("backward=True needs autograd, so give device=; or else give a function")
    else:
        job.registrations.append(
            registration_for(replace(given, dtypes=given.dtypes or ["float32"]))
        )
    if save_spec is not None:
        _save_specs(job.specs, Path(save_spec))
    settings = {"tier": tier, "seed": seed, "budget": budget, "diagnose": diagnose, "known": known}
    report = _run(job, settings | run_options)
    if not report.passed:
        _show_in_notebook(report)
        raise AssertionError(f"{job.name} does not pass\n\n{report}")
    return report


def as_tests(
    function: Callable[..., Any] | Mapping[str, Callable[..., Any]] | File,
    op: str | None = None,
    *,
    dtypes: Any = None,
    **keywords: Any,
) -> Callable[..., None]:
    """A pytest function that calls `check` once for each op and dtype. Assign it to `test_NAME`."""
    import pytest

    functions: Mapping[Any, Any] = function if isinstance(function, Mapping) else {op: function}
    each_dtype: Sequence[str | None] = _dtype_names(dtypes) or [None]
    cells = [
        pytest.param(name, dtype, id="-".join(filter(None, [name or _name_of(function), dtype])))
        for name in functions
        for dtype in each_dtype
    ]

    @pytest.mark.parametrize(("op", "dtype"), cells)
    def test(op: str | None, dtype: str | None) -> None:
        __tracebackhide__ = True
        check(functions[op], op, dtypes=dtype, **keywords)

    return test
