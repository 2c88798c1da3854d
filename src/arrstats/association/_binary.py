"""Measures of samples that hold 0 and 1. Any other number is an error, or under a trace NaN."""

from math import inf

from arrstats._core._checks import as_real
from arrstats._core._libraries import namespace
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._events import count_events, count_table, over_events
from arrstats._primitives._formulas._guards import correlation
from arrstats._primitives._samples import Counts
from arrstats._primitives._special import normal_quantile


@supports(kernel=count_events, grad=False)
def phi(x: ArrayLike, y: ArrayLike, *, axis: int = 0, nan_policy: str = "propagate") -> Array:
    """The signed correlation of paired 0s and 1s, or Matthews'. NaN if either is constant.

    Examples
    --------
    >>> print(association.phi([1, 1, 0, 0], [0, 1, 1, 1]).round(4))
    -0.5774
    """
    return over_events(_phi, {"x": x, "y": y}, axis, nan_policy)


@supports(kernel=count_events, grad=False)
def cohen_h(x: ArrayLike, y: ArrayLike, *, axis: int = 0, nan_policy: str = "propagate") -> Array:
    """The difference of ``2 * asin(sqrt(p))`` between the shares of 1s in two samples.

    Examples
    --------
    >>> print(association.cohen_h([1, 1, 1, 0], [1, 0]).round(4))
    0.5236
    """
    return over_events(_cohen_h, {"x": x, "y": y}, axis, nan_policy, paired=False)


@supports(kernel=count_events, grad=False)
def relative_risk(
    x: ArrayLike, y: ArrayLike, *, axis: int = 0, nan_policy: str = "propagate"
) -> Array:
    """The share of 1s in `x` over that in `y`: infinite if only `y` has none, NaN if neither has.

    Examples
    --------
    >>> print(association.relative_risk([1, 1, 1, 0], [1, 0]))
    1.5
    """
    return over_events(_relative_risk, {"x": x, "y": y}, axis, nan_policy, paired=False)


@supports(kernel=count_events, grad=False)
def youden_j(
    truth: ArrayLike, predicted: ArrayLike, *, axis: int = 0, nan_policy: str = "propagate"
) -> Array:
    """The rate of hits less that of false alarms. NaN unless `truth` has both 0s and 1s.

    Examples
    --------
    >>> print(association.youden_j([1, 1, 0, 0], [1, 1, 1, 0]))
    0.5
    """
    named = {"truth": truth, "predicted": predicted}
    return over_events(_youden_j, named, axis, nan_policy)


@supports(kernel=count_events, grad=False)
def d_prime(
    truth: ArrayLike,
    predicted: ArrayLike,
    clip: float = 1e-4,
    *,
    axis: int = 0,
    nan_policy: str = "propagate",
) -> Array:
    """The normal quantile of the rate of hits, less that of the rate of false alarms.

    Parameters
    ----------
    clip : float, default: 1e-4
        Keeps both rates this far from 0 and 1, where the quantile is infinite.

    Examples
    --------
    >>> print(association.d_prime([1, 1, 1, 1, 0, 0], [1, 1, 1, 0, 1, 0]).round(4))
    0.6745
    """
    named, clip = {"truth": truth, "predicted": predicted}, as_real(clip, "clip", 0, 0.5)
    return over_events(_d_prime, named, axis, nan_policy, clip)


def _phi(samples: Arrays, least: Counts) -> Array:
    a, b, c, d = count_table(samples, least[0])
    return correlation(namespace(a), a * d - b * c, (a + b) * (c + d), (a + c) * (b + d))


def _ones_and_zeros(samples: Arrays, least: Counts) -> list[Arrays]:
    named = zip(samples, least, "xy", strict=True)
    return [count_table((x, x), fewest, (name, name))[::3] for x, fewest, name in named]


def _cohen_h(samples: Arrays, least: Counts) -> Array:
    xp, ((a, b), (c, d)) = namespace(samples[0]), _ones_and_zeros(samples, least)
    return 2 * (xp.atan2(xp.sqrt(a), xp.sqrt(b)) - xp.atan2(xp.sqrt(c), xp.sqrt(d)))


def _relative_risk(samples: Arrays, least: Counts) -> Array:
    (a, b), (c, d) = _ones_and_zeros(samples, least)
    return (a / (a + b)) / (c / (c + d))


def _youden_j(samples: Arrays, least: Counts) -> Array:
    hits, misses, alarms, rejections = count_table(samples, least[0], ("truth", "predicted"))
    return hits / (hits + misses) - alarms / (alarms + rejections)


def _d_prime(samples: Arrays, least: Counts, clip: float) -> Array:
    xp = namespace(samples[0])

    def score(yes: Array, no: Array) -> Array:
        tail = xp.maximum(xp.minimum(yes, no) / (yes + no), clip)
        return xp.sign(no - yes) * xp.where(tail == 0, -inf, normal_quantile((tail,)))

    hits, misses, alarms, rejections = count_table(samples, least[0], ("truth", "predicted"))
    return score(hits, misses) - score(alarms, rejections)
