"""Frequent Directions (Liberty 2013), for all leaves at once."""

from collections.abc import Callable

from array_api_compat import device

from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._formulas._guards import greatest, root
from arrstats._primitives._formulas._metrics import share
from arrstats._primitives._groups import group_starts, order_by_code
from arrstats._primitives._linalg import matrix_product
from arrstats._primitives._loops import map_range, needed, put_needed, repeat_until, take_rows


def sketched(
    factors: Array, codes: Array, rows_at: Callable[[Array], Array], extra: Array | None = None
) -> Array:
    """Take ``rows_at(places)`` into the factors that their codes name, with `extra` for each."""
    xp, (count, height, p), n = namespace(factors), factors.shape, codes.shape[0]
    order = order_by_code((codes,), count)
    bounds = xp.astype(group_starts(xp.take(codes, order), count), xp.int32)
    turn = max(height, min(2 * n // count, 8192 // p))  # more rows at a time are also more exact
    steps = xp.arange(turn, dtype=xp.int32, device=device(codes))

    def take_turn(state: Arrays) -> tuple[Arrays, Array]:
        factors, starts = state
        waiting = starts < bounds[1:]
        leaves = needed(waiting)

        def of_leaves(index: Array) -> Array:
            own = xp.take(leaves, index)
            places = xp.take(starts, own)[:, None] + steps
            real = places < xp.take(bounds, own + 1)[:, None]
            new = xp.where(
                real[..., None], rows_at(take_rows(order, xp.where(real, places, 0))), 0.0
            )
            stack = [take_rows(factors, own), new]
            if extra is not None:
                first = xp.take(starts, own) == xp.take(bounds, own)
                stack.append(xp.where(first[:, None, None], take_rows(extra, own), 0.0))
            return _shrunk(xp.concat(stack, axis=1), height)

        if leaves.shape[0]:
            factors = put_needed(
                factors, waiting, map_range((factors,), of_leaves, leaves.shape[0], turn * p, 8)
            )
        return (factors, starts + turn), xp.all(starts + turn >= bounds[1:])

    return repeat_until((factors, bounds[:-1]), take_turn, n)[0]


def _shrunk(stack: Array, height: int) -> Array:
    """The top directions, with each squared singular value lowered by the last that is kept."""
    xp, (rows, p) = namespace(stack), stack.shape[1:]
    gram = matrix_product((stack, stack.mT) if rows <= p else (stack.mT, stack))
    values, vectors = xp.linalg.eigh(gram)
    kept = min(height, p)
    values, vectors = greatest(xp, values[:, -kept:], 0.0), vectors[:, :, -kept:].mT
    lowered = values - values[:, :1] if kept == height else values
    if rows <= p:
        return root(xp, share(xp, lowered, values))[..., None] * matrix_product((vectors, stack))
    factors = root(xp, lowered)[..., None] * vectors
    return xp.concat([xp.zeros_like(stack[:, : height - kept, :]), factors], axis=1)
