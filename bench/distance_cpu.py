"""Distances and kernel weights on a CPU, against SciPy and scikit-learn."""

import itertools
from functools import partial

import numpy as np
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.metrics import pairwise_distances
from sklearn.metrics.pairwise import euclidean_distances, paired_distances, rbf_kernel

from arrstats.density import kernel_weights
from arrstats.distance import paired, pairwise
from bench.jit import under_jit
from bench.report import Row
from bench.timing import OVERHEAD, SMALL, agree, best_time

IN_SCIPY = {
    "euclidean": "euclidean",
    "manhattan": "cityblock",
    "chebyshev": "chebyshev",
    "cosine": "cosine",
    "mahalanobis": "mahalanobis",
    "bray_curtis": "braycurtis",
    "hamming": "hamming",
    "jaccard": "jaccard",
    "yule": "yule",
    "sqeuclidean": "sqeuclidean",
    "rogers_tanimoto": "rogerstanimoto",
    "sokal_sneath": "sokalsneath",
    "sokal_michener": "hamming",
}
IN_SKLEARN = "euclidean", "manhattan", "cosine"  # it leaves the others to SciPy
BINARY = "hamming", "jaccard", "yule", "rogers_tanimoto", "sokal_sneath", "sokal_michener"
SHAPES = [(30, 3), (3000, 2), (3000, 8), (2000, 32), (1500, 128), (1000, 512)]


def run(pattern, seed):
    rng = np.random.default_rng(seed)
    for metric, (n, p), inputs in itertools.product(IN_SCIPY, SHAPES, (1, 2)):
        dtype = rng.choice(["float32", "float64"])
        name = f"pairwise {metric} {n}x{p} {'x y' if inputs == 2 else 'x'} {dtype}"
        if pattern.search(name) and (metric != "mahalanobis" or p <= 32):  # SciPy's is O(p ** 2)
            tables = np.random.default_rng(seed).standard_normal((inputs, n, p), dtype)
            tables = tables > 0 if metric in BINARY else tables
            if metric == "sokal_sneath":  # SciPy has no value for two rows of zeros
                tables[..., 0] = True
            function, target = (lambda *t: pairwise(*t, metric=metric)), 2 if p <= 32 else 1  # noqa: B023
            group = f"pairwise {metric}, p {'up to' if p <= 32 else 'above'} 32"
            yield from compare(name, group, function, tables, matrix_peers(metric), target)
    for metric, (n, p) in itertools.product(IN_SKLEARN, [(2_000_000, 2), (20_000, 256)]):
        if pattern.search(name := f"paired {metric} {n}x{p} float64"):
            tables = np.random.default_rng(seed).standard_normal((2, n, p))
            peers = {"sklearn": lambda x, y: paired_distances(x, y, metric=metric)}  # noqa: B023
            yield from compare(name, "paired", lambda *t: paired(*t, metric), tables, peers, 2)  # noqa: B023
    for (n, p), dtype in itertools.product(SHAPES, ["float32", "float64"]):
        if pattern.search(name := f"kernel_weights gaussian {n}x{p} {dtype}"):
            tables = np.random.default_rng(seed).standard_normal((2, n, p), dtype)
            group = f"kernel_weights, p {'up to' if p <= 32 else 'above'} 32"
            yield from compare(name, group, gaussian, tables, GAUSSIAN_PEERS, 2 if p <= 32 else 1)
    for name, (function, baseline) in IN_PLAIN_NUMPY.items():
        if pattern.search(case := f"{name} 1000x8 float64"):
            tables = np.random.default_rng(seed).random((2, 1000, 8))
            yield from compare(
                case, "others, against plain NumPy", function, tables, {"numpy": baseline}, 2
            )


def gaussian(x, y):
    return kernel_weights(x, y, bandwidth=x.shape[1])


GAUSSIAN_PEERS = {
    "scipy": lambda x, y: np.exp(cdist(x, y, "sqeuclidean") * (-0.5 / x.shape[1])),
    "sklearn": lambda x, y: rbf_kernel(x, y, gamma=0.5 / x.shape[1]),
}


def of_metric(metric, baseline):
    return partial(pairwise, metric=metric), lambda x, y: baseline(x[:, None], y)


def of_kernel(kernel, baseline):
    return partial(kernel_weights, kernel=kernel, bandwidth=1), lambda x, y: baseline(cdist(x, y))


def gower(x, y):
    ranges = np.ptp(np.concat([x, y]), axis=0)
    return cdist(x / ranges, y / ranges, "cityblock") / x.shape[1]


def kumar_hassebrook(x, y):
    products = x @ y.T
    return 1 - products / ((x * x).sum(1)[:, None] + (y * y).sum(1) - products)


IN_PLAIN_NUMPY = {
    "pairwise gower": (partial(pairwise, metric="gower"), gower),
    "pairwise kumar_hassebrook": (partial(pairwise, metric="kumar_hassebrook"), kumar_hassebrook),
    "pairwise wave_hedges": of_metric(
        "wave_hedges", lambda u, v: (abs(u - v) / np.maximum(u, v)).sum(2)
    ),
    "pairwise google": of_metric(
        "google", lambda u, v: 1 - np.minimum(u, v).sum(2) / np.maximum(u.sum(2), v.sum(1))
    ),
    "kernel_weights exponential": of_kernel("exponential", lambda r: np.exp(-r)),
    "kernel_weights epanechnikov": of_kernel("epanechnikov", lambda r: np.maximum(1 - r * r, 0)),
    "kernel_weights linear": of_kernel("linear", lambda r: np.maximum(1 - r, 0)),
    "kernel_weights cosine": of_kernel("cosine", lambda r: np.cos(np.pi / 2 * r) * (r < 1)),
}


def matrix_peers(metric):
    def in_scipy(x, y=None):
        name = IN_SCIPY[metric]
        return squareform(pdist(x, name)) if y is None else cdist(x, y, name)

    peers = {"scipy": in_scipy}
    if metric in IN_SKLEARN:
        peers["sklearn"] = lambda *tables: pairwise_distances(*tables, metric=metric)
    if metric == "sqeuclidean":
        peers["sklearn"] = lambda *tables: euclidean_distances(*tables, squared=True)
    return peers


def compare(name, group, function, tables, peers, target):
    result, ours = function(*tables), best_time(lambda: function(*tables))
    times = {key: best_time(lambda peer=peer: peer(*tables)) for key, peer in peers.items()}
    peer = min(times, key=times.get)
    small = times[peer] < SMALL
    allowed = times[peer] + OVERHEAD if small else times[peer] / target
    group = "distances and weights, peer under 100 us" if small else group
    same = agree(result, peers[peer](*tables))
    yield Row(f"numpy {name}", f"numpy {group}", ours, peer, times[peer], allowed, same)
    yield under_jit(
        name, name.split()[0], function, tables, result, ours, tiny=tables[0].size < 100
    )
