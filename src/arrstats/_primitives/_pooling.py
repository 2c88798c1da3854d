"""Weighted moments of groups of rows, about a centre near each."""

from array_api_compat import device

from arrstats._core._dispatch import primitive
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays, DType
from arrstats._primitives._groups import reduce_groups
from arrstats._primitives._loops import block_length, fold_range
from arrstats._primitives._routing import Rows

MEANS, SQUARES, PRODUCTS = range(3)


def pooled(rows: Rows, codes: Array, centres: Array, order: int) -> Arrays:
    """By group: the weight, and weighted sums of deviations and of their squares or products."""
    xp, p = namespace(centres), centres.shape[1]
    sums = pool_rows((*rows, xp.astype(codes, xp.int32, copy=False), centres), centres.dtype, order)
    second = sums[:, 1 + p :] if order else sums[:, :0]
    return (
        sums[:, 0],
        sums[:, 1 : 1 + p],
        xp.reshape(second, (-1, p, p)) if order == PRODUCTS else second,
    )


def table_width(p: int, order: int) -> int:
    """The columns of `pool_rows`."""
    return 1 + p + (0, p, p * p)[order]


@primitive
def pool_rows(arrays: Arrays, dtype: DType, order: int) -> Array:
    """`pooled`, of its flattened arguments and as one table."""
    rows, codes, centres = Rows(*arrays[:4]), arrays[4], arrays[5]
    xp, (count, p) = namespace(codes), centres.shape
    width = table_width(p, order)

    def add_rows(state: Arrays, places: Array, fresh: Array) -> tuple[Arrays, None]:
        some, own = rows.take(places), xp.take(codes, places)
        counted = fresh & (some.weights > 0) & (own >= 0) & (own < count)
        deviations = some.values() - xp.take(centres, xp.where(counted, own, 0), axis=0)
        deviations = xp.where(counted[:, None], deviations, 0.0)
        terms = [xp.ones_like(deviations[:, :1]), deviations]
        if order == SQUARES:
            terms.append(deviations**2)
        elif order == PRODUCTS:
            terms.append(xp.reshape(deviations[:, :, None] * deviations[:, None, :], (-1, p * p)))
        weighted = xp.concat(terms, axis=1) * some.weights[:, None], xp.where(counted, own, -1)
        return (state[0] + reduce_groups(weighted, count, "add"),), None

    nothing = xp.zeros((count, width), dtype=dtype, device=device(codes))
    block = block_length(codes, width, count)
    return fold_range((nothing,), add_rows, codes.shape[0], block)[0][0]
