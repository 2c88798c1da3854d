"""Effect sizes."""

from math import inf, nan

from arrstats._core._arrays import as_floating, as_floating_pair
from arrstats._core._checks import as_axis
from arrstats._core._labels import MISSING, as_codes
from arrstats._core._libraries import namespace
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._core._window import WindowLike
from arrstats._primitives._events import check_events
from arrstats._primitives._formulas._comoments import GROUP_SHARE
from arrstats._primitives._formulas._sums import RELATIVE_RISK
from arrstats._primitives._loops import sum_range
from arrstats._primitives._slide import reduced, slide
from arrstats._primitives._window_reduce import window_reduce


@supports(kernel=window_reduce)
def eta_squared(
    x: ArrayLike,
    groups: ArrayLike,
    window: WindowLike,
    *,
    n_clusters: int | None = None,
    axis: int = 0,
    min_count: int | None = None,
    rate: float | None = None,
) -> Array:
    """Share of each window's variance that lies between groups. NaN if `x` is constant.

    Time grows with the number of distinct labels in the whole series.

    Parameters
    ----------
    x : array_like
        Real values. NaN marks a gap.
    groups : array_like
        Labels of any kind, shaped like `x` or 1-D along `axis`. A missing label marks a gap.
    n_clusters : int, optional
        The number of groups, whose labels are then 0 to ``n_clusters - 1``. Needed if `groups`
        is traced.
    window, axis, min_count, rate
        See `arrstats.sliding`.

    Examples
    --------
    >>> sliding.eta_squared([1, 3, 5, 7], ["a", "a", "b", "b"], 4)
    array([nan, nan, nan, 0.8])
    """
    x = as_floating(x)
    xp, time = namespace(x), as_axis(axis, x.ndim)
    codes, count = as_codes(groups, "groups", n_clusters, x)
    if codes.shape == (x.shape[time],):
        codes = xp.broadcast_to(
            xp.reshape(codes, codes.shape + (1,) * (x.ndim - 1 - time)), x.shape
        )
    if codes.shape != x.shape:
        raise ValueError(
            f"groups must have shape {x.shape} or hold one label for each of the "
            f"{x.shape[time]} samples, got shape {codes.shape}."
        )
    return slide(_between_groups, (x, codes), window, axis, min_count, rate, max(count, 1))


@supports(kernel=window_reduce, grad=False)
def relative_risk(
    x: ArrayLike,
    y: ArrayLike,
    window: WindowLike,
    *,
    axis: int = 0,
    min_count: int | None = None,
    rate: float | None = None,
) -> Array:
    """``mean(x) / mean(y)`` in each window: infinite if only `y` has no events, NaN if neither has.

    Parameters
    ----------
    x, y : array_like
        Events as 0 and 1, of one shape. NaN in either marks a gap. Any other value is an
        error, or under a trace makes its windows NaN.
    window, axis, min_count, rate
        See `arrstats.sliding`.

    Examples
    --------
    >>> sliding.relative_risk([1, 1, 0, 1], [0, 1, 0, 0], 2)
    array([nan,  2.,  1., inf])
    """
    x, y = as_floating_pair(x, y)
    check_events(x, "x")
    check_events(y, "y")
    return slide(reduced, (x, y), window, axis, min_count, rate, RELATIVE_RISK)


def _between_groups(series: Arrays, window: int, min_count: int, groups: int) -> Array:
    x, codes = series
    xp = namespace(x)
    # A label that is out of range under a trace is an infinity, which makes its windows NaN.
    x = xp.where(codes == MISSING, nan, xp.where(codes == groups, inf, x))

    def share(group: int) -> Array:
        return reduced((x, xp.astype(codes == group, x.dtype)), window, min_count, GROUP_SHARE)

    total = sum_range((x,), share, groups)
    return xp.where(total > 1, 1.0, total)
