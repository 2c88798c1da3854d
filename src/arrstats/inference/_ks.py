"""The two-sample Kolmogorov-Smirnov test."""

from math import nan

from arrstats._core._libraries import namespace
from arrstats._core._results import RankResult
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._formulas._sorted import GREATEST_LEADS
from arrstats._primitives._lattice import lattice_tail
from arrstats._primitives._pvalues import amended, check_alternative, check_method
from arrstats._primitives._samples import Counts, as_field, over_samples
from arrstats._primitives._sorted_statistics import of_sorted, statistic_of
from arrstats.inference._kolmogorov import kolmogorov_tail

_EXACT_UP_TO, _MOST_EXACT = 10_000, 100_000


@supports(kernel=of_sorted, grad=False)
def ks(
    x: ArrayLike,
    y: ArrayLike,
    *,
    alternative: str = "two-sided",
    method: str = "auto",
    axis: int = 0,
    nan_policy: str = "propagate",
) -> RankResult:
    """The test that two samples have one distribution. Ties make it conservative.

    Parameters
    ----------
    alternative : {"two-sided", "less", "greater"}, default: "two-sided"
        Is about the distribution functions, as in SciPy. "greater" takes the largest ``Fx - Fy``,
        and so says that `x` tends to lie below `y`.
    method : {"auto", "exact", "asymptotic"}, default: "auto"
        "auto" is exact for samples of up to 10,000 values. "exact" allows 100,000.
    x, y, axis, nan_policy
        See `arrstats.inference`.

    Examples
    --------
    >>> d, p, exact = inference.ks([1, 2, 3, 4], [3.5, 5, 6, 7, 8])
    >>> print(d, p.round(4), exact)
    0.8 0.0794 True
    """
    check_alternative(alternative)
    return over_samples(_test, {"x": x, "y": y}, axis, nan_policy, 1, alternative, method)


def _test(samples: Arrays, least: Counts, alternative: str, method: str) -> RankResult:
    xp, sizes, both = (
        namespace(samples[0]),
        [x.shape[1] for x in samples],
        alternative == "two-sided",
    )
    check_method(method, max(sizes), _MOST_EXACT, "each sample's size")
    statistic, ahead, behind, nx, ny = statistic_of(samples, least, GREATEST_LEADS)
    bound = xp.maximum(ahead, behind) if both else ahead if alternative == "greater" else behind
    statistic = statistic if both else bound / (nx * ny)
    limit = {"auto": _EXACT_UP_TO, "exact": _MOST_EXACT, "asymptotic": 0}[method]
    exact, pvalue = (nx <= limit) & (ny <= limit), statistic
    if max(least) <= limit:
        # The distribution is the same for either order of the samples. The smaller takes less room.
        fields = bound if max(sizes) <= limit else xp.where(exact, bound, nan), nx, ny
        bound, *counts = (v if v.ndim else v[None] for v in fields)
        way = 1 if sizes[0] <= sizes[1] else -1
        most = [min(size, limit) for size in sizes[::way]]
        pvalue = as_field(lattice_tail((bound, *counts[::way]), *most, both))
    if max(sizes) > limit:
        pvalue = amended(pvalue, ~exact, _two_sided if both else _one_sided, 1, statistic, nx, ny)
    return RankResult(statistic, pvalue, exact)


def _two_sided(d: Array, nx: Array, ny: Array) -> Array:
    xp = namespace(d)
    return kolmogorov_tail(d, xp.maximum(xp.round(nx * ny / (nx + ny)), 1.0))


def _one_sided(d: Array, nx: Array, ny: Array) -> Array:
    """Hodges' (1958) approximation."""
    xp = namespace(d)
    return xp.exp(-2 * d * (d * nx * ny + (nx + ny + xp.minimum(nx, ny)) / 3) / (nx + ny))
