"""Each statistic of one window, from outside libraries or its definition."""

import math
import warnings
from fractions import Fraction

import numpy as np
import pandas as pd
from scipy import fft, stats
from scipy.spatial.distance import pdist

# Of windows whose gaps are left in, since positions matter.
POSITIONAL = {"zscore", "autocorrelation", "dominant_frequencies"}
_known = {}


def expected(name, series, window, *args, min_count=None, **options):
    """The statistic of each trailing window of 1-D series, in float64."""
    series = [np.asarray(x, dtype=np.float64) for x in series]
    # Every route asks for the same values, and the oracles are slow.
    key = name, *(x.tobytes() for x in series), window, args, min_count, *options.items()
    if key not in _known:
        _known[key] = _each_window(name, series, window, args, min_count, options)
    return _known[key]


def _each_window(name, series, window, args, min_count, options):
    oracle = ORACLES[name]
    results = np.full(
        (len(series[0]), options.get("k", 1)) if name == "dominant_frequencies" else len(series[0]),
        np.nan,
    )
    padded = [np.concat([np.full((window - 1, *x.shape[1:]), np.nan), x]) for x in series]
    with warnings.catch_warnings(action="ignore"):
        for t in range(len(results)):
            parts = [x[t : t + window] for x in padded]
            valid = ~np.isnan(np.column_stack(parts)).any(axis=1)
            if valid.sum() >= (min_count or window):
                parts = parts if name in POSITIONAL else [x[valid] for x in parts]
                results[t] = oracle(*parts, *args, **options)
    return results


def centred(x):
    """Without its offset, which would cost the oracles their own accuracy."""
    finite = np.sort(x[np.isfinite(x)])
    return x - (finite[len(finite) // 2] if len(finite) else 0)


def varies(*series):
    return all(len(x) > 1 and np.any(x != x[0]) for x in series)


def total(x):
    return math.fsum(x) if np.isfinite(x).all() else x.sum()


def variance(x, ddof=1):
    return np.var(centred(x), ddof=ddof) if len(x) > ddof else np.nan


def zscore(x, ddof=0):
    x = centred(x)
    valid = x[~np.isnan(x)]
    return (x[-1] - valid.mean()) / np.sqrt(variance(valid, ddof))


def quantile(x, q):
    if np.isfinite(x).all():
        return np.quantile(x, q)
    position = q * (len(x) - 1)
    low, high = np.sort(x)[[math.floor(position), math.ceil(position)]]
    return low if low == high else (1 - position % 1) * low + position % 1 * high


def iqr(x):
    return (
        stats.iqr(x - np.median(x))
        if np.isfinite(x).all()
        else quantile(x, 0.75) - quantile(x, 0.25)
    )


def mad_outliers(x, k=3, scale="normal"):
    if not np.isfinite(np.median(x)):
        return np.nan
    x = x - np.sort(x)[len(x) // 2]
    deviations = np.abs(x - np.median(x))
    spread = stats.median_abs_deviation(x, scale=scale)
    if spread == 0 and scale == "normal":
        spread = math.sqrt(math.pi / 2) * deviations.mean()
    return np.sum(deviations > k * spread)


def pearson(x, y):
    return np.corrcoef(centred(x), centred(y))[0, 1] if varies(x, y) else np.nan


def autocorrelation(x, lag=1):
    return pd.Series(centred(x)).autocorr(lag) if len(x) > lag + 1 else np.nan


def dominant_frequencies(x, k=1, taper=None):
    valid = ~np.isnan(x)
    if not varies(x[valid]) or np.isinf(x).any():
        return np.nan
    x = np.where(valid, centred(x) - centred(x)[valid].mean(), 0)
    weights = {None: np.ones, "hann": np.hanning, "hamming": np.hamming, "blackman": np.blackman}
    magnitudes = np.abs(fft.rfft(x * weights[taper](len(x))))[1:]
    if not magnitudes.any():
        return np.nan
    order = np.argsort(-np.round(magnitudes / magnitudes.max(), 10), kind="stable")
    return fft.rfftfreq(len(x))[1:][order[:k]]


def eta_squared(x, groups):
    if not varies(x) or np.isinf(x).any():
        return np.nan
    x = np.array([Fraction(v) for v in x])
    mean = x.sum() / len(x)
    members = [x[groups == label] for label in set(groups)]
    return sum(len(m) * (m.sum() / len(m) - mean) ** 2 for m in members) / ((x - mean) ** 2).sum()


def chebyshev_diameter(x):
    return np.ptp(x) if x.ndim == 1 else pdist(x, "chebyshev").max(initial=0)


ORACLES = {
    "sum": total,
    "mean": lambda x: total(x) / len(x),
    "var": variance,
    "std": lambda x, ddof=1: np.sqrt(variance(x, ddof)),
    "min": np.min,
    "max": np.max,
    "median": np.median,
    "quantile": quantile,
    "iqr": iqr,
    "skew": lambda x: stats.skew(centred(x)),
    "kurtosis": lambda x: stats.kurtosis(centred(x)),
    "zscore": zscore,
    "pearson": pearson,
    "spearman": lambda x, y: stats.spearmanr(x, y).statistic if varies(x, y) else np.nan,
    "kendall": lambda x, y: stats.kendalltau(x, y).statistic if varies(x, y) else np.nan,
    "autocorrelation": autocorrelation,
    "mad_outliers": mad_outliers,
    "dominant_frequencies": dominant_frequencies,
    "chebyshev_diameter": chebyshev_diameter,
    "eta_squared": eta_squared,
    "relative_risk": lambda x, y: x.mean() / y.mean(),
}
