"""Bets that y has the larger mean. Each is fixed by the earlier pairs alone.

`sums` are the earlier pairs' count, and their sums of x, of ``d = y - x`` and of ``d * d``.
A fold over `levels` has an item ``(score, count in x, count in y)`` for each.
"""

import math
from typing import Any

from arrstats._core._types import Namespace
from arrstats._primitives._formulas import Value, Values, formula
from arrstats._primitives._formulas._guards import greatest, least
from arrstats._primitives._formulas._sorted import Fold

MOST_STAKE = 0.99
# The mixture's guesses at the standardised effect are quantiles of a Rayleigh distribution.
EFFECTS = tuple(0.3 * math.sqrt(-2 * math.log(1 - (k + 0.5) / 16)) for k in range(16))
MIXTURE_WEIGHTS = (0.9 / 16,) * 16 + (0.1,)
BIN_SLACK = 1e-9  # puts a score that was rounded down into the bin of its level
NEWTON_STEPS = 24


@formula
def sum_terms(x: Value, y: Value) -> Values:
    return 1.0 + 0.0 * x, x, y - x, (y - x) * (y - x)


@formula
def guessed_stake(xp: Namespace, sums: Values, effect: Value) -> Value:
    return least(xp, effect * xp.sqrt((sums[0] + 2.0) / (sums[3] + 1.0)), MOST_STAKE)


@formula
def learnt_stake(xp: Namespace, sums: Values) -> Value:
    """aGRAPA, which the mixture needs for tiny effects."""
    return least(xp, greatest(xp, (sums[2] + 1.0) / (sums[3] + 2.0), 0.0), MOST_STAKE)


@formula
def success_rates(sums: Values) -> Values:
    return (sums[1] + 1.0) / (sums[0] + 3.0), (sums[1] + sums[2] + 2.0) / (sums[0] + 3.0)


@formula
def bernoulli_factor(xp: Namespace, sums: Values, x: Value, y: Value, unused: Values) -> Value:
    a, b = success_rates(sums)
    return 1.0 + xp.where(b > a, (b - a) / (a + b - 2.0 * a * b), 0.0) * (y - x)


@formula
def likelihood_ratio(xp: Namespace, x: Value, y: Value, a: Value, b: Value) -> Value:
    """Of the success rates `a` and `b`, against their mean for both."""
    m = 0.5 * (a + b)
    failure, success = (1.0 - x) / (1.0 - m), x / m
    first = (1.0 - a) * failure + a * success
    return xp.where(b > a, first * ((1.0 - b) * (1.0 - y) / (1.0 - m) + b * y / m), 1.0)


@formula
def savi_factor(xp: Namespace, sums: Values, x: Value, y: Value, unused: Values) -> Value:
    a, b = success_rates(sums)
    return likelihood_ratio(xp, x, y, a, b)


@formula
def oracle_factor(xp: Namespace, sums: Values, x: Value, y: Value, rates: Values) -> Value:
    zero = 0.0 * x
    return likelihood_ratio(xp, x, y, zero + rates[0], zero + rates[1])


@formula
def push_lead(xp: Namespace, state: Values, item: Values, unused: Values) -> Values:
    return state[0] + item[0] * (item[2] - item[1]), state[1] + item[1]


@formula
def is_ahead(fold: Fold, levels: Any, margin: Value) -> Value:
    """Whether y's estimated mean is the larger, by more than rounding."""
    ahead, total = fold(push_lead, (0.0, 0.0), levels, (0.0,))
    return ahead > margin * total


@formula
def push_slopes(xp: Namespace, state: Values, item: Values, line: Values) -> Values:
    """The gradient and the negated Hessian of the expected log factor, in the line's terms."""
    c, tilt = item[0], line[0] * item[0] - line[1]
    down, up = 1.0 / (1.0 - tilt), 1.0 / (1.0 + tilt)
    slope, bend = item[2] * up - item[1] * down, item[2] * up * up + item[1] * down * down
    return (
        state[0] + c * slope,
        state[1] - slope,
        state[2] + c * c * bend,
        state[3] - c * bend,
        state[4] + bend,
    )


@formula
def newton_step(xp: Namespace, fold: Fold, levels: Any, ends: Values, line: Values) -> Values:
    """Improve ``tilt = line[0] * score - line[1]``. Its ends go at most half way to -1 or 1."""
    g, h, gg, gh, hh = fold(push_slopes, (0.0, 0.0, 0.0, 0.0, 0.0), levels, line)
    determinant = gg * hh - gh * gh
    slope, level = (hh * g - gh * h) / determinant, (gg * h - gh * g) / determinant
    excess = 1.0 + 0.0 * g
    for end in ends:
        tilt, change = line[0] * end - line[1], slope * end - level
        room = 1.0 - xp.where(change > 0, tilt, -tilt)
        excess = greatest(xp, 2.0 * xp.abs(change) / room, excess)
    return line[0] + slope / excess, line[1] + level / excess


@formula
def tilted_factor(xp: Namespace, line: Values, x: Value, y: Value) -> Value:
    """Its mean under the null is at most 1 for any rising line, so a rough one only costs power."""
    return xp.where(line[0] > 0, (1.0 - line[0] * x + line[1]) * (1.0 + line[0] * y - line[1]), 1.0)


@formula
def excess_gain(xp: Namespace, score: Value, stake: Value, mean: Value, cap: Value) -> Value:
    """The share of wealth won by a bet against a mean. It can lose no more than `cap`."""
    return least(xp, cap / mean, stake) * (score - mean)
