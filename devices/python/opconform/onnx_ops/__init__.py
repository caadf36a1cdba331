"""The map from ONNX's nodes to the catalogue's ops, wherever the two mean the same."""

from opconform.onnx_ops import elementwise, movement, network, reduction
from opconform.onnx_ops.rules import OPS_OF_RULES, RULES, SETTINGS

__all__ = ["OPS_OF_RULES", "RULES", "SETTINGS", "elementwise", "movement", "network", "reduction"]
