"""The minimum spanning tree of rows under mutual reachability."""

from math import inf

from array_api_compat import device

from arrstats._core._dispatch import primitive
from arrstats._core._libraries import namespace
from arrstats._core._types import Arrays, DType
from arrstats._primitives._distances import measure
from arrstats._primitives._formulas._metrics import EUCLIDEAN
from arrstats._primitives._formulas._spanning import offer_parent
from arrstats._primitives._loops import repeat_until


@primitive
def spanning_tree(arrays: Arrays, dtype: DType) -> Arrays:
    """For ``(x, cores)``, the length of each row's edge and its int32 parent.

    An edge is as long as the greatest of its rows' distance and their two cores. The first row is
    the root. It and the rows with a core of NaN are their own parents, infinitely far.
    """
    x, cores = arrays
    xp = namespace(x)
    rows = xp.arange(x.shape[0], dtype=xp.int32, device=device(x))

    def join(state: Arrays) -> tuple[Arrays, bool]:
        lengths, parents, outside, newest = state
        outside = outside & (rows != newest)
        distances = measure(EUCLIDEAN, x, xp.take(x, newest, axis=0))
        pair = cores, xp.take(cores, newest)
        edges = offer_parent(xp, (lengths, parents), distances, pair, newest)
        lengths, parents = (
            xp.where(outside, edges[0], lengths),
            xp.where(outside, edges[1], parents),
        )
        newest = xp.astype(xp.argmin(xp.where(outside, lengths, inf), keepdims=True), xp.int32)
        return (lengths, parents, outside, newest), ~xp.any(outside)

    start = xp.full_like(cores, inf, dtype=dtype), rows, cores >= 0, rows[:1]
    return tuple(repeat_until(start, join, x.shape[0])[:2])
