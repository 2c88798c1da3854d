"""Smoothing kernels, as metrics whose one sum is the squared distance in bandwidths."""

from math import factorial, pi

from arrstats._core._types import Namespace
from arrstats._primitives._formulas import Value, Values, formula
from arrstats._primitives._formulas._guards import root
from arrstats._primitives._formulas._metrics import Metric, add_square

# cos(pi r / 2) as a series in r ** 2, which is smooth at 0 and needs no root. Exact to rounding.
COSINE_SERIES = tuple((-1) ** j * (pi / 2) ** (2 * j) / factorial(2 * j) for j in range(12))


@formula
def gaussian(xp: Namespace, sums: Values, total: Value) -> Value:
    return xp.exp(-0.5 * sums[0])


@formula
def exponential(xp: Namespace, sums: Values, total: Value) -> Value:
    return xp.exp(-root(xp, sums[0]))


@formula
def epanechnikov(xp: Namespace, sums: Values, total: Value) -> Value:
    return xp.where(sums[0] >= 1, 0.0, 1.0 - sums[0])


@formula
def linear(xp: Namespace, sums: Values, total: Value) -> Value:
    return xp.where(sums[0] >= 1, 0.0, 1.0 - root(xp, sums[0]))


@formula
def cosine_bump(xp: Namespace, sums: Values, total: Value) -> Value:
    square = xp.where(sums[0] >= 1, 1.0, sums[0])
    value = 0.0 * square
    for j in range(len(COSINE_SERIES) - 1, -1, -1):
        value = value * square + COSINE_SERIES[j]
    return xp.where((sums[0] >= 1) | (value < 0), 0.0, value)


KERNELS = {
    name: Metric((0.0,), add_square, finish)
    for name, finish in {
        "gaussian": gaussian,
        "epanechnikov": epanechnikov,
        "exponential": exponential,
        "linear": linear,
        "cosine": cosine_bump,
    }.items()
}
