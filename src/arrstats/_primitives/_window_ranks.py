"""Rank correlations of each window."""

from arrstats._core._arrays import widest_float
from arrstats._core._dispatch import primitive
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._formulas._guards import correlation
from arrstats._primitives._formulas._ranks import complete, concordance
from arrstats._primitives._loops import delayed
from arrstats._primitives._sorting import rank_balance
from arrstats._primitives._windows import finished, map_windows

# Pair counts fit int32, and a kernel's O(window ** 2) start stays short enough to interrupt.
LARGEST_WINDOW = 1 << 16


@primitive
def window_spearman(series: Arrays, window: int, min_count: int) -> Array:
    """Pearson's correlation of the mean ranks within each window."""
    xp = namespace(series[0])

    def of_windows(x: Array, y: Array) -> Array:
        x, y = (xp.astype(rank_balance(v), widest_float(v)) for v in (x, y))
        return correlation(xp, *(xp.sum(term, axis=1) for term in (x * y, x * x, y * y)))

    result = map_windows(of_windows, complete(xp, *series), window)
    return finished(result, series, window, min_count)


@primitive
def window_kendall(series: Arrays, window: int, min_count: int) -> Array:
    """Kendall's tau-b, in O(n window): add the newest sample's pairs and drop the oldest's."""
    xp = namespace(series[0])

    def pairs_of_ends(x: Array, y: Array) -> Array:
        newest = concordance(xp, (x[:, -1:], y[:, -1:]), (x, y))
        oldest = concordance(xp, (x[:, :1], y[:, :1]), (x, y))
        return xp.stack([xp.sum(term, axis=1, dtype=xp.int32) for term in newest + oldest], axis=1)

    ends = map_windows(pairs_of_ends, complete(xp, *series), window)
    sums = xp.cumulative_sum(ends[..., :3] - delayed((ends[..., 3:],), 1, 0), axis=1)
    result = correlation(xp, *xp.unstack(xp.astype(sums, widest_float(sums)), axis=-1))
    return finished(result, series, window, min_count)
