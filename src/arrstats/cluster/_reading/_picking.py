"""Rows worth a look. Scores are found on the rows' device, and the picking runs on the host."""

import itertools

import numpy as np

from arrstats._core._types import Array
from arrstats._primitives._groups import order_by_code
from arrstats._primitives._host import to_host
from arrstats._primitives._routing import Rows, squares_to
from arrstats.cluster._input import beside
from arrstats.cluster._reading._outliers import squares_to_own


def highest(scores: Array, count: int) -> Array:
    """The places of the greatest, greatest first. Ties keep their order, and NaN is skipped."""
    costs = -to_host(scores)
    count = min(count, int(np.count_nonzero(costs == costs)))
    if count == 0:
        return np.zeros(0, np.intp)
    places = np.flatnonzero(costs <= np.partition(costs, count - 1)[count - 1])
    return places[np.argsort(costs[places], stable=True)[:count]]


def members_of(labels: Array, count: int) -> list[Array]:
    """The places of each label from 0 up, on the host."""
    codes = to_host(labels).astype(np.int32)
    order, ends = (
        order_by_code((codes + 1,), count + 1),
        np.bincount(codes + 1, minlength=count + 1).cumsum(),
    )
    order = order.astype(np.intp)
    return [order[a:b] for a, b in itertools.pairwise(ends.tolist())]


def most_central(rows: Rows, labels: Array, centres: Array, count: int) -> list[Array]:
    """For each cluster."""
    if centres.shape[0] == 0:
        return []
    squares = to_host(squares_to_own(rows, labels, centres))
    return [own[highest(-squares[own], count)] for own in members_of(labels, centres.shape[0])]


def squares_from(rows: Rows, point: Array) -> Array:
    return to_host(squares_to(rows, point[None, :])[0, :])


def farthest_first(rows: Rows, centre: Array, count: int) -> Array:
    """From the most central row on, each next one is the farthest from all those before."""
    picks = [int(squares_from(rows, centre).argmin())]
    gaps = np.full(rows.index.shape[0], np.inf)
    while len(picks) < min(count, len(gaps)):
        last = rows.take(beside(np.asarray(picks[-1:]), rows.x)).values()[0, :]
        gaps = np.minimum(gaps, squares_from(rows, last))
        gaps[picks[-1]] = -1
        picks.append(int(gaps.argmax()))
    return np.asarray(picks)
