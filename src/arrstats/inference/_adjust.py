"""Corrections for many tests."""

from math import nan

from arrstats._core._arrays import as_floating, require
from arrstats._core._checks import as_axis, check_choice
from arrstats._core._libraries import namespace
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._loops import invert_permutations, staged
from arrstats._primitives._pvalues import at_most_one
from arrstats._primitives._sorting import order_rows, places_in, running_extreme, valid_count


@supports(kernel=order_rows)
def adjust_pvalues(pvalues: ArrayLike, method: str = "holm", *, axis: int | None = 0) -> Array:
    """Adjusted p-values, to compare with the level of the whole family. A NaN is left out.

    Parameters
    ----------
    pvalues : array_like
        From 0 to 1.
    method : {"holm", "bonferroni", "bh"}, default: "holm"
        The first two bound the chance of any false rejection, and Holm's rejects more. "bh" is
        Benjamini and Hochberg's, which bounds the expected share of false ones.
    axis : int or None, default: 0
        The axis of a family. None makes the whole array one.

    Examples
    --------
    >>> inference.adjust_pvalues([0.01, 0.04, 0.03])
    array([0.03, 0.06, 0.06])
    """
    p = as_floating(pvalues, "pvalues")
    check_choice(method, "method", ("holm", "bonferroni", "bh"))
    p = require(~((p < 0) | (p > 1)), p, "pvalues must be from 0 to 1")
    axis = None if axis is None else as_axis(axis, p.ndim)
    return staged((p,), _along, axis, method) if p.size else p


def _along(arrays: Arrays, axis: int | None, method: str) -> Array:
    (p,), xp = arrays, namespace(arrays[0])
    if axis is None:
        return xp.reshape(_of_rows(xp.reshape(p, (1, -1)), method), p.shape)
    p = xp.moveaxis(p, axis, -1)
    return xp.moveaxis(
        xp.reshape(_of_rows(xp.reshape(p, (-1, p.shape[-1])), method), p.shape), -1, axis
    )


def _of_rows(p: Array, method: str) -> Array:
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
