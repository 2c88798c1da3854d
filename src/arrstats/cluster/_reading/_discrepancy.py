"""The maximum mean discrepancy between rows and leaves, each read as a round Gaussian."""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import pdist

from arrstats._core._checks import as_positive
from arrstats._core._libraries import namespace
from arrstats._core._types import Array
from arrstats._primitives._distances import squares_between
from arrstats._primitives._host import to_host
from arrstats._primitives._linalg import matrix_product
from arrstats._primitives._loops import take_rows
from arrstats._primitives._routing import Rows
from arrstats.cluster._input import beside, some_places
from arrstats.cluster._summary import Summary

_MEDIAN_ROWS, _TILE = 4096, 256


class _Balls(NamedTuple):
    means: Array
    shares: Array
    variances: Array | None
    """In each feature, over the squared bandwidth. None for points."""

    def part(self, start: int, stop: int) -> "_Balls":
        stop = min(stop, self.means.shape[0])
        return _Balls(*(None if a is None else a[start:stop, ...] for a in self))


def discrepancy(leaves: Summary, rows: Rows, bandwidth: float | None) -> float:
    """The rows have weights of 1, and the leaves lie beside them."""
    xp, points = namespace(leaves.weights), rows.values()
    h = _median_distance(points) if bandwidth is None else as_positive(bandwidth, "bandwidth")
    variances = (leaves.radii / h) ** 2 / points.shape[1]
    a = _Balls(leaves.offsets / h, leaves.weights / xp.sum(leaves.weights), variances)
    b = _Balls(points / h, rows.weights / points.shape[0], None)
    return math.sqrt(max(_mean_kernel(a, a) + _mean_kernel(b, b) - 2 * _mean_kernel(a, b), 0.0))


def _median_distance(points: Array) -> float:
    some = to_host(take_rows(points, beside(some_places(points.shape[0], _MEDIAN_ROWS, 0), points)))
    median = float(np.median(pdist(some), overwrite_input=True)) if len(some) > 1 else 0.0
    if median == 0:
        raise ValueError("The median distance between the rows is 0. Pass a bandwidth.")
    return median


def _mean_kernel(a: _Balls, b: _Balls) -> float:
    """Less 1, which cancels in the discrepancy and would cost it digits."""
    xp, total, p = namespace(a.means), 0.0, a.means.shape[1]
    side = _TILE if xp is np else 16 * _TILE
    for i in range(0, a.means.shape[0], side):
        for j in range(i if a is b else 0, b.means.shape[0], side):
            first, second = a.part(i, i + side), b.part(j, j + side)
            logs = squares_between(first.means, second.means)
            if first.variances is None:
                logs = -0.5 * logs
            else:
                both = first.variances[:, None] + (
                    0.0 if second.variances is None else second.variances
                )
                logs = logs * (-0.5 / (1 + both)) - 0.5 * p * xp.log1p(both)
            sums = matrix_product((xp.expm1(logs), second.shares[:, None]))[:, 0]
            total += (2 if a is b and i < j else 1) * xp.vecdot(sums, first.shares)
    return float(total)
