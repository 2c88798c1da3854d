"""Distances between rows.

Both primitives take non-empty arrays of one dtype: `x` as ``(batch, n, p)``, `y` as
``(batch, m, p)`` and, if there are any, weights as ``(batch, 1, p)``. The result has `dtype`.
"""

from collections.abc import Callable

from array_api_compat import device

from arrstats._core._arrays import as_wide, widest_float
from arrstats._core._dispatch import primitive
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays, DType
from arrstats._primitives._formulas._metrics import EUCLIDEAN, SQEUCLIDEAN, Metric, add_square
from arrstats._primitives._formulas._products import CLOSE, expanded_square, origin_among
from arrstats._primitives._linalg import matrix_product
from arrstats._primitives._loops import map_range, patched
from arrstats._primitives._units import unit_of

_PRODUCT_FROM = 16  # features


@primitive
def distance_matrix(arrays: Arrays, metric: Metric, dtype: DType, symmetric: bool) -> Array:
    """The ``(batch, n, m)`` distances. `symmetric` tells a kernel that `x` and `y` are equal."""
    xp, n = namespace(arrays[0]), arrays[0].shape[1]
    distances_from, cost = rows_against(metric, *arrays)

    def of_rows(index: Array) -> Array:
        distances = distances_from(index, index if symmetric else None)
        return xp.permute_dims(xp.astype(distances, dtype, copy=False), (1, 0, 2))

    matrix = xp.permute_dims(map_range(arrays, of_rows, n, cost), (1, 0, 2))
    if symmetric and _suits_product(metric, arrays[0]):  # a product's sums have no fixed order
        return xp.maximum(matrix, matrix.mT)
    return matrix


@primitive
def paired_distances(arrays: Arrays, metric: Metric, dtype: DType) -> Array:
    """The ``(batch, n, 1)`` distances of corresponding rows, where `m` is `n` or 1."""
    return namespace(arrays[0]).astype(measure(metric, *arrays), dtype, copy=False)[..., None]


def distances_between(x: Array, y: Array) -> Array:
    """The wide Euclidean matrix of two tables."""
    return distance_matrix((x[None, ...], y[None, ...]), EUCLIDEAN, widest_float(x), False)[0, ...]


def squares_between(x: Array, y: Array) -> Array:
    """The wide squared Euclidean matrix of two tables."""
    return distance_matrix((x[None, ...], y[None, ...]), SQEUCLIDEAN, widest_float(x), False)[
        0, ...
    ]


def measure(metric: Metric, x: Array, y: Array, weights: Array | None = None) -> Array:
    """Broadcast the arrays, and reduce their last axis."""
    xp, wide = namespace(x), widest_float(x)
    if weights is None:
        weights = xp.ones(x.shape[-1], dtype=wide, device=device(x))
    x, y, weights = (xp.astype(a, wide, copy=False) for a in (x, y, weights))
    degree = metric.degree if wide == xp.float32 else None
    if degree is not None:
        if metric.add is add_square:  # a large value that both rows share must not set the unit
            x, y = x - y, xp.zeros_like(weights)
        x, y = (a * xp.sign(weights) for a in (x, y))
        unit = xp.maximum(*(unit_of(xp.max(xp.abs(a), axis=-1, keepdims=True)) for a in (x, y)))
        x, y = x * (1 / unit), y * (1 / unit)
    first, *rest = metric.add(xp, metric.empty, x, y, weights)
    sums = [(xp.max if metric.starts_with_maximum else xp.sum)(first, axis=-1)]
    sums += [xp.sum(terms, axis=-1) for terms in rest]
    result = metric.finish(xp, tuple(sums), xp.sum(weights, axis=-1))
    return result * unit[..., 0] ** degree if degree else result


def rows_against(
    metric: Metric, x: Array, y: Array, weights: Array | None = None
) -> tuple[Callable[[Array, Array | None], Array], int]:
    """A function for some rows of the matrix, and the elements of memory that a row needs.

    It takes the rows' indices, and the column of each that is known to hold the row itself.
    """
    xp, (*batch, m, p) = namespace(x), y.shape
    size = m * (batch[0] if batch else 1)

    def by_differences(index: Array, itself: Array | None) -> Array:
        rest = () if weights is None else (weights[..., None, :],)
        return measure(metric, xp.take(x, index, axis=-2)[..., None, :], y[..., None, :, :], *rest)

    if not _suits_product(metric, x):
        return by_differences, size * p
    origin = as_wide(origin_among(xp, *(y[..., j : j + 1, :] for j in (0, m // 2, m - 1))))
    scale = xp.ones_like(origin) if weights is None else as_wide(weights)
    total, moved = xp.sum(scale, axis=-1, keepdims=True), as_wide(y) - origin
    weighted = moved if weights is None else moved * scale
    y_lengths = xp.sum(moved * weighted, axis=-1)[..., None, :]
    limits = xp.finfo(origin.dtype)

    def by_product(index: Array, itself: Array | None) -> Array:
        rows = as_wide(xp.take(x, index, axis=-2))
        left = rows - origin
        lengths = xp.sum(left * left * scale, axis=-1, keepdims=True)
        products = matrix_product((left, weighted.mT))
        squares, trusted = expanded_square(
            xp, lengths, y_lengths, products, CLOSE[limits.bits // 8]
        )
        trusted = trusted & (squares > limits.smallest_normal / limits.eps)
        if itself is not None:
            same = (itself[:, None] == xp.arange(m, device=device(x))) & xp.isfinite(lengths)
            squares, trusted = xp.where(same, 0.0, squares), trusted | same
        distances = metric.finish(xp, (xp.where(trusted, squares, 1.0),), total)

        def again(pair: Array) -> Array:
            row, table = pair // m, pair // (m * index.shape[0])
            picks = (rows, row), (y, table * m + pair % m), (scale, table)
            return measure(metric, *(xp.take(xp.reshape(a, (-1, p)), i, axis=0) for a, i in picks))

        flat = xp.reshape(distances, (-1,)), xp.reshape(~trusted, (-1,))
        return xp.reshape(patched(flat, again, p), distances.shape)

    return by_product, size


def _suits_product(metric: Metric, x: Array) -> bool:
    return metric.add is add_square and x.shape[-1] >= _PRODUCT_FROM
