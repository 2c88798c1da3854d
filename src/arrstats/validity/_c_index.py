"""The C-index, without sorting or storing the distances.

S - Smin is the least over t of the sum of ``max(d - t, 0)`` within clusters and ``max(t - d, 0)``
between them, and Smax - S is the same with the two swapped. Neither cancels. Both are convex in t,
so a histogram's edges bound them from above and its tangents from below. A sample says where to
put the bins, and each further pass spreads them over the one bin that still matters.
"""

import numpy as np
from array_api_compat import device

from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._distances import paired_distances
from arrstats._primitives._formulas._guards import greatest, least, root
from arrstats._primitives._formulas._histogram import bin_start
from arrstats._primitives._formulas._metrics import EUCLIDEAN
from arrstats._primitives._loops import map_range, repeat_until
from arrstats._primitives._pair_reductions import distance_histograms
from arrstats._primitives._selection import select_pair
from arrstats.validity._partition import Partition

_BINS, _MOST_PASSES = 4096, 12
_TOLERANCE = {64: 1e-10, 32: 1e-6}  # relative, by bits of a float


def c_index(c: Partition) -> Array:
    xp = c.xp
    ceiling = 2 * root(xp, c.within + c.between)  # no distance is greater

    def narrow(state: Arrays) -> tuple[Arrays, Array]:
        histograms = distance_histograms(
            (c.x, *c.sorted, state[0]), EUCLIDEAN, c.dtype, c.count, _BINS
        )
        sides = [
            _bracket(
                histograms[side, side, ...],
                histograms[side, 1 - side, ...],
                state[0][side, :],
                ceiling,
            )
            for side in range(2)
        ]
        ranges, values, settled = map(xp.stack, zip(*sides, strict=True))
        return (ranges, values), xp.all(settled)

    ranges = _from_sample(c, ceiling)
    _, excess = repeat_until((ranges, ranges[:, 0]), narrow, _MOST_PASSES)
    return excess[0] / xp.sum(excess)


def _from_sample(c: Partition, ceiling: Array) -> Array:
    """Ranges that very likely hold the two cut-offs."""
    xp, (order, codes) = c.xp, c.sorted
    n = order.shape[0]
    size = min(max(n * n // 1000, 1000), 1 << 20)
    places = np.random.default_rng(0).integers(n, size=(2, size), dtype=np.int32)
    places = xp.asarray(places, device=device(c.x))

    def of_pairs(index: Array) -> Array:
        a, b = (xp.take(places[side, :], index) for side in range(2))
        rows = tuple(xp.take(c.x, xp.take(order, place), axis=0)[None, ...] for place in (a, b))
        counted = (a != b) & (xp.take(codes, a) >= 0) & (xp.take(codes, b) >= 0)
        return xp.where(counted, paired_distances(rows, EUCLIDEAN, c.dtype)[0, :, 0], ceiling)

    sample = map_range((c.x,), of_pairs, size, c.p)
    count = xp.sum(xp.astype(sample < ceiling, c.dtype))
    share = xp.sum(c.sizes / c.n * (c.sizes - 1)) / (c.n - 1)
    margin = 3.5 * root(xp, count * share * (1 - share)) + 3
    middles = xp.stack([share, 1 - share]) * count
    ranks = xp.concat([middles - margin, middles + margin + 2])
    ends = xp.concat([xp.zeros_like(sample[:1]), sample, ceiling[None]])
    ends = select_pair((xp.broadcast_to(ends, (4, size + 2)), ranks[:, None]))[:, 0]
    return _widened(xp.reshape(ends, (2, 2)).T)


def _bracket(falling: Array, rising: Array, ends: Array, ceiling: Array) -> Arrays:
    """The bin with the least sum, a lower bound on that sum, and whether the bound is close."""
    xp = namespace(ends)
    slots = xp.arange(_BINS + 2, dtype=ends.dtype, device=device(ends))
    starts = bin_start(xp, slots, ends[0], ends[1], _BINS)
    edges = xp.concat([slots[:1], starts[1:], xp.maximum(ceiling, ends[1])[None]])
    widths = edges[1:] - edges[:-1]

    def upward(values: Array) -> Array:
        return xp.cumulative_sum(values, include_initial=True)

    def downward(values: Array) -> Array:
        return xp.flip(upward(xp.flip(values)))

    below, above = upward(rising[:, 0]), downward(falling[:, 0])
    sums = upward(below[:-1] * widths + rising[:, 0] * (edges[1:] - starts) - rising[:, 1])
    sums += downward(above[1:] * widths + falling[:, 0] * (starts - edges[:-1]) + falling[:, 1])
    around = xp.count_nonzero(below < above) + xp.arange(-1, 1, device=device(ends))
    (left, right), (down, up), (low, high) = (
        xp.unstack(xp.take(values, around)) for values in (sums, below - above, edges)
    )
    upper = greatest(xp, xp.minimum(left, right), 0.0)
    lower = right - up * (right - left - down * (high - low)) / (up - down)
    lower = least(xp, greatest(xp, lower, 0.0), upper)
    limits = xp.finfo(ends.dtype)
    close = upper - lower <= _TOLERANCE[limits.bits] * upper
    return _widened(xp.stack([low, high])), lower, close | (high - low <= 8 * limits.eps * high)


def _widened(ranges: Array) -> Array:
    """So that rounding leaves no end outside."""
    xp = namespace(ranges)
    eps = float(xp.finfo(ranges.dtype).eps)
    return ranges * xp.asarray(
        [1 - 2 * eps, 1 + 2 * eps], dtype=ranges.dtype, device=device(ranges)
    )
