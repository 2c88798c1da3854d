"""The delay at which a series' mutual information with itself first stops falling."""

from math import inf

import numpy as np
from array_api_compat import device

from arrstats._core._arrays import nans
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._delay_neighbours import marginal_counts
from arrstats._primitives._formulas._guards import least
from arrstats._primitives._loops import repeat_until, take_rows
from arrstats._primitives._sorting import rank_rows
from arrstats._primitives._special import constant
from arrstats.timeseries._series import Series, first_true

LONGEST = 1 << 24  # whose ranks leave room for the noise


def first_minimum(curve: Array) -> Array:
    """A column of the first lag, from 1, that lies below both its neighbours, or NaN."""
    xp = namespace(curve)
    before = xp.concat([xp.full_like(curve[:, :1], inf), curve[:, :-2]], axis=1)
    return 1 + first_true((curve[:, :-1] < before) & (curve[:, :-1] < curve[:, 1:]), curve)


def information_delay(series: Series, cap: Array) -> Array:
    """By Kraskov's first estimate on the ranks, smoothed over three lags, and at most `cap`."""
    xp, (rows, n) = namespace(cap), series.rows.shape
    if n > LONGEST:
        raise ValueError(f"The rule 'mi' takes at most {LONGEST:,} samples, got {n:,}.")
    if n // 10 < 2:
        return cap
    v, last = (
        _untied_ranks(series.rows),
        xp.where(cap > 1, xp.minimum(cap + 2, float(n // 10)), 0.0),
    )
    lags = xp.arange(1, n // 10 + 1, dtype=cap.dtype, device=device(cap))
    harmonic = constant(
        np.r_[0, np.cumsum(1 / np.arange(1, n))], cap
    )  # digamma, but for a constant

    def add_lag(state: Arrays) -> tuple[Arrays, Array]:
        lag, curve, _ = state
        counts, pairs = marginal_counts((v, lag)), n - lag
        mean = xp.sum(take_rows(harmonic, counts), axis=(1, 2))[:, None] / xp.astype(
            pairs, cap.dtype
        )
        now = xp.astype(lag, cap.dtype)
        curve = xp.where((lags == now) & (lags <= last), xp.take(harmonic, pairs - 1) - mean, curve)
        found = first_minimum(_smoothed(curve, lags, last))
        return (lag + 1, curve, found), xp.all((found == found) | (now >= last))

    start = (
        xp.ones(1, dtype=xp.int32, device=device(v)),
        nans((rows, n // 10), cap),
        nans((rows, 1), cap),
    )
    return least(xp, repeat_until(start, add_lag, n // 10)[2], cap)


def _smoothed(curve: Array, lags: Array, last: Array) -> Array:
    """NaN where a neighbour is still to come."""
    xp, edge = namespace(curve), namespace(curve).zeros_like(curve[:, :1])
    before = xp.concat([edge, curve[:, :-1]], axis=1)
    after = xp.where(lags == last, 0.0, xp.concat([curve[:, 1:], edge], axis=1))
    return (before + curve + after) / (3 - xp.astype((lags == 1) | (lags == last), curve.dtype))


def _untied_ranks(rows: Array) -> Array:
    """Ranks with fixed noise far below their spacing, as integers, which are exact anywhere."""
    xp, n = namespace(rows), rows.shape[1]
    balances, _ = rank_rows((rows[..., None],), 1, rows.dtype)
    spacing = (1 << 29) // n
    noise = np.random.default_rng(0).integers(spacing // 2, size=n, dtype=np.int32)
    return (balances + n) * spacing + xp.asarray(noise, device=device(rows))
