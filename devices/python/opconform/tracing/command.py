"""What `opconform trace` runs in the user's interpreter."""

from __future__ import annotations

import argparse
import contextlib
import runpy
import sys
import threading
import traceback
from pathlib import Path

from opconform.errors import missing_package
from opconform.tracing import output
from opconform.tracing.output import TraceError
from opconform.workload import Call, Workload

# Unlike 0 and 1, a script is unlikely to end its process with these. The harness knows them.
WRITTEN = 100
REFUSED = 102
_MOST_NAMES_SHOWN = 12


def _run_as_main(script: Path, arguments: list[str]) -> None:
    sys.argv = [str(script), *arguments]
    sys.path.insert(0, str(script.absolute().parent))
    try:
        runpy.run_path(str(script), run_name="__main__")
    except SystemExit as ending:
        if ending.code not in (None, 0):
            raise TraceError(f"{script} exited with {ending.code!r}") from None
    except Exception as error:
        own = error.__traceback__
        while own is not None and own.tb_frame.f_code.co_filename != str(script):
            own = own.tb_next
        traceback.print_exception(type(error), error, own)
        cause = traceback.format_exception_only(error)[-1].strip()
        raise TraceError(f"{script} failed: {cause}") from None


def _join_threads() -> None:
    """As the interpreter would. The idle threads of a pool end only once it has been told to."""
    with contextlib.suppress(AttributeError):
        threading._shutdown()  # type: ignore[attr-defined]


def _trace_script(given: argparse.Namespace, out: Path) -> Workload:
    if given.dim:
        raise TraceError("--dim is for ONNX files")
    try:
        compile(given.source.read_bytes(), given.source, "exec")
    except (SyntaxError, ValueError) as error:
        raise TraceError(f"{given.source} is no Python script or .onnx file: {error}") from None
    import torch

    from opconform.tracing.recorder import recording

    workload = Workload(given.name or out.stem, {"torch": torch.__version__})
    with recording(workload, out, given.with_data):
        _run_as_main(given.source, given.arguments)
        _join_threads()
    return workload


def _trace_onnx(given: argparse.Namespace, out: Path) -> Workload:
    if given.with_data or given.arguments:
        raise TraceError("an ONNX file takes no arguments, and has no activations for --with-data")
    from opconform.tracing.onnx_model import read_model

    output.check_destination(out, with_data=False)
    workload = read_model(given.source, given.name or out.stem, given.dim)
    output.write(workload, out, {})
    return workload


def _summary(workload: Workload, given: argparse.Namespace) -> str:
    mapped = [entry for entry in workload.entries if isinstance(entry.call, Call)]
    calls = sum(entry.count for entry in mapped)
    text = f"Wrote {given.out}: {calls:,} calls, {len(mapped):,} of them distinct"
    if given.with_data:
        text += f", and {sum(any(entry.recorded) for entry in mapped):,} with their tensors"
    names = sorted({entry.call.source for entry in workload.entries if entry not in mapped})
    if names:
        shown = ", ".join(ascii(name)[1:-1] for name in names[:_MOST_NAMES_SHOWN])
        more = ", ..." if len(names) > _MOST_NAMES_SHOWN else ""
        text += f"\nNot mapped, so they cannot be judged: {shown}{more}"
    return text


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--name")
    parser.add_argument("--dim", action="append", default=[])
    parser.add_argument("--with-data", action="store_true")
    parser.add_argument("--source", type=Path, required=True)
    end = sys.argv.index("--")
    given = parser.parse_args(sys.argv[1:end], argparse.Namespace(arguments=sys.argv[end + 1 :]))
    trace = _trace_onnx if given.source.suffix.lower() == ".onnx" else _trace_script
    try:
        workload = trace(given, given.out.absolute())
    except (TraceError, OSError) as error:
        print(f"{error}\nNo workload was written.", file=sys.stderr)
        return REFUSED
    except ModuleNotFoundError as error:
        print(missing_package(error.name or ""), file=sys.stderr)
        return REFUSED
    print(_summary(workload, given))
    return WRITTEN
