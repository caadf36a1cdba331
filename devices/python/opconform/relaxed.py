"""Which cells of a framework's device declare which relaxations."""

from __future__ import annotations

import fnmatch
from collections.abc import Collection
from dataclasses import dataclass

from opconform import dtypes
from opconform.errors import InvalidOption
from opconform.settings import parse_list

BOTH = "forward backward"
HALVES = "float16 bfloat16"
FLOATS = f"{HALVES} float32 float64"
EVERY_DTYPE = " ".join(dtypes.ALL)
CONVOLUTIONS = "conv1d conv2d conv3d conv_transpose1d conv_transpose2d conv_transpose3d"


@dataclass(frozen=True)
class RelaxedCells:
    """A relaxation, and the cells that declare it. Names are separated by spaces."""

    relaxation: str
    directions: str
    dtypes: str
    ops: str

    def covers(self, direction: str, dtype: str, op: str) -> bool:
        return (
            direction in self.directions.split()
            and dtype in self.dtypes.split()
            # An extension shares the kernels of its base.
            and not {op, op.partition(".")[0]}.isdisjoint(self.ops.split())
        )


# On a GPU, both frameworks add into these gradients with atomics, in the tensor's dtype.
_ATOMIC_GRADIENTS = """
    gather gather_nd take_along_axis put_along_axis embedding pad max_pool3d avg_pool3d
    adaptive_avg_pool2d interpolate grid_sample embedding_bag repeat_interleave"""

GPU_KERNELS = [
    # cuDNN picks the algorithm, which may be Winograd's, the FFT, or one with atomics.
    RelaxedCells("fast_convolution", BOTH, FLOATS, CONVOLUTIONS),
    RelaxedCells("nondeterministic", BOTH, FLOATS, CONVOLUTIONS),
    RelaxedCells("nondeterministic", "backward", FLOATS, f"{_ATOMIC_GRADIENTS} attention"),
    RelaxedCells("narrow_accumulate", "backward", HALVES, _ATOMIC_GRADIENTS),
    # Threads race for an index that occurs twice, whatever the dtype.
    RelaxedCells("nondeterministic", "forward", EVERY_DTYPE, "put_along_axis"),
    RelaxedCells("narrow_accumulate", "forward", HALVES, "put_along_axis scatter_nd_add"),
    # CUB's scan groups its terms by which blocks happen to have finished.
    RelaxedCells("nondeterministic", BOTH, FLOATS, "cumsum cumprod"),
    RelaxedCells("narrow_probabilities", BOTH, HALVES, "attention"),
]


def parse_relaxed(given: dict[str, str], key: str, ops: Collection[str]) -> list[RelaxedCells]:
    """An option such as `relaxations=flush_subnormals+matmul_tf32:matmul:conv*`."""
    rows = []
    for item in parse_list(given, key):
        relaxation, *patterns = item.split(":")
        matches = {pattern: fnmatch.filter(ops, pattern) for pattern in patterns or ["*"]}
        if not relaxation.isidentifier() or not all(matches.values()):
            raise InvalidOption(
                f"{key} lists relaxations, each with the ops that it is for, if not for all, as in "
                f'{key}=flush_subnormals+matmul_tf32:matmul:conv*; found "{item}"'
            )
        names = " ".join(op for matched in matches.values() for op in matched)
        rows.append(RelaxedCells(relaxation, BOTH, EVERY_DTYPE, names))
    return rows


def allows_tf32(rows: Collection[RelaxedCells], op: str) -> bool:
    return any(
        row.relaxation == "matmul_tf32" and row.covers("forward", "float32", op) for row in rows
    )
