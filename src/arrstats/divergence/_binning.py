"""From two samples and the options for their bins to a divergence."""

from collections.abc import Iterable, Sequence
from math import inf, nan
from typing import Any

import numpy as np
from array_api_compat import device

from arrstats._core._arrays import as_floating_together, as_parameter, as_wide, require
from arrstats._core._checks import as_integer, check_choice
from arrstats._core._libraries import is_traced, namespace
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._bins import (
    RULES,
    SIZE_RULES,
    bin_index,
    bin_width,
    bins_by_size,
    count_bins,
    refuse_traced_rule,
)
from arrstats._primitives._categories import count_in_rows, over_labels
from arrstats._primitives._formulas._sorted import Statistic
from arrstats._primitives._linalg import finite_bounds
from arrstats._primitives._samples import Counts, as_rows, over_samples
from arrstats._primitives._sorted_statistics import (
    Binning,
    between,
    fold_bins,
    statistic_of,
)
from arrstats._primitives._sorting import histogram, sorted_samples
from arrstats._primitives._special import constant

type Bins = ArrayLike
_BINNINGS = "auto", "pooled", "quantile", "width", "category", None
_MOST_BINS = 1 << 24


def over_bins(
    statistic: Statistic,
    option: float,
    x: ArrayLike,
    y: ArrayLike,
    bins: Bins,
    binning: str | None,
    axis: int,
    nan_policy: str,
    usual_binning: str = "pooled",
    usual_bins: int = 0,
) -> Array:
    """`usual_bins` of 0 stands for Sturges' number."""
    check_choice(binning, "binning", _BINNINGS)
    named, measure = {"x": x, "y": y}, (statistic, option)
    if binning in ("category", None):
        if bins is not None:
            raise ValueError(f"bins must be left out with binning={binning!r}, got {bins!r}.")
        if binning:
            return over_labels(_of_categories, named, axis, nan_policy, None, *measure)
        return over_samples(
            _of_counts, named, axis, nan_policy, 1, *measure, paired=True, checks_values=True
        )
    if bins is None or (not isinstance(bins, str) and np.ndim(bins) == 0):
        count = usual_bins if bins is None else as_integer(bins, "bins", 1)
        if count > _MOST_BINS:
            raise ValueError(f"bins must be at most {_MOST_BINS:,}, got {count:,}.")
        if binning == "width":
            return over_samples(
                _in_even_bins, named, axis, nan_policy, 1, count or "sturges", *measure
            )
        pooled = int((usual_binning if binning == "auto" else binning) == "pooled")
        return over_samples(
            _at_quantiles, named, axis, nan_policy, 1, statistic, (count, pooled, option)
        )
    if binning not in ("auto", "width"):
        raise ValueError(f"bins must be a number with binning={binning!r}, got {bins!r}.")
    x, y = as_floating_together(x=x, y=y)
    if not isinstance(bins, str):
        options = _as_edges(bins, x), *measure
        return over_samples(
            _between_edges, {"x": x, "y": y}, axis, nan_policy, 1, *options, checks_values=True
        )
    check_choice(bins, "bins", RULES)
    if bins not in SIZE_RULES:
        refuse_traced_rule(bins, x, y)
    return over_samples(
        _in_even_bins,
        {"x": x, "y": y},
        axis,
        nan_policy,
        1,
        bins,
        *measure,
        checks_values=bins not in SIZE_RULES,
    )


def _as_edges(bins: ArrayLike, x: Array) -> Array:
    xp, shape = namespace(x), np.shape(bins)
    if len(shape) != 1 or shape[0] == 0:
        raise ValueError(f"bins must be a number, a rule or a vector of edges, got shape {shape}.")
    edges = as_parameter(bins, "bins", shape, x)
    rising = xp.concat([edges[:1] == edges[:1], edges[1:] > edges[:-1]])
    with np.errstate(over="ignore"):
        return as_wide(xp.astype(require(rising, edges, "bins must increase"), x.dtype))


def _divergence(
    counts: Sequence[Array], usable: Array, statistic: Statistic, option: float
) -> Array:
    xp = namespace(usable)
    (value,) = statistic.formula(xp, fold_bins, tuple(map(as_wide, counts)), option)
    return xp.where(usable, value, nan)[:, 0]


def _at_quantiles(samples: Arrays, least: Counts, statistic: Statistic, binning: Binning) -> Array:
    return statistic_of(samples, least, statistic, binning=binning)[0]


