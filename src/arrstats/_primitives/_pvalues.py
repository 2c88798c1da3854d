"""From a statistic to its p-value, under each alternative."""

from collections.abc import Callable
from math import nan
from typing import Any

from arrstats._core._arrays import index_dtype
from arrstats._core._checks import check_choice
from arrstats._core._libraries import is_traced, namespace
from arrstats._core._types import Array
from arrstats._primitives._loops import invert_permutations, patched
from arrstats._primitives._sorting import order_rows, places_in, running_extreme, valid_count
from arrstats._primitives._special import chi2_tail, constant, f_tail, normal_tail


def check_alternative(alternative: str) -> None:
    check_choice(alternative, "alternative", ("two-sided", "less", "greater"))


def check_method(method: str, size: int, largest: int, what: str) -> None:
    check_choice(method, "method", ("auto", "exact", "asymptotic"))
    if method == "exact" and size > largest:
        raise ValueError(
            f"With method='exact', {what} must be at most {largest:,}, got {size:,}. "
            "Leave out method, for an approximation."
        )


def toward(alternative: str, value: Array) -> Array:
    """A signed statistic, turned so that larger values favour the alternative."""
    return abs(value) if alternative == "two-sided" else -value if alternative == "less" else value


def normal_pvalue(excess: Array, error: Array, alternative: str, slack: float = 0.0) -> Array:
    """Of a statistic this far above its mean. `slack` is a correction for continuity."""
    tail = normal_tail(((toward(alternative, excess) - slack) / error,))
    return at_most_one(2 * tail) if alternative == "two-sided" else tail


def t_pvalue(t: Array, df: Array, alternative: str) -> Array:
    both = f_tail(t * t, 1.0, df)
    if alternative == "two-sided":
        return both
    return namespace(t).where(toward(alternative, t) > 0, 0.5 * both, 1 - 0.5 * both)


def chi2_pvalue(statistic: Array, df: int) -> Array:
    if df == 1:  # far cheaper
        return 2 * normal_tail((namespace(statistic).sqrt(statistic),))
    if df == 2:
        return namespace(statistic).exp(-0.5 * statistic)
    return chi2_tail(statistic, float(df))


def at_most_one(p: Array) -> Array:
    return namespace(p).minimum(p, 1.0)


def symmetric_pvalue(
    lower_tail: Callable[[Array], Array], value: Array, total: Array, alternative: str
) -> Array:
    """Of a statistic that is symmetric on the whole numbers from 0 to `total`.

    ``lower_tail(k)`` is asked for the chance of at most `k`, from 0 to half of `total`.
    """
    xp = namespace(value)
    if alternative == "two-sided":
        return at_most_one(2 * lower_tail(xp.ceil(xp.minimum(value, total - value))))
    k = xp.ceil(value if alternative == "less" else total - value)
    mirrored = total - k - 1
    tail = lower_tail(xp.maximum(xp.minimum(k, mirrored), 0.0))
    return xp.where(mirrored < 0, 1.0, xp.where(k <= mirrored, tail, 1 - tail))


def look_up(table: Any, row: Array, column: Array) -> Array:
    """Entries of a matrix from the host. The indices are floats, and are clamped."""
    xp, integer = namespace(column), index_dtype(column)
    i, j = (
        xp.astype(xp.clip(xp.where(index == index, index, 0.0), 0, size - 1), integer)
        for index, size in zip((row, column), table.shape, strict=True)
    )
    return xp.take(constant(table.ravel(), column), i * table.shape[1] + j)


def amended(
    values: Array, flagged: Array, function: Callable[..., Array], cost: int, *inputs: Array
) -> Array:
    """`values`, with ``function(*inputs)`` in the flagged rows. `cost` is the memory of one.

    A scalar counts as one row.
    """
    xp = namespace(values)
    if not is_traced(flagged) and not (xp.any(flagged) if flagged.ndim else flagged):
        return values
    flat, flagged, *rows = (x[None] if x.ndim == 0 else x for x in (values, flagged, *inputs))

    def of_rows(index: Array) -> Array:
        return function(*(xp.take(x, index, axis=0) for x in rows))

    flat = patched((flat, flagged), of_rows, cost)
    return flat if values.ndim else flat[0]


def adjusted_rows(p: Array, method: str) -> Array:
    """Correct each row for its number of tests, by "bonferroni", "holm" or "bh"."""
    xp = namespace(p)
    count = xp.astype(valid_count(p), p.dtype)
    if method == "bonferroni":
        return at_most_one(p * count)
    order, place = order_rows((p,)), xp.astype(places_in(p), p.dtype)
    ordered = xp.where(place < count, xp.take_along_axis(p, order, axis=1), 1.0)
    if method == "holm":
        adjusted = running_extreme((ordered * (count - place),), "maximum")
    else:
        scaled = xp.where(place < count, ordered * (count / (place + 1)), 1.0)
        adjusted = xp.flip(running_extreme((xp.flip(scaled, axis=1),), "minimum"), axis=1)
    adjusted = xp.take_along_axis(adjusted, invert_permutations((order,)), axis=1)
    return xp.where(p == p, at_most_one(adjusted), nan)
