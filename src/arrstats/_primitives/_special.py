"""Upper tails of the normal, chi-squared and F distributions, which keep their relative accuracy.

A backend registers its library's own function where that is as accurate. The references multiply
a density in Stirling's form, which loses nothing at large degrees of freedom, by a quadrature with
fixed nodes. So they have no loop, and can be differentiated in every argument.
"""

import functools
import math
from collections.abc import Callable, Sequence
from math import inf, pi

import numpy as np
from array_api_compat import device

from arrstats._core._dispatch import Primitive, primitive
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._loops import map_range

_STIRLING_SERIES = 1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188, -691 / 360360
_STIRLING_SHIFT = 10
_LARGEST_EXPONENT = 80.0  # whose exponential float32 holds


@primitive
def normal_tail(arrays: Arrays) -> Array:
    """P(Z > z)."""
    (z,) = arrays
    half = 0.5 * chi2_tail(z * z, 1.0)
    return namespace(z).where(z > 0, half, 1 - half)


@primitive
def normal_quantile(arrays: Arrays) -> Array:
    """The z with P(Z < z) = p, for p strictly between 0 and 1."""
    (p,) = arrays
    xp = namespace(p)
    tail = xp.minimum(p, 1 - p)
    t = xp.sqrt(-2 * xp.log(tail))
    z = t - (2.30753 + 0.27061 * t) / (1 + t * (0.99229 + 0.04481 * t))  # Hastings: within 0.003
    for _ in range(2):  # Halley's method
        step = (normal_tail((z,)) - tail) * math.sqrt(2 * pi) * xp.exp(0.5 * z * z)
        z = z + step / (1 - 0.5 * z * step)
    return xp.sign(p - 0.5) * z


def chi2_tail(x: Array, df: Array | float) -> Array:
    """P(X > x). Degrees of freedom are at least 1, or else 0 for NaN."""
    return elementwise((x, df), chi2_tails)


def f_tail(f: Array, above: Array | float, below: Array | float) -> Array:
    """P(F > f), for the degrees of freedom of the numerator and the denominator."""
    return elementwise((f, above, below), f_tails)


@primitive
def elementwise(arrays: Arrays, function: Primitive) -> Array:
    """Apply a primitive of vectors to an array and to whatever broadcasts against it."""
    (first, *others), xp = arrays, namespace(arrays[0])
    others = [constant(x, first) if isinstance(x, int | float) else x for x in others]
    whole = xp.broadcast_arrays(first, *others)
    return xp.reshape(function(tuple(xp.reshape(x, (-1,)) for x in whole)), whole[0].shape)


@primitive
def chi2_tails(vectors: Arrays) -> Array:
    x, df = vectors
    xp, inside = namespace(x), (x > 0) & (x < inf)
    a = 0.5 * df
    ratio = xp.where(inside, x / df, 1.0)
    side = xp.where(ratio < 1, -xp.ones_like(x), 1.0)

    def exponent(t: Array, a: Array, ratio: Array, side: Array) -> Array:
        return a * (side * t - ratio * xp.expm1(xp.clip(side * t, max=_LARGEST_EXPONENT)))

    scale = 1 / (a * side * (ratio - 1) + xp.sqrt(a * ratio))
    beyond = gamma_density(a, ratio) * _integral(exponent, scale, a, ratio, side)
    tail = xp.where(inside, xp.where(ratio < 1, 1 - beyond, beyond), _at_the_ends(x))
    return xp.where(df > 0, tail, math.nan)


