"""Minima and maxima."""

from math import inf

from arrstats._core._types import Namespace
from arrstats._primitives._formulas import Value, Values, formula
from arrstats._primitives._formulas._guards import greatest, least
from arrstats._primitives._formulas._summary import Reduction, Summary, counted


@formula
def push_low(xp: Namespace, state: Values, sample: Values) -> Values:
    return counted(xp, state[0], xp.isnan(sample[0])), least(xp, sample[0], state[1])


@formula
def push_high(xp: Namespace, state: Values, sample: Values) -> Values:
    return counted(xp, state[0], xp.isnan(sample[0])), greatest(xp, sample[0], state[1])


@formula
def push_bounds(xp: Namespace, state: Values, sample: Values) -> Values:
    count, low = push_low(xp, state, sample)
    return count, low, greatest(xp, sample[0], state[2])


@formula
def merge_lows(xp: Namespace, a: Values, b: Values) -> Values:
    return a[0] + b[0], least(xp, a[1], b[1])


@formula
def merge_highs(xp: Namespace, a: Values, b: Values) -> Values:
    return a[0] + b[0], greatest(xp, a[1], b[1])


@formula
def merge_bounds(xp: Namespace, a: Values, b: Values) -> Values:
    count, low = merge_lows(xp, a, b)
    return count, low, greatest(xp, a[2], b[2])


@formula
def extreme(xp: Namespace, state: Values, newest: Values, parameters: Values) -> Value:
    return state[1]


@formula
def extent(xp: Namespace, state: Values, newest: Values, parameters: Values) -> Value:
    return state[2] - state[1]


MIN = Reduction(Summary((0.0, inf), push_low, merge_lows), extreme)
MAX = Reduction(Summary((0.0, -inf), push_high, merge_highs), extreme)
EXTENT = Reduction(Summary((0.0, inf, -inf), push_bounds, merge_bounds), extent)
