"""Counts and sums."""

from math import inf, nan

from arrstats._core._types import Namespace
from arrstats._primitives._formulas import Value, Values, formula
from arrstats._primitives._formulas._guards import ratio
from arrstats._primitives._formulas._summary import Reduction, Summary, counted


@formula
def push_total(xp: Namespace, state: Values, sample: Values) -> Values:
    missing = xp.isnan(sample[0])
    return counted(xp, state[0], missing), state[1] + xp.where(missing, 0.0, sample[0])


@formula
def merge_totals(xp: Namespace, a: Values, b: Values) -> Values:
    return a[0] + b[0], a[1] + b[1]


@formula
def count(xp: Namespace, state: Values, newest: Values, parameters: Values) -> Value:
    return state[0]


@formula
def total(xp: Namespace, state: Values, newest: Values, parameters: Values) -> Value:
    return state[1]


@formula
def mean(xp: Namespace, state: Values, newest: Values, parameters: Values) -> Value:
    return ratio(xp, state[1], state[0])


@formula
def push_events(xp: Namespace, state: Values, sample: Values) -> Values:
    x, y = sample
    missing = xp.isnan(x) | xp.isnan(y)
    binary = ((x == 0) | (x == 1)) & ((y == 0) | (y == 1))
    x_events = state[1] + xp.where(missing, 0.0, xp.where(binary, x, nan))
    return counted(xp, state[0], missing), x_events, state[2] + xp.where(missing, 0.0, y)


@formula
def merge_events(xp: Namespace, a: Values, b: Values) -> Values:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@formula
def relative_risk(xp: Namespace, state: Values, newest: Values, parameters: Values) -> Value:
    _, x_events, y_events = state
    return xp.where((x_events > 0) & (y_events == 0), inf, ratio(xp, x_events, y_events))


TOTAL = Summary((0.0, 0.0), push_total, merge_totals)
EVENTS = Summary((0.0, 0.0, 0.0), push_events, merge_events)

COUNT = Reduction(TOTAL, count)
SUM = Reduction(TOTAL, total)
MEAN = Reduction(TOTAL, mean)
RELATIVE_RISK = Reduction(EVENTS, relative_risk)
