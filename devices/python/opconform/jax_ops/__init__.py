"""JAX's function for each op, with only its arguments translated.

NotImplementedError makes a case unsupported: the function has no way to express that call.
"""

from __future__ import annotations

from opconform.claim import Function
from opconform.jax_ops import draws, elementwise, indexing, network, reduction, shape, windows

FUNCTIONS: dict[str, Function] = {
    **elementwise.OPS,
    **reduction.OPS,
    **shape.OPS,
    **indexing.OPS,
    **network.OPS,
    **windows.OPS,
    **draws.OPS,
}
