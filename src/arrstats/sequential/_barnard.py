"""Barnard's exact test of two success rates."""

import math
from collections.abc import Iterable
from math import inf, nan, pi

import array_api_extra as xpx
import numpy as np

from arrstats._core._arrays import as_floating, as_wide, nans, require
from arrstats._core._checks import as_integer, check_flag
from arrstats._core._libraries import is_traced, namespace
from arrstats._core._results import Result
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._extreme_tables import extreme_tables, log_choose
from arrstats._primitives._host import to_host
from arrstats._primitives._linalg import matrix_product
from arrstats._primitives._loops import (
    map_range,
    needed,
    put_needed,
    room_for,
    scan,
    staged,
    take_rows,
)
from arrstats._primitives._pvalues import at_most_one, check_alternative
from arrstats._primitives._samples import as_result
from arrstats._primitives._selection import smallest
from arrstats._primitives._special import constant

_MOST_CELLS, _MOST_TRIALS = 1 << 24, 20_000
_NEWTON_STEPS, _BEYOND_THE_ENDS = 8, 3.0


@supports(kernel=extreme_tables, grad=False)
def barnard_exact(
    table: ArrayLike,
    alternative: str = "two-sided",
    pooled: bool = True,
    *,
    sizes: tuple[int, int] | None = None,
) -> Result:
    """The unconditional exact test of a 2 x 2 table, at its fixed sample sizes.

    It finds narrow peaks and ties that SciPy misses, so its p-value is sometimes the larger.

    Parameters
    ----------
    table : array_like
        Counts ``[[a, b], [n0 - a, n1 - b]]``: a column for each arm, with its successes on top.
        Leading axes are a batch. The limits are 4,095 in each of two equal arms, and 20,000 in all.
    alternative : {"two-sided", "less", "greater"}, default: "two-sided"
        "less" says that the first arm has the lower rate.
    pooled : bool, default: True
        Whether the Wald statistic has one variance for both arms.
    sizes : (int, int), optional
        ``(n0, n1)``, which `jax.jit` needs. Under it, a table with other sizes gives NaN.

    Examples
    --------
    >>> print(sequential.barnard_exact([[15, 27], [26, 14]], "less").pvalue.round(7))
    0.0053191
    """
    check_alternative(alternative)
    check_flag(pooled, "pooled")
    table = as_floating(table, "table")
    if table.shape[-2:] != (2, 2):
        raise ValueError(f"table must have shape (..., 2, 2), got {table.shape}.")
    xp, flat = namespace(table), as_wide(namespace(table).reshape(table, (-1, 2, 2)))
    whole = (flat >= 0) & (flat < inf) & (flat == xp.floor(flat))
    margins = xp.sum(require(whole, flat, "table must hold counts"), axis=1)
    if sizes is not None:
        groups = [_as_sizes(sizes)]
        require(
            margins == constant(groups, flat),
            margins,
            f"table's columns must add up to sizes={sizes}",
        )
    elif is_traced(table):
        raise TypeError("Under a trace, pass sizes=(n0, n1), the sums of the table's columns.")
    else:
        groups = [_as_sizes(pair) for pair in np.unique(to_host(margins).astype(int), axis=0)]
    results = nans((flat.shape[0], 2), flat)
    for pair in groups if flat.shape[0] else ():
        own = xp.all(margins == constant(pair, flat), axis=1)
        successes = xp.take(flat[:, 0, :], needed(own), axis=0)
        found = staged((successes,), _test, *pair, alternative, bool(pooled))
        results = put_needed(results, own, found)
    return Result(
        *(as_result(xp.reshape(results[:, k], table.shape[:-2]), table.dtype) for k in (0, 1))
    )


def _as_sizes(sizes: Iterable[int]) -> tuple[int, ...]:
    pair = tuple(as_integer(size, "sizes", 0) for size in sizes)
    if len(pair) != 2:
        raise ValueError(f"sizes must be two numbers, got {pair}.")
    if (pair[0] + 1) * (pair[1] + 1) > _MOST_CELLS or sum(pair) > _MOST_TRIALS:
        raise ValueError(
            f"The arms are too large for an exact test, got {pair}. Use inference.chi_square."
        )
    return pair


