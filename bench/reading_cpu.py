"""Reading a fitted model and choosing its parameters on a CPU, against betula-cluster."""

import itertools
from functools import partial

import betula_cluster
import jax
import numpy as np
from sklearn.datasets import make_blobs

from arrstats import cluster
from bench.report import Row
from bench.streams_cpu import compared
from bench.timing import best_time

OF_ROWS = {
    "outlier_scores": lambda m, x: m.outlier_scores(x, "mahalanobis"),
    "outlier_scores radius": lambda m, x: m.outlier_scores(x, "radius"),
    "find_outliers": lambda m, x: m.find_outliers(x, 100, "mahalanobis"),
    "assignment_confidence": lambda m, x: m.assignment_confidence(x),
    "active_learning_batch": lambda m, x: m.active_learning_batch(x),
    "representatives": lambda m, x: m.representatives(x, 0),
    "representatives diverse": lambda m, x: m.representatives(x, 0, "diverse"),
    "sample_representatives": lambda m, x: m.sample_representatives(x),
    "find_near_duplicates": lambda m, x: m.find_near_duplicates(x, 0.5),
    "near_duplicate_pairs": lambda m, x: m.near_duplicate_pairs(x, 0.995),
    "summary_mmd": lambda m, x: m.summary_mmd(x[:2000]),
}
OF_LEAVES = {
    "summary": lambda m, x: m.summary(),
    "diagnostics": lambda m, x: m.diagnostics(),
    "tree_report": lambda m, x: m.tree_report(),
    "validity": lambda m, x: m.validity(),
    "cluster_profile": lambda m, x: m.cluster_profile(0),
    "snapshot": lambda m, x: m.snapshot(),
    "compare_snapshots": lambda m, x: m.compare_snapshots(m.snapshot(), m.snapshot()),
    "export_coreset": lambda m, x: m.export_coreset(),
    "export_coreset size": lambda m, x: m.export_coreset(200),
    "mapper": lambda m, x: m.mapper(link_scale=4),
    "mapper bhattacharyya": lambda m, x: m.mapper(link_scale=4, link="bhattacharyya"),
    "mapper_stability": lambda m, x: m.mapper_stability(link_scale=4),
    "reachability": lambda m, x: m.reachability(20),
}
SPACE = {"max_leaves": ("int_log", 64, 2048), "feature": ("cat", ["diagonal", "full"])}
HEADS = {"method": ("cat", ["kmeans", "gmm", "ward"]), "max_leaves": ("cat", [200, 1000])}


def summary_w2(library, x):
    """On few leaves, as betula-cluster takes minutes on its default number."""
    first, second = (
        library.Betula(5, method="kmeans", max_leaves=200).fit(h) for h in np.split(x, 2)
    )
    return partial(first.summary_w2, second)


def mixture_w2(library, x):
    factors = x[: 20 * x.shape[1]].reshape(20, x.shape[1], -1)
    a, b = np.split(factors @ factors.mT, 2)
    return partial(library.mixture_w2, np.ones(10), x[:10], a, np.ones(10), x[10:20], b)


CHOOSING = {
    "tune": lambda library, x: partial(library.tune, x, 5, space=SPACE, n_trials=10),
    "tune heads": lambda library, x: partial(library.tune, x, 5, space=HEADS, n_trials=10),
    "consensus": lambda library, x: partial(library.consensus, x, 5),
    "consensus seed": lambda library, x: partial(library.consensus, x, 5, vary="seed"),
    "gap_statistic": lambda library, x: partial(library.gap_statistic, x),
    "estimate_threshold": lambda library, x: partial(library.estimate_threshold, x),
    "summary_w2": summary_w2,
    "mixture_w2": mixture_w2,
}


def run(pattern, seed):
    for n, d in itertools.product([1000, 100_000], [4, 32]):
        x, models = make_blobs(n, d, centers=5, random_state=seed)[0], {}
        for name, read in (OF_ROWS | OF_LEAVES).items():
            if not pattern.search(case := f"reading {name} {n} x {d}"):
                continue
            models = models or {lib: lib.Betula(5).fit(x) for lib in (cluster, betula_cluster)}
            calls = {lib: partial(read, model, x) for lib, model in models.items()}
            group = f"reading {'rows' if name in OF_ROWS else 'leaves'}, {n}"
            yield (row := compared(case, group, lambda lib, calls=calls: calls[lib]()))
            if name.startswith(("outlier_scores", "assignment")):
                with jax.enable_x64():
                    call = partial(jax.jit(partial(read, models[cluster])), jax.numpy.asarray(x))
                    seconds = best_time(lambda call=call: call().block_until_ready())
                yield Row(f"{case}, jit", "reading rows, jit", seconds, *row[3:])
        for name, prepare in CHOOSING.items():
            if pattern.search(case := f"choosing {name} {n} x {d}"):
                calls = {lib: prepare(lib, x) for lib in (cluster, betula_cluster)}
                yield compared(case, f"choosing, {n}", lambda lib, calls=calls: calls[lib]())
