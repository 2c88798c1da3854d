"""The wealth of a gambler who bets on one pair of scores after another."""

from math import inf
from typing import Any, Literal, NamedTuple

from array_api_compat import device

from arrstats._core._dispatch import primitive
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._formulas._bets import (
    BIN_SLACK,
    EFFECTS,
    NEWTON_STEPS,
    guessed_stake,
    is_ahead,
    learnt_stake,
    newton_step,
    sum_terms,
    tilted_factor,
)
from arrstats._primitives._linalg import matrix_product
from arrstats._primitives._loops import block_length, fold_range, scan
from arrstats._primitives._sorted_statistics import fold_bins
from arrstats._primitives._special import constant

SUMS = 4


class Rule(NamedTuple):
    """How to bet. Its state is the `sums`, or else each arm's counts by level, then log wealths.

    A "mixture" has a wealth for each stake. The others have one: a formula of the "sums", the best
    stake on a "grid", or the best "tilt" of the levels.
    """

    kind: Literal["mixture", "sums", "grid", "tilt"]
    factor: Any = None
    parameters: tuple[float, float] = 1e-12, 0.0
    """The oracle's two rates. With levels, the first is the least difference of means to bet on."""


@primitive
def log_wealth(arrays: Arrays, rule: Rule) -> Arrays:
    """For ``(x, y, state, *tables)``, the log wealth after each pair of a row, and the new state.

    A pair whose x is NaN changes nothing. "grid" and "tilt" have a table of their levels. "grid"
    also has the int32 number of each two levels' difference, and for each stake but the last what
    each difference gains in log wealth from the next one.
    """
    x, y, state, *tables = arrays
    xp, (rows, n) = namespace(x), x.shape
    width = 2 * tables[0].shape[0] if tables else SUMS

    def with_block(carried: Arrays, index: Array, fresh: Array) -> tuple[Arrays, Array]:
        a, b = (xp.take(v.T, index, axis=0)[..., None] for v in (x, y))
        used = fresh[:, None, None] & (a == a)
        a, b = xp.where(used, a, 0.0), xp.where(used, b, 0.0)
        terms = [_in_bins(v, tables[0]) for v in (a, b)] if tables else sum_terms(a, b)
        terms = xp.where(used, xp.concat(terms, axis=2), 0.0)
        totals = carried[0] + xp.cumulative_sum(terms, axis=0, include_initial=True)
        gains = xp.where(used, _log_factors(rule, totals[:-1, ...], a, b, *tables), 0.0)
        logs = carried[1] + xp.cumulative_sum(gains, axis=0)
        most = xp.max(logs, axis=2, keepdims=True)
        rest = xp.sum(xp.exp(xp.where(most > -inf, logs - most, 0.0)), axis=2)
        return (totals[-1, ...], logs[-1, ...]), most[..., 0] + xp.log(rest)

    cost = (
        sum(tables[1].shape) ** 2 + tables[2].shape[0]
        if rule.kind == "grid"
        else 4 * state.shape[1]
    )
    start = state[:, :width], state[:, width:]
    final, path = fold_range(start, with_block, n, block_length(x, rows * cost, 16))
    return xp.matrix_transpose(path), xp.concat(final, axis=1)


def _in_bins(scores: Array, levels: Array) -> Array:
    xp = namespace(scores)
    last = xp.count_nonzero(levels[1:] <= scores + BIN_SLACK, axis=2, keepdims=True)
    return xp.astype(last == xp.arange(levels.shape[0], device=device(levels)), levels.dtype)


def _log_factors(rule: Rule, totals: Array, x: Array, y: Array, *tables: Array) -> Array:
    xp = namespace(x)
    if not tables:
        sums = tuple(totals[..., k : k + 1] for k in range(SUMS))
        if rule.kind == "sums":
            return xp.log(rule.factor(xp, sums, x, y, rule.parameters))
        stakes = guessed_stake(xp, sums, constant(EFFECTS, x)), learnt_stake(xp, sums)
        return xp.log1p(xp.concat(stakes, axis=2) * (y - x))
    scores, k = tables[0], tables[0].shape[0]
    levels = scores, totals[..., :k], totals[..., k:]
    if rule.kind == "grid":
        _, differences, gains = tables
        pairs = xp.reshape(levels[1][..., None] * levels[2][..., None, :], (*x.shape[:2], k * k))
        by_pair = xp.take(gains.T, xp.reshape(differences, (-1,)), axis=0)
        rising = xp.count_nonzero(matrix_product((pairs, by_pair)) > 0, axis=2, keepdims=True)
        factors = 1 + (xp.astype(rising, x.dtype) + 0.5) / (gains.shape[0] + 1) * (y - x)
    else:
        ends = scores[0], scores[-1]
        line, _ = scan(
            (0 * x, 0 * x),
            lambda line, _: (newton_step(xp, fold_bins, levels, ends, line), None),
            list(range(NEWTON_STEPS)),
        )
        factors = tilted_factor(xp, line, x, y)
    return xp.where(is_ahead(fold_bins, levels, rule.parameters[0]), xp.log(factors), 0.0)
