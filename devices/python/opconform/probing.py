"""Finds the dtypes that a framework has kernels for, by trying one small call of each."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from opconform import abi, dtypes
from opconform.claim import ClaimKeywords, Function
from opconform.errors import Unavailable, Unsupported, UnsupportedDtype
from opconform.fallback import FellBack
from opconform.framework import FrameworkDevice, GradientRequest, flat_function, flattened
from opconform.memory import TensorType, dense_strides
from opconform.relaxed import RelaxedCells
from opconform.samples import Operand, Sample, read_samples


@dataclass(frozen=True)
class Prober:
    """Claims each dtype and direction of an op, unless it has no kernel or falls back to the CPU.

    A probe that fails in any other way is claimed, so that the run reports the failure.
    """

    device: FrameworkDevice
    lacks_kernel: Callable[[Exception], bool]
    limits: Callable[[str, str, str], ClaimKeywords]
    """Gives the limits to claim for an op, dtype and direction."""
    relaxed: Sequence[RelaxedCells]
    graph: bool
    probe: bool
    eager_only: Sequence[str] = ()
    """Ops that are not claimed in graph mode."""
    probe_graphs: bool = False
    """Graphs are tried too. That is for a framework that builds them quickly."""
    gradients: bool = True
    """False for a framework that has none."""

    def offer(self, functions: Mapping[str, Function]) -> None:
        self.device.functions = functions
        for op, samples in read_samples().items():
            for sample in samples:
                if op in functions and self._has_dtype(sample.dtype):
                    self._offer(op, functions[op], sample)
        if not self.device.claims:
            raise Unavailable("no op runs on the device; probe=off shows what each one lacks")

    def offer_graphs(self, *, dynamic: bool = False, relaxations: Collection[str] = ()) -> None:
        """Claims graphs of the ops that are claimed alone, whose limits and relaxations hold."""
        # A framework that is asked for graph mode may claim fewer ops there.
        mode = abi.GRAPH if self.graph else abi.EAGER
        claimed = {
            (claim.op, dtype, claim.direction)
            for claim in self.device.claims
            for dtype in claim.dtypes
            if claim.mode == mode and claim.op not in self.eager_only
        }
        forward: dict[str, list[str]] = {}
        backward: dict[str, list[str]] = {}
        for op, samples in read_samples().items():
            for sample in samples:
                if (op, sample.dtype, abi.FORWARD) in claimed:
                    forward.setdefault(op, []).append(sample.dtype)
                    if not sample.has_backward or (op, sample.dtype, abi.BACKWARD) in claimed:
                        backward.setdefault(op, []).append(sample.dtype)
        first = len(self.device.claims)
        if forward:
            self.device.claim_graphs(forward, dynamic=dynamic, relaxations=relaxations)
        if any(direction == abi.BACKWARD for _, _, direction in claimed):
            self.device.claim_graphs(
                backward, direction="backward", dynamic=dynamic, relaxations=relaxations
            )
        for claim in self.device.claims[first:]:
            claim.function = self._unsupported_without_kernel(claim.function)

    def _has_dtype(self, name: str) -> bool:
        try:
            self.device.memory.dtype(name)
        except Unsupported:
            return False
        return True

    def _offer(self, op: str, function: Function, sample: Sample) -> None:
        graph = self.graph and op not in self.eager_only
        dtype = sample.dtype
        if not self._has_kernel(function, sample, backward=False):
            return
        first = len(self.device.claims)
        keywords = self._keywords("forward", dtype, op)
        self.device.forward(op, [dtype], **keywords)(function)
        if graph and self._graph_stays_on_device(function, sample, backward=False):
            self.device.graph(op, [dtype], **keywords)(function)
        has_backward = self.gradients and sample.has_backward
        if has_backward and self._has_kernel(function, sample, backward=True):
            keywords = self._keywords("backward", dtype, op)
            self.device.autograd(op, [dtype], **keywords)(function)
            if graph and self._graph_stays_on_device(function, sample, backward=True):
                self.device.graph_autograd(op, [dtype], **keywords)(function)
        for claim in self.device.claims[first:]:
            claim.function = self._unsupported_without_kernel(claim.function)

    def _keywords(self, direction: str, dtype: str, op: str) -> ClaimKeywords:
        names = [row.relaxation for row in self.relaxed if row.covers(direction, dtype, op)]
        return {**self.limits(op, dtype, direction), "relaxations": list(dict.fromkeys(names))}

    def _unsupported_without_kernel(self, function: Function) -> Function:
        """A kernel can also be missing for just one attribute value or operand dtype."""

        def call(*arguments: Any, **keywords: Any) -> Any:
            # An attribute may name a dtype, as cast's does.
            for value in keywords.values():
                if isinstance(value, str) and value in dtypes.ALL:
                    self.device.memory.dtype(value)
            try:
                result = function(*arguments, **keywords)
            except Exception as error:
                if self.lacks_kernel(error):
                    reason = str(error).strip().partition("\n")[0]
                    raise Unsupported(reason or type(error).__name__) from None
                raise
            return self._unsupported_without_kernel(result) if callable(result) else result

        return call

    def _tensor_of_bits(self, dtype: str, shape: Sequence[int], bits: int) -> Any:
        """Every element has this bit pattern. It is uploaded, as a fill kernel may be missing."""
        memory = self.device.memory
        component = dtypes.COMPONENTS.get(dtype, dtype)
        elements = np.full(shape, bits, f"uint{max(dtypes.bits_of(component), 8)}")
        if component != dtype:
            elements = elements.view(component).astype(dtype)
        data = elements.reshape(-1).view(np.uint8)
        buffer = memory.allocate(data.size, self.device.alignment)
        memory.upload(buffer, 0, data)
        strides = tuple(stride // elements.itemsize for stride in elements.strides)
        return memory.view(buffer, TensorType(memory.dtype(dtype), tuple(shape), strides, 0))

    def _tensor(self, operand: Operand | None) -> Any:
        """Indices are 0, which is always in range. Others are nonzero, as divisors must be."""
        return operand and self._tensor_of_bits(
            operand.dtype, operand.shape, 0 if operand.is_index else 1
        )

    def _type_of(self, tensor: Any) -> TensorType | None:
        if tensor is None:
            return None
        memory, shape = self.device.memory, tuple(tensor.shape)
        dtype = memory.dtype(memory.dtype_name(tensor) or "")
        return TensorType(dtype, shape, dense_strides(shape), 0)

    def _call(self, function: Function, sample: Sample, backward: bool, graph: bool) -> None:
        operands = flattened(sample.inputs)
        inputs = [self._tensor(operand) for operand in operands]
        flat = flat_function(function, sample.inputs, sample.attributes)
        watch = self.device.watch
        first, *others = watch.run(flat, *inputs)
        cotangents: list[Any] = []
        wanted = [operand is not None and operand.differentiable for operand in operands]
        if backward:
            dtype = self.device.memory.dtype_name(first) or sample.dtype
            cotangents = [self._tensor_of_bits(dtype, first.shape, 1), *[None] * len(others)]
        if graph:
            request = GradientRequest(list(map(self._type_of, cotangents)), wanted)
            types = list(map(self._type_of, inputs))
            self.device.build(flat, types, request if backward else None)(*inputs, *cotangents)
        elif backward:
            watch.run(self.device.gradients, flat, inputs, cotangents, wanted)

    def _graph_stays_on_device(self, function: Function, sample: Sample, backward: bool) -> bool:
        if not (self.probe and self.probe_graphs):
            return True
        try:
            self._call(function, sample, backward, graph=True)
        except Exception as error:
            return not isinstance(error, FellBack)
        return True

    def _has_kernel(self, function: Function, sample: Sample, backward: bool) -> bool:
        if not self.probe:
            return True
        try:
            self._call(function, sample, backward, graph=False)
        except (FellBack, UnsupportedDtype):
            return False
        except Exception as error:
            return not self.lacks_kernel(error)
        return True
