"""Distances and kernel weights on a CPU, against SciPy and scikit-learn."""

import itertools

import numpy as np
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.metrics import pairwise_distances
from sklearn.metrics.pairwise import paired_distances, rbf_kernel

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
}
IN_SKLEARN = "euclidean", "manhattan", "cosine"  # it leaves the others to SciPy
SHAPES = [(30, 3), (3000, 2), (3000, 8), (2000, 32), (1500, 128), (1000, 512)]


def run(pattern, seed):
    rng = np.random.default_rng(seed)
    for metric, (n, p), inputs in itertools.product(IN_SCIPY, SHAPES, (1, 2)):
        dtype = rng.choice(["float32", "float64"])
        name = f"pairwise {metric} {n}x{p} {'x y' if inputs == 2 else 'x'} {dtype}"
        if pattern.search(name) and (metric != "mahalanobis" or p <= 32):  # SciPy's is O(p ** 2)
            tables = np.random.default_rng(seed).standard_normal((inputs, n, p), dtype)
            tables = tables > 0 if metric in ("hamming", "jaccard", "yule") else tables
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


def gaussian(x, y):
    return kernel_weights(x, y, bandwidth=x.shape[1])


GAUSSIAN_PEERS = {
    "scipy": lambda x, y: np.exp(cdist(x, y, "sqeuclidean") * (-0.5 / x.shape[1])),
    "sklearn": lambda x, y: rbf_kernel(x, y, gamma=0.5 / x.shape[1]),
}


def matrix_peers(metric):
    def in_scipy(x, y=None):
        name = IN_SCIPY[metric]
        return squareform(pdist(x, name)) if y is None else cdist(x, y, name)

    peers = {"scipy": in_scipy}
    if metric in IN_SKLEARN:
        peers["sklearn"] = lambda *tables: pairwise_distances(*tables, metric=metric)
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
