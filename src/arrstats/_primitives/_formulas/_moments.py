"""Moments, held as ``(count, anchor, s1, s2, ...)`` with ``sk = sum((x - anchor) ** k)``.

The anchor is one of the samples, or their mean once settled. An offset therefore never enters
the sums, constant samples give exact zeros, and only settling needs a division.
"""

from arrstats._core._types import Namespace
from arrstats._primitives._formulas import Value, Values, formula
from arrstats._primitives._formulas._guards import greatest, ratio, root, unless_too_small
from arrstats._primitives._formulas._summary import Reduction, Summary, counted


@formula
def deviate(xp: Namespace, count: Value, anchor: Value, value: Value, missing: Value) -> Values:
    """The anchor, which the first valid sample sets, and the sample's deviation from it."""
    anchor = xp.where(missing | (count > 0), anchor, value)
    return anchor, xp.where(missing, 0.0, value - anchor)


@formula
def average(xp: Namespace, count: Value, total: Value) -> Value:
    return total * (1.0 / greatest(xp, count, 1.0))


@formula
def shift(count: Value, s1: Value, s2: Value, step: Value) -> Values:
    """The first two sums after `step` is added to every deviation."""
    shifted = s1 + step * count
    return shifted, s2 + step * (s1 + shifted)


@formula
def push_spread(xp: Namespace, state: Values, sample: Values) -> Values:
    count, anchor, s1, s2 = state
    missing = xp.isnan(sample[0])
    anchor, d = deviate(xp, count, anchor, sample[0], missing)
    return counted(xp, count, missing), anchor, s1 + d, s2 + d * d


@formula
def merge_spreads(xp: Namespace, a: Values, b: Values) -> Values:
    anchor = xp.where(a[0] < b[0], b[1], a[1])
    a1, a2 = shift(a[0], a[2], a[3], a[1] - anchor)
    b1, b2 = shift(b[0], b[2], b[3], b[1] - anchor)
    return a[0] + b[0], anchor, a1 + b1, a2 + b2


@formula
def settle_spread(xp: Namespace, state: Values) -> Values:
    count, anchor, s1, s2 = state
    mean = anchor + average(xp, count, s1)
    s1, s2 = shift(count, s1, s2, anchor - mean)
    return count, mean, s1, s2


@formula
def scatter(count: Value, sx: Value, sy: Value, sxy: Value) -> Value:
    """`count` times the sum of products about the means."""
    return count * sxy - sx * sy


@formula
def variance(xp: Namespace, state: Values, newest: Values, parameters: Values) -> Value:
    count, _, s1, s2 = state
    return ratio(xp, scatter(count, s1, s1, s2), count * (count - parameters[0]))


@formula
def deviation(xp: Namespace, state: Values, newest: Values, parameters: Values) -> Value:
    return root(xp, variance(xp, state, newest, parameters))


@formula
def zscore(xp: Namespace, state: Values, newest: Values, parameters: Values) -> Value:
    count, anchor, s1, _ = state
    missing = xp.isnan(newest[0])
    spread = xp.where(missing, 0.0, deviation(xp, state, newest, parameters))
    excess = xp.where(missing, 0.0, newest[0] - anchor)
    return ratio(xp, count * excess - s1, count * xp.where(spread > 0, spread, 0.0))


@formula
def anchor_of(xp: Namespace, state: Values, newest: Values, parameters: Values) -> Value:
    return state[1]


@formula
def offset_of(xp: Namespace, state: Values, newest: Values, parameters: Values) -> Value:
    return ratio(xp, state[2], state[0])


@formula
def spread_of(xp: Namespace, state: Values, newest: Values, parameters: Values) -> Value:
    """The root of the sum of squared deviations."""
    count, anchor, s1, s2 = state
    spread = root(xp, ratio(xp, scatter(count, s1, s1, s2), count))
    return unless_too_small(xp, spread, xp.abs(anchor) + xp.abs(s1))


@formula
def moment_fields(xp: Namespace, state: Values) -> Values:
    return state[0], state[1], offset_of(xp, state, (), ()), spread_of(xp, state, (), ())


@formula
def shift_shape(state: Values, step: Value) -> Values:
    count, _, s1, s2, s3, s4 = state
    t1, t2 = shift(count, s1, s2, step)
    t3 = s3 + step * (3.0 * s2 + step * (2.0 * s1 + t1))
    return t1, t2, t3, s4 + step * (4.0 * s3 + step * (6.0 * s2 + step * (3.0 * s1 + t1)))


@formula
def push_shape(xp: Namespace, state: Values, sample: Values) -> Values:
    count, anchor, s1, s2, s3, s4 = state
    missing = xp.isnan(sample[0])
    anchor, d = deviate(xp, count, anchor, sample[0], missing)
    d2 = d * d
    return counted(xp, count, missing), anchor, s1 + d, s2 + d2, s3 + d2 * d, s4 + d2 * d2


@formula
def merge_shapes(xp: Namespace, a: Values, b: Values) -> Values:
    anchor = xp.where(a[0] < b[0], b[1], a[1])
    a1, a2, a3, a4 = shift_shape(a, a[1] - anchor)
    b1, b2, b3, b4 = shift_shape(b, b[1] - anchor)
    return a[0] + b[0], anchor, a1 + b1, a2 + b2, a3 + b3, a4 + b4


@formula
def settle_shape(xp: Namespace, state: Values) -> Values:
    mean = state[1] + average(xp, state[0], state[2])
    s1, s2, s3, s4 = shift_shape(state, state[1] - mean)
    return state[0], mean, s1, s2, s3, s4


@formula
def central_moments(xp: Namespace, state: Values) -> Values:
    _, s2, s3, s4 = shift_shape(state, -average(xp, state[0], state[2]))
    count = state[0]
    return average(xp, count, s2), average(xp, count, s3), average(xp, count, s4)


@formula
def skew(xp: Namespace, state: Values, newest: Values, parameters: Values) -> Value:
    m2, m3, _ = central_moments(xp, state)
    return ratio(xp, m3, m2 * root(xp, m2))


@formula
def kurtosis(xp: Namespace, state: Values, newest: Values, parameters: Values) -> Value:
    m2, _, m4 = central_moments(xp, state)
    return ratio(xp, m4, m2 * m2) - 3.0


SPREAD = Summary((0.0,) * 4, push_spread, merge_spreads, settle_spread, ((0, 1, 1, 2),))
SHAPE = Summary((0.0,) * 6, push_shape, merge_shapes, settle_shape, ((0, 1, 1, 2, 3, 4),))

VAR = Reduction(SPREAD, variance, degree=2)
STD = Reduction(SPREAD, deviation, degree=1)
ZSCORE = Reduction(SPREAD, zscore)
SKEW = Reduction(SHAPE, skew)
KURTOSIS = Reduction(SHAPE, kurtosis)

# Never settled, so the anchor is a sample, which the input's dtype holds exactly.
_ANCHORED = Summary(SPREAD.empty, push_spread, merge_spreads, degrees=SPREAD.degrees)
ANCHOR = Reduction(_ANCHORED, anchor_of, degree=1)
OFFSET = Reduction(_ANCHORED, offset_of, degree=1)
ROOT_OF_SQUARES = Reduction(SPREAD, spread_of, degree=1)
