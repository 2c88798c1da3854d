"""A vote among fits that differ in the order of the rows, in the seed, or in both."""

import contextvars
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from math import nan
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from tqdm.auto import tqdm

from arrstats._core._checks import as_integer, check_choice, check_flag
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._groups import tabulate
from arrstats._primitives._host import on_host, to_host
from arrstats._primitives._routing import route_rows
from arrstats.cluster._betula import Betula
from arrstats.cluster._choosing._sharing import SharedSummaries
from arrstats.cluster._input import as_table_of_rows, beside
from arrstats.cluster._settings import as_settings


@dataclass(frozen=True, eq=False)
class ConsensusResult:
    labels: Array
    confidence: Array
    """The share of the runs that gave each row its label. NaN for a row that is left out."""
    n_runs: int

    @property
    def mean_confidence(self) -> float:
        return float(np.nanmean(to_host(self.confidence)))


@supports(kernel=route_rows, jit=False, grad=False)
def consensus(
    X: ArrayLike,
    n_clusters: int,
    *,
    n_runs: int = 5,
    seed: int = 0,
    n_jobs: int = 1,
    vary: str = "order",
    progress: bool = False,
    **options: Any,
) -> ConsensusResult:
    """Fit `Betula` several times, match each run's labels to the first's, and vote.

    Parameters
    ----------
    vary : {"order", "seed", "both"}, default: "order"
        What differs between runs: the order in which the rows are summarised, or the head's seed.
    n_jobs : int, default: 1
        Runs at once, in threads, or -1 for one a core. The result does not depend on it.
    **options
        `Betula`'s, with a head that finds exactly `n_clusters` and no noise.

    Examples
    --------
    >>> cluster.consensus([[0], [1], [9], [10]], 2, method="kmeans").confidence
    array([1., 1., 1., 1.])
    """
    check_choice(vary, "vary", ["order", "seed", "both"])
    check_flag(progress, "progress")
    k, n_runs = as_integer(n_clusters, "n_clusters", 1), as_integer(n_runs, "n_runs", 1)
    if as_integer(n_jobs, "n_jobs", -1) == 0:
        raise ValueError("n_jobs must be positive or -1, got 0.")
    x = as_table_of_rows(X)
    options = {"canonical_order": vary == "seed"} | options
    settings = as_settings(Betula(k, seed=seed, **options).get_params(), x, x.shape[0])
    if not settings.head.takes_number or settings.method.startswith("dc-"):
        raise ValueError(
            f"consensus cannot match the labels of method={settings.method!r}, which goes by "
            "density or finds its own number of clusters."
        )
    if vary != "seed" and (settings.given["canonical_order"] or settings.half_life):
        raise ValueError(
            f"vary={vary!r} shuffles the rows, which rules out canonical_order and half_life."
        )
    shared = SharedSummaries(x, settings.rules)

    def run(number: int) -> Array:
        model = Betula(k, seed=seed + number * (vary != "order"), **options)
        if vary == "seed":
            shared.fit(model)
        else:
            order = np.random.default_rng([seed, number]).permutation(x.shape[0])
            model._fit(x, order=beside(order.astype(np.int32), x))
        return to_host(model.labels_).astype(np.int32)

    runs = _each(run, n_runs, os.cpu_count() or 1 if n_jobs < 0 else n_jobs, progress)
    labels, votes = _voted(np.stack([_matched(labels, runs[0], k) for labels in runs]), k)
    confidence = np.where(labels >= 0, votes / n_runs, nan)
    return ConsensusResult(beside(labels, x), beside(confidence, x), n_runs)


def _each(run: Callable[[int], Array], count: int, threads: int, progress: bool) -> list[Array]:
    """The first runs alone, so that the others find its summary and compiled kernels."""
    context, pool = contextvars.copy_context(), ThreadPoolExecutor(threads)
    try:
        with tqdm(total=count, unit="run", disable=not progress) as bar:
            found = [run(0)]
            bar.update()
            each = map if threads == 1 else pool.map
            for labels in each(lambda number: context.copy().run(run, number), range(1, count)):
                found.append(labels)
                bar.update()
        return found
    finally:
        pool.shutdown(cancel_futures=True)


def _matched(labels: Array, first: Array, k: int) -> Array:
    names = linear_sum_assignment(tabulate((labels, first), (k, k)), maximize=True)[1]
    return np.append(names, -1).astype(np.int32)[labels]


@on_host
def _voted(runs: Array, k: int) -> Arrays:
    """Of labels that tie, the one that an earlier run gave wins."""
    labels, votes = np.full(runs.shape[1], -1), np.zeros(runs.shape[1], np.int64)
    counts = np.zeros(k + 1, np.int64)
    for row in range(runs.shape[1]):
        for run in range(len(runs)):
            counts[runs[run, row]] += 1
        for run in range(len(runs)):
            if counts[runs[run, row]] > votes[row]:
                labels[row], votes[row] = runs[run, row], counts[runs[run, row]]
            counts[runs[run, row]] = 0
    return labels, votes
