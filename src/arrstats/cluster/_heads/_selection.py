"""Choose the number of clusters."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy.special import entr

from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._loops import staged
from arrstats.cluster._heads._base import Options
from arrstats.cluster._summary import Summary

Chooser = Callable[[Summary, range, Options], tuple[Any, int]]
_NEGLIGIBLE = 0.02  # of entropy: about that of a cluster with 0.3% of the weight
_DRIFT, _LONG = 0.03, 6  # the share by which entropy may change within a run; steps


def by_score(fit: Callable[..., Arrays], penalised: bool = False) -> Chooser:
    """From ``fit(leaves, k, options)``, which gives a model, its score and its steps."""

    def choose(leaves: Summary, counts: range, options: Options) -> tuple[Any, int]:
        penalty = penalty_for(leaves, options) if penalised else 0.0
        fits = (staged(leaves, fit, k, options) for k in counts)
        model, _, steps = max(fits, key=lambda found: float(found[1]) - penalty * found[0].size())
        return model, int(steps)

    return choose


def by_bic(fit: Callable[..., Arrays]) -> Chooser:
    """By the Bayesian information criterion. The score is a log-likelihood."""
    return by_score(fit, penalised=True)


def penalty_for(leaves: Summary, options: Options) -> float:
    """The log-likelihood that a parameter must gain."""
    rows = float(namespace(leaves.weights).sum(leaves.weights)) / options.row_weight
    return 0.5 * math.log(max(rows, 2)) * options.row_weight


def by_widest_ratio(ratios: Array, counts: range) -> int:
    """The number with the greatest ratio. These start at 1 cluster, and may end early."""
    return max(counts, key=lambda k: np.nan_to_num(ratios[k - 1]) if k <= len(ratios) else 0.0)


def most_stable(
    partitions: Iterator[Array], weights: Array, least: int, worth: Callable[[int, float], float]
) -> tuple[int, Array]:
    """Of ever coarser labels of the leaves: the step and the labels of the worthiest stable run.

    `worth` takes a run's length and its entropy. Light clusters may come and go within a run. If
    none has `least` steps, light clusters beside a single heavy one must last for `_LONG` steps.
    Failing that, it is the coarsest labels.
    """
    seen = list(partitions)
    counts = [labels.max() for labels in seen]
    entropies = np.array([entr(np.bincount(v, weights) / weights.sum()).sum() for v in seen])
    single, runs = entropies < _NEGLIGIBLE, []
    for first in np.flatnonzero(~single)[::-1]:
        alike = abs(entropies[first:] - entropies[first]) < max(
            _NEGLIGIBLE, _DRIFT * entropies[first]
        )
        if (length := np.logical_and.accumulate(alike).sum()) >= least:
            runs.append(list(range(first, first + length)))
    run = max(
        runs,
        key=lambda run: worth(len(run), entropies[run[0]]),
        default=np.flatnonzero(single).tolist(),
    )
    for count, duration in Counter(counts[step] for step in run[::-1]).most_common(1):
        if runs or duration >= _LONG:
            step = [step for step in run if counts[step] == count][duration // 2]
            return step, seen[step]
    return len(seen) - 1, seen[-1]
