"""The sketches on a CPU, against datasketches and betula-cluster, in time and error."""

import itertools
from functools import partial
from importlib.util import find_spec

import betula_cluster
import numpy as np

from arrstats import sketch
from bench.report import Row
from bench.timing import best_time

QS = np.linspace(0.005, 0.995, 199)
VALUES = {
    "lognormal": lambda rng, n: rng.lognormal(0, 2, n),
    "normal": lambda rng, n: rng.normal(size=n),
    "sorted": lambda rng, n: np.sort(rng.random(n)),
}
SIZES = (10_000_000, 10_000_000), (200_000, 200_000), (200_000, 10_000), (200_000, 100), (50_000, 1)


def fed(make, chunks, method):
    update = getattr(made := make(), method)
    for chunk in chunks:
        update(chunk)
    (getattr(made, "quantile", None) or made.get_quantile)(0.5)  # no work may be left
    return made


def error(made, ordered, by_rank):
    found = np.array((getattr(made, "quantiles", None) or made.get_quantiles)(QS))
    if by_rank:
        return abs(np.searchsorted(ordered, found) / len(ordered) - QS).max()
    return abs(found / np.quantile(ordered, QS, method="lower") - 1).max()


def run(pattern, seed):
    for name, kind, (n, size) in itertools.product(["KllSketch", "DdSketch"], VALUES, SIZES):
        if not pattern.search(case := f"sketch {name} {kind} {n} in chunks of {size}"):
            continue
        x, by_rank = VALUES[kind](np.random.default_rng(seed), n), name == "KllSketch"
        chunks, method = (
            (x.tolist(), "update") if size == 1 else (np.split(x, n // size), "update_many")
        )
        ours = partial(fed, getattr(sketch, name), chunks, method)
        peers = {"betula": partial(fed, getattr(betula_cluster, name), chunks, method)}
        if by_rank and find_spec("datasketches"):
            import datasketches

            peers["datasketches"] = partial(fed, datasketches.kll_doubles_sketch, chunks, "update")
        theirs, peer = min((best_time(call), peer) for peer, call in peers.items())
        errors = [error(call(), np.sort(x), by_rank) for call in (ours, peers[peer])]
        case = f"{case}, error {errors[0]:.4f} to {errors[1]:.4f}"
        group = f"{name}, chunks of {size}"
        yield Row(case, group, best_time(ours), peer, theirs, theirs / 3, errors[0] <= 0.01 + 1e-9)
