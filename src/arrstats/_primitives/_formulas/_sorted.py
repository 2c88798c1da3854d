"""Statistics of sorted samples. Each route supplies its own way to go over them.

``fold(push, start, data, parameters)`` applies ``push(xp, state, item, parameters)`` to the items
of `data`. It may do so in separate states, and then adds those up.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from arrstats._core._types import Namespace
from arrstats._primitives._formulas import Value, Values, formula
from arrstats._primitives._formulas._guards import greatest, root, unless_too_small
from arrstats._primitives._formulas._order import Kth
from arrstats._primitives._formulas._outliers import from_median, split_median

type Fold = Callable[[Any, Values, Any, Values], Values]


@dataclass(frozen=True, eq=False)
class Statistic:
    """A formula that gives `fields` numbers, of which the first is what users call the statistic.

    Of one "sample": ``formula(xp, kth, fold, sample, count)``. An item is a value and the weight
    of its rank.

    Of the "steps" of two distribution functions: ``formula(xp, fold, steps, nx, ny)``. An item is
    ``(value, previous value, a, b, x0, x1, y0, y1)``. `x0` values of x lie below it and `x1` up to
    it. A tie may be one item or several; this one stands for `a` values of x. Likewise for y.

    Of the "signs" in one sample: ``formula(xp, fold, steps, nx, ny, count)``, where x is its
    positive values, and y the sizes of its negative ones.

    Of the counts of two samples in "bins": ``formula(xp, fold, counts, option)``.
    """

    of: Literal["sample", "steps", "signs", "bins"]
    formula: Callable[..., Values]
    fields: int
    largest: bool = False
    """Whether `fold` takes the largest of its states, rather than their sum."""

    @property
    def samples(self) -> int:
        return 1 if self.of in ("sample", "signs") else 2


@formula
def extent(xp: Namespace, kth: Kth, sample: Any, count: Value) -> Value:
    """A unit in which squares cannot overflow."""
    width = kth(sample, count - 1.0) - kth(sample, 0.0 * count)
    return xp.where(width > 0, width, 1.0)


@formula
def push_distance(xp: Namespace, state: Values, item: Values, parameters: Values) -> Values:
    low, half, scale, mean = parameters
    excess = (xp.abs(from_median(item[0], (low, half))) - half) * scale - mean
    return state[0] + excess, state[1] + excess * excess


@formula
def distance_moments(xp: Namespace, kth: Kth, fold: Fold, sample: Any, count: Value) -> Values:
    """The `Moments` of the distances from the median. The least of those is their anchor."""
    low, half = split_median(xp, kth, sample, count)
    unit = extent(xp, kth, sample, count)
    mean = fold(push_distance, (0.0, 0.0), sample, (low, half, 1.0 / unit, 0.0))[0] / count
    squares = fold(push_distance, (0.0, 0.0), sample, (low, half, 1.0 / unit, mean))[1]
    return (
        count,
        half,
        mean * unit,
        unless_too_small(xp, root(xp, squares) * unit, half + mean * unit),
    )


@formula
def push_residual(xp: Namespace, state: Values, item: Values, parameters: Values) -> Values:
    origin, scale, mean, slope = parameters
    residual = (item[0] - origin) * scale - mean - slope * item[1]
    return state[0] + residual, state[1] + residual * item[1], state[2] + residual * residual


@formula
def straightness(xp: Namespace, kth: Kth, fold: Fold, sample: Any, count: Value) -> Values:
    """Shapiro and Wilk's W, ``1 - W`` and the count, if the weights are theirs."""
    origin, scale = kth(sample, xp.floor(0.5 * count)), 1.0 / extent(xp, kth, sample, count)
    total, slope, _ = fold(push_residual, (0.0, 0.0, 0.0), sample, (origin, scale, 0.0, 0.0))
    _, _, rest = fold(push_residual, (0.0, 0.0, 0.0), sample, (origin, scale, total / count, slope))
    squares = rest + slope * slope
    return slope * slope / squares, rest / squares, count


@formula
def placements(item: Values, sizes: Values) -> Values:
    """The mean rank of a value among y and among x, each from that sample's middle."""
    _, _, _, _, x0, x1, y0, y1 = item
    return 0.5 * (y0 + y1 - sizes[1]), 0.5 * (x0 + x1 - sizes[0])


@formula
def push_ranks(xp: Namespace, state: Values, item: Values, sizes: Values) -> Values:
    _, _, a, b, x0, x1, y0, y1 = item
    p, q = placements(item, sizes)
    return (
        state[0] + a * (0.5 * (y0 + y1)),
        state[1] + a * p,
        state[2] + (a + b) * (p + q) * (p + q),
        state[3] + (a + b) * ((x1 - x0) + (y1 - y0) - 1.0),
    )


