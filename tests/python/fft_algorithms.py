"""Ways to transform the rows of a complex64 array, with every step rounded to float32."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[Any]
Twiddles = Callable[[Rows, int], Rows]


def twiddles(k: Rows, n: int) -> Rows:
    """exp(-2 pi i k / n), from an angle that is itself rounded, as sincosf is given it."""
    angle = np.float32(-2 * np.pi) * (k % n).astype("f4") / np.float32(n)
    return (np.cos(angle) + 1j * np.sin(angle)).astype("c8")


def mixed_radix(x: Rows, radices: tuple[int, ...] = (2, 3, 5), table: Twiddles = twiddles) -> Rows:
    """Cooley and Tukey's, with the first radix that divides the length."""
    n = x.shape[-1]
    if n == 1:
        return x
    radix = next(r for r in radices if n % r == 0)
    parts = mixed_radix(x.reshape(*x.shape[:-1], -1, radix).swapaxes(-1, -2), radices, table)
    j = np.arange(radix)
    turned = parts * table(np.outer(j, np.arange(n // radix)), n)
    return (twiddles(np.outer(j, j), radix) @ turned).reshape(x.shape)


def radix_4(x: Rows) -> Rows:
    return mixed_radix(x, (4, 2))


def split_radix(x: Rows) -> Rows:
    n = x.shape[-1]
    if n <= 2:
        return mixed_radix(x)
    k = np.arange(n // 4)
    even = split_radix(x[..., ::2])
    odd = split_radix(np.stack([x[..., 1::4], x[..., 3::4]]))
    first, third = odd[0] * twiddles(k, n), odd[1] * twiddles(3 * k, n)
    rest = np.concatenate([first + third, -1j * (first - third)], -1)
    return np.concatenate([even + rest, even - rest], -1)


def _convolved(a: Rows, b: Rows) -> Rows:
    return mixed_radix((mixed_radix(a) * mixed_radix(b)).conj()).conj() / np.float32(len(b))


def bluestein(x: Rows) -> Rows:
    n = x.shape[-1]
    padded = 1 << (2 * n - 2).bit_length()
    chirp = twiddles(np.arange(n) ** 2, 2 * n)
    b = np.concatenate([chirp, np.zeros(padded - 2 * n + 1, "c8"), chirp[:0:-1]]).conj()
    return _convolved(np.pad(x * chirp, [(0, 0), (0, padded - n)]), b)[:, :n] * chirp


def rader(x: Rows) -> Rows:
    """For a prime length, which is 1 more than a product of 2, 3 and 5."""
    n = x.shape[-1]
    cycles = ([pow(g, i, n) for i in range(n - 1)] for g in range(2, n))
    powers = np.array(next(cycle for cycle in cycles if len(set(cycle)) == n - 1))
    y = np.empty_like(x)
    y[:, 0] = x.sum(-1)
    y[:, powers] = x[:, :1] + _convolved(x[:, powers[-np.arange(n - 1)]], twiddles(powers, n))
    return y


def plain(x: Rows, rounded: Callable[[Rows], Rows] = lambda sums: sums.astype("c8")) -> Rows:
    """One accumulator for each result, which takes each real product in turn."""
    n = x.shape[-1]
    table, k = twiddles(np.arange(n), n).astype("c16"), np.arange(n)
    y = np.zeros_like(x)
    for j in range(n):
        factors = table[j * k % n]
        y = rounded(y + x[:, j, None].real * factors)
        y = rounded(y + x[:, j, None].imag * 1j * factors)
    return y


def truncating(x: Rows) -> Rows:
    """As on a matrix unit, whose sums round towards zero."""
    return plain(x, lambda sums: (sums.view("i8") >> 29 << 29).view("c16").astype("c8"))
