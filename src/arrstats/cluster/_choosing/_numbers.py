"""How many clusters rows have, and how wide they are."""

from typing import Any

from arrstats._core._arrays import as_wide
from arrstats._core._checks import check_flag
from arrstats._core._libraries import is_traced
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike
from arrstats._primitives._routing import route_rows
from arrstats.cluster._betula import Betula
from arrstats.cluster._choosing._gap import (
    GapCurve,
    ThresholdEstimate,
    box_of,
    estimate_for,
    gap_curve,
)
from arrstats.cluster._input import all_rows, as_matrix, as_weights, usable_rows
from arrstats.cluster._settings import SHAPE_LEAVES
from arrstats.cluster._state import started
from arrstats.cluster._summary import Summary, compacted


@supports(kernel=route_rows, jit=False, grad=False)
def gap_statistic(
    X: ArrayLike,
    *,
    k_max: int = 8,
    n_refs: int = 10,
    max_leaves: int = 200,
    seed: int = 0,
    progress: bool = False,
    **options: Any,
) -> GapCurve:
    """Compare the scatter of k-means for each k with that of uniform rows in the same box.

    The rows and each of `n_refs` references are summarised once, with the options of `Betula` that
    shape the leaves. Unlike a validity index, it can answer that there is one cluster.

    Examples
    --------
    >>> import numpy as np
    >>> rows = np.random.default_rng(0).normal(size=(300, 2)) + 9 * (np.arange(300) % 3)[:, None]
    >>> cluster.gap_statistic(rows).k
    3
    """
    check_flag(progress, "progress")
    if unused := sorted(options.keys() - SHAPE_LEAVES):
        raise TypeError(
            f"gap_statistic takes only options that shape the leaves, got {', '.join(unused)}."
        )
    options.setdefault("feature", "spherical")
    model = Betula(1, method="kmeans", max_leaves=max_leaves, seed=seed, refine=0, **options).fit(
        x := as_matrix(X)
    )
    rows = model._counted_rows(x)

    def summarise(reference: Array) -> Summary:
        settings, every = (
            model._fitted().settings,
            all_rows(reference, model._fitted().settings.aged(rows.weights), 0 * rows.origin),
        )
        return compacted(started(settings, reference, every).current())

    leaves, n = model._fitted().leaves(), rows.index.shape[0]
    return gap_curve(leaves, box_of(rows), n, summarise, k_max, n_refs, seed, progress)


@supports(kernel=None, jit=False, grad=False)
def estimate_threshold(
    X: ArrayLike, *, k_max: int = 10, n_refs: int = 10, sample_size: int = 1000, seed: int = 0
) -> ThresholdEstimate:
    """The radius of a usual cluster in a sample of the rows, at the gap statistic's k.

    It assumes round clusters of like radii that lie well apart, and says where they do not.

    Examples
    --------
    >>> import numpy as np
    >>> rows = np.random.default_rng(0).normal(size=(300, 2)) + 9 * (np.arange(300) % 3)[:, None]
    >>> estimate = cluster.estimate_threshold(rows)
    >>> round(estimate.threshold, 1), estimate.assumptions
    (1.4, [])
    """
    if is_traced(x := as_matrix(X)):
        raise TypeError("estimate_threshold cannot be traced, as it runs on the host.")
    weights = as_weights(None, x, usable_rows(x, "raise"))
    rows = all_rows(x, weights, as_wide(x[0, :]))
    return estimate_for(rows, k_max=k_max, n_refs=n_refs, sample_size=sample_size, seed=seed)