@formula
def rank_sum(xp: Namespace, fold: Fold, steps: Any, nx: Value, ny: Value) -> Values:
    """U, its excess over its mean, its variance, twice the tied pairs, and the sizes."""
    u, excess, squares, ties = fold(push_ranks, (0.0, 0.0, 0.0, 0.0), steps, (nx, ny))
    return u, excess, squares * (nx / (nx + ny)) * (ny / (nx + ny - 1.0)), ties, nx, ny


@formula
def signed_ranks(
    xp: Namespace, fold: Fold, steps: Any, nx: Value, ny: Value, count: Value
) -> Values:
    """Each sign's rank sum; as in `rank_sum` for the first; the counts without and with zeros."""
    u, excess, squares, ties = fold(push_ranks, (0.0, 0.0, 0.0, 0.0), steps, (nx, ny))
    positive, negative = u + 0.5 * nx * (nx + 1.0), (nx * ny - u) + 0.5 * ny * (ny + 1.0)
    middle = 0.5 * (nx + ny + 1.0)
    variance = 0.25 * (squares + (nx + ny) * middle * middle)
    return positive, negative, excess + 0.5 * middle * (nx - ny), variance, ties, nx + ny, count


@formula
def push_placements(xp: Namespace, state: Values, item: Values, parameters: Values) -> Values:
    p, q = placements(item, parameters)
    p, q = p - parameters[2], q - parameters[3]
    return state[0] + item[2] * p * p, state[1] + item[3] * q * q


@formula
def placement_test(xp: Namespace, fold: Fold, steps: Any, nx: Value, ny: Value) -> Values:
    """Brunner and Munzel's statistic, and its degrees of freedom."""
    excess = fold(push_ranks, (0.0, 0.0, 0.0, 0.0), steps, (nx, ny))[1]
    sx, sy = fold(push_placements, (0.0, 0.0), steps, (nx, ny, excess / nx, -excess / ny))
    vx, vy = sx * (nx / (nx - 1.0)), sy * (ny / (ny - 1.0))
    return -excess / xp.sqrt(vx + vy), welch_df(xp, vx, nx, vy, ny)


@formula
def welch_df(xp: Namespace, vx: Value, nx: Value, vy: Value, ny: Value) -> Value:
    """The degrees of freedom of a sum of two variances. If both are 0, any would do."""
    a = xp.where(vx + vy == 0, 0.5, vx / (vx + vy))
    b = 1.0 - a
    return 1.0 / (a * a / (nx - 1.0) + b * b / (ny - 1.0))


@formula
def lead(x: Value, y: Value, sizes: Values) -> Value:
    """``x * ny - y * nx``: the difference of the distribution functions, times both sizes."""
    return (x - y) * sizes[1] - y * (sizes[0] - sizes[1])


@formula
def push_leads(xp: Namespace, state: Values, item: Values, sizes: Values) -> Values:
    ahead = lead(item[5], item[7], sizes)
    return greatest(xp, ahead, state[0]), greatest(xp, -ahead, state[1])


@formula
def greatest_leads(xp: Namespace, fold: Fold, steps: Any, nx: Value, ny: Value) -> Values:
    """Kolmogorov and Smirnov's D, the greatest `lead` of x and of y, and the sizes."""
    ahead, behind = fold(push_leads, (0.0, 0.0), steps, (nx, ny))
    return greatest(xp, ahead, behind) / (nx * ny), ahead, behind, nx, ny


@formula
def area(xp: Namespace, height: Value, previous: Value, value: Value) -> Value:
    """Between two distribution functions. An infinite width counts only where they differ."""
    counts = (value > previous) & (xp.abs(height) > 0)
    return xp.abs(height) * xp.where(counts, value - previous, 0.0)


@formula
def push_area(xp: Namespace, state: Values, item: Values, parameters: Values) -> Values:
    height = lead(item[4], item[6], parameters) * parameters[2]
    return (state[0] + area(xp, height, item[1], item[0]),)


@formula
def area_between(xp: Namespace, fold: Fold, steps: Any, nx: Value, ny: Value) -> Values:
    return fold(push_area, (0.0,), steps, (nx, ny, 1.0 / (nx * ny)))


DISTANCE_MOMENTS = Statistic("sample", distance_moments, 4)
STRAIGHTNESS = Statistic("sample", straightness, 3)
RANK_SUM = Statistic("steps", rank_sum, 6)
SIGNED_RANKS = Statistic("signs", signed_ranks, 7)
PLACEMENT_TEST = Statistic("steps", placement_test, 2)
GREATEST_LEADS = Statistic("steps", greatest_leads, 5, largest=True)
AREA_BETWEEN = Statistic("steps", area_between, 1)
