"""The two-sided Kolmogorov distribution of one sample, in Simard and L'Ecuyer's (2011) regions."""

import math
from math import pi

import numpy as np
from array_api_compat import device

from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._linalg import matrix_product
from arrstats._primitives._loops import scan
from arrstats._primitives._pvalues import amended
from arrstats._primitives._special import constant, polynomial, stirling_error

_NODES = 512  # of Smirnov's sum
_SERIES = 8  # terms of each of Pelz and Good's
_HALF_WIDTH, _BITS = 24, 13  # of the largest matrix, and of its power


def kolmogorov_tail(d: Array, n: Array) -> Array:
    """P(D >= d), for vectors."""
    xp, square = namespace(d), n * d * d
    small = n <= 140
    # One less the distribution function leaves float32 too few digits further out.
    far = (d >= 0.5) | (square > 4) | ((square >= 2.2) & (~small | (d.dtype == xp.float32)))
    fits = (n * d <= _HALF_WIDTH) & (n < 1 << _BITS)
    by_matrix = ~far & (d > 0) & fits & (small | (n * d**1.5 <= 1.4))
    tail = 1 - 0 * d
    for region, function, cost in [
        (far, _twice_one_sided, 10 * _NODES),
        (by_matrix, _durbin, 4 * _HALF_WIDTH**2),
        (~far & (d > 0) & ~by_matrix, _pelz_good, _SERIES),
    ]:
        tail = amended(tail, region, function, cost, d[:, None], n[:, None])
    return xp.clip(tail, 0.0, 1.0)


def _twice_one_sided(d: Array, n: Array) -> Array:
    """Smirnov's sum. Where it is long its terms are smooth, and a few stand for all."""
    xp, c = namespace(d), n * d
    stride = xp.maximum((n - c) / _NODES, 1.0)
    j = stride * xp.arange(1, _NODES + 1, dtype=d.dtype, device=device(d))
    exponent = j * xp.log1p(c / j) + (n - j) * xp.log1p(-c / (n - j))
    exponent = exponent + stirling_error(n) - stirling_error(j) - stirling_error(n - j)
    terms = stride * c / (c + j) * xp.sqrt(n / (2 * pi * j * (n - j))) * xp.exp(exponent)
    return 2 * (xp.exp(n * xp.log1p(-d))[:, 0] + xp.sum(xp.where(j < n - c, terms, 0.0), axis=1))


def _durbin(d: Array, n: Array) -> Array:
    """An entry of a matrix's n-th power. Dividing the matrix by e keeps every power in range."""
    xp, places = namespace(d), np.arange(2 * _HALF_WIDTH - 1)
    lags = places[:, None] - places + 1
    poisson = np.where(lags < 0, 0, np.cumprod([1 / math.e, *(1 / (places + 1))])[lags.clip(0)])
    i, j, power = (constant(v, d) for v in (places[:, None], places, lags.clip(1)))
    k = xp.ceil(n * d)[..., None]
    h, last = k - (n * d)[..., None], 2 * k - 2
    first_column, last_row = xp.astype(j == 0, d.dtype), xp.astype(i == last, d.dtype)
    corner = first_column * last_row * xp.maximum(2 * h - 1, 0.0) ** power
    matrix = constant(poisson, d) * (1 - (first_column + last_row) * h**power + corner)
    middle = xp.astype(j == k - 1, d.dtype)

    def square(state: Arrays, weight: float) -> tuple[Arrays, None]:
        row, matrix = state
        odd = xp.floor(n[..., None] / weight) % 2 == 1
        return (
            xp.where(odd, matrix_product((row, matrix)), row),
            matrix_product((matrix, matrix)),
        ), None

    start = middle, xp.where((i <= last) & (j <= last), matrix, 0.0)
    (row, _), _ = scan(start, square, [2.0**bit for bit in range(_BITS)])
    return (
        1 - (xp.sum(row * middle, axis=2) * xp.sqrt(2 * pi * n) * xp.exp(stirling_error(n)))[:, 0]
    )


def _pelz_good(d: Array, n: Array) -> Array:
    """Their expansion in powers of ``1 / sqrt(n)``."""
    xp, s = namespace(d), n * d * d
    k = xp.arange(1, _SERIES + 1, dtype=d.dtype, device=device(d))
    h, g = (pi * (k - 0.5)) ** 2, (pi * k) ** 2
    second = 6 * s**3 + 2 * s**2, 2 * s**2 - 5 * s, 1 - 2 * s
    third = -30 * s**3 - 90 * s**4, 135 * s**2 - 96 * s**3, 212 * s**2 - 60 * s, 5 - 30 * s
    unit = 1 / (s * xp.sqrt(n * s))
    odd = 1, (h - s) / 6, polynomial(second, h) / 72, polynomial(third, h) / 6480
    even = 0, 0, -g * s**2 / 36, (3 * g * s - g * g) * s**2 / 216
    decays = xp.exp(-0.5 * h / s), xp.exp(-0.5 * g / s)
    terms = xp.where(
        decays[0] > 0, polynomial(odd, unit) * decays[0] + polynomial(even, unit) * decays[1], 0.0
    )
    return 1 - xp.sum(xp.sqrt(2 * pi / s) * terms, axis=1)
