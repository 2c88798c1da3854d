"""A radius and a rate of fading under which most of the first rows lie in dense places."""

import math

import numpy as np

from arrstats._core._types import Array
from arrstats._primitives._distances import squares_between
from arrstats._primitives._formulas._metrics import SQEUCLIDEAN
from arrstats._primitives._pair_reductions import nearest

FIRST_ROWS = 1000
_COVERED, _MOST_WEIGHT, _FEW_ROWS = 0.75, 100_000, 50


def total_weight(decay: float) -> float:
    """Of an endless stream."""
    return -1 / math.expm1(-decay * math.log(2))


def decay_for(x: Array, reach: float | None, dense: float) -> float:
    """So that `dense` of weight lies within `reach` of most rows."""
    total = max(FIRST_ROWS, 20 * dense)
    if reach is not None:
        near = np.count_nonzero(squares_between(x, x) <= reach**2, axis=1)
        total = max(total, min(dense * len(x) / np.quantile(near, 1 - _COVERED), _MOST_WEIGHT))
    return -math.log1p(-1 / total) / math.log(2)


def neighbourhood(x: Array, decay: float, dense: float) -> tuple[float, float]:
    """The radius that holds `dense` of weight around most rows, and their local dimension.

    The radius is 0 if all rows are equal. The dimension is Levina and Bickel's (2004).
    """
    # A stream may end long before it has its full weight, so a small `dense` counts in rows.
    rows = max(dense * len(x) / total_weight(decay), min(dense, _FEW_ROWS))
    k = min(math.ceil(rows) + 1, len(x))
    squares = nearest((x,), SQEUCLIDEAN, x.dtype, k)[0]
    square, apart = np.quantile(squares[:, -1], _COVERED), squares[:, :-1] > 0
    if square == 0 and len(distinct := np.unique(x, axis=0)) > 1:  # repeated values stay apart
        square = nearest((distinct,), SQEUCLIDEAN, x.dtype, 2)[0][:, 1].min() / 16
        return math.sqrt(square), math.inf
    growth = np.log(squares[np.nonzero(apart)[0], -1] / squares[:, :-1][apart]).sum()
    return math.sqrt(square), max(2 * apart.sum() / growth, 1) if growth else math.inf
