"""Validity indices and outlier scores on a CPU, against scikit-learn, hdbscan and PyOD."""

import itertools
import warnings
from functools import partial

import numpy as np
from hdbscan.validity import validity_index
from pyod.models.hbos import HBOS
from scipy import stats
from scipy.spatial.distance import pdist
from sklearn import metrics
from sklearn.covariance import EllipticEnvelope
from sklearn.ensemble import IsolationForest
from sklearn.neighbors import LocalOutlierFactor

from arrstats import outliers, validity
from bench.jit import under_jit
from bench.report import Row
from bench.timing import OVERHEAD, SMALL, agree, best_time, once


def blobs(n, p, k, seed):
    rng = np.random.default_rng([seed, n, p])
    labels = rng.integers(k, size=n)
    x = rng.normal(size=(n, p)) + 2 * rng.normal(size=(k, p))[labels]
    return x.astype(rng.choice(["float32", "float64"])), labels


def dunn_by_chunks(x, labels):
    def extremes(chunk, start):
        together = labels[start : start + len(chunk), None] == labels
        return chunk.min(1, where=~together, initial=np.inf), chunk.max(
            1, where=together, initial=0
        )

    least, most = zip(*metrics.pairwise_distances_chunked(x, reduce_func=extremes), strict=True)
    return np.concat(least).min() / np.concat(most).max()


def c_index_by_partition(x, labels):
    together = pdist(labels[:, None]) == 0
    pairs = (
        pdist(x) if x.shape[1] < 64 else metrics.pairwise_distances(x)[np.triu_indices(len(x), 1)]
    )
    m, own = together.sum(), pairs[together].sum(dtype=float)
    least = np.partition(pairs, m)[:m].sum(dtype=float)
    return (own - least) / (np.partition(pairs, -m)[-m:].sum(dtype=float) - least)


def purity_by_table(truth, labels):
    return metrics.cluster.contingency_matrix(truth, labels, sparse=True).max(0).sum() / len(truth)


def mad_rule_in_scipy(x):
    return abs(x - np.median(x, axis=0)) > 3 * stats.median_abs_deviation(x, scale="normal")


PAIRS = [(150, 4), (15_000, 2), (15_000, 16), (15_000, 64), (15_000, 512)]
SORTED_PAIRS = [(150, 4), (8000, 2), (8000, 16), (8000, 64), (8000, 512)]
ROWS = [(150, 4), (2_000_000, 2), (300_000, 32), (20_000, 512)]
INTERNAL = {
    "silhouette": (PAIRS, "sklearn", metrics.silhouette_score),
    "dunn": (PAIRS, "sklearn", dunn_by_chunks),
    "c_index": (SORTED_PAIRS, "scipy", c_index_by_partition),
    "dbcv": (
        SORTED_PAIRS[:4],
        "hdbscan",
        lambda x, labels: validity_index(x.astype(float), labels),
    ),
    "calinski_harabasz": (ROWS, "sklearn", metrics.calinski_harabasz_score),
    "davies_bouldin": (ROWS, "sklearn", metrics.davies_bouldin_score),
}
EXTERNAL = {
    "adjusted_rand": metrics.adjusted_rand_score,
    "adjusted_mutual_info": metrics.adjusted_mutual_info_score,
    "fowlkes_mallows": metrics.fowlkes_mallows_score,
    "purity": purity_by_table,
}
SCORED = [(150, 4), (200_000, 2), (50_000, 8), (20_000, 32), (10_000, 512)]
OUTLIERS = {
    "lof": (
        SCORED,
        "sklearn",
        lambda x: -LocalOutlierFactor(n_jobs=-1).fit(x).negative_outlier_factor_,
    ),
    "isolation_forest": (SCORED, "sklearn", lambda x: -IsolationForest().fit(x).score_samples(x)),
    "elliptic_envelope": (
        [(150, 4), (50_000, 2), (10_000, 32), (3000, 128), (2000, 512)],
        "sklearn",
        lambda x: EllipticEnvelope().fit(x).dist_,
    ),
    "hbos": (SCORED, "pyod", lambda x: HBOS(alpha=1e-12).fit(x).decision_scores_),
    "mad_rule": (SCORED, "scipy", mad_rule_in_scipy),
}


def run(pattern, seed):
    for name, (shapes, *peer) in INTERNAL.items():
        for (n, p), k in zip(shapes, itertools.cycle([3, 8, 5, 30]), strict=False):
            if pattern.search(case := f"{name} {n}x{p} k={k}"):
                target = 8 if p <= 16 and shapes is not ROWS else 2
                group = (
                    name if shapes is ROWS else f"{name}, p {'up to' if p <= 16 else 'above'} 16"
                )
                inputs, static = blobs(n, p, k, seed), {"n_clusters": k}
                yield from compare(
                    case, group, getattr(validity, name), inputs, *peer, target, static
                )
    for (name, peer), (n, k) in itertools.product(
        EXTERNAL.items(), [(150, 3), (5_000_000, 10), (5_000_000, 300)]
    ):
        if pattern.search(case := f"{name} {n} k={k}") and (k < 300 or "mutual" not in name):
            truth, other, kept = np.random.default_rng(seed).integers(k, size=(3, n))
            inputs, static = (truth, np.where(kept % 3, truth, other)), {"n_clusters": k}
            yield from compare(
                case, name, getattr(validity, name), inputs, "sklearn", peer, 30, static
            )
    for name, (shapes, *peer) in OUTLIERS.items():
        for n, p in shapes:
            if pattern.search(case := f"{name} {n}x{p}"):
                x, _ = blobs(n, p, 1 if name == "elliptic_envelope" else 5, seed)
                x[::20] *= 3
                yield from compare(case, name, getattr(outliers, name), (x,), *peer, 3, {})


def correlated(ours, theirs):
    """For scores that come from a random search, or differ by a factor."""
    return np.corrcoef(ours, theirs)[0, 1] > 0.9


def compare(case, group, function, inputs, peer, run_peer, target, static):
    case, tiny = f"{case} {inputs[0].dtype}", len(inputs[0]) < 1000
    result, ours, values = function(*inputs), best_time(lambda: function(*inputs)), []
    with warnings.catch_warnings(action="ignore"):
        theirs = once(lambda: values.append(run_peer(*inputs)))
        if theirs < 5:
            theirs = min(theirs, best_time(lambda: run_peer(*inputs)))
    loose = outliers.isolation_forest, outliers.elliptic_envelope, outliers.hbos
    alike = correlated if function in loose else agree
    same = alike(result, values[0])
    if tiny:  # the ratios are for large inputs
        group, target = "indices and scores of 150 rows", 1
    allowed = theirs + OVERHEAD if theirs < SMALL else theirs / target
    yield Row(f"numpy {case}", f"numpy {group}", ours, peer, theirs, allowed, same)
    traced = partial(function, **static)
    yield under_jit(
        case, "indices and scores", traced, inputs, np.asarray(result), ours, tiny, alike
    )
