"""Prints workloads/op_names.json: the ops that each ATen and ONNX name may be judged as.

Usage: op_names.py > workloads/op_names.json, with build/share/opconform/python on PYTHONPATH
"""

import json

from opconform import onnx_ops
from opconform.aten import rules

# PyTorch turns these into other ops before a backend sees them, but its users know these names.
COMPOSITES = {
    "matmul": "mm",
    "linear": "addmm mm",
    "softmax": "_softmax",
    "log_softmax": "_log_softmax",
    "layer_norm": "native_layer_norm",
    "rms_norm": "_fused_rms_norm",
    "group_norm": "native_group_norm",
    "batch_norm": "native_batch_norm",
    "scaled_dot_product_attention": "_scaled_dot_product_flash_attention",
    "dropout": "native_dropout",
    "to": "_to_copy",
    "nll_loss": "nll_loss_forward",
    "grid_sampler": "grid_sampler_2d",
}
SAME_NAMES = """
    conv1d conv2d conv3d conv_transpose1d conv_transpose2d conv_transpose3d max_pool2d max_pool3d
    adaptive_avg_pool2d adaptive_avg_pool3d square selu prelu log_sigmoid isfinite argsort cdist
    pdist pad tile one_hot embedding_bag lstm_cell gru_cell kl_div clip reshape flatten squeeze
    unsqueeze transpose slice split diagonal"""
RENAMED = {
    "view": "reshape",
    "permute": "transpose",
    "t": "transpose",
    "expand": "broadcast_to",
    "select": "slice",
    "split_with_sizes": "split",
    "cross_entropy_loss": "cross_entropy",
}


def op_names() -> dict[str, list[str]]:
    aten = {name: [name] for name in SAME_NAMES.split()}
    aten |= {name: [op] for name, op in RENAMED.items()} | rules.OPS_OF_RULES
    for name, parts in COMPOSITES.items():
        aten[name] = [op for part in parts.split() for op in rules.OPS_OF_RULES[part]]
    names = {f"aten::{name}": ops for name, ops in aten.items()}
    return names | {f"onnx::{name}": ops for name, ops in onnx_ops.OPS_OF_RULES.items()}


if __name__ == "__main__":
    lines = (f"{json.dumps(name)}: {json.dumps(ops)}" for name, ops in sorted(op_names().items()))
    print("{", ",\n".join(lines), "}", sep="\n")
