"""DBSTREAM (Hahsler and Bolaños 2016), with centres that move as means do."""

from math import inf
from typing import Any

import numpy as np

from arrstats._core._checks import as_positive, as_real
from arrstats._core._types import Array, Arrays
from arrstats._primitives._host import on_host
from arrstats.cluster._heads._by_leaf import joined_by
from arrstats.cluster._streams._density import DensityStream
from arrstats.cluster._streams._micro import (
    WEIGHT,
    Clock,
    add_row,
    exchange,
    fade_all,
    measure_row,
    open_at,
)
from arrstats.cluster._summary import Summary


@on_host
def _absorb(
    x: Array,
    centres: Array,
    ledger: Array,
    count: int,
    links: Array,
    time: int,
    gaps: Array,
    radius: float,
    decay: float,
    period: int,
    alpha: float,
    _: float,
) -> tuple[int, Array]:
    squares, pulls, phase = np.empty(len(centres)), np.empty(len(centres)), time % period
    near, held = np.empty(len(centres), np.int64), np.empty(len(centres), np.bool_)
    # Each micro-cluster heads a chain of its links to later ones: partner, weight and next link.
    heads, chains, used = (
        np.empty(len(centres), np.int64),
        np.empty((2 * len(links) + 256, 3)),
        len(links),
    )
    heads[:] = -1
    for e in range(used):
        _link(heads, chains, e, int(links[e, 0]), links[e, 1], links[e, 2])
    for i in range(len(x)):
        phase += 1
        weight = np.exp2(decay * phase)
        measure_row(x, i, centres, count, squares)
        found, gaps[i] = _within(squares, count, radius**2, near)
        if found == 0:
            open_at(x, i, centres, ledger, count, weight, time + i)
            count += 1
        if used + found**2 > len(chains):
            chains = np.concatenate((chains, np.empty((used + found**2, 3))))
        for a in range(found):
            pulls[a], held[a] = weight / (ledger[near[a], WEIGHT] + weight), False
            for b in range(a):
                if (
                    not (held[a] and held[b])
                    and _moved_apart(x, i, centres, near, pulls, a, b) < radius**2
                ):
                    held[a] = held[b] = True  # or all centres would drift to one mode
                e = heads[near[b]]
                while e >= 0 and chains[e, 0] != near[a]:
                    e = int(chains[e, 2])
                if e >= 0:
                    chains[e, 1] += weight
                else:
                    _link(heads, chains, used, near[b], near[a], weight)
                    used += 1
        for a in range(found):
            add_row(
                x,
                i,
                centres,
                ledger,
                near[a],
                weight,
                squares[near[a]],
                0.0 if held[a] else pulls[a],
            )
        if phase == period:
            fade_all(ledger, count, 1 / weight)
            links = np.empty((used, 3))
            _unchain(heads, chains, count, links)
            phase, kept, used = 0, 0, 0
            for m in range(count):
                near[m], heads[m] = -1, -1
                if ledger[m, WEIGHT] * weight >= 1:
                    exchange(centres, ledger, kept, m)
                    near[m], kept = kept, kept + 1
            for e in range(len(links)):
                a, b = near[int(links[e, 0])], near[int(links[e, 1])]
                if a >= 0 and b >= 0 and links[e, 2] >= alpha:
                    _link(heads, chains, used, a, b, links[e, 2] / weight)
                    used += 1
            count = kept
    links = np.empty((used, 3))
    _unchain(heads, chains, count, links)
    return count, links


def _within(squares: Array, count: int, limit: float, near: Array) -> tuple[int, float]:
    found, least = 0, inf
    for m in range(count):
        near[found] = m
        found, least = found + (squares[m] <= limit), min(least, squares[m])
    return found, least


def _moved_apart(
    x: Array, i: int, centres: Array, near: Array, pulls: Array, a: int, b: int
) -> float:
    """The squared distance of two centres, if both moved towards the row."""
    total, first, second = 0.0, near[a], near[b]
    for j in range(x.shape[1]):
        total += (
            (1 - pulls[a]) * (x[i, j] - centres[first, j])
            - (1 - pulls[b]) * (x[i, j] - centres[second, j])
        ) ** 2
    return total


def _link(heads: Array, chains: Array, e: int, m: int, partner: float, weight: float) -> None:
    chains[e, 0], chains[e, 1], chains[e, 2], heads[m] = partner, weight, heads[m], e


def _unchain(heads: Array, chains: Array, count: int, links: Array) -> None:
    """Backwards, so that linking them again restores each chain."""
    place = len(links)
    for m in range(count):
        e = heads[m]
        while e >= 0:
            place -= 1
            links[place, 0], links[place, 1], links[place, 2] = m, chains[e, 0], chains[e, 1]
            e = int(chains[e, 2])


class DbStream(DensityStream):
    """Density clusters of a stream whose past fades. Micro-clusters are linked if they share rows.

    Parameters
    ----------
    r : float, optional
        Every micro-cluster within this distance takes a row, and a row that is farther from all is
        noise. By default it suits the first 1,000 rows.
    decay : float, optional
        Each row multiplies all earlier weight by ``2 ** -decay``. By default the stream weighs
        1,000 or more, as much as `r` needs.
    alpha, min_weight : float, defaults: 0.1, 2
        A micro-cluster counts from a weight of `min_weight`, and a link from `alpha` times that.
    nan_policy : {"raise", "omit"}, default: "raise"
        "omit" skips the rows with a NaN, and labels them -1.

    Examples
    --------
    >>> rows = np.tile([[0.0], [0.1], [9.0], [9.1]], (20, 1))
    >>> cluster.DbStream(r=1).partial_fit(rows).predict([[0], [9], [99]])
    array([ 0,  1, -1])
    """

    _RADIUS, _absorb = "r", staticmethod(_absorb)

    def __init__(
        self,
        r: float | None = None,
        decay: float | None = None,
        alpha: float = 0.1,
        min_weight: float = 2.0,
        *,
        nan_policy: str = "raise",
    ) -> None:
        self._keep(locals())

    @staticmethod
    def _checked(given: dict[str, Any]) -> tuple[tuple[float, float], str, float]:
        alpha = as_real(as_positive(given["alpha"], "alpha"), "alpha", 0, 1)
        least = as_positive(given["min_weight"], "min_weight")
        return (alpha, least), "min_weight", least

    @staticmethod
    def _density(least: float) -> tuple[float, float]:
        return max(2 * least, 10), 1.4

    @staticmethod
    def _clock(decay: float, limits: tuple[float, float]) -> Clock:
        return Clock.pruning_after(1, decay)

    def _connected(self, leaves: Summary, shared: Array) -> Arrays:
        rule, micros = self._current()
        (alpha, least), pairs = rule.limits, micros.links[:, :2].astype(np.int64)
        strong = leaves.weights >= least
        return joined_by(
            pairs[strong[pairs].all(axis=1) & (shared >= alpha * least)], len(strong)
        ), strong