@np.errstate(all="ignore")
def _test(arrays: Arrays, n0: int, n1: int, alternative: str, pooled: bool) -> Array:
    (successes,), xp, total = arrays, namespace(arrays[0]), n0 + n1
    if n0 == 0 or n1 == 0:
        return xp.broadcast_to(constant([nan, 1.0], successes), successes.shape)
    side = {"less": -1.0, "greater": 1.0}.get(alternative, 0.0)
    table, grid = extreme_tables(arrays, n0, n1, side, pooled), _Grid(total, successes)

    def of_block(index: Array) -> Array:
        return grid.supremum(xp.take(table, index, axis=0)[:, 1:])

    pvalues = map_range(arrays, of_block, table.shape[0], (total + 1) * 16)
    return xp.stack([table[:, 0], at_most_one(pvalues)], axis=1)


class _Grid:
    """Common success rates, which are closer together than any peak is wide."""

    def __init__(self, total: int, like: Array) -> None:
        self.total, self.size = total, max(64, math.ceil(12.6 * math.sqrt(total)))
        angles, s = (np.arange(self.size) + 0.5) * (0.5 * pi / self.size), np.arange(total + 1)
        logits = 2 * np.log(np.tan(angles))
        steps = np.r_[_BEYOND_THE_ENDS, np.diff(logits), _BEYOND_THE_ENDS]
        logs = logits[:, None] * s
        logs += log_choose(total)
        logs += (2 * total * np.log(np.cos(angles)))[:, None]
        points = np.stack([np.sin(angles) ** 2, -steps[:-1], steps[1:]], axis=1)
        self.logs, self.points, self.s = (constant(v, like) for v in (logs, points, s))
        # An exponential that underflows takes several times as long.
        xp, floor = namespace(like), math.log(namespace(like).finfo(like.dtype).smallest_normal) + 1
        self.binomials = xp.exp(xp.maximum(self.logs, floor)).T

    def supremum(self, extreme: Array) -> Array:
        """Over the rate, for each row of the chances of an extreme table given its total."""
        xp, values = namespace(extreme), matrix_product((extreme, self.binomials))
        best, around = (
            xp.max(values, axis=1, keepdims=True),
            xpx.pad(values, ((0, 0), (1, 1)), xp=xp),
        )
        peaks = (values >= around[:, :-2]) & (values >= around[:, 2:]) & (values >= 0.9 * best)
        room = room_for(xp.max(xp.count_nonzero(peaks, axis=1)), self.size // 4)
        _, index = smallest((xp.where(peaks, -values, 0.0),), min(room, self.size // 4))
        logs = take_rows(self.logs, index) + xp.log(extreme)[:, None, :]
        rate, low, high = xp.unstack(take_rows(self.points, index)[..., None], axis=2)
        excess = self.s - self.total * rate

        def climb(state: Arrays, _: int) -> tuple[Arrays, None]:
            """Newton's method in the logit, counted from the grid's point."""
            at, low, high, most = state
            growth = rate * xp.expm1(at)
            terms = xp.exp(logs + excess * at - self.total * (xp.log1p(growth) - rate * at))
            value, moved = xp.sum(terms, axis=2, keepdims=True), (rate + growth) / (1 + growth)
            ahead = excess - self.total * (moved - rate)
            slope, square = (
                xp.sum(terms * v, axis=2, keepdims=True) / value for v in (ahead, ahead * ahead)
            )
            bend = self.total * moved * (1 - moved) - square + slope * slope
            low, high = xp.where(slope > 0, at, low), xp.where(slope > 0, high, at)
            target = at + slope / bend
            inside = (bend > 0) & (target >= low) & (target <= high)
            return (
                xp.where(inside, target, 0.5 * (low + high)),
                low,
                high,
                xp.maximum(most, value),
            ), None

        (*_, most), _ = scan((0 * rate, low, high, 0 * rate), climb, list(range(_NEWTON_STEPS + 1)))
        return xp.maximum(xp.max(most, axis=(1, 2)), xp.maximum(extreme[:, 0], extreme[:, -1]))
