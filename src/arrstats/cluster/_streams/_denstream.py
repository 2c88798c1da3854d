"""DenStream (Cao et al. 2006). Potential micro-clusters come first, and have a birth of -1."""

import math
from math import inf
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from arrstats._core._checks import as_positive, as_real
from arrstats._core._types import Array, Arrays
from arrstats._primitives._host import on_host
from arrstats.cluster._heads._by_leaf import joined_by
from arrstats.cluster._streams._density import DensityStream
from arrstats.cluster._streams._micro import (
    BIRTH,
    SCATTER,
    WEIGHT,
    Clock,
    add_row,
    exchange,
    fade_all,
    first_least,
    measure_row,
    open_at,
)
from arrstats.cluster._summary import Summary, resized

_ROUNDING = 1 - 1e-12  # the newest row weighs exactly what is expected of it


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
    core: float,
    _: float,
) -> tuple[int, Array]:
    squares, phase, potential = np.empty(len(centres)), time % period, 0
    bits = squares.view(np.int64)
    while potential < count and ledger[potential, BIRTH] < 0:
        potential += 1
    for i in range(len(x)):
        phase += 1
        weight, home = np.exp2(decay * phase), -1
        measure_row(x, i, centres, count, squares)
        first, second = first_least(bits, 0, potential), first_least(bits, potential, count)
        a, b = squares[first] if first >= 0 else inf, squares[second] if second >= 0 else inf
        gaps[i] = min(a, b)
        for m, square in (first, a), (second, b):
            if home < 0 <= m:
                total = ledger[m, WEIGHT] + weight
                pull = weight / total
                if ledger[m, SCATTER] + weight * (1 - pull) * square <= radius**2 * total:
                    home = m
                    add_row(x, i, centres, ledger, m, weight, square, pull)
        if home < 0:
            open_at(x, i, centres, ledger, count, weight, time + i)
            count += 1
        elif home >= potential and ledger[home, WEIGHT] >= core * weight:
            ledger[home, BIRTH] = -1
            exchange(centres, ledger, home, potential)
            potential += 1
        if phase == period:
            fade_all(ledger, count, 1 / weight)
            phase, potential, kept = 0, 0, 0
            for m in range(count):
                age, promoted = time + i - ledger[m, BIRTH], ledger[m, BIRTH] < 0
                expected = (1 - np.exp2(-decay * age) / weight) / (1 - 1 / weight)
                if ledger[m, WEIGHT] >= (core if promoted else expected * _ROUNDING):
                    exchange(centres, ledger, kept, m)
                    potential, kept = potential + promoted, kept + 1
            count = kept
    return count, links


class DenStream(DensityStream):
    """Density clusters of a stream whose past fades. Micro-clusters are linked if they are near.

    Parameters
    ----------
    eps : float, optional
        The greatest root mean square radius of a micro-cluster. Those within twice this are linked,
        and a row that is farther from all is noise. By default it suits the first 1,000 rows, and
        so does that factor, which `reach_` includes.
    decay : float, optional
        Each row multiplies all earlier weight by ``2 ** -decay``. By default the stream weighs
        1,000 or more, as much as `eps` needs.
    beta, mu : float, defaults: 0.2, 10
        A micro-cluster counts from a weight of ``beta * mu``, and a cluster from `mu`.
    nan_policy : {"raise", "omit"}, default: "raise"
        "omit" skips the rows with a NaN, and labels them -1.

    Examples
    --------
    >>> rows = np.tile([[0.0], [0.1], [9.0], [9.1]], (20, 1))
    >>> cluster.DenStream(eps=1).partial_fit(rows).predict([[0], [9], [99]])
    array([ 0,  1, -1])
    """

    _RADIUS, _absorb = "eps", staticmethod(_absorb)

    def __init__(
        self,
        eps: float | None = None,
        decay: float | None = None,
        beta: float = 0.2,
        mu: float = 10.0,
        *,
        nan_policy: str = "raise",
    ) -> None:
        self._keep(locals())

    @staticmethod
    def _checked(given: dict[str, Any]) -> tuple[tuple[float, float], str, float]:
        beta, mu = as_real(given["beta"], "beta", 0, 1), as_positive(given["mu"], "mu")
        if beta * mu <= 1:
            raise ValueError(f"beta * mu must exceed 1, the weight of a row, got {beta} * {mu}.")
        return (beta * mu, mu), "mu", mu

    @staticmethod
    def _density(least: float) -> tuple[float, float]:
        return least, 0.7

    @staticmethod
    def _reach(dimension: float | None) -> float:
        """In few dimensions, full micro-clusters that touch lie more than two radii apart."""
        return 2.0 if dimension is None else 2 + 3 / dimension

    @staticmethod
    def _clock(decay: float, limits: tuple[float, float]) -> Clock:
        return Clock.pruning_after(math.log2(limits[0] / (limits[0] - 1)), decay)

    def _leaves(self) -> tuple[Summary, Array]:
        leaves, shared = super()._leaves()
        return resized(leaves, int(np.sum(self._current().micros.ledger[:, BIRTH] < 0))), shared

    def _connected(self, leaves: Summary, shared: Array) -> Arrays:
        rule = self._current().rule
        pairs = KDTree(leaves.offsets).query_pairs(rule.reach, output_type="ndarray")
        parts = joined_by(pairs, len(leaves.weights))
        return parts, np.bincount(parts, leaves.weights)[parts] >= rule.limits[1]
