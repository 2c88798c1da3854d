"""The Wasserstein distance between Gaussian mixtures (Delon and Desolneux 2020), on the host."""

import math

import numpy as np

from arrstats._core._arrays import as_floating
from arrstats._core._extras import from_extra
from arrstats._core._memory import check_fits
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._distances import squares_between
from arrstats._primitives._loops import map_range
from arrstats.cluster._heads._covariances import as_diagonal
from arrstats.cluster._input import from_anywhere
from arrstats.cluster._summary import Summary

_SLACK = 1e-6  # in a covariance's symmetry and least eigenvalue, relative to its greatest


@supports(kernel=None, jit=False, grad=False)
def mixture_w2(
    weights_a: ArrayLike,
    means_a: ArrayLike,
    covariances_a: ArrayLike,
    weights_b: ArrayLike,
    means_b: ArrayLike,
    covariances_b: ArrayLike,
) -> float:
    """The root of the least cost of moving one Gaussian mixture's components onto another's.

    Weights ``(k,)`` need not sum to 1. Means are ``(k, d)``. Covariances are ``(k, d, d)``, their
    diagonals ``(k, d)``, or one variance each ``(k,)``. It needs the extra ``transport``.

    Examples
    --------
    >>> cluster.mixture_w2([1], [[0, 0]], [[1, 1]], [1], [[3, 4]], [[1, 1]])
    5.0
    """
    first, a, roots_a = _mixture(weights_a, means_a, covariances_a, "a")
    second, b, roots_b = _mixture(weights_b, means_b, covariances_b, "b")
    if a.shape[1] != b.shape[1]:
        raise ValueError(
            f"The mixtures must have the same features, got {a.shape[1]} and {b.shape[1]}."
        )
    if roots_a.ndim == roots_b.ndim == 2:
        return _transported(first, np.hstack([a, roots_a]), second, np.hstack([b, roots_b]))
    roots_a, roots_b = (r if r.ndim == 3 else as_diagonal(r) for r in (roots_a, roots_b))
    shapes = map_range((a,), lambda i: _bures(roots_a[i, None], roots_b), len(a), roots_b.size)
    return _transported(first, a, second, b, shapes)


def between_summaries(a: Summary, b: Summary) -> float:
    """Between round Gaussians, the radius acts as one more coordinate."""
    if a.origin.shape != b.origin.shape:
        raise ValueError(
            f"The models must have the same features, got {len(a.origin)} and {len(b.origin)}."
        )
    points = np.c_[a.offsets, a.radii], np.c_[b.offsets + (b.origin - a.origin), b.radii]
    return _transported(a.weights, points[0], b.weights, points[1])


def _transported(first: Array, a: Array, second: Array, b: Array, extra: Array = 0.0) -> float:
    ot = from_extra("ot", "transport", "The Wasserstein distance between mixtures")
    check_fits((8, len(a), len(b)), a, "Use fewer components or leaves.")
    costs = squares_between(a, b) + extra
    unit = costs.max() or 1.0  # the solver's tolerances are absolute
    shares = (weights / weights.sum() for weights in (first, second))
    plan = ot.emd(*shares, costs / unit, 2**31 - 1, center_dual=False, check_marginals=False)
    return math.sqrt(np.vdot(plan, costs))


def _bures(root: Array, others: Array) -> Array:
    """As the gap between roots once rotated onto each other, in which nothing cancels."""
    left, _, right = np.linalg.svd(others @ root)
    return ((root - others @ left @ right) ** 2).sum(axis=(-2, -1))


def _mixture(weights: ArrayLike, means: ArrayLike, covariances: ArrayLike, side: str) -> Arrays:
    """With the covariances' square roots."""
    arrays = []
    for name, values in ("weights", weights), ("means", means), ("covariances", covariances):
        arrays.append(as_floating(from_anywhere(values, name), f"{name}_{side}").astype(float))
        if not np.isfinite(arrays[-1]).all():
            raise ValueError(f"{name}_{side} must be finite, got NaN or infinity.")
    w, centres, spreads = arrays
    k, d = centres.shape if centres.ndim == 2 else (0, 0)
    if k * d == 0 or w.shape != (k,) or spreads.shape not in ((k,), (k, d), (k, d, d)):
        raise ValueError(
            f"Mixture {side} needs the shapes (k,), (k, d) and one of (k,), (k, d) and (k, d, d), "
            f"got {w.shape}, {centres.shape} and {spreads.shape}."
        )
    if w.min() < 0 or w.max() == 0:
        raise ValueError(f"weights_{side} must be 0 or more, and not all 0.")
    if spreads.ndim < 3:
        if spreads.min() < 0:
            raise ValueError(f"covariances_{side} must be 0 or more, got {spreads.min()}.")
        return w, centres, np.broadcast_to(np.sqrt(spreads).reshape(k, -1), (k, d))
    values, vectors = np.linalg.eigh(spreads)
    slack = _SLACK * abs(values[:, -1])
    if (values[:, 0] < -slack).any() or (abs(spreads - spreads.mT).max(axis=(1, 2)) > slack).any():
        raise ValueError(f"covariances_{side} must be symmetric and positive semi-definite.")
    return w, centres, vectors * np.sqrt(values.clip(0))[:, None, :] @ vectors.mT
