"""Waudby-Smith and Ramdas' confidence sequence for a mean."""

import math
from collections.abc import Sequence
from math import nan
from typing import NamedTuple

import numpy as np
from array_api_compat import device

from arrstats._core._arrays import as_floating, as_floating_pair, as_wide
from arrstats._core._checks import as_axis, as_probability
from arrstats._core._libraries import namespace
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._loops import scan, staged
from arrstats._primitives._rejection import rejection_times
from arrstats._primitives._samples import along_rows, from_rows
from arrstats._primitives._sorted_statistics import kth_in_rows
from arrstats._primitives._sorting import places_in, search_rows
from arrstats.sequential._scores import bad_pairs, spoilt_from

FIRST_BOUND = 3  # the time
_HALVINGS = 30
_EXACT_UP_TO = 1024  # scores: bisecting for each time takes their square
_GRID = 512  # means, for each later stretch that doubles the length


class Bounds(NamedTuple):
    lower: Array
    upper: Array


@supports(kernel=rejection_times, grad=False)
def confidence_sequence(
    x: ArrayLike,
    y: ArrayLike | None = None,
    alpha: float = 0.05,
    c_wsr: float = 0.95,
    *,
    axis: int = 0,
) -> Bounds:
    """Bounds on the mean of ``y - x`` after each pair, which all hold at once.

    From pair 1,025 on they are rounded outward, by at most 1/512 of how far they move while the
    length doubles. They assume that the mean stays the same, and may cross if it does not.

    Parameters
    ----------
    x, y : array_like
        Paired scores from 0 to 1. Without `y`, the bounds are on the mean of `x`.
    alpha : float, default: 0.05
        The chance that a bound ever fails.
    c_wsr : float, default: 0.95
        The largest share of its wealth that a bet against a mean may lose on one pair.
    axis : int, default: 0
        The axis of time.

    Examples
    --------
    >>> lower, upper = sequential.confidence_sequence([0.2, 0.4] * 50, [0.9, 0.5] * 50)
    >>> print(lower[-1].round(2), upper[-1].round(2))
    0.31 0.49
    """
    options = as_probability(alpha, "alpha"), as_probability(c_wsr, "c_wsr")
    arrays = (as_floating(x),) if y is None else as_floating_pair(x, y)
    axis = as_axis(axis, arrays[0].ndim)
    bad = bad_pairs(arrays, "xy"[: len(arrays)])
    if arrays[0].size == 0:
        return Bounds(arrays[0] + 0, arrays[0] + 1)
    return Bounds(
        *staged(arrays if bad is None else (*arrays, bad), _paths, len(arrays), axis, *options)
    )


def as_score(x: Array, y: Array) -> Array:
    """A difference, moved to run from 0 to 1."""
    return 0.5 * (y - x + 1)


def stakes_of(z: Array, alpha: float, before: Arrays = (0.0, 0.0, 0.0)) -> tuple[Array, Arrays]:
    """Each score's stake, and the sums to go on from: of 1, the scores and their squared errors."""
    xp = namespace(z)
    t = before[0] + 1 + xp.astype(places_in(z), z.dtype)
    totals = before[1] + xp.cumulative_sum(z, axis=1)
    errors = (z - (0.5 + totals) / (t + 1)) ** 2
    squares = before[2] + xp.cumulative_sum(errors, axis=1, include_initial=True)
    stakes = xp.sqrt(2 * threshold_of(alpha) / (xp.log1p(t) * (0.25 + squares[:, :-1])))
    return stakes, (t[-1], totals[:, -1:], squares[:, -1:])


def threshold_of(alpha: float) -> float:
    return math.log(2 / alpha)


def lower_bounds(z: Array, stakes: Array, times: Sequence[int], alpha: float, cap: float) -> Array:
    """In each row, the greatest mean that has fallen after each number of scores."""
    xp, counts = namespace(z), namespace(z).asarray(times, device=device(z))
    z, stakes = z[:, : times[-1]], stakes[:, : times[-1]]

    def halve(state: Arrays, width: float) -> tuple[Arrays, None]:
        higher = state[0] + width
        fallen = rejection_times((z, stakes, higher), cap, threshold_of(alpha)) < counts
        return (xp.where(fallen, higher, state[0]),), None

    start = xp.zeros((z.shape[0], len(times)), dtype=z.dtype, device=device(z))
    (low,), _ = scan((start,), halve, [2.0**-k for k in range(1, _HALVINGS + 1)])
    return xp.where(counts >= FIRST_BOUND, low, 0.0)


@np.errstate(all="ignore")
def _paths(arrays: Arrays, streams: int, axis: int, alpha: float, cap: float) -> Arrays:
    xp, rows = namespace(arrays[0]), [along_rows(v, axis) for v in arrays]
    z = as_wide(rows[0]) if streams == 1 else as_score(as_wide(rows[0]), rows[1])
    (count, n), stakes = z.shape, stakes_of(z, alpha)[0]
    # An upper bound is the lower one of the mirrored scores, which have the same stakes.
    z, stakes = xp.concat([z, 1 - z]), xp.concat([stakes, stakes])
    start = min(n, _EXACT_UP_TO)
    pieces = [lower_bounds(z, stakes, list(range(1, start + 1)), alpha, cap)]
    shares = xp.arange(_GRID + 1, dtype=z.dtype, device=device(z)) / _GRID
    while start < n:
        stop, low = min(2 * start, n), pieces[-1][:, -1:]
        means = low + (lower_bounds(z, stakes, [stop], alpha, cap) - low) * shares
        times = rejection_times((z[:, :stop], stakes[:, :stop], means), cap, threshold_of(alpha))
        now = xp.broadcast_to(
            xp.arange(start, stop, dtype=times.dtype, device=device(z)), (2 * count, stop - start)
        )
        pieces.append(kth_in_rows((means,), search_rows((times, now), "right") - 1))
        start = stop
    lows = xp.concat(pieces, axis=1)
    bounds = lows[:count, :], 1 - lows[count:, :]
    if len(rows) > streams:
        bounds = tuple(xp.where(spoilt_from(rows[-1]), nan, v) for v in bounds)
    return tuple(from_rows(v if streams == 1 else 2 * v - 1, arrays[0], axis) for v in bounds)
