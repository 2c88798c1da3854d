"""The summary as a value: functions that change nothing, and so work under `jax.jit`."""

from typing import Any

from arrstats._core._arrays import as_floating, as_parameter, check_same_library, require
from arrstats._core._checks import as_integer, check_choice
from arrstats._core._libraries import namespace
from arrstats._core._memory import check_fits
from arrstats._core._support import supports
from arrstats._core._types import ArrayLike
from arrstats._primitives._pair_reductions import nearest
from arrstats._primitives._routing import route_rows
from arrstats.cluster._input import all_rows, as_matrix, as_weights, usable_rows
from arrstats.cluster._insertion import insert_batch, merge_summaries
from arrstats.cluster._rules import as_rules
from arrstats.cluster._summary import (
    FEATURES,
    Summary,
    blank,
    compacted,
    feature_of,
    leaf_size,
    resized,
    scaled,
)


def empty_summary(like: ArrayLike, max_leaves: int = 2000, feature: str = "diagonal") -> Summary:
    """A summary of no rows, for rows with the features, library and device of `like`."""
    like = as_floating(like, "like")
    if like.ndim == 0 or like.shape[-1] == 0:
        raise ValueError(f"like must have features on its last axis, got shape {like.shape}.")
    check_choice(feature, "feature", FEATURES)
    capacity, p = as_integer(max_leaves, "max_leaves", 1), like.shape[-1]
    check_fits(
        (8, capacity, leaf_size(p, feature)), like, "Lower max_leaves, or use a smaller feature."
    )
    return blank(like, p, capacity, feature)


@supports(kernel=route_rows, grad=False)
def insert(
    summary: Summary, x: ArrayLike, sample_weight: ArrayLike | None = None, **options: Any
) -> Summary:
    """The summary with a batch of rows added. Batches of thousands of rows are the most efficient.

    The options are static, and are `Betula`'s `threshold`, `absorb`, `distance`, `chi2_p`,
    `chi2_scale`, `huber_k`, `balance`, `leaf_cap`, `branching`, `route_beam` and `seed`. A row
    without weight is left out, whatever it holds.

    Examples
    --------
    >>> rows = [[0.0], [2.0], [10.0]]
    >>> summary = cluster.insert(cluster.empty_summary(rows, max_leaves=2), rows)
    >>> sorted(summary.centers.ravel().tolist())
    [1.0, 10.0]
    """
    x, (capacity, p) = as_matrix(x), summary.offsets.shape
    check_same_library(summary.weights, x, "x", "summary")
    if x.shape[1] != p:
        raise ValueError(f"x must have the summary's {p} features, got {x.shape[1]}.")
    xp, rules, weights = namespace(x), as_rules(p, **options), as_weights(sample_weight, x, None)
    usable = usable_rows(x, "raise" if sample_weight is None else "omit")
    if usable is not None:
        valid = xp.all(usable | (weights == 0)) & xp.all(weights >= 0)
        weights = xp.where(usable & (weights > 0), weights, 0.0)
    result = resized(
        insert_batch(summary, *all_rows(x, weights, summary.origin)[:3], rules, capacity), capacity
    )
    if usable is None:
        return result
    return result._replace(
        origin=require(valid, result.origin, "x must not contain NaN in rows that have weight")
    )


@supports(kernel=nearest, grad=False)
def merge(a: Summary, b: Summary) -> Summary:
    """The summary of the rows of both, with the capacity of the first."""
    check_same_library(a.weights, b.weights, "b", "a")
    kinds = [f"{feature_of(s)} leaves of {s.origin.shape[0]} features" for s in (a, b)]
    if kinds[0] != kinds[1]:
        raise ValueError(f"a and b must be alike, got {kinds[0]} and {kinds[1]}.")
    capacity, p = a.offsets.shape
    return resized(merge_summaries(a, b, as_rules(p), capacity), capacity)


@supports(kernel=None, grad=False)
def fade(summary: Summary, factor: Any) -> Summary:
    """The summary with all weight multiplied by a factor from 0 to 1, which may be traced."""
    xp = namespace(summary.weights)
    factor = xp.reshape(as_parameter(factor, "factor", (), summary.weights), (1,))
    factor = require((factor >= 0) & (factor <= 1), factor, "factor must be from 0 to 1")
    capacity = summary.weights.shape[0]
    return resized(compacted(scaled(summary, xp.broadcast_to(factor, (capacity,)))), capacity)
