"""Distances under the minimum covariance determinant (Rousseeuw and Van Driessen 1999).

Many starts are concentrated together on a sample, the best few to the end, and the best of those
on all rows. Rows are held as columns here, so that arrays are long on their last axis.
"""

import functools
from math import inf, nan

import numpy as np
from array_api_compat import device
from scipy.special import chdtr, chdtri

from arrstats._core._arrays import as_wide
from arrstats._core._checks import as_integer, as_real
from arrstats._core._libraries import is_traced, namespace
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._formulas._guards import greatest, least
from arrstats._primitives._formulas._outliers import from_median
from arrstats._primitives._linalg import as_columns, covariance_of, matrix_product, try_whitener
from arrstats._primitives._loops import repeat_until
from arrstats._primitives._mad import as_factors, median_and_limit
from arrstats._primitives._selection import select_pair
from arrstats.outliers._scoring import as_request, real_rows

_MOST_STEPS = 30
_KEPT = 0.975  # of normal rows, in reweighting
_SHARES = 4096  # steps from a half to all, in the table of consistency factors


@supports(kernel=select_pair, grad=False)
def elliptic_envelope(
    x: ArrayLike,
    *,
    support_fraction: float = 0.5,
    seed: int = 0,
    groups: ArrayLike | None = None,
    normalize: bool = False,
    n_clusters: int | None = None,
) -> Array:
    """The squared Mahalanobis distance under a mean and covariance that outliers cannot move.

    Those are the reweighted minimum covariance determinant's. For normal rows the scores follow a
    chi-squared distribution with p degrees of freedom.

    Parameters
    ----------
    support_fraction : float, default: 0.5
        The share of rows, from 0.5 to 1, that the estimate starts from; at least (n + p + 1) / 2
        of them. If that many lie on one hyperplane, the covariance is singular, which is an error.
    seed : int, default: 0
        Fixes the starts of the search.
    x, groups, normalize, n_clusters
        See `arrstats.outliers`.

    Examples
    --------
    >>> outliers.elliptic_envelope([1, 2, 3, 4, 20]).round(1).tolist()
    [1.5, 0.2, 0.2, 1.5, 208.5]
    """
    request = as_request(x, groups, normalize, n_clusters)
    fraction = as_real(support_fraction, "support_fraction", 0.5, 1)
    scores = request.score(_robust_distances, fraction, as_integer(seed, "seed", 0))
    xp = namespace(scores)
    if not is_traced(scores):
        failed = xp.isnan(scores) & real_rows(request.x)[0]
        failed = failed if request.codes is None else failed & (request.codes >= 0)
        if xp.any(failed):
            where = (
                "" if groups is None else f" of the group of row {int(xp.nonzero(failed)[0][0])}"
            )
            raise ValueError(
                f"The robust covariance{where} is singular: there are no more rows than the "
                f"{request.x.shape[1]} features, or in most rows a feature is constant or a "
                "combination of others. Drop that feature, or raise support_fraction."
            )
    return scores


def _robust_distances(rows: Array, fraction: float, seed: int) -> Array:
    xp, (n, p) = namespace(rows), rows.shape
    rows, (real, count) = as_wide(rows), real_rows(rows)
    if n <= p:
        return nan * rows[:, 0]
    sample_draws, start_draws = np.random.default_rng(seed).spawn(2)
    sample = _sample(rows, count, min(n, max(1500, 5 * p)), sample_draws)
    median, _, scale = median_and_limit(sample.T, as_factors(1, "normal"))

    def standardised(rows: Array) -> Array:
        columns = from_median(as_columns(rows), median) / xp.where(scale > 0, scale, 1.0)
        return xp.where(xp.isnan(columns), 0.0, columns)

    def support(count: Array) -> Array:
        count = xp.astype(count, rows.dtype)
        return least(
            xp, greatest(xp, xp.floor(fraction * count), xp.ceil((count + p + 1) / 2)), count
        )

    columns, (sampled, size) = standardised(rows), real_rows(sample)
    fit = _search(_clipped(standardised(sample)), sampled, support(size), start_draws)
    if sample.shape[0] < n:
        fit = _concentrate(_clipped(columns), real, support(count), fit, _MOST_STEPS)

    def distances_by(weights: Array) -> Arrays:
        mean, covariance = covariance_of(_clipped(columns), weights)
        regular, whitener = try_whitener(covariance)
        return regular, _squares(columns, mean, whitener.T)

    nearest = _nearest(xp.where(real, _squares(columns, *fit[1:]), inf), support(count))
    regular, distances = distances_by(nearest[0, :])
    limit, factors = _normal_constants(p)
    table = xp.asarray(factors, dtype=rows.dtype, device=device(rows))
    raw_factor = _interpolate(table, support(count) / xp.astype(count, rows.dtype))
    still_regular, distances = distances_by(
        xp.astype(real & (distances < limit * raw_factor), rows.dtype)
    )
    scores = distances / float(_consistency(p, np.float64(_KEPT)))
    return xp.where(regular & still_regular & (count > p), scores, nan)


