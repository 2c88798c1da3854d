"""Corrections for many tests."""

from arrstats._core._arrays import as_floating, require
from arrstats._core._checks import as_axis, check_choice
from arrstats._core._libraries import namespace
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._loops import staged
from arrstats._primitives._pvalues import adjusted_rows
from arrstats._primitives._samples import along_rows, from_rows
from arrstats._primitives._sorting import order_rows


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
        return xp.reshape(adjusted_rows(xp.reshape(p, (1, -1)), method), p.shape)
    return from_rows(adjusted_rows(along_rows(p, axis), method), p, axis)
