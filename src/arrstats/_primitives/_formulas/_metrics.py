"""Dissimilarities of two rows, as sums over their features.

Each is written in differences, so that close rows lose nothing to cancellation and equal rows
give exactly 0. A NaN in either row reaches the result.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf, nan

from arrstats._core._types import Namespace
from arrstats._primitives._formulas import Value, Values, formula
from arrstats._primitives._formulas._guards import greatest, root


@dataclass(frozen=True, eq=False)
class Metric:
    empty: tuple[float, ...]
    add: Callable[[Namespace, Values, Value, Value, Value], Values]
    """``add(xp, sums, a, b, weight)`` takes in one feature."""
    finish: Callable[[Namespace, Values, Value], Value]
    """``finish(xp, sums, total_weight)``."""
    starts_with_maximum: bool = False
    """Whether the first of the sums is a maximum instead."""
    degree: int | None = None
    """The power of the rows' unit in the result. Given where squares can overflow."""


@formula
def share(xp: Namespace, part: Value, whole: Value) -> Value:
    """The quotient of two numbers that are not negative, where 0 / 0 is 0."""
    nothing = whole == 0
    return xp.where(nothing & (part > 0), inf, part / xp.where(nothing, 1.0, whole))


@formula
def add_square(xp: Namespace, sums: Values, a: Value, b: Value, weight: Value) -> Values:
    return (sums[0] + weight * (a - b) * (a - b),)


@formula
def subtract_product(xp: Namespace, sums: Values, a: Value, b: Value, weight: Value) -> Values:
    return (sums[0] - weight * a * b,)


@formula
def add_gap(xp: Namespace, sums: Values, a: Value, b: Value, weight: Value) -> Values:
    return (sums[0] + weight * xp.abs(a - b),)


@formula
def add_widest_gap(xp: Namespace, sums: Values, a: Value, b: Value, weight: Value) -> Values:
    gap = weight * xp.abs(a - b)
    return greatest(xp, gap, sums[0]), sums[1] + gap  # the sum remembers a NaN


@formula
def add_gap_and_size(xp: Namespace, sums: Values, a: Value, b: Value, weight: Value) -> Values:
    return sums[0] + weight * xp.abs(a - b), sums[1] + weight * xp.abs(a + b)


@formula
def add_relative_gap(xp: Namespace, sums: Values, a: Value, b: Value, weight: Value) -> Values:
    larger = greatest(xp, a, b)
    return (sums[0] + weight * (xp.abs(a - b) / xp.where(larger > 0, larger, 1.0)),)


@formula
def add_square_and_product(
    xp: Namespace, sums: Values, a: Value, b: Value, weight: Value
) -> Values:
    """Of rows of 0 and 1, these count the mismatches and the features that both rows have."""
    return add_square(xp, sums, a, b, weight)[0], sums[1] + weight * (a * b)


@formula
def add_counts(xp: Namespace, sums: Values, a: Value, b: Value, weight: Value) -> Values:
    gaps, size = add_gap_and_size(xp, sums, a, b, weight)
    return gaps, size, sums[2] + weight * (a - b)


@formula
def add_mismatch(xp: Namespace, sums: Values, a: Value, b: Value, weight: Value) -> Values:
    unequal = xp.where(xp.isnan(a) | xp.isnan(b), nan, weight)
    return (sums[0] + xp.where(a == b, 0.0, unequal),)


@formula
def add_table(xp: Namespace, sums: Values, a: Value, b: Value, weight: Value) -> Values:
    """The 2 x 2 table of rows of 0 and 1."""
    has, lacks = weight * a, weight * (1.0 - a)
    without = 1.0 - b
    return (
        sums[0] + has * b,
        sums[1] + has * without,
        sums[2] + lacks * b,
        sums[3] + lacks * without,
    )


@formula
def the_sum(xp: Namespace, sums: Values, total: Value) -> Value:
    return sums[0]


@formula
def the_mean(xp: Namespace, sums: Values, total: Value) -> Value:
    return sums[0] / total


@formula
def euclidean(xp: Namespace, sums: Values, total: Value) -> Value:
    return root(xp, sums[0])


@formula
def chebyshev(xp: Namespace, sums: Values, total: Value) -> Value:
    return xp.where(xp.isnan(sums[1]), nan, sums[0])


@formula
def cosine(xp: Namespace, sums: Values, total: Value) -> Value:
    """Of rows of length 1."""
    return xp.where(sums[0] > 4, 2.0, 0.5 * sums[0])


@formula
def bray_curtis(xp: Namespace, sums: Values, total: Value) -> Value:
    return share(xp, sums[0], sums[1])


@formula
def tanimoto(xp: Namespace, sums: Values, total: Value) -> Value:
    return share(xp, sums[0], sums[0] + sums[1])


@formula
def google(xp: Namespace, sums: Values, total: Value) -> Value:
    return share(xp, sums[0] + xp.abs(sums[2]), sums[1] + xp.abs(sums[2]))


@formula
def rogers_tanimoto(xp: Namespace, sums: Values, total: Value) -> Value:
    return 2.0 * sums[0] / (total + sums[0])


@formula
def sokal_sneath(xp: Namespace, sums: Values, total: Value) -> Value:
    return share(xp, 2.0 * sums[0], 2.0 * sums[0] + sums[1])


@formula
def yule(xp: Namespace, sums: Values, total: Value) -> Value:
    crossed = sums[1] * sums[2]
    return share(xp, 2.0 * crossed, sums[0] * sums[3] + crossed)


EUCLIDEAN = Metric((0.0,), add_square, euclidean, degree=1)
SQEUCLIDEAN = Metric((0.0,), add_square, the_sum)
MEAN_SQUARE = Metric((0.0,), add_square, the_mean)
COSINE = Metric((0.0,), add_square, cosine)
NEGATIVE_PRODUCT = Metric((0.0,), subtract_product, the_sum)  # for routing: it is no distance
MANHATTAN = Metric((0.0,), add_gap, the_sum)
CHEBYSHEV = Metric((0.0, 0.0), add_widest_gap, chebyshev, starts_with_maximum=True)
BRAY_CURTIS = Metric((0.0, 0.0), add_gap_and_size, bray_curtis)
WAVE_HEDGES = Metric((0.0,), add_relative_gap, the_sum)
TANIMOTO = Metric((0.0, 0.0), add_square_and_product, tanimoto, degree=0)
GOOGLE = Metric((0.0, 0.0, 0.0), add_counts, google)
HAMMING = Metric((0.0,), add_mismatch, the_mean)
ROGERS_TANIMOTO = Metric((0.0,), add_square, rogers_tanimoto)
SOKAL_SNEATH = Metric((0.0, 0.0), add_square_and_product, sokal_sneath)
YULE = Metric((0.0,) * 4, add_table, yule)
