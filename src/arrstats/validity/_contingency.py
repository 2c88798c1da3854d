"""The contingency table of two labellings, in memory of the order of their length."""

from collections.abc import Callable
from math import nan
from typing import Any, NamedTuple

import numpy as np

from arrstats._core._arrays import is_foreign_array
from arrstats._core._libraries import is_traced, namespace
from arrstats._core._types import Array, ArrayLike, Arrays, Shape
from arrstats._primitives._codes import group_codes
from arrstats._primitives._groups import first_copies, of_own_group, tabulate
from arrstats._primitives._loops import needed, staged

_SMALL_TABLE = 1 << 12  # cells


class Table(NamedTuple):
    """Integers. Every cell that is not empty is listed once."""

    cells: Array
    rows: Array
    columns: Array
    """With `rows`, where each cell is."""
    row_sums: Array
    column_sums: Array
    length: int
    """Of the labels, missing ones included."""

    def margins(self) -> Arrays:
        """The sums of each cell's row and of its column."""
        return of_own_group(self.row_sums, self.rows, 0), of_own_group(
            self.column_sums, self.columns, 0
        )


def compare(
    index: Callable[..., Array],
    truth: ArrayLike,
    labels: ArrayLike,
    n_clusters: int | None,
    *options: Any,
) -> Array:
    """``index(table, *options)``, over the rows that have both labels."""
    foreign = [x for x, name in ((truth, "truth"), (labels, "labels")) if is_foreign_array(x, name)]
    like = foreign[0] if foreign else np.empty(0)
    a, rows = group_codes(truth, "truth", n_clusters, like)
    b, columns = group_codes(labels, "labels", n_clusters, like)
    if a.shape != b.shape or a.shape[0] == 0:
        raise ValueError(
            f"truth and labels must have one length, at least 1, got {a.shape[0]} and {b.shape[0]}."
        )
    # The last row and column take the labels out of range that a trace lets through.
    return staged((a, b), _compare, (rows + 1, columns + 1), index, *options)


def _compare(codes: Arrays, shape: Shape, index: Callable[..., Array], *options: Any) -> Array:
    xp = namespace(codes[0])
    table = _table(codes, shape)
    if table.cells.shape[0] == 0:
        raise ValueError("truth and labels must have a row in which neither is missing.")
    with np.errstate(all="ignore"):
        value = index(table, *options)
    if is_traced(value):
        valid = xp.any(table.cells > 0) & (table.row_sums[-1] + table.column_sums[-1] == 0)
        value = xp.where(valid, value, nan)
    return value[()]


def _table(codes: Arrays, shape: Shape) -> Table:
    xp, n = namespace(codes[0]), codes[0].shape[0]
    if shape[0] * shape[1] <= max(2 * n, _SMALL_TABLE):
        dense = tabulate(codes, shape)
        cells = xp.reshape(dense, (-1,))
        cell = needed(cells > 0)
        rows, columns = cell // shape[1], cell % shape[1]
        return Table(
            xp.take(cells, cell), rows, columns, xp.sum(dense, axis=1), xp.sum(dense, axis=0), n
        )
    a, b = (xp.where((codes[0] >= 0) & (codes[1] >= 0), xp.astype(c, xp.int32), -1) for c in codes)
    cells = tabulate((xp.where(a >= 0, first_copies((xp.stack([a, b], axis=1),)), -1),), (n,))
    cell = needed(cells > 0)
    listed = (xp.take(values, cell) for values in (cells, a, b))
    counts, rows, columns = listed
    return Table(counts, rows, columns, tabulate((a,), shape[:1]), tabulate((b,), shape[1:]), n)
