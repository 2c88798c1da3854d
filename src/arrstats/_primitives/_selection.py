"""Order statistics of the rows of a matrix."""

import array_api_extra as xpx

from arrstats._core._dispatch import primitive
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._formulas._order import sortable


@primitive
def select_pair(arrays: Arrays) -> Array:
    """For ``(x, ranks)``, each row's values of that rank and the next, from 0. NaN is infinity.

    `ranks` is a column of floats, and is clamped to the row.
    """
    x, ranks = arrays
    xp = namespace(x)
    index = xp.astype(xp.concat([ranks, ranks + 1], axis=1), xp.int32)
    ordered = xp.sort(sortable(xp, x), axis=1, stable=False)
    return xp.take_along_axis(ordered, xp.clip(index, 0, x.shape[1] - 1), axis=1)


@primitive
def smallest(arrays: Arrays, k: int) -> Arrays:
    """The `k` least values of each row in ascending order, and their int32 indices."""
    (values,) = arrays
    xp = namespace(values)
    index = xpx.argpartition(values, k - 1, axis=1, xp=xp)[:, :k]
    order = xp.argsort(xp.take_along_axis(values, index, axis=1), axis=1)
    index = xp.take_along_axis(index, order, axis=1)
    return xp.take_along_axis(values, index, axis=1), xp.astype(index, xp.int32)
