"""Frequencies."""

from arrstats._core._arrays import as_floating
from arrstats._core._checks import (
    as_integer,
    as_positive,
    check_choice,
)
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike
from arrstats._primitives._window_spectrum import TAPERS, window_frequencies
from arrstats.sliding._slide import slide
from arrstats.sliding._window import WindowLike, as_sizes, smallest


@supports(kernel=None, grad=False)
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
    return slide(
        window_frequencies, (as_floating(x),), window, axis, min_count, rate, *options, extra=(k,)
    )
