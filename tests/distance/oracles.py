"""Each metric of two rows, from SciPy or its definition."""

import warnings

import numpy as np
from scipy.spatial import distance

BINARY = "jaccard", "sokal_michener", "rogers_tanimoto", "sokal_sneath", "yule"


def wave_hedges(u, v, w):
    return sum(c * abs(a - b) / max(a, b) for a, b, c in zip(u, v, w, strict=True) if a or b)


ORACLES = {
    "euclidean": distance.euclidean,
    "sqeuclidean": distance.sqeuclidean,
    "manhattan": distance.cityblock,
    "chebyshev": distance.chebyshev,
    "cosine": distance.cosine,
    "bray_curtis": distance.braycurtis,
    "wave_hedges": wave_hedges,
    "kumar_hassebrook": lambda u, v, w: 1 - w @ (u * v) / (w @ (u * u + v * v - u * v)),
    "google": lambda u, v, w: 1 - w @ np.minimum(u, v) / max(w @ u, w @ v),
    "hamming": distance.hamming,
    "jaccard": distance.jaccard,
    "sokal_michener": distance.hamming,
    "rogers_tanimoto": distance.rogerstanimoto,
    "sokal_sneath": distance.sokalsneath,
    "yule": distance.yule,
}
METRICS = [*ORACLES, "gower", "mahalanobis"]


def expected(metric, x, y, weights=None):
    x, y = np.asarray(x, float), np.asarray(y, float)
    if metric == "mahalanobis":
        return distance.cdist(x, y, metric)
    w = np.ones(x.shape[1]) if weights is None else np.asarray(weights, float)
    if metric == "gower":
        ranges = np.ptp(np.concat([x, y]), axis=0)
        return np.average(abs(x[:, None] - y) / np.where(ranges, ranges, 1), axis=2, weights=w)
    if metric in BINARY:
        x, y = x != 0, y != 0
    with warnings.catch_warnings(action="ignore"):
        return np.array([[ORACLES[metric](u, v, w) for v in y] for u in x])


def rows(metric, shape, seed=0):
    """Values with zeros and ties, which float32 holds exactly. No row is all zeros."""
    rng = np.random.default_rng(seed)
    x = np.round(rng.normal(size=shape) * 8) / 8 * (rng.random(shape) < 0.6)
    x[..., 0] = rng.integers(1, 9, shape[:-1])
    return abs(x) if metric in ("wave_hedges", "google") else x
