"""Sorting, searching and ranking within each row of a batch of samples. Gaps sort last."""

from math import nan
from typing import Literal

import array_api_extra as xpx
from array_api_compat import device

from arrstats._core._arrays import as_wide, widest_float
from arrstats._core._dispatch import primitive
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays, DType
from arrstats._primitives._formulas._order import sortable
from arrstats._primitives._groups import running_by_group
from arrstats._primitives._samples import as_rows, enough


@primitive
def sort_rows(samples: Arrays, dtype: DType) -> Array:
    """One or two ``(outer, n, inner)`` samples, each sorted, side by side in a matrix."""
    xp = namespace(samples[0])
    return xp.concat([sort_matrix(xp.astype(as_rows(x), dtype)) for x in samples], axis=1)


def sort_matrix(x: Array) -> Array:
    """Libraries differ in where they sort a NaN."""
    xp = namespace(x)
    ordered = xp.sort(sortable(xp, x), axis=1, stable=False)
    return xp.where(places_in(x) < valid_count(x), ordered, nan)


def sorted_samples(*samples: Array) -> Array:
    return sort_rows(samples, widest_float(samples[0]))


@primitive
def order_rows(rows: Arrays) -> Array:
    """The stable int32 argsort of each row of a matrix, in which NaN is infinity."""
    xp = namespace(rows[0])
    return xp.astype(xp.argsort(sortable(xp, rows[0]), axis=1, stable=True), xp.int32)


@primitive
def search_rows(arrays: Arrays, side: Literal["left", "right"]) -> Array:
    """`searchsorted` in each row of ``(ordered, values)``. `ordered` has no NaN."""
    ordered, values = arrays
    xp = namespace(ordered)
    if ordered.shape[0] == 1:
        return xp.searchsorted(ordered[0, :], values[0, :], side=side)[None, :]
    return xpx.searchsorted(ordered, values, side=side, xp=xp)


@primitive
def histogram(arrays: Arrays, exclusive: int) -> Array:
    """For ``(sample, cuts)``, the int32 number of each row's values below each of its cuts.

    After the first `exclusive` cuts, equal values count too. One row of cuts serves all rows.
    """
    (x, cuts), xp = arrays, namespace(arrays[0])
    ordered = sort_matrix(xp.astype(as_rows(x), cuts.dtype))
    counts = count_below(ordered, cuts, False), count_below(ordered, cuts, True)
    return xp.where(cuts == cuts, xp.where(places_in(cuts) < exclusive, *counts), 0)


def count_below(ordered: Array, cuts: Array, inclusive: bool) -> Array:
    xp = namespace(ordered)
    cuts = xp.broadcast_to(sortable(xp, cuts), (ordered.shape[0], cuts.shape[1]))
    found = search_rows((sortable(xp, ordered), cuts), "right" if inclusive else "left")
    return xp.astype(xp.minimum(found, valid_count(ordered)), xp.int32)


@primitive
def rank_rows(samples: Arrays, least: int, dtype: DType) -> Arrays:
    """The `rank_balance` of an ``(outer, n, inner)`` sample, with `n` for a gap, and a table.

    That has the count, the sum of the squared balances, and whether any values tie. Its rows are
    NaN below `least` valid values.
    """
    x, xp = as_rows(samples[0]), namespace(samples[0])
    ordered, count = sort_matrix(x), valid_count(x)
    balance = _balance_in(ordered, x)
    wide = xp.astype(balance, dtype)
    tied = xp.any(ordered[:, 1:] == ordered[:, :-1], axis=1)
    fields = count[:, 0], xp.sum(wide * wide, axis=1), tied
    table = xp.stack([xp.astype(field, dtype) for field in fields], axis=1)
    return xp.where(x == x, balance, x.shape[1]), enough(table, count, least)


def rank_balance(x: Array) -> Array:
    """The smaller less the larger values in each one's row: twice its centred mean rank.

    It is an int32, and 0 for a gap.
    """
    return _balance_in(sort_matrix(x), x)


def _balance_in(ordered: Array, x: Array) -> Array:
    xp = namespace(x)
    smaller, not_larger = (count_below(ordered, x, ties) for ties in (False, True))
    return xp.where(x == x, smaller + not_larger - xp.astype(valid_count(x), xp.int32), 0)


def wide_balances(balances: Array, least: int) -> Array:
    """Those of `rank_rows` as floats, with 0 for the gaps in rows that count."""
    xp, n = namespace(balances), balances.shape[1]
    return as_wide(xp.where(balances == n, 0, balances) if least < n else balances)


@primitive
def running_extreme(rows: Arrays, operation: str) -> Array:
    """The cumulative "minimum" or "maximum" along each row of a matrix without NaN."""
    (x,), xp = rows, namespace(rows[0])
    return running_by_group(
        x.T, xp.zeros(x.shape[1], dtype=xp.int32, device=device(x)), operation
    ).T


def valid_count(x: Array) -> Array:
    """A column of integers."""
    return namespace(x).count_nonzero(x == x, axis=1, keepdims=True)


def places_in(x: Array) -> Array:
    return namespace(x).arange(x.shape[1], device=device(x))
