"""A device whose functions take NumPy arrays, and run them on a provider of ONNX Runtime."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import onnxruntime

from opconform.device import DeviceKeywords
from opconform.dtypes import decline_if_lacking
from opconform.errors import Unavailable, Unsupported
from opconform.framework import DynamicAxes, FlatFunction, FrameworkDevice, GradientRequest
from opconform.memory import NumpyMemory, TensorType
from opconform.onnxruntime_ops import model, node

if TYPE_CHECKING:
    from typing_extensions import Unpack

_PRELUDE = '''\
import ml_dtypes  # Teaches NumPy the names of bfloat16 and the narrower dtypes.


def tensor(array, dtype, strides, offset):
    """ONNX Runtime has no strides, so only the offset is kept."""
    placed = np.empty(offset + array.size, dtype)[offset:].reshape(array.shape)
    placed[...] = array.astype(dtype)
    return placed


def values(tensor):
    if "float" in tensor.dtype.name and tensor.itemsize < 4:
        return tensor.astype(np.float32)
    return tensor.astype(np.int8) if tensor.dtype.name.endswith("int4") else tensor


def call(function, inputs, graph):
    return function(*inputs)


def gradients(function, inputs, cotangents, wanted, graph):
    raise NotImplementedError("ONNX Runtime has no gradients")
'''


class _Memory(NumpyMemory):
    def dtype(self, name: str) -> np.dtype[Any]:
        decline_if_lacking(name, self.lacking)
        return super().dtype(name)


def _short_name(provider: str) -> str:
    return provider.lower().removesuffix("executionprovider")


def _full_name(provider: str) -> str:
    available: dict[str, str] = {
        _short_name(name): name for name in onnxruntime.get_available_providers()
    }
    if _short_name(provider) not in available:
        raise Unavailable(
            f'ONNX Runtime has no provider "{provider}" here; it has {", ".join(available)}'
        )
    return available[_short_name(provider)]


class Device(FrameworkDevice):
    """The provider and opset hold for the whole process, since op functions know no device."""

    embeds_constants = True
    script_compiler = staticmethod(model.run_as_one_model)

    def __init__(
        self, name: str, *, provider: str, opset: int, **keywords: Unpack[DeviceKeywords]
    ) -> None:
        node.TARGET.update(provider=_full_name(provider), opset=opset)
        self.provider = _short_name(provider)
        keywords.setdefault("layouts", ["offset"])
        keywords.setdefault("libraries", {"onnxruntime": onnxruntime.__version__})
        keywords.setdefault("instruction_set", self.provider)
        super().__init__(name, **keywords)
        self.memory = _Memory()

    def script_prelude(self) -> str:
        return _PRELUDE

    def gradients(
        self,
        function: FlatFunction,
        inputs: Sequence[Any],
        cotangents: Sequence[Any],
        wanted: Sequence[bool],
    ) -> Sequence[Any]:
        raise Unsupported("ONNX Runtime has no gradients")

    def build(
        self,
        function: FlatFunction,
        inputs: Sequence[TensorType | None],
        backward: GradientRequest | None,
        dynamic: DynamicAxes = (),
    ) -> FlatFunction:
        if backward is not None:
            raise Unsupported("ONNX Runtime has no gradients")
        models: dict[object, bytes] = {}

        def executable(*arrays: Any) -> Sequence[Any]:
            # Sizes share a session, unless an op's translation writes an extent into the model.
            shapes = tuple(array.shape for array in arrays)
            if shapes not in models:
                models[shapes] = model.recorded_model(function, arrays, dynamic)
            return model.run_model(models[shapes], arrays)

        return executable
