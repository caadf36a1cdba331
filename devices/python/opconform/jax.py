"""A device whose functions take and return JAX arrays, and run under jax.jit."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import jax
import jax.numpy as jnp
import jaxlib
import numpy as np

from opconform.claim import ClaimKeywords, Function
from opconform.device import Decorator, DeviceKeywords, Registered
from opconform.dtypes import framework_dtype
from opconform.errors import Unavailable
from opconform.framework import (
    DynamicAxes,
    FlatFunction,
    FrameworkDevice,
    GradientRequest,
    flat_function,
    flattened,
    grouped_like,
)
from opconform.memory import Bytes, Memory, NumpyMemory, TensorType, numpy_view
from opconform.probing import Prober
from opconform.samples import Sample

if TYPE_CHECKING:
    from typing_extensions import Unpack

# Each compilation holds memory and mappings of its own, in JAX's caches too.
_MOST_COMPILATIONS = 512

_NEEDS_VALUES = (jax.errors.ConcretizationTypeError, jax.errors.NonConcreteBooleanIndexError)

_PRELUDE = """\
import jax
import jax.numpy as jnp

jax.config.update("jax_platforms", {platform!r})
jax.config.update("jax_enable_x64", True)
jax.config.update("jax_default_matmul_precision", {precision!r})


def tensor(array, dtype, strides, offset):
    # A JAX array has no strides.
    return jnp.asarray(np.asarray(array).astype(jnp.dtype(dtype)))


def values(tensor):
    is_narrow = jnp.issubdtype(tensor.dtype, jnp.floating) and tensor.dtype.itemsize < 4
    return np.asarray(tensor).astype(np.float32) if is_narrow else np.asarray(tensor)


def call(function, inputs, graph):
    try:
        return jax.jit(lambda *arrays: function(*arrays))(*inputs)
    except (jax.errors.ConcretizationTypeError, jax.errors.NonConcreteBooleanIndexError):
        # The shape of the result depends on the data.
        return function(*inputs)


def gradients(function, inputs, cotangents, wanted, graph):
    def backward(arrays, upstream):
        def reached(chosen):
            outputs = function(*(x if y is None else y for x, y in zip(arrays, chosen)))
            outputs = outputs if isinstance(outputs, (tuple, list)) else [outputs]
            return [None if g is None else y for y, g in zip(outputs, upstream)]

        _, pull_back = jax.vjp(reached, [x if w else None for x, w in zip(arrays, wanted)])
        # opconform's complex gradients are the conjugates of JAX's.
        return jax.tree.map(jnp.conj, pull_back(jax.tree.map(jnp.conj, upstream))[0])

    return call(backward, [list(inputs), list(cotangents)], graph)
