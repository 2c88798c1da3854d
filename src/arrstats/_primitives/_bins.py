"""Bins of equal width, as `numpy.histogram` has them, and NumPy's rules for their number."""

import math

import numpy as np
from array_api_compat import device

from arrstats._core._libraries import is_traced, namespace
from arrstats._core._types import Array
from arrstats._primitives._formulas._order import iqr

RULES = "auto", "doane", "fd", "rice", "scott", "sqrt", "stone", "sturges"
SIZE_RULES = "rice", "sqrt", "sturges"  # which need only the number of values


def refuse_traced_rule(rule: str, *arrays: Array) -> None:
    if any(map(is_traced, arrays)):
        raise TypeError(
            f"bins={rule!r} depends on the values, so it cannot be traced. Pass a number."
        )


def bin_width(low: Array, high: Array, bins: Array) -> Array:
    return namespace(low).where(high > low, high - low, 1.0) / bins


def bins_by_size(n: Array, rule: str) -> Array:
    """The number of bins under one of `SIZE_RULES`. No rounding error adds a bin."""
    xp = namespace(n)
    n = xp.maximum(n, 1.0)
    bins = (
        xp.log2(n) + 1 if rule == "sturges" else xp.sqrt(n) if rule == "sqrt" else 2 * n ** (1 / 3)
    )
    return xp.ceil(bins * (1 - 2 * xp.finfo(n.dtype).eps))


def bin_index(x: Array, low: Array, high: Array, bins: Array) -> Array:
    """Each value's bin, as a float. Bins are closed on the left, and the last on both sides."""
    xp = namespace(x)
    width = bin_width(low, high, bins)
    # Rounding could put a value on the wrong side of the nearest edge, so that edge decides.
    edge = xp.round((x - low) / width)
    index = edge - xp.astype(x < low + edge * width, x.dtype)
    return xp.clip(index, xp.zeros_like(bins), bins - 1)


def count_bins(x: Array, rule: str) -> float:
    """The number of bins that a rule gives a vector of finite values."""
    xp, n = namespace(x), x.shape[0]
    x = xp.sort(x, stable=False)
    extent = float(x[-1] - x[0]) if n else 0
    if extent == 0:
        return 1.0
    if rule == "stone":
        return _least_risk(x)
    if rule in SIZE_RULES:
        return float(bins_by_size(np.float64(n), rule))
    sturges, by_root = math.log2(n) + 1, math.sqrt(n)
    deviations = (x - x[n // 2]) / extent
    deviations = deviations - xp.mean(deviations)
    spread = math.sqrt(float(xp.mean(deviations**2)))
    if rule in ("auto", "fd"):
        size = xp.asarray(float(n), dtype=x.dtype, device=device(x))
        quartiles = float(iqr(xp, lambda x, k: x[int(k)], x, size, ()))
        bins = extent / (2 * quartiles * n ** (-1 / 3)) if quartiles else math.inf
        bins = max(min(bins, 2 * by_root), sturges) if rule == "auto" else bins if quartiles else 1
    elif rule == "doane":
        skew = abs(float(xp.mean(deviations**3))) / spread**3
        error = math.sqrt(6 * (n - 2) / ((n + 1) * (n + 3)))
        bins = sturges + math.log2(1 + skew / error) if n > 2 else 1
    else:
        bins = 1 / (spread * (24 * math.sqrt(math.pi) / n) ** (1 / 3))
    return float(math.ceil(bins))


def _least_risk(x: Array) -> float:
    """Stone's rule for sorted values: the least squared error of the density, cross-validated."""
    xp, n = namespace(x), x.shape[0]

    def risk(bins: int) -> float:
        steps = xp.arange(bins, dtype=x.dtype, device=device(x))
        starts = xp.astype(xp.searchsorted(x, x[0] + steps * ((x[-1] - x[0]) / bins)), x.dtype)
        counts = xp.diff(starts, append=xp.full_like(starts[:1], n))
        return float(bins * (2 - (n + 1) * xp.sum((counts / n) ** 2)))

    return float(min(range(1, max(100, math.isqrt(n)) + 1), key=risk))
