"""PyTorch's product of float8 matrices."""

from __future__ import annotations

import torch
from torch import Tensor

from opconform.claim import Function
from opconform.dtypes import framework_dtype
from opconform.errors import Unsupported


def scaled_matmul(
    a: Tensor,
    b: Tensor,
    a_scale: Tensor,
    b_scale: Tensor,
    bias: Tensor | None,
    tensor_scale: Tensor | None,
    a_block: list[int],
    b_block: list[int],
    to: str,
) -> Tensor:
    if not a.is_floating_point():
        raise NotImplementedError("_scaled_mm takes only floats")
    dtype = framework_dtype(torch, to)
    if tensor_scale is not None or (bias is not None and bias.dtype != dtype):
        raise Unsupported("_scaled_mm takes no tensor_scale, and a bias only in the result's dtype")
    if (a_block, b_block) not in (([0, 0], [0, 0]), ([1, 0], [0, 1])):
        raise Unsupported("only scales by tensor, or by row and column, are translated")
    by_columns = b.t().contiguous().t()
    # contiguous() would keep any stride of an axis whose extent is 1.
    a_scale, b_scale = (x.clone(memory_format=torch.contiguous_format) for x in (a_scale, b_scale))
    return torch._scaled_mm(a.contiguous(), by_columns, a_scale, b_scale, bias, out_dtype=dtype)


OPS: dict[str, Function] = {"scaled_matmul": scaled_matmul}
