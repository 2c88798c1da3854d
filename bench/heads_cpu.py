"""Every head, projection and divergence on a CPU, against betula-cluster, in time and quality."""

import sys
import tracemalloc
import warnings
from functools import partial
from statistics import geometric_mean
from time import perf_counter

import betula_cluster
import numpy as np

from arrstats import cluster
from arrstats.validity import adjusted_rand
from bench import head_cases as data
from bench.jit import under_jit
from bench.report import Row
from bench.timing import best_time, once


def dense(library, x, k, seed, **options):
    return library.fit_predict(x, k, seed=seed, **options)


def sparse(library, x, k, seed, **options):
    return library.fit_predict_sparse(x, k, seed=seed, **options)


def bregman(library, x, k, seed, **options):
    return library.BregmanBetula(k, seed=seed, **options).fit_predict(x)


def constrained(library, x, k, seed, pairs, same):
    model = library.Betula(k, method="kmeans", seed=seed)
    return model.fit_predict(x, must_link=pairs[same], cannot_link=pairs[~same])


def cases():
    """The kind, the name, the call, its options, the data, and the usual number of rows."""
    for method, make in data.MODELS.items():
        yield "head", method, dense, {"method": method}, make, 100_000
    for divergence, make in (
        ("kl", data.counts),
        ("itakura-saito", data.counts),
        ("logistic", data.shares),
    ):
        for method in "kmeans", "ward", "mixture":
            options = {"divergence": divergence, "method": method}
            yield "bregman", f"{divergence} {method}", bregman, options, make, 30_000
    for projection in "svd", "weighted-nmf", "weighted-nmf-kl":
        options = {"method": "kmeans", "projection": projection, "projection_dim": 16}
        yield "projection", projection, dense, options, data.dense_topics, 100_000
        yield "sparse", projection, sparse, options, data.topics, 6000
    for method in "kmeans", "spherical-kmeans", "gmm", "vmf", "ward":
        yield "sparse", method, sparse, {"method": method, "max_leaves": 512}, data.topics, 20_000
    yield "constraints", "300 pairs", constrained, {}, data.blobs, 100_000


def run(pattern, seed):
    rows = []
    for number, (kind, name, call, options, make, usual) in enumerate(cases()):
        for size, n in ("large", usual), ("small", 1000):
            if pattern.search(case := f"heads {kind} {name} {size}"):
                rng = np.random.default_rng([seed, number])
                x, truth = make(n, rng)
                if call is constrained:
                    pairs = rng.permutation(n)[:600].reshape(-1, 2)
                    options = {"pairs": pairs, "same": np.equal(*truth[pairs.T])}
                fit = partial(call, x=x, k=int(truth.max()) + 1, seed=seed, **options)
                rows.append(compare(case, f"heads: {kind}, {size}", fit, truth))
                yield rows[-1]
    for number, (method, make) in enumerate(data.MODELS.items()):
        if pattern.search(case := f"heads predict {method}"):
            x, truth = make(100_000, np.random.default_rng([seed, number]))
            x, model = x.astype(np.float32), cluster.Betula(truth.max() + 1, method=method)
            labels = model.fit(x).labels_
            ours = best_time(partial(model.predict, x))
            yield under_jit(case, "heads' predict", model.predict, [x], labels, ours, False)
    for group in dict.fromkeys(row.group for row in rows):
        ours, theirs = (
            geometric_mean(getattr(r, side) for r in rows if r.group == group)
            for side in ("ours", "theirs")
        )
        yield Row(
            f"{group}: geometric mean", "heads: geometric means", ours, "betula", theirs, theirs / 2
        )
    if pattern.search(case := "heads memory of 1e6 x 100000 sparse rows"):
        yield memory(case, seed)


def compare(case, group, fit, truth):
    start = perf_counter()
    with warnings.catch_warnings(action="ignore"):
        peer_score, theirs = adjusted_rand(truth, fit(betula_cluster)), perf_counter() - start
        theirs = theirs if theirs > 2 else best_time(partial(fit, betula_cluster))
    score, ours = adjusted_rand(truth, fit(cluster)), best_time(partial(fit, cluster), 0.2)
    name = f"{case}, ARI {score:.3f} to {peer_score:.3f}"
    return Row(name, group, ours, "betula", theirs, theirs, score > peer_score - 0.02)


def memory(case, seed):
    """The peak includes the rows themselves."""
    x, truth = data.topics(1_000_000, np.random.default_rng(seed), 100_000, own=38, stray=12)
    cluster.fit_predict_sparse(x[:5000])  # compiles
    tracemalloc.start()
    labels = []
    seconds = once(lambda: labels.append(cluster.fit_predict_sparse(x)))
    peak = tracemalloc.get_traced_memory()[1] + x.data.nbytes + x.indices.nbytes
    tracemalloc.stop()
    score = adjusted_rand(truth, labels[0])
    print(f"  {case}: {seconds:.1f} s, ARI {score:.3f}", file=sys.stderr)
    return Row(case, "heads: memory", peak, "the limit", 4e9, 4e9, score > 0.95, "B")
