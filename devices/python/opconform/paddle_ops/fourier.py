"""Fourier transforms, and the components of complex numbers."""

from __future__ import annotations

import paddle

from opconform.claim import Function

OPS: dict[str, Function] = {
    name: getattr(module, name)
    for module, names in ((paddle.fft, "fft ifft rfft irfft"), (paddle, "complex real imag conj"))
    for name in names.split()
}
