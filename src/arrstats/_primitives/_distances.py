"""Distances between rows.

Both primitives take non-empty arrays of one dtype: `x` as ``(batch, n, p)``, `y` as
``(batch, m, p)`` and, if there are any, weights as ``(batch, 1, p)``. The result has `dtype`.
"""

from array_api_compat import device

from arrstats._core._arrays import widest_float
from arrstats._core._dispatch import primitive
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays, DType
from arrstats._primitives._formulas._metrics import Metric
from arrstats._primitives._loops import map_range
from arrstats._primitives._units import unit_of


@primitive
def distance_matrix(arrays: Arrays, metric: Metric, dtype: DType, symmetric: bool) -> Array:
    """The ``(batch, n, m)`` distances. `symmetric` tells a kernel that `x` and `y` are equal."""
    x, *others = arrays
    xp = namespace(x)
    (batch, n, p), m = x.shape, others[0].shape[1]

    def of_rows(index: Array) -> Array:
        rows = xp.permute_dims(xp.take(x, index, axis=1), (1, 0, 2))[:, :, None, :]
        return xp.astype(_measure(metric, rows, *others), dtype, copy=False)

    return xp.permute_dims(map_range(arrays, of_rows, n, batch * m * p), (1, 0, 2))


@primitive
def paired_distances(arrays: Arrays, metric: Metric, dtype: DType) -> Array:
    """The ``(batch, n, 1)`` distances of corresponding rows, where `m` is `n` or 1."""
    return namespace(arrays[0]).astype(_measure(metric, *arrays), dtype, copy=False)[..., None]


def _measure(metric: Metric, x: Array, y: Array, weights: Array | None = None) -> Array:
    """Broadcast the arrays, and reduce their last axis."""
    xp, wide = namespace(x), widest_float(x)
    if weights is None:
        weights = xp.ones(x.shape[-1], dtype=wide, device=device(x))
    x, y, weights = (xp.astype(a, wide, copy=False) for a in (x, y, weights))
    degree = metric.degree if wide == xp.float32 else None
    if degree is not None:
        unit = xp.maximum(*(xp.max(unit_of(a), axis=-1, keepdims=True) for a in (x, y)))
        x, y = x * (1 / unit), y * (1 / unit)
    first, *rest = metric.add(xp, metric.empty, x, y, weights)
    sums = [(xp.max if metric.starts_with_maximum else xp.sum)(first, axis=-1)]
    sums += [xp.sum(terms, axis=-1) for terms in rest]
    result = metric.finish(xp, tuple(sums), xp.sum(weights, axis=-1))
    return result * unit[..., 0] ** degree if degree else result
