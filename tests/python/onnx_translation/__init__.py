"""Says an ONNX node in terms of one of our ops, wherever the two mean the same."""

from onnx_translation import elementwise, movement, network, rows
from onnx_translation.calls import TRANSLATIONS, Different, need

__all__ = ["TRANSLATIONS", "Different", "elementwise", "movement", "need", "network", "rows"]
