"""The divergences by their definitions."""

from fractions import Fraction

import numpy as np
from scipy import stats
from scipy.spatial.distance import jensenshannon


def at_quantiles(x, y, basis, bins):
    ordered, edges = np.sort(basis), []
    for j in range(1, bins):
        below, weight = divmod(Fraction(j * (len(basis) - 1), bins), 1)
        low, high = ordered[below], ordered[below + (weight > 0)]
        edges.append(low if low == high else low + float(weight) * (high - low))
    repeated = [edge for edge in edges if edges.count(edge) > 1]

    def count(v):  # an edge's own value comes just before the rest of its bin
        codes = 2 * np.digitize(v, np.unique(edges)) + ~np.isin(v, repeated)
        return np.bincount(codes, minlength=2 * bins)

    return count(x), count(y)


def counts(x, y, bins, binning):
    pooled = np.r_[x, y]
    if binning == "category":
        return [(v[:, None] == np.unique(pooled)).sum(axis=0) for v in (x, y)]
    if binning == "width":
        edges = np.histogram_bin_edges(pooled, bins or "sturges")
        return [np.histogram(v, edges)[0] for v in (x, y)]
    bins = bins or int(np.ceil(np.log2(len(pooled)))) + 1
    return at_quantiles(x, y, pooled if binning == "pooled" else x, bins)


def of_counts(name, p, q, fill=0.5):
    p, q = np.array([p, q], float)[:, np.add(p, q) > 0]
    if name in ("kl", "psi"):
        q = np.where(q == 0, fill, q)
        p = np.where((p == 0) & (name == "psi"), fill, p)
    p, q = p / p.sum(), q / q.sum()
    return {
        "kl": lambda: stats.entropy(p, q),
        "psi": lambda: stats.entropy(p, q) + stats.entropy(q, p),
        "jensen_shannon": lambda: jensenshannon(p, q) ** 2,
        "hellinger": lambda: np.sqrt(((np.sqrt(p) - np.sqrt(q)) ** 2).sum() / 2),
        "total_variation": lambda: abs(p - q).sum() / 2,
    }[name]()


def binned(name, x, y, bins=None, binning=None):
    if name == "psi" and binning != "category":
        bins, binning = bins or 10, binning or "quantile"
    return of_counts(name, *counts(x, y, bins, binning or "pooled"))


def circular(x, y, x_weights=None, y_weights=None, period=2 * np.pi):
    """The best way round cuts the circle at one of the points."""
    return min(
        stats.wasserstein_distance((x - cut) % period, (y - cut) % period, x_weights, y_weights)
        for point in np.r_[x, y]
        for cut in (point - 1e-13 * period, point + 1e-13 * period)
    )
