"""Tukey's honestly significant differences."""

import functools
from typing import NamedTuple

import numpy as np
from array_api_compat import device

from arrstats._core._checks import as_probability
from arrstats._core._libraries import namespace
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._linalg import upper_triangle
from arrstats._primitives._sample_moments import (
    Moments,
    in_common_unit,
    moments_of,
    pooled_variance,
    sample_moments,
)
from arrstats._primitives._samples import Counts, as_groups, over_samples
from arrstats.inference._ranges import range_quantile, range_tail


class TukeyResult(NamedTuple):
    """Matrices on the last two axes. Entry ``[i, j]`` is about mean `i` less mean `j`."""

    statistic: Array
    pvalue: Array
    low: Array
    high: Array
    """With `low`, confidence intervals that all hold at once."""


@supports(kernel=sample_moments)
def tukey_hsd(
    *samples: ArrayLike,
    confidence_level: float = 0.95,
    axis: int = 0,
    nan_policy: str = "propagate",
) -> TukeyResult:
    """The Tukey-Kramer comparison of every two groups' means.

    Parameters
    ----------
    confidence_level : float, default: 0.95
        Of the intervals from `low` to `high`.
    *samples, axis, nan_policy
        See `arrstats.inference`.

    Examples
    --------
    >>> result = inference.tukey_hsd([1, 2, 3], [2, 3, 4], [6, 7, 8])
    >>> result.statistic[0], result.pvalue[0].round(4)
    (array([ 0., -1., -5.]), array([1.    , 0.4827, 0.0021]))
    """
    alpha = 1 - as_probability(confidence_level, "confidence_level")
    return over_samples(_tukey, as_groups(samples), axis, nan_policy, 2, alpha)


def _tukey(samples: Arrays, least: Counts, alpha: float) -> TukeyResult:
    xp, k = namespace(samples[0]), len(samples)
    groups, unit = in_common_unit(moments_of(samples, least))
    variance, df = (xp.reshape(v, (-1, 1, 1)) for v in pooled_variance(groups))
    stacked = [
        xp.reshape(xp.stack(field, axis=-1), (-1, k, 1)) for field in zip(*groups, strict=True)
    ]
    first, second = Moments(*stacked), Moments(*(field.mT for field in stacked))
    error = xp.sqrt(variance * (0.5 / first.count + 0.5 / second.count))
    difference = first.above(second) + 0 * df
    pairs, spread_out = upper_triangle(k, 1, df)
    q = xp.take(xp.reshape(xp.abs(difference) / error, (-1, k * k)), pairs, axis=1)
    tails = range_tail(q, k, xp.broadcast_to(df[..., 0], q.shape))
    diagonal = xp.eye(k, dtype=xp.bool, device=device(df))
    pvalue = xp.where(diagonal, 1 + 0 * df, spread_out(tails))
    complete = least == tuple(x.shape[1] for x in samples)
    margin = error * (
        _quantile(alpha, k, sum(least) - k) if complete else range_quantile(alpha, k, df)
    )
    if not isinstance(unit, float):
        unit = xp.reshape(unit, (-1, 1, 1))
    low, high = (difference - margin) * unit, (difference + margin) * unit
    return TukeyResult(difference * unit, pvalue, low, high)


@functools.lru_cache(maxsize=256)
def _quantile(alpha: float, k: int, df: int) -> float:
    return float(range_quantile(alpha, k, np.full(1, float(df)))[0])