@primitive
def f_tails(vectors: Arrays) -> Array:
    f, above, below = vectors
    xp, inside = namespace(f), (f > 0) & (f < inf)
    swap, g = f < 1, xp.where(inside, f, 1.0)
    g = xp.where(swap, 1 / g, g)
    a, b = 0.5 * xp.where(swap, above, below), 0.5 * xp.where(swap, below, above)
    y_ratio = (a + b) / (a / g + b)  # of the beta variable to its mean
    x_ratio = y_ratio / g
    x, y = x_ratio * (a / (a + b)), y_ratio * (b / (a + b))

    def exponent(t: Array, a: Array, b: Array, x: Array, y: Array) -> Array:
        # One function in two forms. That of the smaller share does not cancel.
        moved = xp.where(x < y, -t, xp.clip(t, max=_LARGEST_EXPONENT))
        share = xp.minimum(x, y)
        return xp.where(x < y, a, b) * moved - (a + b) * xp.log1p(share * xp.expm1(moved))

    density = gamma_density(a, x_ratio) * gamma_density(b, y_ratio) / gamma_density(a + b, g / g)
    scale = 1 / (a * y - b * x + xp.sqrt((a + b) * x * y))
    beyond = density * _integral(exponent, scale, a, b, x, y)
    tail = xp.where(inside, xp.where(swap, 1 - beyond, beyond), _at_the_ends(f))
    return xp.where((above > 0) & (below > 0), tail, math.nan)


def gamma_density(shape: Array, ratio: Array) -> Array:
    """The density of the logarithm of a gamma variable, at `ratio` times its mean."""
    xp = namespace(ratio)
    return xp.sqrt(shape / (2 * pi)) * xp.exp(-stirling_error(shape) - shape * deviance(ratio))


def deviance(ratio: Array) -> Array:
    return ratio - 1 - namespace(ratio).log(ratio)


def stirling_error(a: Array) -> Array:
    """``log(a!) - log(sqrt(2 pi a) * (a / e) ** a)``."""
    xp = namespace(a)
    steps = a[..., None] + xp.arange(_STIRLING_SHIFT, dtype=a.dtype, device=device(a))
    inverse = 1 / (a + _STIRLING_SHIFT)
    series = polynomial(_STIRLING_SERIES, inverse * inverse)
    return series * inverse + xp.sum((steps + 0.5) * xp.log1p(1 / steps) - 1, axis=-1)


def polynomial(coefficients: Sequence[float], x: Array) -> Array:
    """The constant term comes first."""
    return functools.reduce(lambda total, c: total * x + c, reversed(coefficients))


def constant(values: Array, like: Array) -> Array:
    """A table from the host, beside `like`."""
    return namespace(like).asarray(values, dtype=like.dtype, device=device(like))


def in_blocks(function: Callable[..., Array], cost: int, *arrays: Array) -> Array:
    """Apply a function of columns, which needs `cost` elements a row, to arrays of one shape."""
    xp = namespace(arrays[0])
    flat = [xp.reshape(x, (-1,)) for x in arrays]

    def of_block(index: Array) -> Array:
        return function(*(xp.take(x, index)[:, None] for x in flat))

    return xp.reshape(map_range(arrays, of_block, flat[0].shape[0], cost), arrays[0].shape)


def _integral(exponent: Callable[..., Array], scale: Array, *arrays: Array) -> Array:
    """Of ``exp(exponent(t, *arrays))`` from 0 to infinity, if that falls from 1 on this scale.

    This is the trapezoid rule after the change ``t = scale * exp(s - exp(-s))``.
    """
    xp = namespace(scale)
    step = 0.07 if scale.dtype == xp.float64 else 0.125
    s = np.arange(-3.6, 4.5, step)
    t = np.exp(s - np.exp(-s))
    nodes, weights = constant(t, scale), constant(step * t * (1 + np.exp(-s)), scale)

    def of_columns(scale: Array, *columns: Array) -> Array:
        return xp.sum(scale * weights * xp.exp(exponent(scale * nodes, *columns)), axis=1)

    return in_blocks(of_columns, len(s), scale, *arrays)


def _at_the_ends(x: Array) -> Array:
    xp = namespace(x)
    return xp.where(x == x, xp.astype(x <= 0, x.dtype), math.nan)
