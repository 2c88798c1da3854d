"""Moments of whole samples, and the statistics that compare them between groups."""

from math import inf
from typing import NamedTuple

from arrstats._core._arrays import widest_float
from arrstats._core._dispatch import primitive
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays, DType
from arrstats._primitives._formulas._guards import correlation, root, unless_too_small
from arrstats._primitives._formulas._student import pooled_error
from arrstats._primitives._samples import Counts, enough, fields_of
from arrstats._primitives._special import deviance
from arrstats._primitives._units import unit_of


class Moments(NamedTuple):
    count: Array
    anchor: Array
    offset: Array
    """The mean is ``anchor + offset``, which keeps the digits that a large level would hide."""
    spread: Array
    """The root of the sum of squared deviations."""

    def above(self, other: "Moments") -> Array:
        """The difference of the means."""
        return (self.anchor - other.anchor) + (self.offset - other.offset)


@primitive
def sample_moments(samples: Arrays, least: int, dtype: DType) -> Array:
    """The `Moments` of ``(outer, n, inner)``, in four columns. NaN below `least` valid values."""
    (x,), xp = samples, namespace(samples[0])
    count, anchor, offset, unit, deviations = _centred(x, x == x, dtype)
    spread = unit * root(xp, xp.sum(deviations * deviations, axis=1, keepdims=True))
    return _table(
        count, least, anchor, offset, unless_too_small(xp, spread, xp.abs(anchor) + xp.abs(offset))
    )


@primitive
def sample_correlation(samples: Arrays, least: int, dtype: DType) -> Array:
    """The number of complete pairs, Pearson's r and ``1 - r * r``, as in `sample_moments`."""
    (x, y), xp = samples, namespace(samples[0])
    valid = (x == x) & (y == y)
    (count, *_, dx), (*_, dy) = _centred(x, valid, dtype), _centred(y, valid, dtype)
    xy, xx, yy = (xp.sum(term, axis=1, keepdims=True) for term in (dx * dy, dx * dx, dy * dy))
    residuals = xp.sum((dy - dx * (xy / xx)) ** 2, axis=1, keepdims=True)
    return _table(count, least, correlation(xp, xy, xx, yy), residuals / yy)


def _centred(x: Array, valid: Array, dtype: DType) -> Arrays:
    """The count, anchor, offset, a unit in which squares cannot overflow, and the deviations."""
    xp = namespace(x)
    x = xp.astype(x, dtype)
    count = xp.count_nonzero(valid, axis=1, keepdims=True)
    size = xp.astype(count, dtype)
    low = xp.min(xp.where(valid, x, inf), axis=1, keepdims=True)
    high = xp.max(xp.where(valid, x, -inf), axis=1, keepdims=True)
    unit = unit_of(high - low)
    rough = xp.sum(xp.where(valid, x, 0.0) / size, axis=1, keepdims=True)
    anchor = xp.where(low < high, rough, low)
    deviations = xp.where(valid, x - anchor, 0.0) / unit
    offset = xp.sum(deviations, axis=1, keepdims=True) / size
    return count, anchor, offset * unit, unit, xp.where(valid, deviations - offset, 0.0)


def _table(count: Array, least: int, *fields: Array) -> Array:
    xp = namespace(count)
    table = xp.stack([xp.astype(count, fields[0].dtype), *fields], axis=-1)
    return xp.reshape(enough(table, count[..., None], least), (-1, len(fields) + 1))


def moments_of(samples: Arrays, least: Counts) -> list[Moments]:
    dtype = widest_float(samples[0])
    return [
        Moments(*fields_of(sample_moments((x,), fewest, dtype)))
        for x, fewest in zip(samples, least, strict=True)
    ]


def pooled_moments(samples: Arrays, least: Counts) -> list[Moments]:
    """As `moments_of`, for a statistic that needs some variance within the groups."""
    if all(x.shape[1] == 1 for x in samples):
        raise ValueError("One of the samples must have at least 2 observations, got 1 in each.")
    return moments_of(samples, least)


def in_common_unit(groups: list[Moments]) -> tuple[list[Moments], Array]:
    """Groups whose squares their dtype can hold, and the unit that they are in."""
    xp = namespace(groups[0].spread)
    if groups[0].spread.dtype == xp.float64:
        return groups, 1.0
    unit = unit_of(sum(g.spread + 2.0**-50 * xp.abs(g.anchor) for g in groups))
    return [Moments(g.count, *(field / unit for field in g[1:])) for g in groups], unit


def student(groups: list[Moments]) -> Arrays:
    """Student's t of two groups, and its degrees of freedom."""
    (x, y), _ = in_common_unit(groups)
    top, bottom = pooled_error(x.count, x.spread, y.count, y.spread)
    return x.above(y) * namespace(top).sqrt(bottom / top), x.count + y.count - 2


def standardised_difference(groups: list[Moments]) -> Array:
    """Cohen's d."""
    x, y = groups
    return student(groups)[0] * namespace(x.count).sqrt(1 / x.count + 1 / y.count)


def pooled_variance(groups: list[Moments]) -> Arrays:
    """The variance within the groups, and its degrees of freedom."""
    df = sum(g.count for g in groups) - len(groups)
    return sum(g.spread * g.spread for g in groups) / df, df


def variance_ratio(groups: list[Moments]) -> Arrays:
    """The F of a one-way analysis of variance, and the degrees of freedom of its denominator."""
    groups, _ = in_common_unit(groups)
    within, df = pooled_variance(groups)
    count, mean, between = groups[0].count, 0.0, 0.0
    for g in groups[1:]:
        step, before, count = g.above(groups[0]) - mean, count, count + g.count
        moved = step * (g.count / count)
        mean, between = mean + moved, between + before * step * moved
    return between / ((len(groups) - 1) * within), df


def variance_inequality(groups: list[Moments]) -> Array:
    """Bartlett's statistic, as a sum of terms that are not negative."""
    groups, _ = in_common_unit(groups)
    pooled, df = pooled_variance(groups)
    dfs = [g.count - 1 for g in groups]
    total = sum(
        own * deviance(g.spread * g.spread / (own * pooled))
        for g, own in zip(groups, dfs, strict=True)
    )
    return abs(total) / (1 + (sum(1 / own for own in dfs) - 1 / df) / (3 * (len(groups) - 1)))
