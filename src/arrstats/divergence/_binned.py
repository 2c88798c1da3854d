"""Divergences of the shares p and q that two samples have in each bin."""

import math

from arrstats._core._checks import as_real
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike
from arrstats._primitives._formulas._binned import (
    FILL,
    HELLINGER,
    JENSEN_SHANNON,
    KL,
    PSI,
    PSI_BINS,
    TOTAL_VARIATION,
)
from arrstats._primitives._sorted_statistics import of_sorted
from arrstats.divergence._binning import Bins, over_bins


@supports(kernel=of_sorted, grad=False)
def kl(
    x: ArrayLike,
    y: ArrayLike,
    *,
    bins: Bins = None,
    binning: str | None = "auto",
    fill: float | None = None,
    axis: int = 0,
    nan_policy: str = "propagate",
) -> Array:
    """The Kullback-Leibler divergence ``sum(p * log(p / q))``, where p is from `x`.

    Parameters
    ----------
    fill : float, optional
        Replaces a count of 0 in `y`. The default is 0.5, or 0 with ``binning=None``.
        With 0, a bin that only `x` has makes the result infinite.
    x, y, bins, binning, axis, nan_policy
        See `arrstats.divergence`.

    Examples
    --------
    >>> print(divergence.kl([1, 1], [1, 3], binning=None).round(4))
    0.1438
    """
    return over_bins(KL, _as_fill(fill, binning), x, y, bins, binning, axis, nan_policy)


@supports(kernel=of_sorted, grad=False)
def psi(
    x: ArrayLike,
    y: ArrayLike,
    *,
    bins: Bins = None,
    binning: str | None = "auto",
    fill: float | None = None,
    axis: int = 0,
    nan_policy: str = "propagate",
) -> Array:
    """The population stability index ``sum((p - q) * log(p / q))``, by default in 10 bins.

    Parameters
    ----------
    fill : float, optional
        Replaces a count of 0 in either sample. The default is 0.5, or 0 with ``binning=None``.
        With 0, a bin that only one has makes the result infinite.
    x, y, bins, binning, axis, nan_policy
        See `arrstats.divergence`.

    Examples
    --------
    >>> print(divergence.psi([1, 1], [1, 3], binning=None).round(4))
    0.2747
    """
    return over_bins(
        PSI, _as_fill(fill, binning), x, y, bins, binning, axis, nan_policy, "quantile", PSI_BINS
    )


@supports(kernel=of_sorted, grad=False)
def jensen_shannon(
    x: ArrayLike,
    y: ArrayLike,
    *,
    bins: Bins = None,
    binning: str | None = "auto",
    base: float = math.e,
    axis: int = 0,
    nan_policy: str = "propagate",
) -> Array:
    """The mean `kl` of p and of q from their mean. SciPy gives its square root.

    Parameters
    ----------
    base : float, default: e
        Of the logarithm. With 2, the result runs from 0 to 1.
    x, y, bins, binning, axis, nan_policy
        See `arrstats.divergence`.

    Examples
    --------
    >>> print(divergence.jensen_shannon([1, 1], [1, 3], binning=None).round(4))
    0.0338
    """
    if as_real(base, "base") <= 1:
        raise ValueError(f"base must be greater than 1, got {base}.")
    return over_bins(JENSEN_SHANNON, math.log(base), x, y, bins, binning, axis, nan_policy)


@supports(kernel=of_sorted, grad=False)
def hellinger(
    x: ArrayLike,
    y: ArrayLike,
    *,
    bins: Bins = None,
    binning: str | None = "auto",
    axis: int = 0,
    nan_policy: str = "propagate",
) -> Array:
    """``sqrt(sum((sqrt(p) - sqrt(q)) ** 2) / 2)``, from 0 to 1.

    Parameters
    ----------
    x, y, bins, binning, axis, nan_policy
        See `arrstats.divergence`.

    Examples
    --------
    >>> print(divergence.hellinger([1, 1], [1, 3], binning=None).round(4))
    0.1846
    """
    return over_bins(HELLINGER, 0.0, x, y, bins, binning, axis, nan_policy)


@supports(kernel=of_sorted, grad=False)
def total_variation(
    x: ArrayLike,
    y: ArrayLike,
    *,
    bins: Bins = None,
    binning: str | None = "auto",
    axis: int = 0,
    nan_policy: str = "propagate",
) -> Array:
    """``sum(abs(p - q)) / 2``, from 0 to 1.

    Parameters
    ----------
    x, y, bins, binning, axis, nan_policy
        See `arrstats.divergence`.

    Examples
    --------
    >>> print(divergence.total_variation([1, 1], [1, 3], binning=None).round(4))
    0.25
    """
    return over_bins(TOTAL_VARIATION, 0.0, x, y, bins, binning, axis, nan_policy)


def _as_fill(fill: float | None, binning: str | None) -> float:
    if fill is None:
        return 0.0 if binning is None else FILL
    return as_real(fill, "fill", 0)
