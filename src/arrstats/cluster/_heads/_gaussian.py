"""What Gaussian mixtures share: starts from k-means, and a floor for the variances."""

from typing import Any, NamedTuple

from array_api_compat import device

from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._loops import take_rows
from arrstats._primitives._pooling import SQUARES, pooled
from arrstats._primitives._routing import cheapest
from arrstats.cluster._geometry import EUCLID, Geometry, as_centres
from arrstats.cluster._heads._base import Options
from arrstats.cluster._heads._kmeans import polished, restarted, settled
from arrstats.cluster._heads._mixture import RESTARTS, Mixture, even, fit_from
from arrstats.cluster._summary import Summary, as_rows, diagonals

_LLOYD_SWEEPS = 20
_LEAST_FLOOR, _GREATEST_FLOOR = 1e-6, 0.5  # of the variance within clusters


class Parameters(NamedTuple):
    proportions: Array
    centres: Array
    covariances: Array
    floor: Array
    """By feature. It is added to every component's variances."""


class Gaussian(Parameters, Mixture):
    shared = ("floor",)

    @staticmethod
    def from_variances(variances: Array) -> Array:
        raise NotImplementedError

    def around(self, centres: Array) -> Any:
        covariances = self.from_variances(narrow(centres, self.floor))
        return type(self)(even(centres), centres, covariances, self.floor)


def narrow(centres: Array, floor: Array) -> Array:
    """Variances so small that the first responsibilities are those of k-means."""
    xp = namespace(centres)
    return xp.full_like(centres, 1e-3) * xp.mean(floor)


def fit_gaussians(kind: type[Gaussian], leaves: Summary, k: int, options: Options) -> Arrays:
    centres, floor = starts_and_floor(leaves, k, options)
    return fit_from(kind(centres, centres, centres, floor).around(centres), leaves, options)


def starts_and_floor(leaves: Summary, k: int, options: Options) -> Arrays:
    centres, best = lloyd_starts(leaves, k, options, EUCLID)
    xp, within = namespace(centres), _within(leaves, best)
    # A feature that seldom varies must not make its rare values look impossible.
    scale = xp.maximum(within, xp.sort(within)[(within.shape[0] - 1) // 2])
    doubt = k * within.shape[0] * options.row_weight / xp.sum(leaves.weights)
    return centres, scale * xp.clip(doubt, _LEAST_FLOOR, _GREATEST_FLOOR)


def lloyd_starts(leaves: Summary, k: int, options: Options, geometry: Geometry) -> Arrays:
    """Centres for each restart, and those of the least inertia after a few sweeps.

    Half of the starts are seeded sharply, which finds small clusters beside large ones.
    """
    xp, restarts = namespace(leaves.weights), options.n_init or RESTARTS
    sharp = xp.arange(2 * restarts, device=device(leaves.weights)) >= 2 * restarts - restarts // 2
    spread = xp.mean(leaves.offsets**2)
    sharpness = xp.where(sharp & (spread > 0), 1e3 / spread, 0.0)
    centres, inertia, _ = restarted(leaves, k, options, 2 * restarts, geometry, sharpness)
    best = take_rows(centres, xp.argmin(inertia, keepdims=True))[0, ...]
    centres = take_rows(centres, xp.argsort(xp.where(sharp, -1.0, inertia))[:restarts])
    sweeps = min(_LLOYD_SWEEPS, options.max_iter)
    centres, inertia, _ = settled(leaves, centres, sweeps, geometry)
    # EM rarely leaves a local optimum, so the last start becomes the best that k-means can find.
    return xp.concat(
        [centres[:-1, ...], polished(leaves, centres, inertia, sweeps, geometry)[0]]
    ), best


def _within(leaves: Summary, centres: Array) -> Array:
    """Each feature's variance within clusters. It is positive, and scales with the data."""
    xp, rows = namespace(centres), as_rows(leaves)
    squares = pooled(rows, cheapest(rows, as_centres(centres))[1], centres, SQUARES)[2]
    within = (xp.sum(squares, axis=0) + xp.sum(diagonals(leaves), axis=0)) / xp.sum(leaves.weights)
    scale = xp.where(xp.any(within > 0), xp.mean(within), xp.mean(centres**2))
    return xp.where(within > 1e-12 * scale, within, xp.where(scale > 0, scale, 1.0))
