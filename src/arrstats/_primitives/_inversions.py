"""Concordant and discordant pairs, in O(n log n) on a CPU."""

from arrstats._core._dispatch import primitive
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays, DType
from arrstats._primitives._formulas._guards import correlation
from arrstats._primitives._loops import scan
from arrstats._primitives._sorting import places_in, search_rows


@primitive
def count_pairs(balances: Arrays, dtype: DType) -> Array:
    """Kendall's tau and S, the pairs untied in x and in y, and the discordant ones, in columns.

    The two matrices come from `rank_rows`, and have the same gaps.
    """
    x, y = balances
    xp, n, places = namespace(x), x.shape[1], places_in(x)

    def sort_by(key: Array, *rows: Array) -> Arrays:
        order = xp.argsort(key, axis=1, stable=True)
        return tuple(xp.take_along_axis(row, order, axis=1) for row in rows)

    def total(terms: Array) -> Array:
        return xp.sum(xp.astype(terms, dtype), axis=1)

    def untied(ordered: Array) -> Array:
        return total(xp.where(x < n, search_rows((ordered, ordered), "left"), 0))

    x, sorted_y = sort_by(y, x, y)
    x, y = sort_by(x, x, sorted_y)
    changes = xp.astype((x[:, 1:] != x[:, :-1]) | (y[:, 1:] != y[:, :-1]), xp.int32)
    runs = xp.cumulative_sum(changes, axis=1, include_initial=True)
    by_y = xp.argsort(y, axis=1, stable=True)

    def add_level(state: Arrays, level: int) -> tuple[Arrays, None]:
        # A block's left half has moved right by as many places as it has inversions with the other.
        (merged,) = sort_by(by_y >> (level + 1), by_y)
        return (state[0] + total(xp.where((merged >> level) & 1 == 0, places - merged, 0)),), None

    (discordant,), _ = scan((total(0 * x),), add_level, list(range((n - 1).bit_length())))
    in_x, in_y = untied(x), untied(sorted_y)
    s = in_x + in_y - untied(runs) - 2 * discordant
    return xp.stack([correlation(xp, s, in_x, in_y), s, in_x, in_y, discordant], axis=1)
