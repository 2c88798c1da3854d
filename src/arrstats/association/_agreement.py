"""How closely raters or measurements agree."""

from math import inf, nan

import numpy as np

from arrstats._core._arrays import as_floating_together, as_wide, is_foreign_array, require
from arrstats._core._checks import check_choice
from arrstats._core._labels import as_host_labels
from arrstats._core._libraries import is_traced, namespace
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._categories import count_in_rows, dtype_for, over_labels
from arrstats._primitives._formulas._guards import ratio
from arrstats._primitives._formulas._order import quantile
from arrstats._primitives._groups import count_codes
from arrstats._primitives._sample_moments import moments_of, sample_moments
from arrstats._primitives._samples import (
    Counts,
    as_field,
    as_result,
    check_nan_policy,
    check_rows,
    enough,
    over_samples,
)
from arrstats._primitives._sorted_statistics import kth_in_rows
from arrstats._primitives._sorting import sorted_samples, valid_count


@supports(kernel=count_codes, grad=False)
def cohen_kappa(
    x: ArrayLike,
    y: ArrayLike,
    *,
    n_clusters: int | None = None,
    axis: int = 0,
    nan_policy: str = "propagate",
) -> Array:
    """The agreement of two raters beyond chance, unweighted. NaN if there is only one label.

    Parameters
    ----------
    x, y : array_like
        Paired labels of any kind.
    n_clusters : int, optional
        Says that labels are 0 to ``n_clusters - 1``, which under `jax.jit` saves a sort.

    Examples
    --------
    >>> print(association.cohen_kappa(list("aabb"), list("aaab")))
    0.5
    """
    return over_labels(_kappa, {"x": x, "y": y}, axis, nan_policy, n_clusters, paired=True)


@supports(kernel=None, grad=False)
def concordance_ratio(x: ArrayLike, *, nan_policy: str = "propagate") -> Array:
    """The share of a table's rows whose entries are all equal. Discordance is 1 less this.

    Parameters
    ----------
    x : array_like
        Labels of any kind, shaped ``(rows, raters, ...)``. Further axes are a batch.
    nan_policy : {"propagate", "omit", "raise"}, default: "propagate"
        "omit" leaves out each row with a gap.

    Examples
    --------
    >>> print(association.concordance_ratio([["a", "a"], ["a", "b"], ["c", "c"], ["b", "b"]]))
    0.75
    """
    x, gaps = (x, x != x) if is_foreign_array(x, "x") else as_host_labels(x, "x")
    if x.ndim < 2 or x.shape[1] < 2:
        raise ValueError(f"x must have a column for each of 2 or more raters, got shape {x.shape}.")
    check_rows(x, 1)
    check_nan_policy(nan_policy, {"x": gaps}, lambda gaps: gaps)
    xp, dtype = namespace(x), dtype_for(x)
    if xp is np and x.dtype == object:  # a missing value may refuse to be compared
        x = np.where(gaps, None, x)
    complete = ~xp.any(gaps, axis=1)
    agreed = xp.count_nonzero(complete & xp.all(x[:, 1:, ...] == x[:, :1, ...], axis=1), axis=0)
    count = xp.count_nonzero(complete, axis=0)
    share = as_wide(xp.asarray(agreed)) / as_wide(xp.maximum(xp.asarray(count), 1))
    return as_result(enough(share, count, 1 if nan_policy == "omit" else x.shape[0]), dtype)


@supports(kernel=sample_moments)
def symmetry_index(
    x: ArrayLike,
    y: ArrayLike,
    reduce: str = "mean",
    *,
    axis: int = 0,
    nan_policy: str = "propagate",
) -> Array:
    """The typical ``200 * abs(x - y) / (x + y)``, a percentage. Pairs of zeros are left out.

    Parameters
    ----------
    x, y : array_like
        Paired finite values that are not negative.
    reduce : {"mean", "median"}, default: "mean"

    Examples
    --------
    >>> print(association.symmetry_index([1, 0, 2], [3, 0, 2]))
    50.0
    """
    check_choice(reduce, "reduce", ("mean", "median"))
    named = dict(zip("xy", as_floating_together(x=x, y=y), strict=True))
    for name, v in named.items():
        require(~((v < 0) | (v == inf)), v, f"{name} must be finite and not negative")
    return over_samples(_symmetry, named, axis, nan_policy, 1, reduce, paired=True)


def _kappa(codes: Arrays, count: int, least: Counts) -> Array:
    (x, y), xp = codes, namespace(codes[0])
    of_x, of_y = (count_in_rows((v,), (count,)) for v in codes)
    n, m = xp.sum(of_x, axis=1, keepdims=True), xp.sum(of_y, axis=1)
    by_chance = xp.sum(as_wide(of_x) * as_wide(n - of_y), axis=1) / as_wide(m)
    kappa = 1 - as_wide(xp.count_nonzero(x != y, axis=1)) / by_chance
    return enough(kappa, xp.minimum(n[:, 0], m), least[0])


def _symmetry(samples: Arrays, least: Counts, reduce: str) -> Array:
    xp, (x, y) = namespace(samples[0]), map(as_wide, samples)
    total = 0.5 * x + 0.5 * y
    terms = 100 * ratio(xp, xp.abs(x - y), total)
    if reduce == "mean":
        (moments,) = moments_of((terms,), (1,))
        typical = moments.anchor + moments.offset
    else:
        ordered = sorted_samples(terms)
        typical = quantile(xp, kth_in_rows, (ordered,), as_wide(valid_count(ordered)), (0.5,))[:, 0]
    if is_traced(x):
        bad = xp.any((x < 0) | (y < 0) | (total == inf), axis=1)
        typical = xp.where(as_field(bad), nan, typical)
    return enough(typical, as_field(xp.count_nonzero(total == total, axis=1)), least[0])
