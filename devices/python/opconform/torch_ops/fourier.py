"""Fourier transforms, and the components of complex numbers."""

from __future__ import annotations

import torch

from opconform.claim import Function


def _transform(function: Function) -> Function:
    return lambda x, n, axis, norm: function(x, n, axis, norm)


OPS: dict[str, Function] = {
    **{name: _transform(getattr(torch.fft, name)) for name in ("fft", "ifft", "rfft", "irfft")},
    "complex": torch.complex,
    "real": torch.real,
    "imag": torch.imag,
    # torch.conj only marks a view, and runs no kernel.
    "conj": torch.conj_physical,
}