"""


class JaxMemory(Memory[Bytes]):
    """A JAX array is dense and has no view, so buffers stay on the host, and inputs are copies."""

    array_kind = "a JAX array"

    def __init__(self) -> None:
        self._host = NumpyMemory()

    def dtype(self, name: str) -> np.dtype[Any]:
        dtype: np.dtype[Any] = np.dtype(framework_dtype(jnp, name, self.lacking))
        return dtype

    def allocate(self, size: int, alignment: int) -> Bytes:
        return self._host.allocate(size, alignment)

    def upload(self, buffer: Bytes, offset: int, source: Bytes) -> None:
        self._host.upload(buffer, offset, source)

    def download(self, buffer: Bytes, offset: int, target: Bytes) -> None:
        self._host.download(buffer, offset, target)

    def view(self, buffer: Bytes, tensor: TensorType) -> Any:
        return jax.device_put(numpy_view(buffer, tensor.dtype, tensor).copy())

    def dtype_name(self, value: Any) -> str | None:
        return str(value.dtype.name) if isinstance(value, jax.Array) else None

    def store(self, value: Any, buffer: Bytes, tensor: TensorType) -> None:
        self._host.store(np.asarray(value), buffer, tensor)


def _jitted(function: Function) -> Function:
    """Runs a function op by op if the shape of its result depends on the data."""
    compiled = jax.jit(function)

    def call(*arguments: Any) -> Any:
        try:
            return compiled(*arguments)
        except _NEEDS_VALUES:
            return function(*arguments)

    return call


def _vector_jacobian_product(
    function: FlatFunction, wanted: Sequence[bool], inputs: Sequence[Any], cotangents: Sequence[Any]
) -> Any:
    def reached(chosen: Sequence[Any]) -> list[Any]:
        outputs = function(*(x if y is None else y for x, y in zip(inputs, chosen, strict=True)))
        return [None if g is None else y for y, g in zip(outputs, cotangents, strict=True)]

    leaves = [x if is_wanted else None for x, is_wanted in zip(inputs, wanted, strict=True)]
    _, pull_back = jax.vjp(reached, leaves)
    (gradients,) = pull_back(_conjugated(cotangents))
    return _conjugated(gradients)


def _conjugated(gradients: Sequence[Any]) -> list[Any]:
    """opconform's complex gradients are the conjugates of JAX's."""
    return [jnp.conj(g) if g is not None and jnp.iscomplexobj(g) else g for g in gradients]


class _Compilations:
    """Keeps a jitted function for each kind of call, and starts afresh when there are too many."""

    def __init__(self) -> None:
        self._jitted: dict[object, Function] = {}

    def run(self, key: object, function: Function, *arguments: Any) -> Any:
        leaves, structure = jax.tree.flatten(arguments)
        key = (key, structure, *((x.shape, x.dtype) for x in leaves))
        if key not in self._jitted:
            if len(self._jitted) >= _MOST_COMPILATIONS:
                self._jitted.clear()
                jax.clear_caches()
            self._jitted[key] = _jitted(function)
        return self._jitted[key](*arguments)


def _open(platform: str) -> None:
    # Workers share the cores, so each gets one thread. XLA reads these when a platform starts.
    os.environ.setdefault("PJRT_NPROC", "1")
    os.environ["XLA_FLAGS"] = f"--xla_cpu_multi_thread_eigen=false {os.getenv('XLA_FLAGS', '')}"
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_platforms", platform)
    try:
        jax.devices()
    except Exception as error:
        reason = str(error).partition("\n")[0] or type(error).__name__
        raise Unavailable(f"jax cannot use {platform}: {reason}") from None


class Device(FrameworkDevice):
    """`device` is a JAX platform. Every call goes through jax.jit, with its attributes static."""

    embeds_constants = True

    def __init__(self, name: str, *, device: str = "cpu", **keywords: Unpack[DeviceKeywords]):
        _open(device)
        self.platform = device
        keywords.setdefault("dense", True)
        keywords.setdefault("libraries", {"jax": jax.__version__, "jaxlib": jaxlib.__version__})
        keywords.setdefault("instruction_set", device)
        super().__init__(name, **keywords)
        self.memory = JaxMemory()
        self._compilations = _Compilations()

    def script_prelude(self) -> str:
        precision = jax.config.jax_default_matmul_precision
        return _PRELUDE.format(platform=self.platform, precision=precision)

    def forward(
        self, op: str, dtypes: Iterable[str] = (), **keywords: Unpack[ClaimKeywords]
    ) -> Decorator:
        register_forward = super().forward(op, dtypes, **keywords)

        def register(function: Registered) -> Registered:
            @register_forward
            def run_forward(*inputs: Any, **attributes: Any) -> Any:
                flat = flat_function(function, inputs, attributes)
                key = (function, repr(attributes))
                return self._compilations.run(key, flat, *flattened(inputs))

            return function

        return register

    def autograd(
        self, op: str, dtypes: Iterable[str] = (), **keywords: Unpack[ClaimKeywords]
    ) -> Decorator:
        """Registers jax.vjp of a forward function."""
        keywords["wanted"] = True
        register_backward = self.backward(op, dtypes, **keywords)

        def register(function: Registered) -> Registered:
            @register_backward
            def run_backward(
                grads: Any, inputs: Any, _: Any, wanted: Any, **attributes: Any
            ) -> Any:
                flat = flat_function(function, inputs, attributes)
                backward = functools.partial(_vector_jacobian_product, flat, flattened(wanted))
                key = (function, repr((attributes, wanted)))
                gradients = self._compilations.run(key, backward, flattened(inputs), grads)
                return grouped_like(inputs, gradients)

            return function

        return register

    def gradients(
        self,
        function: FlatFunction,
        inputs: Sequence[Any],
        cotangents: Sequence[Any],
        wanted: Sequence[bool],
    ) -> Sequence[Any]:
        gradients: Sequence[Any] = _vector_jacobian_product(function, wanted, inputs, cotangents)
        return gradients

    def build(
        self,
        function: FlatFunction,
        inputs: Sequence[TensorType | None],
        backward: GradientRequest | None,
        dynamic: DynamicAxes = (),
    ) -> FlatFunction:
        def traced(*arrays: Any) -> Sequence[Any]:
            if backward is None:
                return function(*arrays)
            count = len(inputs)
            return self.gradients(function, arrays[:count], arrays[count:], backward.wanted)

        operands = [*inputs, *(backward.cotangents if backward else ())]
        compiled: FlatFunction = jax.jit(traced).lower(*map(_abstract, operands)).compile()
        return compiled


def _abstract(operand: Any) -> Any:
    return operand and jax.ShapeDtypeStruct(operand.shape, operand.dtype)


class TracingProber(Prober):
    """Traces each small call and compiles none. JAX refuses a dtype while it traces."""

    def _call(self, function: Function, sample: Sample, backward: bool, graph: bool) -> None:
        operands = flattened(sample.inputs)
        inputs = list(map(_abstract, operands))
        flat = flat_function(function, sample.inputs, sample.attributes)
        wanted = [operand is not None and operand.differentiable for operand in operands]

        def with_gradients(*arrays: Any) -> Any:
            first, *others = flat(*arrays)
            return self.device.gradients(flat, arrays, [first, *[None] * len(others)], wanted)

        jax.eval_shape(with_gradients if backward else flat, *inputs)
