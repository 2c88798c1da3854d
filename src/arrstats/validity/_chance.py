"""Conditional entropies of two labellings, and what they would be by chance."""

import math

from array_api_compat import device

from arrstats._core._arrays import as_wide
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._groups import group_starts
from arrstats._primitives._loops import map_range, needed, repeat_until

_STEPS = 16  # away from a cell's likeliest count, at one time
_NEGLIGIBLE = 1e-18


def surprise(part: Array, whole: Array) -> Array:
    """``part * log(whole / part)`` of counts, which is accurate for a part near the whole too."""
    xp = namespace(part)
    some = (part > 0) & (part < whole)
    rest = as_wide(xp.where(some, whole - part, 0))
    return as_wide(part) * xp.log1p(rest / as_wide(xp.where(some, part, 1)))


def expected_surprises(row_sums: Array, column_sums: Array, most_rows: int) -> Array:
    """The mean over all shufflings of a table's summed `surprise`, given rows and given columns.

    A cell's count is hypergeometric. Its probabilities follow from each other by ratios, outward
    from the likeliest, so no factorial is needed and the far tails are never visited.
    """
    xp, n = namespace(row_sums), namespace(row_sums).sum(row_sums)
    (rows, row_repeats), (columns, column_repeats) = (
        _distinct(sums, most_rows) for sums in (row_sums, column_sums)
    )
    steps = xp.arange(_STEPS, dtype=rows.dtype, device=device(rows))[:, None, None]
    signs = xp.asarray([[1], [-1]], dtype=rows.dtype, device=device(rows))

    def of_cells(index: Array) -> Array:
        i, j = index // columns.shape[0], index % columns.shape[0]
        a, b = xp.take(rows, i), xp.take(columns, j)
        mode = xp.astype(as_wide(a + 1) * as_wide(b + 1) / as_wide(n + 2), a.dtype)
        mode = xp.minimum(xp.maximum(mode, a - (n - b)), xp.minimum(a, b))
        diagonal, crossed = (mode, n - a - b + mode), (a - mode, b - mode)
        shrinking = [xp.stack(pair) for pair in zip(crossed, diagonal, strict=True)]

        def walk(state: Arrays) -> tuple[Arrays, Array]:
            taken, last, *sums = state
            step = taken + steps
            lost = [as_wide(cell - step) for cell in shrinking]
            gained = [as_wide(xp.flip(cell, axis=0) + step + 1) for cell in shrinking]
            odds = last * xp.cumulative_prod(lost[0] / gained[0] * (lost[1] / gained[1]), axis=0)
            count = mode + signs * (step + 1)
            terms = odds, odds * surprise(count, a), odds * surprise(count, b)
            sums = [total + xp.sum(t, axis=(0, 1)) for total, t in zip(sums, terms, strict=True)]
            return (taken + _STEPS, odds[-1, ...], *sums), xp.all(odds[-1, ...] < _NEGLIGIBLE)

        ones = xp.ones_like(as_wide(shrinking[0]))
        start = xp.zeros_like(a[0]), ones, ones[0, :], surprise(mode, a), surprise(mode, b)
        _, _, mass, *sums = repeat_until(start, walk, most_rows // _STEPS + 1)
        repeats = xp.take(row_repeats, i) * xp.take(column_repeats, j)
        return xp.stack(sums, axis=1) * (repeats / mass)[:, None]

    pairs = rows.shape[0] * columns.shape[0]
    return xp.sum(map_range((rows,), of_cells, pairs, 2 * _STEPS), axis=0)


def _distinct(sizes: Array, most_rows: int) -> Arrays:
    """The distinct sizes, of which there are at most sqrt(2 n) + 1, and how often each occurs."""
    xp = namespace(sizes)
    sizes = xp.sort(sizes)
    run = xp.cumulative_sum(xp.astype(sizes[1:] != sizes[:-1], sizes.dtype), include_initial=True)
    room = min(sizes.shape[0], math.isqrt(2 * most_rows) + 2)
    starts = group_starts(run, room)
    used = needed(starts[1:] > starts[:-1])
    repeats = xp.take(starts[1:] - starts[:-1], used)
    return xp.take(sizes, xp.where(repeats > 0, xp.take(starts, used), 0)), as_wide(repeats)
