"""Apply a `Statistic` to each row of sorted samples."""

from math import nan
from typing import Any

from array_api_compat import device

from arrstats._core._arrays import index_dtype
from arrstats._core._dispatch import primitive
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._formulas import Values
from arrstats._primitives._formulas._binned import is_inclusive, quantile_edge
from arrstats._primitives._formulas._sorted import Statistic
from arrstats._primitives._samples import Counts, fields_of
from arrstats._primitives._sorting import (
    count_below,
    places_in,
    sort_matrix,
    sorted_samples,
    valid_count,
)
from arrstats._primitives._units import unit_of

# Of bins: their number or 0 for Sturges' of both samples, whether y helps to place them, and
# the statistic's option.
Binning = tuple[int, int, float]
NO_BINS: Binning = 0, 0, 0.0


@primitive
def of_sorted(
    arrays: Arrays, split: int, least: Counts, statistic: Statistic, binning: Binning
) -> Array:
    """The fields of each row, from ``(ordered, weights)``. They are NaN below `least` valid values.

    x lies before `split`, and y after it. Only a statistic of one sample has weights, in one row or
    in all.
    """
    ordered, xp = arrays[0], namespace(arrays[0])
    samples = (ordered,) if statistic.samples == 1 else (ordered[:, :split], ordered[:, split:])
    counts = [valid_count(x) for x in samples]
    sizes = [xp.astype(count, ordered.dtype) for count in counts]
    if statistic.of == "sample":
        fields = statistic.formula(xp, kth_in_rows, _fold_sample, arrays, *sizes)
    elif statistic.of == "steps":
        steps = _steps(ordered, *samples), statistic.largest
        fields = statistic.formula(xp, _fold_steps, steps, *sizes)
    elif statistic.of == "signs":
        x, y = (sort_matrix(xp.where(v > 0, v, nan)) for v in (ordered, -ordered))
        nx, ny = (xp.astype(valid_count(v), ordered.dtype) for v in (x, y))
        steps = _steps(xp.where(ordered == 0, nan, xp.abs(ordered)), x, y), statistic.largest
        fields = statistic.formula(xp, _fold_steps, steps, nx, ny, *sizes)
    else:
        in_bins = _at_quantiles(ordered, samples, counts, binning)
        fields = statistic.formula(xp, fold_bins, in_bins, binning[2])
    usable = (counts[0] >= least[0]) & (counts[-1] >= least[-1])
    return xp.where(usable, xp.concat(fields, axis=1), nan)


def statistic_of(
    samples: Arrays,
    least: Counts,
    statistic: Statistic,
    *weights: Array,
    binning: Binning = NO_BINS,
) -> Arrays:
    """The fields for one or two unsorted samples."""
    arrays = sorted_samples(*samples), *weights
    return fields_of(of_sorted(arrays, samples[0].shape[1], least, statistic, binning))


def kth_in_rows(data: Arrays, k: Array) -> Array:
    """The `Kth` of a tuple that starts with a matrix of sorted rows."""
    xp, ordered = namespace(k), data[0]
    index = xp.astype(xp.where(k > 0, k, 0), index_dtype(k))
    return xp.take_along_axis(ordered, xp.clip(index, max=ordered.shape[1] - 1), axis=1)


def fold_bins(push: Any, start: Values, counts: Arrays, parameters: Values) -> Values:
    xp = namespace(counts[0])
    return tuple(
        xp.sum(term, axis=-1, keepdims=True) for term in push(xp, start, counts, parameters)
    )


def between(below: Array, count: Array) -> Array:
    """The counts in bins, from those below each inner edge."""
    xp = namespace(below)
    count = xp.astype(count, below.dtype)
    return xp.concat([below, count], axis=1) - xp.concat([xp.zeros_like(count), below], axis=1)


def sturges(count: int) -> int:
    return (count - 1).bit_length() + 1


def _fold_sample(push: Any, start: Values, sample: Arrays, parameters: Values) -> Values:
    xp, valid = namespace(sample[0]), sample[0] == sample[0]
    terms = push(xp, start, (xp.where(valid, sample[0], 0.0), sample[-1]), parameters)
    return tuple(xp.sum(xp.where(valid, term, 0.0), axis=1, keepdims=True) for term in terms)


def _steps(ordered: Array, x: Array, y: Array) -> Arrays:
    """An item for each pooled value, so that the terms of rank sums are small and exact."""
    xp, pooled = namespace(x), sort_matrix(ordered)
    x0, x1, y0, y1 = (
        count_below(sample, pooled, ties) for sample in (x, y) for ties in (False, True)
    )
    valid = pooled == pooled
    of_x = places_in(pooled) < x1 + y0
    previous = xp.concat([pooled[:, :1], pooled[:, :-1]], axis=1)
    counts = valid & of_x, valid & ~of_x, x0, x1, y0, y1
    return pooled, previous, *(xp.astype(count, pooled.dtype) for count in counts)


def _fold_steps(push: Any, start: Values, steps: Any, parameters: Values) -> Values:
    items, largest = steps
    xp = namespace(items[0])
    terms = push(xp, start, items, parameters)
    return tuple(xp.max(t, axis=1, keepdims=True) if largest else exact_sum(t) for t in terms)


def exact_sum(terms: Array) -> Array:
    """In float32, large terms of both signs would leave little of their sum."""
    xp = namespace(terms)
    if terms.dtype == xp.float64:
        return xp.sum(terms, axis=1, keepdims=True)
    size = xp.sum(xp.abs(terms), axis=1, keepdims=True)
    unit = unit_of(size * 2.0**-21)
    coarse = xp.where(xp.isfinite(size), xp.round(terms / unit) * unit, 0.0)
    return xp.sum(coarse, axis=1, keepdims=True) + xp.sum(terms - coarse, axis=1, keepdims=True)


def _at_quantiles(ordered: Array, samples: Arrays, counts: list[Array], binning: Binning) -> Arrays:
    xp, (wanted, pooled, _) = namespace(ordered), binning
    basis = sort_matrix(ordered) if pooled else samples[0]
    count, most = counts[0] + counts[1] * pooled, wanted or sturges(ordered.shape[1])
    j = xp.arange(1, most, device=device(ordered))
    bins = xp.full_like(count, most)
    if not wanted:
        bins = 1 + xp.count_nonzero(counts[0] + counts[1] > 1 << (j - 1), axis=1, keepdims=True)
    edges = quantile_edge(
        xp, kth_in_rows, (basis,), *(xp.astype(v, ordered.dtype) for v in (count, j, bins))
    )
    previous = (xp.concat([xp.full_like(v[:, :1], nan), v[:, :-1]], axis=1) for v in edges)
    inclusive = is_inclusive(edges, tuple(previous))

    def in_bins(x: Array, count: Array) -> Array:
        below, up_to = (count_below(x, edges[0], ties) for ties in (False, True))
        below = xp.where(j < bins, xp.where(inclusive, up_to, below), count)
        return xp.astype(between(below, count), ordered.dtype)

    return tuple(map(in_bins, samples, counts))
