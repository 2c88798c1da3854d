"""Random series that keep a series' values, its spectrum, or both."""

from math import nan, pi
from typing import Any

import numpy as np

from arrstats._core._arrays import as_floating, nans
from arrstats._core._checks import as_axis, as_integer, check_choice
from arrstats._core._libraries import namespace
from arrstats._core._memory import check_fits
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._loops import invert_permutations, map_range, repeat_until, staged
from arrstats._primitives._random import draws
from arrstats._primitives._samples import along_rows
from arrstats._primitives._sorting import order_rows, places_in, sorted_samples
from arrstats.timeseries._series import as_series

# The random numbers that each method needs for each sample.
_DRAWS = {
    "shuffle": ("uniform",),
    "phase": ("uniform",),
    "aaft": ("uniform", "normal"),
    "iaaft": ("uniform",),
}


@supports(kernel=order_rows, grad=False)
def surrogates(
    y: ArrayLike,
    n_surrogates: int,
    method: str = "iaaft",
    *,
    rng: Any,
    n_iter: int = 100,
    axis: int = 0,
) -> Array:
    """Series like `y` but for its nonlinear structure, along a new last axis.

    All but "shuffle" treat the series as periodic, so a trend or mismatched ends distort them.

    Parameters
    ----------
    method : {"iaaft", "aaft", "phase", "shuffle"}, default: "iaaft"
        "shuffle" keeps the values, and "phase" the spectrum. The others keep the values exactly and
        the spectrum roughly, "iaaft" the more closely.
    n_iter : int, default: 100
        The most rounds of "iaaft".
    y, rng, axis
        See `arrstats.timeseries`.

    Examples
    --------
    >>> sorted(timeseries.surrogates([3, 1, 4, 1, 5], 2, rng=0)[:, 1].tolist())
    [1.0, 1.0, 3.0, 4.0, 5.0]
    """
    y = as_floating(y, "y")
    xp, axis = namespace(y), as_axis(axis, y.ndim)
    made = surrogate_rows(along_rows(y, axis), n_surrogates, method, rng, n_iter)
    shape = *y.shape[:axis], *y.shape[axis + 1 :], *made.shape[1:]
    return xp.moveaxis(xp.reshape(made, shape), -1, axis)


def surrogate_rows(rows: Array, n_surrogates: int, method: str, rng: Any, n_iter: int) -> Array:
    """``(rows, n_surrogates, n)``."""
    check_choice(method, "method", _DRAWS)
    count, n_iter = as_integer(n_surrogates, "n_surrogates", 1), as_integer(n_iter, "n_iter", 1)
    shape = rows.shape[0], count, rows.shape[1]
    check_fits((4, *shape), rows, "Lower n_surrogates.")
    noise = draws(rng, rows, (shape[0] * count, shape[2]), *_DRAWS[method])
    if 0 in shape:
        return nans(shape, rows)
    return namespace(rows).reshape(staged((rows, *noise), _make, count, method, n_iter), shape)


@np.errstate(all="ignore")
def _make(arrays: Arrays, count: int, method: str, n_iter: int) -> Array:
    (y, *noise), xp = arrays, namespace(arrays[0])
    series, n = as_series(y), y.shape[1]
    centred = series.centred()
    if method != "phase":
        order = order_rows((series.rows,))
        values, levels = (xp.take_along_axis(v, order, axis=1) for v in (y, centred))

    def of_block(index: Array) -> Array:
        uniform, *normal = (xp.take(v, index, axis=0) for v in noise)

        def own(v: Array) -> Array:
            return xp.take(v, index // count, axis=0)

        if method == "phase":
            change = _with_random_phases(own(centred), uniform) - own(centred)
            made = xp.astype((own(series.rows) + change) * own(series.unit), y.dtype)
        else:
            if method == "aaft":
                ranks = invert_permutations((own(order),))
                gaussian = xp.take_along_axis(sorted_samples(normal[0][..., None]), ranks, axis=1)
                ranks = _ranks(_with_random_phases(gaussian, uniform))
            else:
                ranks = order_rows((uniform,))
            if method == "iaaft":
                ranks = _iterate(
                    ranks, own(levels), xp.abs(xp.fft.rfft(own(centred), axis=1)), n_iter
                )
            made = xp.take_along_axis(own(values), ranks, axis=1)
        return xp.where(own(series.usable), made, nan)

    return map_range(arrays, of_block, noise[0].shape[0], 4 * n)


def _ranks(rows: Array) -> Array:
    return invert_permutations((order_rows((rows,)),))


def _with_random_phases(rows: Array, uniform: Array) -> Array:
    """The terms of frequency 0 and of Nyquist's are real, and stay."""
    xp, n = namespace(rows), rows.shape[1]
    spectrum = xp.fft.rfft(rows, axis=1)
    k = places_in(spectrum)
    angles = xp.where((k > 0) & (2 * k < n), 2 * pi * uniform[:, : n // 2 + 1], 0.0)
    return xp.fft.irfft(spectrum * xp.exp(1j * xp.astype(angles, spectrum.dtype)), n=n, axis=1)


def _iterate(ranks: Array, levels: Array, amplitudes: Array, n_iter: int) -> Array:
    xp = namespace(ranks)

    def adjust(state: Arrays) -> tuple[Arrays, Array]:
        spectrum = xp.fft.rfft(xp.take_along_axis(levels, state[0], axis=1), axis=1)
        size = xp.abs(spectrum)
        spectrum = xp.where(size > 0, spectrum, 1.0) * (amplitudes / xp.where(size > 0, size, 1.0))
        ranks = _ranks(xp.fft.irfft(spectrum, n=levels.shape[1], axis=1))
        return (ranks,), xp.all(ranks == state[0])

    return repeat_until((ranks,), adjust, n_iter)[0]