def _sample(rows: Array, count: Array, size: int, rng: np.random.Generator) -> Array:
    """A random row from each of `size` stretches of the real ones."""
    xp = namespace(rows)
    if size == rows.shape[0]:
        return rows
    draws = xp.asarray(rng.random(size), dtype=rows.dtype, device=device(rows))
    place = xp.arange(size + 1, dtype=rows.dtype, device=device(rows))
    ends = xp.floor(place * greatest(xp, xp.astype(count, rows.dtype) / size, 1.0))
    index = xp.astype(ends[:-1] + xp.floor(draws * (ends[1:] - ends[:-1])), xp.int32)
    return xp.take(rows, xp.where(index < rows.shape[0], index, 0), axis=0)


def _search(columns: Array, real: Array, size: Array, rng: np.random.Generator) -> Arrays:
    """Start from the rows around the median, from those around single rows, and from p + 1 rows.

    With many features, p + 1 random rows are almost never free of outliers, so there are fewer.
    """
    xp, (p, n) = namespace(columns), columns.shape
    starts = min(max(1024 // p, 8), 96)
    keys = xp.asarray(rng.random((n, starts)).T, dtype=columns.dtype, device=device(columns))
    keys, balls = xp.where(real, keys, inf), max(starts // 4, 6)
    centres = xp.take(columns, xp.argmin(keys[1:balls, :], axis=1), axis=1)
    centres = xp.concat([xp.zeros_like(centres[:, :1]), centres], axis=1).T[..., None]
    around = _nearest(xp.where(real, xp.sum((columns - centres) ** 2, axis=1), inf), size)
    few = _nearest(keys[balls:, :], least(xp, size, p + 1.0))
    fits = _fit(columns, xp.concat([around, few]))
    fits = inf + xp.zeros_like(fits[0]), *fits[1:]  # those of few rows cannot be compared
    for steps, kept in (2, max(starts // 8, 2)), (_MOST_STEPS, 1):
        fits = _concentrate(columns, real, size, fits, steps)
        fits = tuple(xp.take(part, xp.argsort(fits[0])[:kept], axis=0) for part in fits)
    return inf + xp.zeros_like(fits[0]), *fits[1:]


def _concentrate(columns: Array, real: Array, size: Array, fits: Arrays, steps: int) -> Arrays:
    """Fit the `size` nearest rows again, until that lowers no determinant."""
    xp = namespace(columns)

    def step(fits: Arrays) -> tuple[Arrays, Array]:
        better = _fit(columns, _nearest(xp.where(real, _squares(columns, *fits[1:]), inf), size))
        return better, ~xp.any(better[0] < fits[0])

    return tuple(repeat_until(fits, step, steps))


def _fit(columns: Array, weights: Array) -> Arrays:
    """Half the log-determinant, the mean and a whitening matrix, for each row of weights."""
    xp, p = namespace(columns), columns.shape[0]
    mean, covariance = covariance_of(columns, weights)
    eps = xp.finfo(columns.dtype).eps
    ridge = 8 * p * eps * (xp.linalg.diagonal(covariance) + eps)  # a start may be singular
    identity = xp.eye(p, dtype=columns.dtype, device=device(columns))
    factor = xp.linalg.cholesky(covariance + ridge[..., None] * identity)
    return xp.sum(xp.log(xp.linalg.diagonal(factor)), axis=-1), mean, xp.linalg.inv(factor)


def _squares(columns: Array, mean: Array, whitening: Array) -> Array:
    return namespace(columns).sum(matrix_product((whitening, columns - mean)) ** 2, axis=-2)


def _nearest(distances: Array, size: Array) -> Array:
    """Weights of 1 for the `size` least in each row. Those that tie for the last place share it."""
    xp = namespace(distances)
    last = select_pair((distances, xp.broadcast_to(size - 1, (distances.shape[0], 1))))[:, :1]
    less, equal = xp.astype(distances < last, size.dtype), xp.astype(distances == last, size.dtype)
    rest = (size - xp.sum(less, axis=1, keepdims=True)) / xp.sum(equal, axis=1, keepdims=True)
    return less + equal * rest


def _clipped(columns: Array) -> Array:
    """So that a wild row cannot overflow a covariance."""
    xp = namespace(columns)
    limit = float(xp.finfo(columns.dtype).max) ** 0.25
    return xp.clip(columns, -limit, limit)


def _interpolate(table: Array, share: Array) -> Array:
    xp = namespace(table)
    position = (2 * share - 1) * _SHARES
    below = least(xp, greatest(xp, xp.floor(position), 0.0), _SHARES - 1.0)
    low, high = xp.unstack(xp.take(table, xp.astype(xp.stack([below, below + 1]), xp.int32)))
    return low + (position - below) * (high - low)


@functools.cache
def _normal_constants(p: int) -> tuple[float, Array]:
    """The squared distance that reweighting keeps, and `_consistency` from a half to all."""
    return float(chdtri(p, 1 - _KEPT)), _consistency(p, np.linspace(0.5, 1, _SHARES + 1))


def _consistency(p: int, share: Array) -> Array:
    """The factor by which the covariance of the innermost share of normal rows is too small."""
    return share / chdtr(p + 2, chdtri(p, 1 - share))
