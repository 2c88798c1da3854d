"""Bins at quantiles, and the divergences of two samples' counts. An item is a bin's counts."""

from math import inf
from typing import Any

from arrstats._core._types import Namespace
from arrstats._primitives._formulas import Value, Values, formula
from arrstats._primitives._formulas._guards import least, root
from arrstats._primitives._formulas._order import Kth, interpolate
from arrstats._primitives._formulas._sorted import Fold, Statistic

FILL = 0.5  # of an empty bin
PSI_BINS = 10


@formula
def quantile_edge(
    xp: Namespace, kth: Kth, sample: Any, count: Value, j: Value, bins: Value
) -> Values:
    """The quantile ``j / bins``, and a number with the sign of what rounding took from it."""
    scaled = j * (count - 1.0)
    below = xp.floor((scaled + 0.5) / bins)
    share = scaled - below * bins
    low = kth(sample, below)
    high = xp.where(share > 0, kth(sample, below + 1.0), low)
    # Any edge between the two infinities will do.
    edge = xp.where((low == -inf) & (high == inf), 0.0, interpolate(xp, low, high, share / bins))
    finite, rise = (high - low) * bins < inf, share * (high - low)
    edge = edge + xp.where(finite, (rise - (edge - low) * bins) / bins, 0.0)
    return edge, xp.where(finite, rise - (edge - low) * bins, 0.0)


@formula
def is_inclusive(edge: Values, previous: Values) -> Value:
    """Whether an edge's own value lies before it. The copies of an edge give that value a bin."""
    return (edge[1] > 0) | ((edge[0] == previous[0]) & (edge[1] == 0) & (previous[1] == 0))


@formula
def push_filled(xp: Namespace, state: Values, item: Values, fills: Values) -> Values:
    x, y = filled(xp, item, fills)
    return state[0] + x, state[1] + y


@formula
def filled(xp: Namespace, item: Values, fills: Values) -> Values:
    """A bin that is empty in both samples stays so."""
    x, y = item
    return xp.where((x == 0) & (y > 0), fills[0], x), xp.where((y == 0) & (x > 0), fills[1], y)


@formula
def normalising(fold: Fold, counts: Any, x_fill: Value, y_fill: Value) -> Values:
    """The parameters of `shares`."""
    x_total, y_total = fold(push_filled, (0.0, 0.0), counts, (x_fill, y_fill))
    return x_fill, y_fill, x_total, y_total


@formula
def shares(xp: Namespace, item: Values, parameters: Values) -> Values:
    x, y = filled(xp, item, parameters)
    _, _, x_total, y_total = parameters
    return x / x_total, y / y_total


@formula
def log_ratio(xp: Namespace, p: Value, q: Value) -> Value:
    """``log(p / q)``, and 0 unless both are positive."""
    both = (p > 0) & (q > 0)
    smaller = xp.where(both, least(xp, p, q), 1.0)
    size = xp.log1p(xp.where(both, xp.abs(p - q), 0.0) / smaller)
    return xp.where(p > q, size, -size)


@formula
def surprise(xp: Namespace, p: Value, q: Value) -> Value:
    """``p log(p / q) - (p - q)``. The differences add up to 0, and leave no term to cancel."""
    d = (p - q) / xp.where(p + q > 0, p + q, 1.0)
    near = (p - q) * d + p * d * d * d * (2 / 3 + d * d * (2 / 5 + d * d * (2 / 7)))
    far = xp.where((p > 0) & (q == 0), inf, p * log_ratio(xp, p, q) - (p - q))
    return xp.where(xp.abs(d) < 0.01, near, far)


@formula
def push_kl(xp: Namespace, state: Values, item: Values, parameters: Values) -> Values:
    p, q = shares(xp, item, parameters)
    return (state[0] + surprise(xp, p, q),)


@formula
def kl(xp: Namespace, fold: Fold, counts: Any, fill: Value) -> Values:
    return fold(push_kl, (0.0,), counts, normalising(fold, counts, 0.0, fill))


@formula
def push_psi(xp: Namespace, state: Values, item: Values, parameters: Values) -> Values:
    p, q = shares(xp, item, parameters)
    one_sided = ((p > 0) & (q == 0)) | ((q > 0) & (p == 0))
    return (state[0] + xp.where(one_sided, inf, (p - q) * log_ratio(xp, p, q)),)


@formula
def psi(xp: Namespace, fold: Fold, counts: Any, fill: Value) -> Values:
    return fold(push_psi, (0.0,), counts, normalising(fold, counts, fill, fill))


@formula
def push_jensen_shannon(xp: Namespace, state: Values, item: Values, parameters: Values) -> Values:
    p, q = shares(xp, item, parameters)
    middle = 0.5 * (p + q)
    return (state[0] + 0.5 * (surprise(xp, p, middle) + surprise(xp, q, middle)),)


@formula
def jensen_shannon(xp: Namespace, fold: Fold, counts: Any, log_base: Value) -> Values:
    (total,) = fold(push_jensen_shannon, (0.0,), counts, normalising(fold, counts, 0.0, 0.0))
    return (total / log_base,)


@formula
def push_hellinger(xp: Namespace, state: Values, item: Values, parameters: Values) -> Values:
    p, q = shares(xp, item, parameters)
    difference = (p - q) / xp.where(p + q > 0, root(xp, p) + root(xp, q), 1.0)
    return (state[0] + 0.5 * difference * difference,)


@formula
def hellinger(xp: Namespace, fold: Fold, counts: Any, unused: Value) -> Values:
    (total,) = fold(push_hellinger, (0.0,), counts, normalising(fold, counts, 0.0, 0.0))
    return (root(xp, least(xp, 1.0, total)),)


@formula
def push_variation(xp: Namespace, state: Values, item: Values, parameters: Values) -> Values:
    p, q = shares(xp, item, parameters)
    return (state[0] + 0.5 * xp.abs(p - q),)


@formula
def total_variation(xp: Namespace, fold: Fold, counts: Any, unused: Value) -> Values:
    (total,) = fold(push_variation, (0.0,), counts, normalising(fold, counts, 0.0, 0.0))
    return (least(xp, 1.0, total),)


KL = Statistic("bins", kl, 1)
PSI = Statistic("bins", psi, 1)
JENSEN_SHANNON = Statistic("bins", jensen_shannon, 1)
HELLINGER = Statistic("bins", hellinger, 1)
TOTAL_VARIATION = Statistic("bins", total_variation, 1)
