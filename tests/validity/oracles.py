"""The internal indices from their definitions, with the whole matrix and a loop over clusters."""

import itertools

import numpy as np
from numpy.linalg import norm
from scipy.spatial.distance import cdist, pdist
from sklearn import metrics


def clustered(n, p, k, seed=0, spread=3):
    """Clusters of unequal sizes that overlap a little. float32 holds the values."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(
        np.r_[np.arange(n // 2) % k, rng.integers(k // 2 + 1, size=n - n // 2)]
    )
    x = rng.normal(size=(n, p)) + rng.normal(size=(k, p))[labels] * spread / np.sqrt(p)
    return np.round(x * 2**10) / 2**10, labels


def internal(x, labels):
    (n, p), names = x.shape, np.unique(labels)
    k, masks = len(names), [labels == name for name in names]
    parts = [x[mask] for mask in masks]
    sizes, centroids = np.array([len(c) for c in parts]), np.array([c.mean(axis=0) for c in parts])
    to_own = [norm(c - centre, axis=1) for c, centre in zip(parts, centroids, strict=True)]
    scatters = np.array([(d**2).sum() for d in to_own])
    between, apart = sizes @ norm(centroids - x.mean(axis=0), axis=1) ** 2, pdist(centroids)
    matrix, together = cdist(x, x), pdist(labels[:, None] * 1.0) == 0
    pairs, m = pdist(x), together.sum()
    least, most = np.sort(pairs)[:m].sum(), np.sort(pairs)[-m:].sum()
    variances = norm([c.var(axis=0) for c in parts], axis=1)
    scattering, radius = variances.mean() / norm(x.var(axis=0)), np.sqrt(variances.sum()) / k
    dis = apart.max() / apart.min() * (1 / cdist(centroids, centroids).sum(axis=1)).sum()

    def near(rows, point):
        return (norm(rows - point, axis=1) <= radius).sum()

    def midway(i, j):
        denser = max(near(parts[i], centroids[i]), near(parts[j], centroids[j]))
        return denser and near(x[masks[i] | masks[j]], (centroids[i] + centroids[j]) / 2) / denser

    def ratios(j):
        return (to_own[j] / cdist(parts[j], np.delete(centroids, j, axis=0)).min(axis=1)).sum()

    def asymmetry(j):
        return np.sort(cdist(2 * centroids[j] - parts[j], parts[j]))[:, :2].mean(axis=1).max()

    def log_determinant(c):
        return np.linalg.slogdet(np.atleast_2d(np.cov(c.T, ddof=0)))[1] if len(c) > p else -np.inf

    with np.errstate(divide="ignore"):
        banfield = sizes @ np.log(scatters / sizes)
    pbm = (apart.max() * norm(x - x.mean(axis=0), axis=1).sum() / k / sum(map(sum, to_own))) ** 2
    reach = [matrix[~mask][:, mask].max(axis=1).min() for mask in masks]
    return {
        "banfield_raftery": banfield,
        "bouguessa_wang_sun": between / (scatters / sizes).sum(),
        "c_index": (pairs[together].sum() - least) / (most - least),
        "calinski_harabasz": metrics.calinski_harabasz_score(x, labels),
        "cop": sum(d.sum() / r for d, r in zip(to_own, reach, strict=True)) / n,
        "davies_bouldin": metrics.davies_bouldin_score(x, labels),
        "dunn": pairs[~together].min() / pairs[together].max(),
        "i_index": pbm,
        "mcclain_rao": pairs[together].mean() / pairs[~together].mean(),
        "pbm": pbm,
        "ray_turi": scatters.sum() / n / apart.min() ** 2,
        "rmsstd": np.sqrt(scatters.sum() / p / (n - k)),
        "s_dbw": scattering + np.mean([midway(*ij) for ij in itertools.combinations(range(k), 2)]),
        "scott_symons": sizes @ [log_determinant(c) for c in parts],
        "sd": dis * scattering + dis,
        "silhouette": metrics.silhouette_score(matrix, labels, metric="precomputed"),
        "sym_dunn": pairs[~together].min() / max(map(asymmetry, range(k))),
        "wemmert_gancarski": sum(max(0, sizes[j] - ratios(j)) for j in range(k)) / n,
        "xie_beni": scatters.sum() / n / apart.min() ** 2,
    }
