"""The extensions that PyTorch has a function for."""

from __future__ import annotations

import math

import torch
from torch import Tensor

from opconform.axes import Ints, distinct_axes, extents_from
from opconform.claim import Function
from opconform.torch_ops import indexing, network, reduction


def bottom_right_attention(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    mask: Tensor | None,
    causal: bool,
    scale: float | None,
    bottom_right: bool,
) -> Tensor:
    queries, keys = q.size(-2), k.size(-2)
    if not (causal and bottom_right) or queries == keys:
        return network.attention(q, k, v, mask, causal, scale)
    if mask is None and 0 < queries < keys and not torch.compiler.is_compiling():
        # Importing this takes seconds.
        from torch.nn.attention.bias import causal_lower_right

        return network.attention(q, k, v, causal_lower_right(queries, keys), False, scale)
    # That bias takes no mask beside it and no query that sees nothing, and Dynamo cannot make it.
    visible = torch.ones(queries, keys, dtype=torch.bool, device=q.device).tril(keys - queries)
    if mask is not None:
        visible = mask & visible if mask.dtype == torch.bool else mask.where(visible, -math.inf)
    return network.attention(q, k, v, visible, False, scale)


def _with_wide_statistics(outputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
    if outputs[-1].element_size() < 4:
        raise NotImplementedError("the statistics are not implemented for a wider dtype than x's")
    return outputs


def layer_norm_statistics(
    x: Tensor, weight: Tensor | None, bias: Tensor | None, axis: int, epsilon: float
) -> tuple[Tensor, ...]:
    shape = extents_from(x.shape, axis)
    return _with_wide_statistics(torch.native_layer_norm(x, shape, weight, bias, epsilon))


def group_norm_statistics(
    x: Tensor, weight: Tensor | None, bias: Tensor | None, groups: int, epsilon: float
) -> tuple[Tensor, ...]:
    # torch.group_norm makes the tensors dense in the same way before it calls this.
    x, weight, bias = x.contiguous(), *(t if t is None else t.contiguous() for t in (weight, bias))
    extents = (x.size(0), x.size(1), math.prod(x.shape[2:]))
    return _with_wide_statistics(
        torch.native_group_norm(x, weight, bias, *extents, groups, epsilon)
    )


def batch_norm_statistics(
    x: Tensor,
    mean: Tensor,
    variance: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    epsilon: float,
    training: bool,
) -> tuple[Tensor, ...]:
    # The extension is for training, in which torch would update the statistics that it is given.
    del mean, variance
    return _with_wide_statistics(
        torch.native_batch_norm(x, weight, bias, None, None, training, 0, epsilon)
    )


def _extreme_with_indices(function: Function) -> Function:
    def extreme(x: Tensor, axes: Ints | None, keepdims: bool) -> tuple[Tensor, ...]:
        reduced = sorted(distinct_axes(range(max(x.ndim, 1)) if axes is None else axes, x.ndim))
        if len(reduced) == 1:
            return tuple(function(x, reduced[0], keepdims))
        # torch takes one axis, so several are merged into the last.
        merged = x.movedim(reduced, list(range(-len(reduced), 0))).flatten(-len(reduced))
        kept = [1 if axis in reduced else extent for axis, extent in enumerate(x.shape)]
        return tuple(one.reshape(kept) if keepdims else one for one in function(merged, -1))

    return extreme


def _max_pool_with_indices(function: Function) -> Function:
    return lambda x, kernel, **others: function(x, kernel, **others)


def _wide_dtype(x: Tensor) -> torch.dtype:
    return torch.float32 if x.is_floating_point() else torch.int64


def _wide_cumsum(x: Tensor, axis: int, dtype: torch.dtype) -> Tensor:
    del dtype
    return torch.cumsum(x, axis, dtype=_wide_dtype(x))


def put_in_place(x: Tensor, indices: Tensor, values: Tensor, axis: int, reduce: str) -> Tensor:
    indices = indexing.non_negative(indices, x, axis)
    if reduce == "none":
        return x.scatter_(axis, indices, values)
    return x.scatter_reduce_(axis, indices, values, indexing.REDUCTIONS[reduce])


OPS: dict[str, Function] = {
    "attention.bottom_right": bottom_right_attention,
    "layer_norm.statistics": layer_norm_statistics,
    "group_norm.statistics": group_norm_statistics,
    "batch_norm.statistics": batch_norm_statistics,
    "max.indices": _extreme_with_indices(torch.max),
    "min.indices": _extreme_with_indices(torch.min),
    "sort.indices": lambda x, axis, descending: tuple(torch.sort(x, axis, descending)),
    "max_pool2d.indices": _max_pool_with_indices(torch.ops.aten.max_pool2d_with_indices),
    "max_pool3d.indices": _max_pool_with_indices(torch.ops.aten.max_pool3d_with_indices),
    "sum.wide": lambda x, axes, keepdims: torch.sum(x, axes, keepdims, dtype=_wide_dtype(x)),
    "cumsum.wide": reduction.scan_from(_wide_cumsum, 0),
    "put_along_axis.in_place": put_in_place,
    "scatter_nd_add.in_place": lambda x, indices, updates: x.index_put_(
        indices.unbind(-1), updates, accumulate=True
    ),
    "index_put.in_place": lambda x, indices, values, accumulate: x.index_put_(
        indices.unbind(-1), values, accumulate
    ),
    "masked_scatter.in_place": torch.Tensor.masked_scatter_,
}
