"""Kernel weights."""

import math
from typing import Any

from arrstats._core._arrays import as_floating_together, check_broadcast, require
from arrstats._core._checks import check_choice, check_flag
from arrstats._core._libraries import namespace
from arrstats._core._memory import check_fits
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays, Shape
from arrstats._primitives._distances import distance_matrix
from arrstats._primitives._formulas._kernels import COSINE_SERIES, KERNELS
from arrstats._primitives._linalg import matrix_product, without_offset
from arrstats._primitives._loops import staged
from arrstats._primitives._units import unit_of
from arrstats.density._bandwidth import Bandwidth, fit_bandwidth


@supports(kernel=distance_matrix)
def kernel_weights(
    x: ArrayLike,
    y: ArrayLike | None = None,
    kernel: str = "gaussian",
    bandwidth: Any = "scott",
    normalize: bool = False,
) -> Array:
    """The weight ``k(r)`` of each pair of samples, where ``r ** 2 = (x - y) @ inv(H) @ (x - y)``.

    Parameters
    ----------
    x : array_like
        Finite values, shaped ``(..., n, d)``. 1-D data are `n` samples of one feature.
    y : array_like, optional
        ``(..., m, d)``. The default is `x`, for which the result is exactly symmetric.
    kernel : {"gaussian", "epanechnikov", "exponential", "linear", "cosine"}, default: "gaussian"
    bandwidth : {"scott", "silverman"}, float or array_like, default: "scott"
        H, on the scale of a variance: a number, its diagonal, or the whole matrix. A rule is
        fitted on `x`, and ignores constant columns.
    normalize : bool, default: False
        Scale the kernel to integrate to 1, rather than to be 1 at its centre.

    Returns
    -------
    array
        Shaped ``(..., n, m)``.

    Examples
    --------
    >>> density.kernel_weights([0, 1, 4], kernel="linear", bandwidth=4)
    array([[1. , 0.5, 0. ],
           [0.5, 1. , 0. ],
           [0. , 0. , 1. ]])
    """
    samples = as_samples(x=x) if y is None else as_samples(x=x, y=y)
    return weigh(samples, kernel, fit_bandwidth(bandwidth, samples[0]), normalize)


def as_samples(**named: ArrayLike) -> Arrays:
    """The arguments as finite, non-empty arrays of shape ``(..., rows, d)``."""
    samples = []
    for name, x in zip(named, as_floating_together(**named), strict=True):
        xp = namespace(x)
        if 0 in x.shape:
            raise ValueError(f"{name} must not be empty, got shape {x.shape}.")
        x = x if x.ndim > 1 else xp.reshape(x, (-1, 1))
        samples.append(require(xp.isfinite(x), x, f"{name} must be finite"))
    return tuple(samples)


def weigh(samples: Arrays, kernel: str, bandwidth: Bandwidth, normalize: bool) -> Array:
    """The weights within one array of samples, or between two."""
    check_choice(kernel, "kernel", KERNELS)
    check_flag(normalize, "normalize")
    x, y = samples[0], samples[-1]
    xp, d = namespace(x), bandwidth.whitening.shape[-1]
    if x.shape[-1] != d or y.shape[-1] != d:
        got = " and ".join(str(a.shape[-1]) for a in samples)
        raise ValueError(f"The samples must have the bandwidth's {d} features, got {got}.")
    batch = check_broadcast(" before their last two axes", x=x.shape[:-2], y=y.shape[:-2])
    check_fits((*batch, x.shape[-2], y.shape[-2]), x)
    scale = _density_scale(kernel, bandwidth) if normalize else None
    weights = staged((bandwidth.whitening, *samples), _weigh, kernel, bandwidth.is_diagonal, batch)
    return weights if scale is None else weights * xp.astype(scale, x.dtype)


def _weigh(arrays: Arrays, kernel: str, is_diagonal: bool, batch: Shape) -> Array:
    whitening, *samples = arrays
    xp = namespace(whitening)
    rows = [xp.astype(a, whitening.dtype, copy=False) for a in samples]
    if is_diagonal:  # differences are weighted, rather than samples scaled and rounded
        if whitening.dtype == xp.float32:
            unit = unit_of(whitening)
            rows, whitening = [a * unit for a in rows], whitening / unit
        rest = [whitening**2]
    else:
        stacked = xp.concat([_batched(a, batch) for a in rows], axis=-2)
        stacked, n = matrix_product((without_offset(stacked), whitening)), rows[0].shape[-2]
        rows, rest = [stacked[..., :n, :], stacked[..., n:, :]][: len(rows)], []
    folded = tuple(
        xp.reshape(_batched(a, batch), (-1, *a.shape[-2:])) for a in (rows[0], rows[-1], *rest)
    )
    weights = distance_matrix(folded, KERNELS[kernel], samples[0].dtype, len(samples) == 1)
    return xp.reshape(weights, batch + weights.shape[1:])


def _batched(x: Array, batch: Shape) -> Array:
    return x if x.shape[:-2] == batch else namespace(x).broadcast_to(x, batch + x.shape[-2:])


def _density_scale(kernel: str, bandwidth: Bandwidth) -> Array:
    """One over the kernel's integral, through logarithms, as its factors can overflow."""
    whitening = bandwidth.whitening
    xp, d = namespace(whitening), whitening.shape[-1]
    diagonal = whitening if bandwidth.is_diagonal else xp.linalg.diagonal(whitening)
    rule = "normalize=True needs a bandwidth for every column, and a rule gives a constant one none"
    diagonal = require(xp.all(diagonal > 0), diagonal, rule)
    ball = d / 2 * math.log(math.pi) - math.lgamma(d / 2 + 1)
    integral = {
        "gaussian": d / 2 * math.log(math.tau),
        "epanechnikov": ball + math.log(2 / (d + 2)),
        "exponential": ball + math.lgamma(d + 1),
        "linear": ball - math.log(d + 1),
        "cosine": ball + math.log(d * sum(c / (2 * j + d) for j, c in enumerate(COSINE_SERIES))),
    }[kernel]
    return xp.exp(xp.sum(xp.log(diagonal), axis=-1, keepdims=True) - integral)