def _of_categories(codes: Arrays, count: int, least: Counts, *measure: Any) -> Array:
    counts = [count_in_rows((v,), (count,)) for v in codes]
    nx, ny = (namespace(v).sum(v, axis=1, keepdims=True) for v in counts)
    return _divergence(counts, (nx >= least[0]) & (ny >= least[1]), *measure)


def _of_counts(samples: Arrays, least: Counts, *measure: Any) -> Array:
    xp, (x, y) = namespace(samples[0]), map(as_rows, samples)
    kept = (x == x) & (y == y)
    usable = xp.count_nonzero(kept, axis=1, keepdims=True) >= least[0]
    for name, v in ("x", x), ("y", y):
        valid = ~((v < 0) | (v == inf))
        require(valid, v, f"With binning=None, {name} must be finite and not negative")
        usable = (
            usable
            & xp.all(valid, axis=1, keepdims=True)
            & xp.any(kept & (v > 0), axis=1, keepdims=True)
        )
    return _divergence([xp.where(kept, v, 0.0) for v in (x, y)], usable, *measure)


def _between_edges(samples: Arrays, least: Counts, edges: Array, *measure: Any) -> Array:
    xp = namespace(edges)
    # The last of the bins between edges is closed on both sides.
    value = _at_cuts(samples, least, edges[None, :], max(edges.shape[0] - 1, 1), *measure)
    return xp.where(xp.all(edges == edges), value, nan)


def _in_even_bins(samples: Arrays, least: Counts, bins: int | str, *measure: Any) -> Array:
    xp, size = namespace(samples[0]), sum(x.shape[1] for x in samples)
    low, high = _finite_range(samples)

    def pooled() -> Array:
        return as_wide(as_rows(xp.concat(samples, axis=1)))

    if isinstance(bins, int):
        counts, most = xp.full_like(low, bins), bins
    elif bins in SIZE_RULES:
        finite = as_wide(sum(xp.count_nonzero(xp.isfinite(x), axis=1) for x in samples))
        counts = bins_by_size(xp.reshape(finite, (-1, 1)), bins)
        most = int(bins_by_size(np.float64(size), bins))
    else:
        numbers = [count_bins(row[xp.isfinite(row)], bins) for row in xp.unstack(pooled())]
        counts, most = constant(numbers, low)[:, None], int(max(numbers))
    if most <= size:
        index = xp.arange(1, most, dtype=low.dtype, device=device(low))
    else:  # most bins are empty, so only those of the values get an edge
        index = bin_index(sorted_samples(pooled()[..., None]), low, high, counts)
    # The spare edges of a row with fewer bins repeat its last.
    index = xp.where(index < counts, index, counts - 1)
    cuts = xp.where(index > 0, low + index * bin_width(low, high, counts), -inf)
    value = _at_cuts(samples, least, cuts, cuts.shape[1], *measure)
    return xp.where((high - low)[:, 0] < inf, value, nan)


def _at_cuts(samples: Arrays, least: Counts, cuts: Array, exclusive: int, *measure: Any) -> Array:
    xp = namespace(cuts)
    end = xp.full((cuts.shape[0], 1), inf, dtype=cuts.dtype, device=device(cuts))
    below = [histogram((x, xp.concat([cuts, end], axis=1)), exclusive) for x in samples]
    usable = (below[0][:, -1:] >= least[0]) & (below[1][:, -1:] >= least[1])
    return _divergence([between(v[:, :-1], v[:, -1:]) for v in below], usable, *measure)


def _finite_range(samples: Arrays) -> Arrays:
    """Columns of the least and the greatest finite value of both samples, or of 0."""
    xp = namespace(samples[0])

    def joined(bounds: Iterable[Arrays]) -> Arrays:
        (x_low, x_high), (y_low, y_high) = bounds
        ends = xp.minimum(x_low, y_low), xp.maximum(x_high, y_high)
        return tuple(xp.reshape(as_wide(end), (-1, 1)) for end in ends)

    if not is_traced(samples[0]):
        low, high = joined((xp.min(x, axis=1), xp.max(x, axis=1)) for x in samples)
        if xp.all(high - low < inf):
            return low, high
    low, high = joined(map(finite_bounds, samples))
    return xp.where(low <= high, low, 0.0), xp.where(low <= high, high, 0.0)
