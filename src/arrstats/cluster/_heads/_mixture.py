"""Expectation maximisation, with one responsibility for each leaf. Arrays lead with restarts.

That bounds the rows' likelihood from below, as a leaf's scatter enters through its trace.
"""

from math import inf
from typing import Any, NamedTuple

from array_api_compat import device

from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._loops import repeat_until, take_rows
from arrstats._primitives._pooling import SQUARES, pooled
from arrstats._primitives._routing import Rows, cheapest
from arrstats.cluster._heads._base import Options, least_gain
from arrstats.cluster._heads._kmeans import polished, restarted, settled
from arrstats.cluster._lloyd import as_centres
from arrstats.cluster._summary import Summary, as_rows, diagonals

_RESTARTS, _LLOYD_SWEEPS, _FIRST_STEPS = 4, 20, 12
_LEAST_FLOOR, _GREATEST_FLOOR = 1e-6, 0.5  # of the variance within clusters


class Parameters(NamedTuple):
    proportions: Array
    centres: Array
    covariances: Array
    floor: Array
    """By feature. It is added to every component's variances."""


class Mixture(Parameters):
    """A subclass supplies the density: the rest of `Refinable`, `leaf_logits` and the next two."""

    def moments(self, rows: Rows, leaves: Summary | None) -> Arrays:
        """By component: weight, sums of deviations and of squares. Then the log-likelihood."""
        raise NotImplementedError

    @staticmethod
    def from_variances(variances: Array) -> Array:
        raise NotImplementedError

    def score(self, rows: Rows) -> Array:
        return self.sweep(rows)[1]

    def sweep(self, rows: Rows) -> tuple[Any, Array]:
        better, likelihood = self.each(lambda a: a[None, ...]).step(rows, None)
        return better.each(lambda a: a[0, ...]), likelihood[0]

    def around(self, centres: Array) -> Any:
        """Variances this small make the first responsibilities those of k-means."""
        xp = namespace(centres)
        narrow = self.from_variances(xp.full_like(centres, 1e-3) * xp.mean(self.floor))
        return type(self)(
            xp.full_like(centres[..., 0], 1 / centres.shape[-2]), centres, narrow, self.floor
        )

    def each(self, function: Any) -> Any:
        proportions, centres, covariances = map(function, self[:3])
        return type(self)(proportions, centres, covariances, self.floor)

    def step(self, rows: Rows, leaves: Summary | None) -> tuple[Any, Array]:
        """The next mixtures, and these ones' log-likelihoods for each unit of weight."""
        xp, (sizes, sums, squares, likelihood) = namespace(self.centres), self.moments(rows, leaves)
        total, divisors = xp.sum(sizes, axis=1), xp.where(sizes > 0, sizes, 1.0)[..., None]
        shifts = sums / divisors
        if squares.ndim == 3:
            scatter = xp.clip(squares - sums * shifts, 0, None)
        else:
            scatter = squares - sums[..., None] * shifts[..., None, :]
        covariances = scatter / xp.reshape(divisors, sizes.shape + (1,) * (squares.ndim - 2))
        covariances = covariances + self.from_variances(self.floor)
        better = type(self)(sizes / total[:, None], self.centres + shifts, covariances, self.floor)
        return better, likelihood / total


def fit_mixture(kind: type[Mixture], leaves: Summary, k: int, options: Options) -> Arrays:
    """Half of the starts are seeded sharply, which finds small clusters beside large ones."""
    xp, rows, restarts = namespace(leaves.weights), as_rows(leaves), options.n_init or _RESTARTS
    sharp = xp.arange(2 * restarts, device=device(leaves.weights)) >= 2 * restarts - restarts // 2
    spread = xp.mean(leaves.offsets**2)
    sharpness = xp.where(sharp & (spread > 0), 1e3 / spread, 0.0)
    centres, inertia, _ = restarted(leaves, k, options, 2 * restarts, sharpness)
    within = _within(leaves, take_rows(centres, xp.argmin(inertia, keepdims=True))[0, ...])
    centres = take_rows(centres, xp.argsort(xp.where(sharp, -1.0, inertia))[:restarts])
    sweeps = min(_LLOYD_SWEEPS, options.max_iter)
    centres, inertia, _ = settled(leaves, centres, sweeps)
    # EM rarely leaves a local optimum, so the last start becomes the best that k-means can find.
    centres = xp.concat([centres[:-1, ...], polished(leaves, centres, inertia, sweeps)[0]])
    # A feature that seldom varies must not make its rare values look impossible.
    scale = xp.maximum(within, xp.sort(within)[(within.shape[0] - 1) // 2])
    doubt = k * within.shape[0] * options.row_weight / xp.sum(leaves.weights)
    floor = scale * xp.clip(doubt, _LEAST_FLOOR, _GREATEST_FLOOR)
    mixtures = kind(centres, centres, centres, floor).around(centres)

    tolerance = least_gain(
        mixtures.each(lambda a: a[0, ...]), xp.sum(leaves.weights) / options.row_weight
    )

    def improved(mixtures: Any, limit: int) -> Arrays:
        def step(state: Arrays) -> tuple[Arrays, Array]:
            better, likelihood = state[1].step(rows, leaves)
            return (likelihood, better, state[2] + 1), xp.all(likelihood - state[0] < tolerance)

        start = xp.full_like(mixtures.proportions[:, 0], -inf)
        return tuple(
            repeat_until((start, mixtures, xp.zeros_like(start[0], dtype=xp.int32)), step, limit)
        )

    likelihoods, mixtures, first = improved(mixtures, min(_FIRST_STEPS, options.max_iter))
    best = xp.argmax(likelihoods, keepdims=True)
    mixtures, steps = mixtures.each(lambda a: take_rows(a, best)), 0
    if options.max_iter > _FIRST_STEPS:
        likelihoods, mixtures, steps = improved(mixtures, options.max_iter - _FIRST_STEPS)
    return (
        mixtures.each(lambda a: a[0, ...]),
        xp.max(likelihoods) * xp.sum(leaves.weights),
        first + steps,
    )


def _within(leaves: Summary, centres: Array) -> Array:
    """Each feature's variance within clusters. It is positive, and scales with the data."""
    xp, rows = namespace(centres), as_rows(leaves)
    squares = pooled(rows, cheapest(rows, as_centres(centres))[1], centres, SQUARES)[2]
    within = (xp.sum(squares, axis=0) + xp.sum(diagonals(leaves), axis=0)) / xp.sum(leaves.weights)
    scale = xp.where(xp.any(within > 0), xp.mean(within), xp.mean(centres**2))
    return xp.where(within > 1e-12 * scale, within, xp.where(scale > 0, scale, 1.0))
