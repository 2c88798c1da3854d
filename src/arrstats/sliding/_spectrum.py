"""Frequencies."""

from arrstats._core._arrays import as_floating
from arrstats._core._checks import as_integer, as_positive, check_choice
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._core._window import WindowLike, as_sizes, smallest
from arrstats._primitives._slide import slide
from arrstats._primitives._window_spectrum import (
    LARGEST_PEAK_WINDOW,
    TAPERS,
    window_frequencies,
    window_peak,
)


@supports(kernel=window_peak, grad=False)
def dominant_frequencies(
    x: ArrayLike,
    window: WindowLike,
    *,
    k: int = 1,
    taper: str | None = None,
    axis: int = 0,
    min_count: int | None = None,
    rate: float | None = None,
) -> Array:
    """The `k` strongest frequencies of each window, strongest first, on a new axis.

    Each window has its mean removed and is tapered; gaps then count as 0. The frequencies are
    those of its real FFT without bin 0: in Hz with `rate`, else in cycles per sample. Of equally
    strong ones the lower comes first. NaN if the window is constant or holds an infinity.

    The defaults of `k` and `taper` have a CPU kernel. Other values take an FFT of each window.

    Parameters
    ----------
    x : array_like
        Real values. NaN marks a gap.
    k : int, default: 1
        How many frequencies, at most half the window.
    taper : {"hann", "hamming", "blackman"}, optional
        A symmetric taper, as NumPy's.
    window, axis, min_count, rate
        See `arrstats.sliding`.

    Examples
    --------
    >>> sliding.dominant_frequencies([0, 1, 0, -1, 0, 1, 0, -1], 0.4, rate=20)[-1]
    array([5.])
    """
    k = as_integer(k, "k", 1)
    check_choice(taper, "taper", TAPERS)
    size = smallest(as_sizes(window, rate))
    if k > size // 2:
        raise ValueError(
            f"k must be at most {size // 2}, half the window's {size} samples, got {k}."
        )
    options = k, taper, 1.0 if rate is None else as_positive(rate, "rate")
    return slide(_strongest, (as_floating(x),), window, axis, min_count, rate, *options, extra=(k,))


def _strongest(
    series: Arrays, window: int, min_count: int, k: int, taper: str | None, rate: float
) -> Array:
    if k == 1 and taper is None and window <= min(series[0].shape[1], LARGEST_PEAK_WINDOW):
        return window_peak(series, window, min_count, rate)[..., None]
    return window_frequencies(series, window, min_count, k, taper, rate)
