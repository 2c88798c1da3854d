"""Random calls of the primitives over whole samples and series, for `reductions.check`."""

import numpy as np

from arrstats._primitives._delay_neighbours import marginal_counts, nearest_in_time
from arrstats._primitives._events import count_events
from arrstats._primitives._extreme_tables import extreme_tables
from arrstats._primitives._formulas import _binned, _sorted
from arrstats._primitives._inversions import count_pairs
from arrstats._primitives._lags import first_difference
from arrstats._primitives._lattice import lattice_tail
from arrstats._primitives._rejection import rejection_times
from arrstats._primitives._sample_moments import sample_correlation, sample_moments
from arrstats._primitives._sorted_statistics import NO_BINS, of_sorted
from arrstats._primitives._sorting import histogram, order_rows, rank_rows, search_rows, sort_rows
from arrstats._primitives._wealth import Rule, log_wealth
from arrstats._primitives._window_sorted import window_sorted
from arrstats.sequential._bets import BERNOULLI, MIXTURE, Bet, on_grid

WIDE = np.dtype(np.float64)
STATISTICS = [
    (_sorted.DISTANCE_MOMENTS, NO_BINS),
    (_sorted.RANK_SUM, NO_BINS),
    (_binned.KL, (0, 1, 0.5)),
]


def pair(shape, dtype):
    """With gaps, zeros of both signs, and ties from a few to very many."""
    rng = np.random.default_rng(shape)
    x, y = rng.normal(size=(2, *shape))
    x, y = np.where(x < 0.5, np.round(x), x), np.round(y, 3)
    return [np.where(rng.random(shape) < 0.05, np.nan, v).astype(dtype) for v in (x, y)]


def shared_calls(shape, dtype):
    """Of the primitives that have a CUDA kernel too."""
    (x, y), rng, n = pair(shape, dtype), np.random.default_rng(0), min(shape[1], 40)
    yield sample_moments, (x,), max(shape[1] - 1, 1) if shape[1] < 99 else 1, WIDE
    yield sample_correlation, (x, y), 1, WIDE
    rows = rng.integers(9, size=(2, 3, n)) * 1.0
    for side in "left", "right":
        yield search_rows, (np.sort(rows[0]), rows[1]), side
    sizes = np.array([n, n, n // 2 + 1, n, n]) * 1.0, np.array([n, n + 3, n + 1, 2, 2]) * 1.0
    bounds = np.array([n * (n // 4 + 1), n * n // 5 + 1, n, 0, np.nan])
    for two_sided in False, True:
        yield lattice_tail, (bounds, *sizes), n, n + 3, two_sided
    moments = rng.integers(3, 6, size=(2, n)) * 1.0, *rng.normal(size=(2, 2, n)), rng.random((2, n))
    moments = [np.where(rows[0, :2] == 0, np.nan, field) for field in moments]
    yield first_difference, (*moments, np.linspace(19, 9, 11)), range(2, n, 3)


def cpu_calls(shape, dtype):
    (x, y), n = pair(shape, dtype), shape[1]
    x.flat[::97], y.flat[::89] = np.inf, np.inf
    yield sort_rows, (x, y[:, n // 2 :]), WIDE
    yield order_rows, (x.reshape(-1, n) + np.arange(n) % 5 * 2.0**-50,)
    yield count_events, (x, np.round(y)), np.dtype(np.int64)
    yield rank_rows, (x,), n - n // 20, WIDE
    yield (
        count_pairs,
        tuple(rank_rows((v,), 1, WIDE)[0] for v in np.where((x == x) & (y == y), [x, y], np.nan)),
        WIDE,
    )
    for count in 5, 70:
        yield histogram, (x, np.round(np.linspace(-2, 2, count))[None]), count // 2
    ordered = sort_rows((x, y), WIDE)
    yield of_sorted, (ordered[:, :n],), n, (1,), _sorted.SIGNED_RANKS, NO_BINS
    for statistic, binning in STATISTICS:
        yield of_sorted, (ordered[:, : n * statistic.samples],), n, (1, 2), statistic, binning
        window = min(n // 2, 45)
        for step in (1, window, window + 1) if window and n < 1000 else ():
            wide = (y.astype(float),)
            yield window_sorted, wide, window, 2 * window - 1, step, 1, statistic, binning, 1


def series_calls(rows, n):
    rng = np.random.default_rng(n)
    x, y = rng.beta([[[2]], [[3]]], 3, size=(2, rows, n)).round(2)
    x[:, 3::11] = np.nan
    levels = 0, 0.15, 0.4, 1
    for bet in MIXTURE, on_grid(levels), Bet(Rule("tilt"), levels), BERNOULLI:
        pair = (x.round(), y.round()) if bet is BERNOULLI else (x, y)
        yield log_wealth, (*pair, bet.start().repeat(rows, axis=0), *bet.tables()), bet.rule
    yield (
        rejection_times,
        (y, rng.random((rows, n)) * 3, rng.uniform(0.01, 1, (rows, 11))),
        0.9,
        3.0,
    )
    sizes = min(n, 60), 17
    successes = rng.integers(np.add(sizes, 1), size=(rows, 2)) * 1.0
    for side, pooled in (0.0, True), (-1.0, False):
        yield extreme_tables, (successes,), *sizes, side, pooled
    steps = rng.integers(1, 4, size=(2, rows), dtype=np.int32)
    yield nearest_in_time, (np.round(y * 16), *steps), 3
    if n > 8:
        yield marginal_counts, (rng.integers(99, size=(rows, n), dtype=np.int32), steps[0, :1])
