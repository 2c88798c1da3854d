"""The options of insertion, and the criteria that they name."""

from math import inf
from typing import Any, NamedTuple

from scipy.special import chdtri

from arrstats._core._checks import as_integer, as_positive, as_real, check_choice
from arrstats._core._libraries import namespace
from arrstats._core._types import Array
from arrstats._primitives._formulas._metrics import MANHATTAN, SQEUCLIDEAN, share
from arrstats._primitives._routing import Rows, Targets

DISTANCES = None, "ward", "euclidean", "manhattan", "average"
GATES = "chi2", "subspace"
CRITERIA = "euclidean", "manhattan", "average", "diameter", "ward", "radius", *GATES


class Rules(NamedTuple):
    threshold: float
    """The most that `absorb` may give, or 0 for no such test."""
    absorb: str
    distance: str
    chi2_scale: float
    huber_k: float | None
    balance: float | str | None
    leaf_cap: int
    branching: int
    route_beam: int
    seed: int


def as_rules(
    p: int,
    *,
    threshold: Any = 0.0,
    absorb: str = "euclidean",
    distance: str | None = None,
    chi2_p: float = 0.95,
    chi2_scale: float = 0.0,
    huber_k: float | None = None,
    balance: float | str | None = None,
    leaf_cap: int = 32,
    branching: int = 32,
    route_beam: int = 1,
    seed: int = 0,
) -> Rules:
    check_choice(absorb, "absorb", CRITERIA)
    check_choice(distance, "distance", DISTANCES)
    for name, value in ("threshold", threshold), ("balance", balance):
        if isinstance(value, str):
            check_choice(value, name, ["auto"])
    threshold = 0.0 if isinstance(threshold, str) else as_real(threshold, "threshold", 0)
    if not 0 < as_real(chi2_p, "chi2_p") < 1:
        raise ValueError(f"chi2_p must lie between 0 and 1, got {chi2_p}.")
    if absorb in GATES:
        if as_real(chi2_scale, "chi2_scale") <= 0:
            raise ValueError(
                f"absorb={absorb!r} needs chi2_scale, the variance within a leaf, to be greater "
                f"than 0, got {chi2_scale}."
            )
        if threshold:
            raise ValueError(f"absorb={absorb!r} takes its limit from chi2_p, not from threshold.")
        threshold = float(chdtri(p, 1 - chi2_p))
    return Rules(
        threshold,
        absorb,
        distance or "ward",
        as_real(chi2_scale, "chi2_scale", 0),
        None if huber_k is None else as_positive(huber_k, "huber_k"),
        balance if balance is None or isinstance(balance, str) else as_real(balance, "balance", 2),
        as_integer(leaf_cap, "leaf_cap", 2),
        as_integer(branching, "branching", 2),
        as_integer(route_beam, "route_beam", 1),
        as_integer(seed, "seed", 0) % 2**31,
    )


def typical_weight(rows: Rows) -> Array:
    xp, total = namespace(rows.weights), namespace(rows.weights).sum(rows.weights)
    return share(xp, total, xp.astype(xp.count_nonzero(rows.weights > 0), total.dtype))


def as_targets(
    means: Array, weights: Array, scatter: Array, distance: str, row_weight: Array
) -> Targets:
    """Leaves as a row of the typical weight sees them."""
    xp = namespace(means)
    scales = (
        share(xp, weights, weights + row_weight) if distance == "ward" else xp.ones_like(weights)
    )
    biases = share(xp, scatter, weights) if distance == "average" else xp.zeros_like(weights)
    metric = MANHATTAN if distance == "manhattan" else SQEUCLIDEAN
    return Targets(means, scales, xp.where(weights > 0, biases, inf), metric)


def gap(
    criterion: str, weights: tuple[Array, Array], scatters: tuple[Array, Array], apart: Array
) -> Array:
    """A criterion other than the gates, for pairs of features whose means are `apart`."""
    xp, (a, b) = namespace(apart), weights
    if criterion == "manhattan":
        return xp.sum(xp.abs(apart), axis=1)
    squared = xp.vecdot(apart, apart)
    if criterion == "euclidean":
        return squared
    if criterion == "average":
        return share(xp, scatters[0], a) + share(xp, scatters[1], b) + squared
    ward = share(xp, a, a + b) * b * squared
    if criterion == "ward":
        return ward
    merged = scatters[0] + scatters[1] + ward
    if criterion == "radius":
        return share(xp, merged, a + b)
    return share(xp, 2 * merged, xp.clip(a + b - 1, 0, inf))
