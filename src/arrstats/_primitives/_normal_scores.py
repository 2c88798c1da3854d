"""The weights of the Shapiro-Wilk statistic, by Royston's (1995) approximation."""

import functools
import math

import numpy as np
from array_api_compat import device

from arrstats._core._arrays import as_wide, widest_float
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._formulas._sorted import STRAIGHTNESS
from arrstats._primitives._samples import as_rows
from arrstats._primitives._sorted_statistics import statistic_of
from arrstats._primitives._sorting import valid_count
from arrstats._primitives._special import normal_quantile, polynomial

# What the two outermost weights gain, in powers of 1 / sqrt(n).
_CORRECTIONS = (
    (0.0, 0.221157, -0.147981, -2.071190, 4.434685, -2.706056),
    (0.0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633),
)


def straightness_of(sample: Array, least: int) -> Arrays:
    """W, ``1 - W`` and the count of an ``(outer, n, inner)`` sample."""
    n = sample.shape[1]
    if least == n:
        weights = full_weights(n, sample)
    else:
        weights = _weights(as_wide(valid_count(as_rows(sample))), n)
    return statistic_of((sample,), (least,), STRAIGHTNESS, weights)


def full_weights(n: int, like: Array) -> Array:
    """One wide row, for samples without gaps."""
    return namespace(like).asarray(_on_host(n), dtype=widest_float(like), device=device(like))


@functools.lru_cache(maxsize=4)
def _on_host(n: int) -> Array:
    with np.errstate(all="ignore"):
        return _weights(np.full((1, 1), float(n)), n)


def _weights(count: Array, n: int) -> Array:
    """A row of `n` for each in a column of counts. Those past the count are 0."""
    xp = namespace(count)
    place = xp.arange(n, dtype=count.dtype, device=device(count))
    depth = xp.minimum(place, count - 1 - place)
    scores = -normal_quantile((xp.where(depth < 0, 0.5, (depth + 0.625) / (count + 0.25)),))
    length = xp.sqrt(xp.sum(scores * scores, axis=1, keepdims=True))
    outer = [scores / length + polynomial(c, 1 / xp.sqrt(count)) for c in _CORRECTIONS]
    outer = xp.where(depth == 0, xp.where(count == 3, math.sqrt(0.5), outer[0]), outer[1])
    is_outer = (depth == 0) | ((depth == 1) & (count > 5))
    outer, inner = xp.where(is_outer, outer, 0.0), xp.where(is_outer, 0.0, scores)
    left, squares = (xp.sum(v * v, axis=1, keepdims=True) for v in (outer, inner))
    inner = inner * xp.sqrt(xp.where(count > 3, (1 - left) / squares, 0.0))
    return xp.sign(2 * place + 1 - count) * (outer + inner)
