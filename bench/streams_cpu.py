"""Stream models and k-prototypes on a CPU, against betula-cluster, in time and ARI."""

import itertools
import tracemalloc
from functools import partial

import betula_cluster
import numpy as np
from sklearn.datasets import make_blobs

from arrstats import cluster
from arrstats.validity import adjusted_rand
from bench.report import Row
from bench.timing import best_time


def fed(make, chunks, query):
    model = make()
    for chunk in chunks:
        model.partial_fit(*chunk)
    return query(model)


def compared(name, group, call, truth=None):
    """`call` takes either library. With `truth` it gives labels."""
    ours, theirs = partial(call, cluster), partial(call, betula_cluster)
    agrees = True
    if truth is not None:
        scores = [adjusted_rand(truth, labels()) for labels in (ours, theirs)]
        name = f"{name}, ARI {scores[0]:.2f} to {scores[1]:.2f}"
        agrees = scores[0] > scores[1] - 0.02
    seconds = best_time(theirs)
    return Row(name, group, best_time(ours), "betula", seconds, seconds / 2, agrees)


def density_rows(pattern, seed):
    """Both get the same radius and decay, since betula-cluster's defaults find nothing.

    At our default radius its DbStream takes minutes for 100,000 rows, so those get a wide one.
    """
    sizes = (100_000, 100_000), (100_000, 1000), (5000, 5000), (5000, 10), (1000, 1000)
    for name, d, (n, size) in itertools.product(["DenStream", "DbStream"], [3, 10, 50], sizes):
        if pattern.search(case := f"stream {name} {n} x {d} in chunks of {size}"):
            x, truth = make_blobs(n, d, centers=5, random_state=seed)
            derived = getattr(cluster, name)().partial_fit(x[:1000])
            chunks, wide = [(chunk,) for chunk in np.split(x, n // size)], d**0.5 + 2.5
            radius = max(derived.radius_, wide * (name == "DbStream" and n > 5000))

            def call(library, name=name, chunks=chunks, x=x, rule=(radius, derived.decay_)):
                make = partial(getattr(library, name), *rule)
                return fed(make, chunks, lambda model: model.predict(x[-1000:]))

            yield compared(case, name, call, truth[-1000:])


def window_rows(pattern, seed):
    sizes = (100_000, 10), (100_000, 100), (100_000, 1000), (1000, 10), (1000, 100)
    for d, (n, frames) in itertools.product([3, 30], sizes):
        if pattern.search(case := f"stream WindowStream {n} x {d} in {frames} frames"):
            x, t = make_blobs(n, d, centers=5, random_state=seed)[0], np.arange(n) * frames / n
            chunks = list(zip(np.split(x, 10), np.split(t, 10), strict=True))

            def call(library, chunks=chunks, frames=frames):
                return fed(library.WindowStream, chunks, lambda w: w.cluster_window(0, frames, 5))

            yield compared(case, "WindowStream", call)


def mixed_rows(pattern, seed):
    for n, d, directed in itertools.product([300, 3000, 50_000], [2, 10], [False, True]):
        if pattern.search(case := f"KPrototypes {n} x {d} + {d}{' + direction' * directed}"):
            rng = np.random.default_rng(seed)
            x, truth = make_blobs(n, d + 3 * directed, centers=5, cluster_std=2, random_state=seed)
            codes = np.where(rng.random((n, d)) < 0.7, truth[:, None], rng.integers(0, 8, (n, d)))
            columns = list(range(d)), list(range(2 * d, 2 * d + 3 * directed))

            def call(library, table=np.c_[codes, x], columns=columns):
                return library.KPrototypes(5, *columns).fit_predict(table)

            yield compared(case, "KPrototypes", call, truth)


def memory_rows(pattern, seed):
    """The peak over all ten million rows, against that over the first million."""
    for name in "DenStream", "DbStream", "WindowStream":
        if not pattern.search(case := f"stream memory {name} 10000000 x 5"):
            continue
        rng, model, peaks = np.random.default_rng(seed), getattr(cluster, name)(), []
        centres = rng.uniform(-10, 10, (5, 5))
        for number in range(-100, 1000):
            if number == 0:  # all is compiled by now
                model = getattr(cluster, name)()
                tracemalloc.start()
            x = rng.normal(size=(10_000, 5)) + centres[rng.integers(0, 5, 10_000)]
            model.partial_fit(x, number) if name == "WindowStream" else model.partial_fit(x)
            peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        yield Row(
            case, "stream memory", peaks[-1], "first tenth", peaks[199], 1.25 * peaks[199], unit="B"
        )


def run(pattern, seed):
    for rows in density_rows, window_rows, mixed_rows, memory_rows:
        yield from rows(pattern, seed)
