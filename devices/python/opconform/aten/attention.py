"""The fused kernels behind scaled_dot_product_attention, which differ in their arguments' order."""

from __future__ import annotations

from typing import Any

import torch

from opconform.aten.rules import call, gradient, rule
from opconform.workload import need

_KERNELS = """
    flash_attention_for_cpu flash_attention efficient_attention cudnn_attention
    fused_attention_overrideable"""


def _add_kernel(name: str) -> None:
    schema = getattr(torch.ops.aten, name).default._schema

    @rule(name, "attention")
    def attention(*args: Any, **kwargs: Any) -> Any:
        names = (argument.name for argument in schema.arguments)
        given = dict(zip(names, args, strict=False)) | kwargs
        need(given["dropout_p"] == 0, "attention with dropout")
        mask = given.get("attn_mask", given.get("attn_bias"))
        inputs = given["query"], given["key"], given["value"], mask
        attributes = {"causal": given["is_causal"], "scale": given.get("scale")}
        if not name.endswith("_backward"):
            return call("attention", *inputs, **attributes)
        wanted = given.get("grad_input_mask", [True] * 3)
        return gradient("attention", args[0], *inputs, wanted=wanted, **attributes)[: len(wanted)]


for _kernel in _KERNELS.split():
    _add_kernel(f"_scaled_dot_product_{_kernel}")
    _add_kernel(f"_scaled_dot_product_{_kernel}_backward")
