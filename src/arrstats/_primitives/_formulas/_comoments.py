"""Co-moments of complete pairs: ``(count, x_anchor, y_anchor, sx, sy, sxx, syy, sxy)``.

The sums are taken about the anchors, as for the moments of one series.
"""

from arrstats._core._types import Namespace
from arrstats._primitives._formulas import Value, Values, formula
from arrstats._primitives._formulas._guards import correlation, greatest, ratio
from arrstats._primitives._formulas._moments import average, deviate, scatter, shift
from arrstats._primitives._formulas._summary import Reduction, Summary, counted


@formula
def push_pair(xp: Namespace, state: Values, sample: Values) -> Values:
    count, ax, ay, sx, sy, sxx, syy, sxy = state
    missing = xp.isnan(sample[0]) | xp.isnan(sample[1])
    ax, dx = deviate(xp, count, ax, sample[0], missing)
    ay, dy = deviate(xp, count, ay, sample[1], missing)
    count = counted(xp, count, missing)
    return count, ax, ay, sx + dx, sy + dy, sxx + dx * dx, syy + dy * dy, sxy + dx * dy


@formula
def move_anchors(state: Values, to_x: Value, to_y: Value) -> Values:
    count, ax, ay, sx, sy, sxx, syy, sxy = state
    tx, txx = shift(count, sx, sxx, ax - to_x)
    ty, tyy = shift(count, sy, syy, ay - to_y)
    return count, to_x, to_y, tx, ty, txx, tyy, sxy + (ax - to_x) * sy + (ay - to_y) * tx


@formula
def merge_pairs(xp: Namespace, a: Values, b: Values) -> Values:
    ax, ay = xp.where(a[0] < b[0], b[1], a[1]), xp.where(a[0] < b[0], b[2], a[2])
    a, b = move_anchors(a, ax, ay), move_anchors(b, ax, ay)
    return a[0] + b[0], ax, ay, a[3] + b[3], a[4] + b[4], a[5] + b[5], a[6] + b[6], a[7] + b[7]


@formula
def settle_pairs(xp: Namespace, state: Values) -> Values:
    count, ax, ay, sx, sy, _, _, _ = state
    return move_anchors(state, ax + average(xp, count, sx), ay + average(xp, count, sy))


@formula
def scatters(state: Values) -> Values:
    count, _, _, sx, sy, sxx, syy, sxy = state
    return scatter(count, sx, sy, sxy), scatter(count, sx, sx, sxx), scatter(count, sy, sy, syy)


@formula
def pearson(xp: Namespace, state: Values, newest: Values, parameters: Values) -> Value:
    xy, xx, yy = scatters(state)
    return correlation(xp, xy, xx, yy)


@formula
def correlation_fields(xp: Namespace, state: Values) -> Values:
    r = pearson(xp, state, (), ())
    return state[0], r, (1.0 - r) * (1.0 + r)


@formula
def group_share(xp: Namespace, state: Values, newest: Values, parameters: Values) -> Value:
    """One group's term of eta squared, where y is 1 for the group's members and else 0."""
    count, _, ay, _, sy, _, _, _ = state
    xy, xx, _ = scatters(state)
    members = count * ay + sy
    return ratio(xp, xy * xy, xx * count * greatest(xp, members, 1.0))


_DEGREES = (0, 1, 0, 1, 0, 2, 0, 1), (0, 0, 1, 0, 1, 0, 2, 1)
PAIRS = Summary((0.0,) * 8, push_pair, merge_pairs, settle_pairs, _DEGREES)

PEARSON = Reduction(PAIRS, pearson)
GROUP_SHARE = Reduction(PAIRS, group_share)
