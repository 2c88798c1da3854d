"""The strongest frequencies of each window."""

from collections.abc import Callable
from math import inf, nan

import numpy as np
from array_api_compat import device

from arrstats._core._arrays import widest_float
from arrstats._core._dispatch import primitive
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._windows import finished, map_windows

TAPERS: dict[str | None, Callable[[int], Array]] = {
    None: np.ones,
    "hann": np.hanning,
    "hamming": np.hamming,
    "blackman": np.blackman,
}

# Magnitudes that differ by less than this share are tied, whatever the FFT's rounding.
TIE, _TIE_IN_FLOAT32 = 2.0**-36, 2.0**-18
# Beyond this, an FFT of each window costs little more than a kernel, whose parts grow too long.
LARGEST_PEAK_WINDOW = 1 << 14


@primitive
def window_peak(series: Arrays, window: int, min_count: int, rate: float) -> Array:
    """The frequency of the strongest FFT bin, without a taper."""
    return window_frequencies(series, window, min_count, 1, None, rate)[..., 0]


def window_frequencies(
    series: Arrays, window: int, min_count: int, k: int, taper: str | None, rate: float
) -> Array:
    """The frequencies of the `k` strongest FFT bins, on a last axis. `window` may exceed n."""
    xp, dtype = namespace(series[0]), widest_float(series[0])
    weights = xp.asarray(TAPERS[taper](window), dtype=dtype, device=device(series[0]))
    grid = 1 / (TIE if dtype == xp.float64 else _TIE_IN_FLOAT32)

    def of_windows(x: Array) -> Array:
        x = xp.astype(x, dtype, copy=False)
        valid = ~xp.isnan(x)
        x = xp.where(valid, xp.max(xp.where(valid, x, -inf), axis=1, keepdims=True) - x, 0.0)
        x = x / xp.max(x, axis=1, keepdims=True)  # NaN if constant or infinite
        count = xp.sum(xp.astype(valid, dtype), axis=1, keepdims=True)
        x = xp.where(valid, x - xp.sum(x, axis=1, keepdims=True) / count, 0.0)
        magnitudes = xp.abs(xp.fft.rfft(x * weights, axis=1)[:, 1:])
        peak = xp.max(magnitudes, axis=1, keepdims=True)
        weakness = xp.round(magnitudes * (-grid / peak))
        if k == 1:
            bins = xp.argmin(weakness, axis=1, keepdims=True)
        else:
            bins = xp.argsort(weakness, axis=1, stable=True)[:, :k]
        return xp.where(peak > 0, xp.astype(bins + 1, dtype) * rate / window, nan)

    return finished(map_windows(of_windows, series, window), series, window, min_count)
