"""How other libraries compute each sliding statistic on a CPU, from their own containers."""

import bottleneck
import numbagg
import numpy as np
import pandas as pd
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage, stats

from bench.sliding_cases import GROUPS
from bench.timing import Peer


def peers(case):
    sources = in_bottleneck, in_numbagg, in_ndimage, in_polars, in_pandas, in_scipy
    return [peer for source in sources if (peer := source(case))]


def in_bottleneck(case):
    def move(name, x, **options):
        function = getattr(bottleneck, f"move_{name}")
        return function(x, case.window, case.min_count, axis=0, **options)

    def diameter(x):
        if x.ndim == 1:
            return move("max", x) - move("min", x)
        x = x + 0 * x.sum(axis=1, keepdims=True) if case.gaps else x
        return (move("max", x) - move("min", x)).max(axis=1)

    def eta_squared(x, groups):
        between, ones = 0, 1 + 0 * x
        for group in range(GROUPS):
            member = (groups == group) * ones
            between += move("sum", x * member) ** 2 / np.maximum(move("sum", member), 1)
        return (between / move("sum", ones) - move("mean", x) ** 2) / move("var", x)

    name = case.function
    runs = dict.fromkeys(["sum", "mean", "min", "max", "median"], lambda x: move(name, x))
    runs |= dict.fromkeys(["var", "std"], lambda x: move(name, x, ddof=1))
    runs |= {
        "zscore": lambda x: (x - move("mean", x)) / move("std", x),
        "relative_risk": lambda x, y: move("sum", x) / move("sum", y + 0 * x if case.gaps else y),
        "chebyshev_diameter": diameter,
        "eta_squared": eta_squared,
    }
    return name in runs and Peer("bottleneck", runs[name])


def in_numbagg(case):
    def move(name, *series, window=case.window, count=case.min_count):
        return getattr(numbagg, f"move_{name}")(*series, window=window, min_count=count, axis=0)

    def autocorrelation(x):
        pairs = case.window - 1
        r = move("corr", x[1:], x[:-1], window=pairs, count=2 if case.gaps else pairs)
        return r + 0 * move("sum", x)[1:] if case.gaps else r

    name = case.function
    runs = dict.fromkeys(["sum", "mean", "var", "std"], lambda x: move(name, x))
    runs |= {
        "zscore": lambda x: (x - move("mean", x)) / move("std", x) * (1 - 1 / case.window) ** -0.5,
        "pearson": lambda x, y: move("corr", x, y),
        "autocorrelation": autocorrelation,
    }
    if name == "zscore" and case.gaps:  # it has no ddof, and the count varies
        return None
    return name in runs and Peer("numbagg", runs[name])


def in_ndimage(case):
    w = case.window

    def quartile(x, k):
        if x.ndim == 1:
            return ndimage.rank_filter(x, k * (w // 4), w, origin=w // 2)
        return np.transpose([quartile(column, k) for column in x.T])  # only 1-D is fast

    runs = {
        "mean": lambda x: ndimage.uniform_filter1d(x, w, axis=0, origin=w // 2),
        "min": lambda x: ndimage.minimum_filter1d(x, w, axis=0, origin=w // 2),
        "max": lambda x: ndimage.maximum_filter1d(x, w, axis=0, origin=w // 2),
        "median": lambda x: quartile(x, 2),
        "quantile": lambda x: quartile(x, 1),
        "iqr": lambda x: quartile(x, 3) - quartile(x, 1),
    }
    usable = case.function in runs and not case.gaps
    return usable and Peer("ndimage", runs[case.function], read=lambda result: result[w - 1 :])


def in_polars(case):
    def rolling(name, *args, **options):
        method = getattr(pl.all(), f"rolling_{name}")
        return method(*args, window_size=case.window, min_samples=case.min_count, **options)

    names = "sum", "mean", "min", "max", "var", "std", "median", "skew", "kurtosis"
    expressions = {name: rolling(name) for name in names} | {
        "quantile": rolling("quantile", 0.25, "linear"),
        "iqr": rolling("quantile", 0.75, "linear") - rolling("quantile", 0.25, "linear"),
        "zscore": (pl.all() - rolling("mean")) / rolling("std", ddof=0),
    }
    return case.function in expressions and Peer(
        "polars",
        lambda frame: frame.select(expressions[case.function]),
        lambda series: [pl.from_numpy(np.column_stack(series), orient="row").fill_nan(None)],
        lambda frame: frame.to_numpy().reshape(-1, *case.shape[1:]),
    )


def in_pandas(case):
    def rolling(frame):
        return frame.rolling(case.window, min_periods=case.min_count)

    def hold(series):
        return [pd.Series(x) if x.ndim == 1 else pd.DataFrame(x) for x in series]

    def without_bias_correction(result):
        value, n = result[0].to_numpy(), rolling(result[1]).count().to_numpy()
        if name == "skew":
            return value * (n - 2) / np.sqrt(n * (n - 1))
        return (value * (n - 2) * (n - 3) / (n - 1) - 6) / (n + 1)

    name = case.function
    if name in ("skew", "kurtosis"):
        return Peer(
            "pandas", lambda x: (rolling(x).agg(name[:4]), x), hold, without_bias_correction
        )
    names = "sum", "mean", "min", "max", "var", "std", "median"
    runs = dict.fromkeys(names, lambda x: getattr(rolling(x), name)()) | {
        "quantile": lambda x: rolling(x).quantile(0.25),
        "pearson": lambda x, y: rolling(x).corr(y),
    }
    return name in runs and Peer("pandas", runs[name], hold)


def in_scipy(case):
    """On a view of every full window."""
    options = {"axis": -1, "nan_policy": "omit" if case.gaps else "propagate"}

    def mad_outliers(x):
        median = np.nanmedian if case.gaps else np.median
        deviations = abs(x - median(x, axis=-1, keepdims=True))
        limit = 3 / stats.norm.ppf(0.75) * median(deviations, axis=-1, keepdims=True)
        return (deviations > limit).sum(axis=-1)

    def dominant_frequencies(x):
        if case.gaps:
            x = np.nan_to_num(x - np.nanmean(x, axis=-1, keepdims=True))
        strongest = abs(fft.rfft(x, workers=-1)[..., 1:]).argmax(axis=-1, keepdims=True)
        return (strongest + 1) / case.window

    def with_min_count(*views):
        result = runs[case.function](*views)
        if case.gaps:
            result = result.astype(float)
            result[np.isnan(views[0]).sum(axis=-1) > case.window - case.min_count] = np.nan
        return result

    runs = {
        "spearman": lambda x, y: stats.spearmanrho(x, y, **options).statistic,
        "kendall": lambda x, y: stats.kendalltau(x, y, **options).statistic,
        "mad_outliers": mad_outliers,
        "dominant_frequencies": dominant_frequencies,
    }
    return case.function in runs and Peer(
        "scipy",
        with_min_count,
        lambda series: [sliding_window_view(x, case.window, axis=0) for x in series],
        skips_unfilled=True,
    )
