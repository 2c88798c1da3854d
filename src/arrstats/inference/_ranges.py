"""The tails of the studentised range, and of the largest of several variances over the smallest."""

import functools
import math
from collections.abc import Callable
from math import inf, pi

import numpy as np
from array_api_compat import device
from numpy.polynomial import chebyshev

from arrstats._core._arrays import index_dtype
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._loops import scan, take_rows
from arrstats._primitives._pvalues import at_most_one
from arrstats._primitives._special import (
    chi2_tail,
    constant,
    gamma_density,
    in_blocks,
    normal_tail,
    polynomial,
)

_NODES = 160
# The range of normal values is tabulated in pieces, up to where its tail underflows.
_WIDEST, _PIECE, _TERMS = 52.0, 0.5, 12


def variance_range_tail(f: Array, k: int, df: Array) -> Array:
    """Hartley's distribution, for `k` variances of `df` degrees of freedom each."""

    def of_columns(f: Array, df: Array) -> Array:
        def given_least(ratio: Array) -> Array:
            return k * _some_beyond(chi2_tail(df * ratio, df), chi2_tail(df * ratio * f, df), k - 1)

        return _mean_over_variance(given_least, df, 2 / (1 + f))

    return _finished(in_blocks(of_columns, _NODES, f, df), f, df)


def range_tail(q: Array, k: int, df: Array) -> Array:
    """The chance that the range of `k` normal values exceeds `q` estimated deviations."""
    xp = namespace(q)

    def of_columns(q: Array, df: Array) -> Array:
        centre = df / (df + 0.5 * q * q)
        return _mean_over_variance(lambda v: _normal_range_tail(q * xp.sqrt(v), k), df, centre)

    return _finished(in_blocks(of_columns, _NODES, q, df), q, df)


def range_quantile(tail: float, k: int, df: Array) -> Array:
    """The inverse of `range_tail`, by bisecting its logarithm."""
    xp = namespace(df)

    def halve(state: Arrays, width: float) -> tuple[Arrays, None]:
        higher = state[0] + width
        return (xp.where(range_tail(xp.exp(higher), k, df) > tail, higher, state[0]),), None

    (low,), _ = scan((0 * df - 32,), halve, [2.0**power for power in range(5, -45, -1)])
    return xp.exp(low)


def _finished(tail: Array, statistic: Array, df: Array) -> Array:
    return namespace(tail).where((statistic == inf) & (df > 0), 0.0, at_most_one(tail))


def _some_beyond(near: Array, far: Array, count: int) -> Array:
    """The chance that `count` values all pass one bound, and some a second, from one's chances."""
    xp = namespace(near)
    share = xp.where(far < near, far / near, 1.0)
    return near**count * -xp.expm1(count * xp.log1p(-share))


def _mean_over_variance(function: Callable[[Array], Array], df: Array, centre: Array) -> Array:
    """The mean of a function of chi-squared over `df`, whose terms peak near `centre`.

    This is the trapezoid rule in the logarithm, out to where the density is negligible.
    """
    xp, depth = namespace(df), 70 / df
    left = xp.sqrt(2 * depth) + depth
    step = (left + xp.log1p(1.5 * left)) / _NODES
    ratio = centre * xp.exp(step * xp.arange(_NODES, dtype=df.dtype, device=device(df)) - left)
    density = gamma_density(0.5 * df, ratio)
    return xp.sum(step * density * function(ratio), axis=1)


def _normal_range_tail(width: Array, k: int) -> Array:
    xp, table = namespace(width), _log_tails(k)
    place = xp.where(width < _WIDEST, width, _WIDEST) / _PIECE
    piece = xp.floor(place)
    coefficients = take_rows(constant(table, width), xp.astype(piece, index_dtype(width)))
    smooth = polynomial(xp.unstack(coefficients, axis=-1), 2 * (place - piece) - 1)
    return xp.exp(smooth - 0.25 * width * width)


@functools.lru_cache(maxsize=32)
def _log_tails(k: int) -> Array:
    """A polynomial in each piece for ``log(P(range > w)) + w * w / 4``."""
    nodes, step = chebyshev.chebpts1(_TERMS), 0.1
    width = _PIECE * (np.arange(_WIDEST / _PIECE + 1) + 0.5 * (nodes[:, None] + 1))
    least = np.arange(-9, 9, step) - 0.5 * width[..., None]
    with np.errstate(all="ignore"):
        beyond = _some_beyond(
            normal_tail((least,)), normal_tail((least + width[..., None],)), k - 1
        )
    tails = np.sum(np.exp(-0.5 * least * least) * beyond, axis=-1) * (k * step / math.sqrt(2 * pi))
    return np.linalg.solve(np.vander(nodes, increasing=True), np.log(tails) + 0.25 * width**2).T
