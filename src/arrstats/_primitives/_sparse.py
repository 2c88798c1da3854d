"""SciPy's sparse rows as a table, on the host.

`take_rows` makes a block of them dense, so every reference can read them. The primitives below
have forms whose cost follows the non-zeros instead.
"""

from collections.abc import Callable
from math import inf
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from arrstats._core._libraries import SPARSE, is_sparse, namespace
from arrstats._core._types import Array, Arrays, DType, Namespace
from arrstats._primitives._factoring import ratio_products, row_products
from arrstats._primitives._formulas._metrics import SQEUCLIDEAN, Metric
from arrstats._primitives._groups import group_starts, order_by_code
from arrstats._primitives._host import on_host
from arrstats._primitives._linalg import as_columns
from arrstats._primitives._loops import map_range
from arrstats._primitives._pooling import PRODUCTS, pool_rows
from arrstats._primitives._routing import Rows, route_rows, row_squares

_CANCELLED = 1e-6  # of a row's squared length: a distance below this is measured again


class SparseTable(csr_array):  # type: ignore[misc]
    device, array_library = "cpu", SPARSE

    def __array_namespace__(self, api_version: str | None = None) -> Namespace:
        return np

    def with_values(self, values: Array) -> "SparseTable":
        return SparseTable((values, self.indices, self.indptr), shape=self.shape)

    def row_sums(self, values: Array) -> Array:
        """Of a value for each non-zero, in their dtype."""
        return self.with_values(values) @ np.ones(self.shape[1], values.dtype)

    def in_parts(self, function: Callable[[Array], Any], rows: int, work: int) -> Any:
        """`map_range` on all threads, if each non-zero takes so much work."""
        return map_range((self.data,), function, rows, 1 + work * self.nnz // (64 * self.shape[0]))


def any_in_row(x: Array, test: Callable[[Array], Array]) -> Array:
    """Whether a row has a value that passes a test, which 0 must fail."""
    return x.row_sums(test(x.data)) if is_sparse(x) else namespace(x).any(test(x), axis=1)


def scaled_rows(x: Array, factors: Array) -> Array:
    if not is_sparse(x):
        return x * factors[:, None]
    return x.with_values(x.data * np.repeat(factors, np.diff(x.indptr)))


def squared_lengths(x: Array) -> Array:
    return x.row_sums(np.square(x.data, dtype=float)) if is_sparse(x) else namespace(x).vecdot(x, x)


def transposed(x: Array) -> Array:
    return SparseTable(x.T) if is_sparse(x) else as_columns(x)


@row_products.register(SPARSE)
def _row_products(arrays: Arrays) -> Array:
    x, index, origin, matrix = arrays
    matrix, shift = np.ascontiguousarray(matrix), origin @ matrix

    def of_rows(places: Array) -> Array:
        return _combine(x.indptr, x.indices, x.data, index[places], matrix, matrix[:0])[0] - shift

    return x.in_parts(of_rows, len(index), matrix.shape[1])


@ratio_products.register(SPARSE)
def _ratio_products(arrays: Arrays) -> Array:
    x, left, right = arrays[0], *map(np.ascontiguousarray, arrays[1:])

    def of_rows(places: Array) -> Array:
        return _combine(x.indptr, x.indices, x.data, places.astype(np.int32), right, left)[0]

    return x.in_parts(of_rows, x.shape[0], right.shape[1])


def _squares_from(x: Array, index: Array, origin: Array, points: Array) -> Callable[[Array], Array]:
    columns = np.ascontiguousarray((points + origin).T)
    lengths = np.einsum("jk,jk->k", columns, columns)

    def of_rows(places: Array) -> Array:
        products, own = _combine(x.indptr, x.indices, x.data, index[places], columns, columns[:0])
        squares = own[:, None] - 2 * products + lengths
        (close,) = np.nonzero(squares.min(axis=1) < _CANCELLED * own)
        if len(close):
            exact = (x, index[places[close]], origin, points)
            squares[close] = row_squares.reference(exact, origin.dtype).T
        return squares

    return of_rows


@row_squares.register(SPARSE)
def _row_squares(arrays: Arrays, dtype: DType) -> Any:
    if len(arrays) > 4:
        return NotImplemented
    return arrays[0].in_parts(_squares_from(*arrays), len(arrays[1]), len(arrays[3])).T


@route_rows.register(SPARSE)
def _route_rows(arrays: Arrays, metric: Metric, dtype: DType, rough: bool) -> Any:
    if metric is not SQEUCLIDEAN or len(arrays) > 6:
        return NotImplemented
    squares_of, (scales, biases) = _squares_from(*arrays[:4]), arrays[4:]

    def of_rows(places: Array) -> Arrays:
        costs = np.fmin(squares_of(places) * scales + biases, inf)
        return costs.min(axis=1), costs.argmin(axis=1).astype(np.int32)

    return arrays[0].in_parts(of_rows, len(arrays[1]), len(scales))


@pool_rows.register(SPARSE)
def _pool_rows(arrays: Arrays, dtype: DType, order: int) -> Any:
    if order == PRODUCTS:
        return NotImplemented
    x, index, weights, origin, codes, centres = arrays
    centres = centres + origin
    sizes, sums = _deviate(x.indptr, x.indices, x.data, index, weights, codes, centres)
    absent = sizes[:, None] - sums[..., 0]  # the weight of the rows that have a 0 there
    squares = [sums[..., 2] + absent * centres**2] if order else []
    return np.hstack([sizes[:, None], sums[..., 1] - absent * centres, *squares])


def pooled_sparsely(rows: Rows, codes: Array, count: int) -> Arrays:
    """Each group's weight, its mean as a sparse row, and its scatter. The origin must be 0."""
    x, order = rows.x, order_by_code((codes,), count)
    members = rows.index[order], rows.weights[order], group_starts(codes[order], count)
    sizes, scatter, lengths, columns, values = map_range(
        (codes,),
        lambda groups: _gather(x.indptr, x.indices, x.data, x.shape[1], *members, groups),
        count,
        1 << 16,
        -(-count // 16),
    )
    starts = np.cumulative_sum(
        lengths, include_initial=True, dtype=np.int32 if len(values) < 2**31 else np.int64
    )
    return sizes, SparseTable((values, columns, starts), shape=(count, x.shape[1])), scatter


def nearest_sparse(x: Array, points: Array) -> Array:
    """Each row's nearest among sparse points."""
    columns, lengths, own = transposed(points), squared_lengths(points), squared_lengths(x)

    def of_rows(places: Array) -> Array:
        squares = own[places, None] - 2 * (x[places] @ columns).toarray() + lengths
        least = squares.min(axis=1, keepdims=True)
        rivals = squares <= least + 1e-14 * own[places, None]  # whom rounding cannot rule out
        rows, which = np.nonzero(rivals & (rivals.sum(axis=1, keepdims=True) > 1))
        squares[rows, which] = squared_lengths(SparseTable(x[places[rows]] - points[which]))
        return np.where(rivals, squares, inf).argmin(axis=1)

    return map_range((own,), of_rows, x.shape[0], points.shape[0], 256)


@on_host
def _combine(
    starts: Array, columns: Array, values: Array, index: Array, right: Array, left: Array
) -> Arrays:
    """Rows times `right`, and their squared lengths. With `left`, values count over their fit."""
    out, lengths = np.zeros((len(index), right.shape[1])), np.zeros(len(index))
    for place in range(len(index)):
        row, length = index[place], 0.0
        for entry in range(starts[row], starts[row + 1]):
            value, column = values[entry] * 1.0, np.uint64(columns[entry])
            length += value * value
            if len(left):
                fit = 0.0
                for j in range(right.shape[1]):
                    fit += left[row, j] * right[column, j]
                value = value / fit if fit > 0 else 0.0
            for j in range(right.shape[1]):
                out[place, j] += value * right[column, j]
        lengths[place] = length
    return out, lengths


@on_host
def _deviate(
    starts: Array,
    columns: Array,
    values: Array,
    index: Array,
    weights: Array,
    codes: Array,
    centres: Array,
) -> Arrays:
    """Each group's weight. By feature, over the non-zeros: weights, deviations and squares."""
    sizes, sums = np.zeros(len(centres)), np.zeros((*centres.shape, 3))
    for place in range(len(index)):
        code, weight = codes[place], weights[place]
        if weight > 0 and 0 <= code < len(centres):
            sizes[code] += weight
            for entry in range(starts[index[place]], starts[index[place] + 1]):
                column = np.uint64(columns[entry])
                deviation = values[entry] - centres[code, column]
                sums[code, column, 0] += weight
                sums[code, column, 1] += weight * deviation
                sums[code, column, 2] += weight * deviation * deviation
    return sizes, sums


@on_host
def _gather(
    starts: Array,
    columns: Array,
    values: Array,
    p: int,
    index: Array,
    weights: Array,
    bounds: Array,
    groups: Array,
) -> Arrays:
    """`pooled_sparsely`, for rows in the order of their groups. Every weight is positive."""
    room = 0
    for group in groups:
        rows = index[bounds[group] : bounds[group + 1]]
        room += min((starts[rows + 1] - starts[rows]).sum(), p)
    sizes, scatter, lengths = (
        np.zeros(len(groups)),
        np.zeros(len(groups)),
        np.zeros(len(groups), np.int64),
    )
    used, means, moments, filled = (
        np.empty(room, columns.dtype),
        np.empty(room),
        np.zeros((p, 2)),
        0,
    )
    for at, group in enumerate(groups):
        first, size, squares = filled, 0.0, 0.0
        for place in range(bounds[group], bounds[group + 1]):
            weight = weights[place]
            size += weight
            for entry in range(starts[index[place]], starts[index[place] + 1]):
                column = columns[entry]
                present, deviation = moments[column, 0], values[entry] - moments[column, 1]
                if present == 0:
                    used[filled], filled = column, filled + 1
                part = weight / (present + weight)
                moments[column, 0], moments[column, 1] = (
                    present + weight,
                    moments[column, 1] + part * deviation,
                )
                squares += present * part * deviation * deviation
        for entry in range(first, filled):  # the zeros join
            present, mean = moments[used[entry]]
            means[entry] = mean * (present / size)
            squares += (size - present) * means[entry] * mean
            moments[used[entry]] = 0.0
        sizes[at], scatter[at], lengths[at] = size, squares, filled - first
    return sizes, scatter, lengths, used[:filled], means[:filled]
