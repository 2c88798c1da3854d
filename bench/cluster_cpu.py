"""Clustering on a CPU, against betula-cluster and scikit-learn's k-means, in time and quality."""

import itertools
import sys
import tracemalloc
from functools import partial

import betula_cluster
import numpy as np
import sklearn.cluster
from sklearn import datasets
from sklearn.feature_extraction.image import extract_patches_2d

from arrstats import cluster, validity
from bench.report import Row
from bench.timing import best_time


def blobs(n, d, k, spread, seed, ordered=False):
    x, labels = datasets.make_blobs(n, d, centers=k, cluster_std=spread, random_state=seed)
    order = np.argsort(x[:, 0]) if ordered else slice(None)
    return x[order].astype(np.float32 if (seed + d // 8) % 2 else float), labels[order], k


def pixels(seed):
    return datasets.load_sample_image("china.jpg").reshape(-1, 3).astype(np.float32), None, 16


def patches(seed):
    image = datasets.load_sample_image("flower.jpg")
    x = extract_patches_2d(image, (4, 4), max_patches=200_000, random_state=seed)
    return x.reshape(len(x), -1).astype(np.float32), None, 16


DATA = {
    **{
        f"blobs {n}x{d}": lambda seed, n=n, d=d: blobs(n, d, 8, 1, seed)
        for n, d in itertools.product([100_000, 1_000_000], [2, 10, 54, 384])
    },
    "overlapping 300000x10": lambda seed: blobs(300_000, 10, 20, 5, seed),
    "overlapping 100000x54": lambda seed: blobs(100_000, 54, 12, 14, seed),
    "sorted 300000x10": lambda seed: blobs(300_000, 10, 20, 3, seed, ordered=True),
    "pixels 273280x3": pixels,
    "patches 200000x48": patches,
    "digits 1797x64": lambda seed: (*datasets.load_digits(return_X_y=True), 10),
}


def run(pattern, seed):
    for name, make in DATA.items():
        methods = ["kmeans", "gmm"] + ["gmm-full", "ward", "hdbscan"] * (
            name in ("blobs 100000x10", "pixels 273280x3")
        )
        if wanted := [m for m in [*methods, "KMeans"] if pattern.search(f"cluster {m} {name}")]:
            x, truth, k = make(seed)
            for method in wanted:
                yield from compare(f"cluster {method} {name} {x.dtype}", method, x, truth, k, seed)
    for method, d, size in itertools.product(["kmeans", "gmm"], [2, 54], [100, 100_000]):
        if pattern.search(name := f"cluster {method} stream 500000x{d} in chunks of {size}"):
            yield stream(name, method, *blobs(500_000, d, 8, 1, seed), size)
    if pattern.search(name := "cluster memory of streaming 1e8 rows"):
        short, long = (peak_of_stream(rows) for rows in (10**6, 10**8))
        yield Row(name, "memory of a stream", long, "1e6 rows", short, 1.1 * short, unit="B")


def shortfall(method, x, truth, ours, theirs):
    """How much worse our labels are: in adjusted Rand, or for k-means in relative inertia."""
    if method.lower() == "kmeans" or truth is None:
        scores = [validity.rmsstd(x, labels) ** 2 for labels in (ours, theirs)]
        return scores[0] / scores[1] - 1 if method.lower() == "kmeans" else 0
    return validity.adjusted_rand(truth, theirs) - validity.adjusted_rand(truth, ours)


def compare(name, method, x, truth, k, seed):
    def ours():
        if method == "KMeans":
            return cluster.KMeans(k, seed=seed).fit(x).labels_
        return cluster.fit_predict(x, k, method=method, seed=seed)

    peers = {"sklearn": lambda: sklearn.cluster.KMeans(k, random_state=seed).fit(x).labels_}
    if method != "KMeans":
        peers = peers if method in ("kmeans", "gmm") else {}
        peers["betula"] = lambda: betula_cluster.fit_predict(x, k, method=method, seed=seed)
    labels, seconds = ours(), best_time(ours, 0.3)
    kind = name.split()[2]
    for peer, run_peer in peers.items():
        judged = peer == "betula" or method == "kmeans"
        worse = shortfall(method, x, truth, labels, run_peer()) if judged else 0
        print(f"  {name}: {worse:+.4f} worse than {peer}", file=sys.stderr) if judged else None
        theirs = best_time(run_peer)
        allowed = theirs / 2 if peer == "betula" else theirs
        yield Row(
            name, f"{method}, {kind}, against {peer}", seconds, peer, theirs, allowed, worse < 0.01
        )


def stream(name, method, x, truth, k, size):
    def fitted(library):
        model = library.Betula(k, method=method)
        for start in range(0, len(x), size):
            model.partial_fit(x[start : start + size])
        model.partial_fit()
        return model

    ours, theirs = (
        best_time(partial(fitted, library), 0.3) for library in (cluster, betula_cluster)
    )
    labels = [fitted(library).predict(x) for library in (cluster, betula_cluster)]
    worse = shortfall(method, x, truth, *labels)
    return Row(
        name, f"partial_fit in chunks of {size}", ours, "betula", theirs, theirs / 2, worse < 0.01
    )


def peak_of_stream(rows):
    x, model = blobs(100_000, 2, 8, 1, 0)[0], cluster.Betula()
    cluster.Betula().partial_fit(x).partial_fit()  # compiles
    tracemalloc.start()
    for chunk in range(rows // len(x)):
        model.partial_fit(x + chunk / 1000)
    model.partial_fit()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak
