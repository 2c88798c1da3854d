"""Where a series' statistic lies among those of its surrogates."""

from collections.abc import Callable
from math import nan
from typing import Any, NamedTuple

from arrstats._core._arrays import as_floating, as_parameter
from arrstats._core._checks import as_axis, check_flag
from arrstats._core._libraries import is_traced, namespace
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays, Shape
from arrstats._primitives._loops import scan
from arrstats._primitives._pvalues import at_most_one, check_alternative
from arrstats._primitives._samples import along_rows, as_result
from arrstats._primitives._sorting import places_in
from arrstats.timeseries._surrogates import surrogate_rows


class SurrogateResult(NamedTuple):
    statistic: Array
    pvalue: Array
    surrogates: Array
    """Their statistics, on a last axis."""


@supports(kernel=None, grad=False)
def surrogate_test(
    y: ArrayLike,
    statistic: Callable[[Array], Array],
    n_surrogates: int = 199,
    method: str = "phase",
    alternative: str = "greater",
    *,
    rng: Any,
    n_iter: int = 100,
    vectorized: bool = False,
    axis: int = 0,
) -> SurrogateResult:
    """Test a series against `surrogates`. A surrogate whose statistic is NaN counts as extreme.

    "phase" tests for a linear Gaussian process, and "iaaft" for a monotone transform of one. A
    trend or mismatched ends distort both.

    Parameters
    ----------
    statistic : callable
        From one series to a number.
    alternative : {"greater", "less", "two-sided"}, default: "greater"
    vectorized : bool, default: False
        Says that `statistic` also takes an ``(n, series)`` table, which is far faster.
    y, n_surrogates, method, rng, n_iter, axis
        See `surrogates`.

    Examples
    --------
    >>> sawtooth = [t % 7 for t in range(140)]
    >>> asymmetry = lambda y: timeseries.trev(y, tau=1).abs
    >>> print(timeseries.surrogate_test(sawtooth, asymmetry, 19, "shuffle", rng=0).pvalue)
    0.05
    """
    check_alternative(alternative)
    check_flag(vectorized, "vectorized")
    if not callable(statistic):
        raise TypeError(f"statistic must be a function of a series, got {statistic!r}.")
    y = as_floating(y, "y")
    xp, axis = namespace(y), as_axis(axis, y.ndim)
    if y.size == 0:
        raise ValueError(f"y must not be empty, got shape {y.shape}.")
    rows = with_surrogates(along_rows(y, axis), n_surrogates, method, rng, n_iter)
    # What stands for a degenerate series is NaN, which a user's statistic need not take.
    flat, usable = xp.reshape(rows, (-1, rows.shape[2])), rows[:, 1, :1] == rows[:, 1, :1]
    flat = xp.where(
        xp.repeat(usable, rows.shape[1], axis=0), flat, xp.astype(places_in(flat), y.dtype)
    )
    values = (
        _checked(statistic(flat.T), flat.shape[:1], y) if vectorized else _each(statistic, flat)
    )
    values = xp.where(usable, xp.reshape(values, rows.shape[:2]), nan)
    batch = y.shape[:axis] + y.shape[axis + 1 :]
    statistic, pvalue, others = (
        xp.reshape(v, batch + v.shape[1:]) for v in ranked(values, alternative)
    )
    return SurrogateResult(
        *(as_result(v, y.dtype) for v in (statistic[..., 0], pvalue[..., 0], others))
    )


def with_surrogates(rows: Array, *options: Any) -> Array:
    """``(rows, 1 + n_surrogates, n)``: each series, and then its surrogates."""
    return namespace(rows).concat([rows[:, None, :], surrogate_rows(rows, *options)], axis=1)


def ranked(values: Array, alternative: str) -> Arrays:
    """The first column of a matrix, a column of its p-values, and the other columns."""
    xp, own = namespace(values), values[:, :1]
    above, below = (
        xp.astype(xp.count_nonzero(~less_extreme, axis=1, keepdims=True), values.dtype)
        / values.shape[1]
        for less_extreme in (values < own, values > own)
    )
    pvalue = {"greater": above, "less": below}.get(
        alternative, at_most_one(2 * xp.minimum(above, below))
    )
    return own, xp.where(own == own, pvalue, nan), values[:, 1:]


def _each(statistic: Callable[[Array], Array], rows: Array) -> Array:
    xp, places = namespace(rows), list(range(rows.shape[0]))

    def of_row(state: Arrays, row: int) -> tuple[Arrays, Array]:
        return state, _checked(statistic(rows[row, :]), (), rows)[None]

    loop = scan if is_traced(rows) else scan.reference  # a statistic need not be traceable
    return xp.concat(loop((rows[0, :1],), of_row, places)[1])


def _checked(values: ArrayLike, shape: Shape, like: Array) -> Array:
    if isinstance(values, tuple | dict):
        raise TypeError(
            f"statistic must give one number, got a {type(values).__name__}. Pick a field of it."
        )
    return as_parameter(values, "statistic's result", shape, like)
