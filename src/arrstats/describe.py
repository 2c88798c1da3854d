"""Summaries of one sample. `axis` and `nan_policy` are as in `arrstats.inference`."""

from math import prod

import numpy as np
from array_api_compat import device

from arrstats._core._arrays import as_floating, as_parameter, as_wide, index_dtype, require
from arrstats._core._checks import as_axis, as_integer
from arrstats._core._libraries import namespace
from arrstats._core._memory import check_fits
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._categories import count_in_rows, over_labels
from arrstats._primitives._groups import count_codes
from arrstats._primitives._loops import staged
from arrstats._primitives._samples import Counts, as_field, enough, over_samples
from arrstats._primitives._sorting import histogram

__all__ = ["count_in_ranges", "geometric_mean", "top_share"]


@supports(kernel=None)
def geometric_mean(x: ArrayLike, *, axis: int = 0, nan_policy: str = "propagate") -> Array:
    """``exp(mean(log(x)))``: 0 if a value is 0, and NaN if one is negative.

    Examples
    --------
    >>> print(describe.geometric_mean([1, 10, 100]).round(9))
    10.0
    """
    return over_samples(_geometric_mean, {"x": x}, axis, nan_policy, 1)


@supports(kernel=count_codes, grad=False)
def top_share(
    x: ArrayLike,
    n: int,
    *,
    n_clusters: int | None = None,
    axis: int = 0,
    nan_policy: str = "propagate",
) -> Array:
    """The share, from 0 to 1, of the observations that have one of the `n` most frequent values.

    Parameters
    ----------
    x : array_like
        Labels of any kind.
    n_clusters : int, optional
        Says that labels are 0 to ``n_clusters - 1``, which under `jax.jit` saves a sort.

    Examples
    --------
    >>> print(describe.top_share(list("aaabbcde"), 2))
    0.625
    """
    return over_labels(_top_share, {"x": x}, axis, nan_policy, n_clusters, as_integer(n, "n", 1))


@supports(kernel=histogram, grad=False)
def count_in_ranges(x: ArrayLike, ranges: ArrayLike, *, axis: int = -1) -> Array:
    """How many values of each row lie in each range, its ends included. NaN lies in none.

    Parameters
    ----------
    ranges : array_like
        ``(k, 2)`` pairs of low and high. They may overlap, and are rounded to the dtype of `x`.
    axis : int, default: -1
        The axis of a row's values.

    Returns
    -------
    array
        Integers, with the other axes of `x` and then one of length `k`.

    Examples
    --------
    >>> describe.count_in_ranges([[1, 2, 3], [3, 4, 9]], [(1, 3), (3, 5)])
    array([[3, 1],
           [1, 2]])
    """
    x, shape = as_floating(x), np.shape(ranges)
    if len(shape) != 2 or shape[1] != 2 or shape[0] == 0:
        raise ValueError(f"ranges must have shape (k, 2) with k at least 1, got {shape}.")
    xp, axis = namespace(x), as_axis(axis, x.ndim)
    ranges = as_parameter(ranges, "ranges", shape, x)
    require(ranges[:, 0] <= ranges[:, 1], ranges[:, 0], "Each range's low must be at most its high")
    batch = x.shape[:axis] + x.shape[axis + 1 :]
    check_fits((*batch, shape[0]), ranges)
    if 0 in x.shape:
        return xp.zeros((*batch, shape[0]), dtype=index_dtype(x), device=device(x))
    rows = xp.reshape(x, (prod(x.shape[:axis]), x.shape[axis], -1))
    return xp.reshape(staged((rows, ranges), _count_in_ranges), (*batch, shape[0]))


def _geometric_mean(samples: Arrays, least: Counts) -> Array:
    xp, x = namespace(samples[0]), as_wide(samples[0])
    if least[0] == x.shape[1]:
        return as_field(xp.exp(xp.mean(xp.log(x), axis=1)))
    total = xp.sum(xp.log(xp.where(x == x, x, 1.0)), axis=1)
    return as_field(xp.exp(total / as_wide(xp.count_nonzero(x == x, axis=1))))


def _top_share(codes: Arrays, count: int, least: Counts, n: int) -> Array:
    xp, counts = namespace(codes[0]), count_in_rows(codes, (count,))
    total, top = xp.sum(counts, axis=1), xp.sort(counts, axis=1, stable=False)[:, -min(n, count) :]
    return enough(as_wide(xp.sum(top, axis=1)) / as_wide(total), total, least[0])


@np.errstate(over="ignore")
def _count_in_ranges(arrays: Arrays) -> Array:
    (x, ranges), xp = arrays, namespace(arrays[0])
    k, ends = ranges.shape[0], as_wide(xp.astype(ranges, x.dtype)).T
    below = histogram((x, xp.reshape(ends, (1, -1))), k)
    counts = xp.where(ends[:1, :] <= ends[1:, :], below[:, k:] - below[:, :k], 0)
    return xp.astype(counts, index_dtype(x))
