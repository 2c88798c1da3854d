"""A two-sample statistic of each window and the one before it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from arrstats._core._arrays import as_floating, as_wide, nans
from arrstats._core._checks import as_integer, check_choice
from arrstats._core._libraries import namespace
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._core._window import WindowLike, check_window
from arrstats._primitives._formulas._binned import FILL, JENSEN_SHANNON, KL, PSI, PSI_BINS
from arrstats._primitives._formulas._sorted import (
    AREA_BETWEEN,
    DISTANCE_MOMENTS,
    GREATEST_LEADS,
    RANK_SUM,
    STRAIGHTNESS,
    Statistic,
)
from arrstats._primitives._loops import patched
from arrstats._primitives._normal_scores import full_weights, straightness_of
from arrstats._primitives._sample_moments import (
    Moments,
    standardised_difference,
    student,
    variance_inequality,
    variance_ratio,
)
from arrstats._primitives._slide import slide
from arrstats._primitives._sorted_statistics import NO_BINS, Binning
from arrstats._primitives._window_sorted import window_sorted, windows_of
from arrstats._primitives._windows import valid_counts
from arrstats.drift._moments import block_moments, picked, sliding_moments


class Pairs(NamedTuple):
    """The pairs of windows in an ``(outer, n, inner)`` array."""

    x: Array
    window: int
    step: int
    min_count: int

    @property
    def number(self) -> int:
        return (int(self.x.shape[1]) - 2 * self.window) // self.step + 1

    def of_sorted(
        self,
        statistic: Statistic,
        first: int,
        *weights: Array,
        binning: Binning = NO_BINS,
        kept: int = 1,
    ) -> Array:
        series = as_wide(self.x), *weights
        return window_sorted(
            series, self.window, first, self.step, self.min_count, statistic, binning, kept
        )


@supports(kernel=window_sorted)
def rolling(
    x: ArrayLike,
    window: WindowLike,
    statistic: str,
    *,
    step: int | None = None,
    axis: int = 0,
    min_count: int | None = None,
    rate: float | None = None,
) -> Array:
    """``statistic(previous, current)`` of two adjacent windows, at the sample where they end.

    Parameters
    ----------
    x : array_like
        Real values. NaN marks a gap.
    statistic : str
        "t", "anova", "levene", "bartlett", "mann_whitney", "ks", "cohen_d", "kl", "jensen_shannon",
        "psi" or "wasserstein": the two-sample function of that name, with its defaults. So a rise
        makes "t" negative. Or "shapiro", which is W of the current window alone.
    step : int, optional
        The samples from one pair of windows to the next, also with `rate`. By default, a window.
    window, axis, min_count, rate
        See `arrstats.drift`.

    Returns
    -------
    array
        Shaped like `x`. NaN until two windows have passed; then each value is held until the next.

    Examples
    --------
    >>> drift.rolling([1, 2, 1, 2, 5, 6, 5], 2, "wasserstein")
    array([nan, nan, nan,  0.,  0.,  4.,  4.])
    """
    check_choice(statistic, "statistic", _STATISTICS)
    step = None if step is None else as_integer(step, "step", 1)
    check_window(window, rate, _STATISTICS[statistic][0], f"statistic={statistic!r}")
    return slide(_rolling, (as_floating(x),), window, axis, min_count, rate, statistic, step)


@np.errstate(all="ignore")
def _rolling(
    series: Arrays, window: int, min_count: int, statistic: str, step: int | None
) -> Array:
    (x,), (fewest, compute) = series, _STATISTICS[statistic]
    xp, (outer, n, inner) = namespace(x), x.shape
    if n < 2 * window:
        return nans(x.shape, x)
    # Student's t and its kin need two values in only one of the windows.
    pairs = Pairs(
        x, window, min(step or window, n), max(min_count, 1 if statistic in _POOLED else fewest)
    )
    values, first = xp.astype(compute(pairs), x.dtype, copy=False), 2 * window - 1
    blanks = -(-first // pairs.step)
    values = xp.concat([nans((outer, blanks, inner), x), values], axis=1)
    start = blanks * pairs.step - first
    return (xp.repeat(values, pairs.step, axis=1) if pairs.step > 1 else values)[
        :, start : start + n, :
    ]


def _of_moments(measure: Callable[[list[Moments]], Array]) -> Callable[[Pairs], Array]:
    def compute(pairs: Pairs) -> Array:
        x, window, step, min_count = pairs
        if step % window:
            moments, starts = sliding_moments(x, window, min_count), (window - 1, 2 * window - 1)
        else:
            moments, starts, step = block_moments(x, window, min_count), (0, 1), step // window
        return measure([picked(moments, start, step, pairs.number) for start in starts])

    return compute


def _of_sorted(statistic: Statistic, binning: Binning = NO_BINS) -> Callable[[Pairs], Array]:
    return lambda pairs: pairs.of_sorted(statistic, 2 * pairs.window - 1, binning=binning)[0, ...]


def _levene(pairs: Pairs) -> Array:
    xp, window, step = namespace(pairs.x), pairs.window, pairs.step

    def from_(first: int) -> Moments:
        return Moments(*xp.unstack(pairs.of_sorted(DISTANCE_MOMENTS, first, kept=4)))

    early = from_(window - 1)
    late = (
        from_(2 * window - 1) if window % step else picked(early, window // step, 1, pairs.number)
    )
    return variance_ratio([picked(early, 0, 1, pairs.number), late])[0]


def _shapiro(pairs: Pairs) -> Array:
    x, window, step, min_count = pairs
    xp, first = namespace(x), 2 * window - 1
    weights = full_weights(window, x)
    w = pairs._replace(min_count=window).of_sorted(STRAIGHTNESS, first, weights)[0, ...]
    if min_count == window:
        return w
    # A window with gaps has weights of its own.
    counts, (take, _) = (
        valid_counts((x,), window)[:, first::step, :],
        windows_of(x, window, first, step),
    )
    flat = xp.reshape(w, (-1,)), xp.reshape((counts >= min_count) & (counts < window), (-1,))

    def with_gaps(index: Array) -> Array:
        return xp.reshape(straightness_of(take(index)[..., None], min_count)[0], (-1,))

    return xp.reshape(patched(flat, with_gaps, window), w.shape)


_POOLED = "t", "anova", "cohen_d"
# The shortest window of each, and its computation.
_STATISTICS: dict[str, tuple[int, Callable[[Pairs], Array]]] = {
    "t": (2, _of_moments(lambda groups: student(groups)[0])),
    "anova": (2, _of_moments(lambda groups: variance_ratio(groups)[0])),
    "levene": (2, _levene),
    "bartlett": (2, _of_moments(variance_inequality)),
    "mann_whitney": (1, _of_sorted(RANK_SUM)),
    "ks": (1, _of_sorted(GREATEST_LEADS)),
    "cohen_d": (2, _of_moments(standardised_difference)),
    "kl": (1, _of_sorted(KL, (0, 1, FILL))),
    "jensen_shannon": (1, _of_sorted(JENSEN_SHANNON, (0, 1, 1.0))),
    "psi": (1, _of_sorted(PSI, (PSI_BINS, 0, FILL))),
    "wasserstein": (1, _of_sorted(AREA_BETWEEN)),
    "shapiro": (3, _shapiro),
}
