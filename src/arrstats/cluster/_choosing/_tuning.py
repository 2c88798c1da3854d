"""A search over the parameters of `Betula`."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from tqdm.auto import tqdm

from arrstats import validity
from arrstats._core._checks import as_integer, check_choice, check_flag
from arrstats._core._labels import as_codes
from arrstats._core._libraries import is_sparse, namespace
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike
from arrstats._primitives._groups import tabulate
from arrstats._primitives._host import to_host
from arrstats._primitives._routing import route_rows
from arrstats.cluster._betula import Betula
from arrstats.cluster._choosing._search import Optuna, Random, checked_space, usual_space
from arrstats.cluster._choosing._sharing import SharedSummaries
from arrstats.cluster._input import as_table_of_rows, from_anywhere

_OF_ROWS = {
    "calinski_harabasz": validity.calinski_harabasz,
    "davies_bouldin": validity.davies_bouldin,
    "dbcv": validity.dbcv,
}
_OF_LEAVES = "simplified_silhouette", "medoid_silhouette"


@dataclass(frozen=True)
class Trial:
    params: dict[str, Any]
    """Those that were searched."""
    score: float
    """NaN if the objective is undefined, as for one cluster."""
    n_leaves: int
    time_s: float
    """Of the fit, with its summary even if that was shared."""


@dataclass(frozen=True)
class TuneResult:
    best_params: dict[str, Any]
    best_score: float
    trials: list[Trial]
    pareto: list[Trial]
    """With `multi_objective`, the trials that no other beats in score, leaves and time together."""


@supports(kernel=route_rows, jit=False, grad=False)
def tune(
    x: ArrayLike,
    n_clusters: int,
    *,
    space: dict[str, tuple[Any, ...]] | None = None,
    y: ArrayLike | None = None,
    objective: str = "calinski_harabasz",
    n_trials: int = 30,
    sampler: str = "random",
    multi_objective: bool = False,
    seed: int = 0,
    progress: bool = False,
    **fixed: Any,
) -> TuneResult:
    """Fit `Betula` with `n_trials` draws of its parameters, and score each.

    Parameters
    ----------
    space : dict, optional
        For each parameter, ``("int_log", low, high)`` or ``("cat", values)``. By default it has
        those of `max_leaves`, `feature` and `normalize` that are not fixed.
    objective : str, default: "calinski_harabasz"
        Or "davies_bouldin" (lower is better), "dbcv" (for density heads), "ari" (against the labels
        `y`), or from the leaves alone "simplified_silhouette" or "medoid_silhouette".
    sampler : {"random", "optuna"}, default: "random"
        The second needs the extra ``tune``. It is TPE, or with `multi_objective` NSGA-II.
    seed : int, default: 0
        Of the search and of each fit.
    **fixed
        Parameters that all trials have.

    Examples
    --------
    >>> space = {"method": ("cat", ["kmeans", "ward"])}
    >>> cluster.tune([[0], [1], [9], [10]], 2, space=space, n_trials=3).best_score
    162.0
    """
    check_choice(objective, "objective", [*_OF_ROWS, "ari", *_OF_LEAVES])
    check_choice(sampler, "sampler", ["random", "optuna"])
    check_flag(multi_objective, "multi_objective")
    check_flag(progress, "progress")
    n_trials, seed, x = (
        as_integer(n_trials, "n_trials", 1),
        as_integer(seed, "seed", 0),
        as_table_of_rows(x),
    )
    score, sign = _scorer(objective, x, y), -1 if objective == "davies_bouldin" else 1
    space = checked_space(usual_space(n_clusters, x, fixed) if space is None else space, fixed)
    search = Optuna(space, seed, multi_objective) if sampler == "optuna" else Random(space, seed)
    shared, trials, seen = SharedSummaries(x), [], {}
    for _ in tqdm(range(n_trials), unit="trial", disable=not progress):
        params = search.ask()
        if (key := repr(params)) not in seen:
            model = Betula(n_clusters, seed=seed).set_params(**fixed, **params)
            seconds = shared.fit(model)
            seen[key] = Trial(params, score(model), model.n_leaves_, seconds)
        trials.append(seen[key])
        search.tell(_costs(seen[key], sign))
    scored = [trial for trial in seen.values() if not math.isnan(trial.score)]
    if not scored:
        raise ValueError(
            f"{objective} is undefined for every trial. It needs two clusters or more."
        )
    best = max(scored, key=lambda trial: sign * trial.score)
    return TuneResult(
        dict(best.params), best.score, trials, _front(scored, sign) if multi_objective else []
    )


def _scorer(objective: str, x: Array, y: ArrayLike | None) -> Callable[[Betula], float]:
    if (objective == "ari") != (y is not None):
        raise ValueError(
            f"y goes with objective='ari', got {objective!r} and {'no' if y is None else 'a'} y."
        )
    if objective in _OF_LEAVES:
        return lambda model: model.validity()[objective]
    if y is not None:
        truth = as_codes(from_anywhere(y, "y"), "y", None, np.zeros(0))[0]
        if truth.shape != x.shape[:1]:
            raise ValueError(
                f"y must have a label for each of {x.shape[0]} rows, got shape {truth.shape}."
            )
        return lambda model: float(
            validity.adjusted_rand(np.where(truth < 0, np.nan, truth), to_host(model.labels_))
        )
    if is_sparse(x):
        raise ValueError(f"{objective} needs dense rows. For sparse ones, use {_OF_LEAVES[0]!r}.")

    def of_rows(model: Betula) -> float:
        counts = tabulate((model.labels_,), (max(model.n_clusters_, 1),))
        if not 1 < namespace(x).count_nonzero(counts) < namespace(x).sum(counts):
            return math.nan
        return float(_OF_ROWS[objective](x, model.labels_, noise=-1))

    return of_rows


def _costs(trial: Trial, sign: int) -> tuple[float, float, float]:
    return -sign * trial.score, trial.n_leaves, trial.time_s


def _front(trials: list[Trial], sign: int) -> list[Trial]:
    costs = np.asarray([_costs(trial, sign) for trial in trials])
    beaten = ((costs <= own).all(axis=1) & (costs < own).any(axis=1) for own in costs)
    return [trial for trial, by in zip(trials, beaten, strict=True) if not by.any()]
