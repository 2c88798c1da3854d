"""Mixtures on the sphere: of directions (Banerjee et al. 2005) and of axes (Sra and Karp 2013).

Either density is ``exp(-rate * s)`` for a gap s from 0 to 1 between a row and the centre.
"""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._linalg import as_columns, matrix_product
from arrstats._primitives._loops import take_rows
from arrstats._primitives._special import constant
from arrstats.cluster._domains import DIRECTIONS
from arrstats.cluster._geometry import EUCLID, directions_of
from arrstats.cluster._heads._base import Options
from arrstats.cluster._heads._covariances import spreads_under
from arrstats.cluster._heads._gaussian import lloyd_starts
from arrstats.cluster._heads._gaussian_diagonal import Diagonal, shifts_and_variances
from arrstats.cluster._heads._kmeans import Directions
from arrstats.cluster._heads._mixture import (
    RESTARTS,
    Density,
    Mixture,
    even,
    fit_from,
    mixture_head,
)
from arrstats.cluster._heads._tilted_beta import rate_for, tilted_beta
from arrstats.cluster._lloyd import seeded
from arrstats.cluster._summary import Summary, as_rows


class _OnSphere(NamedTuple):
    proportions: Array
    centres: Array
    concentrations: Array
    row_weight: Array
    typical_gap: Array
    """A component counts one row more, at this gap, so that it cannot shrink onto a point."""


class OnSphere(_OnSphere, Mixture):
    shared = "row_weight", "typical_gap"

    @staticmethod
    def axes() -> tuple[str, ...]:
        return "k", "kp", "k", "", ""

    def size(self) -> int:
        k, p = self.centres.shape
        return int(k * (p + 1) - 1)

    def around(self, centres: Array) -> Self:
        sharp = namespace(centres).ones_like(centres[..., 0]) * 1e3 / self.typical_gap
        return self._replace(
            proportions=even(centres), centres=directions_of(centres), concentrations=sharp
        )

    @property
    def half(self) -> float:
        """Of the sphere's dimensions."""
        return float(self.centres.shape[-1] - 1) / 2

    def biases(self, integrals: Array) -> Array:
        """Log-proportions less log-normalisers, from integrals over the angle to the centre."""
        equator = math.log(2) + self.half * math.log(math.pi) - math.lgamma(self.half)
        return namespace(integrals).log(self.proportions) - integrals - equator

    def smoothed(self, gaps: Array, sizes: Array) -> Array:
        return (gaps * sizes + self.typical_gap * self.row_weight) / (sizes + self.row_weight)


class VonMisesFisher(OnSphere, Diagonal):
    """The gap is a quarter of the squared distance. So this is a round Gaussian, on the sphere."""

    def quadratic(self) -> Arrays:
        xp, kappa = namespace(self.centres), self.concentrations
        integrals = tilted_beta(self.half, self.half, 2 * kappa)[0] + (
            2 * self.half - 1
        ) * math.log(2)
        return kappa[..., None] * xp.ones_like(self.centres), -2 * self.biases(integrals)

    def maximised(self, sizes: Array, *sums: Array) -> Self:
        xp, (shifts, variances) = namespace(sizes), shifts_and_variances(sizes, *sums)
        means = self.centres + shifts
        # The variance is 1 less the squared length of the mean, without the cancellation.
        gaps = 0.5 * xp.sum(variances, axis=-1) / (1 + xp.linalg.vector_norm(means, axis=-1))
        rates = rate_for(self.half, self.half, self.smoothed(gaps, sizes))
        return self._replace(centres=directions_of(means), concentrations=0.5 * rates)


class Watson(OnSphere):
    """The gap is the squared sine, or for a girdle, whose concentration is negative, the cosine."""

    starts_from_kmeans, slanted = False, True

    def density(self) -> Density:
        xp, kappa = namespace(self.centres), self.concentrations
        a = xp.where(kappa < 0, 0.5, xp.full_like(kappa, self.half))
        biases = self.biases(tilted_beta(a, self.half + 0.5 - a, xp.abs(kappa))[0])

        def of_rows(values: Array, leaves: Summary | None) -> tuple[Array, Any]:
            squares = matrix_product((self.centres, values.T)) ** 2
            if leaves is not None:
                spreads, pool = spreads_under(
                    self.centres[..., None] * self.centres[..., None, :], leaves
                )
                squares = squares + spreads

            def sums_for(shares: Array, weights: Array) -> Arrays:
                shares = shares * weights
                products = matrix_product((as_columns(values) * shares[..., None, :], values))
                return xp.sum(shares, axis=-1), products if leaves is None else products + pool(
                    shares
                )

            gaps = xp.where(kappa[..., None] < 0, squares, 1 - squares)
            return biases[..., None] - xp.abs(kappa)[..., None] * gaps, sums_for

        return of_rows

    def maximised(self, sizes: Array, *sums: Array) -> Self:
        xp = namespace(sizes)
        values, vectors = xp.linalg.eigh(sums[0] / sizes[..., None, None])
        values = xp.clip(values, 0, None)

        def likeliest(a: float, b: float, gaps: Array) -> Arrays:
            rates = rate_for(a, b, gaps)
            return rates, -rates * gaps - tilted_beta(a, b, rates)[0]

        pole = likeliest(self.half, 0.5, self.smoothed(xp.sum(values[..., :-1], axis=-1), sizes))
        # Few rows always lie on some girdle, so the extra row lies anywhere.
        least = (values[..., 0] * sizes + self.row_weight / values.shape[-1]) / (
            sizes + self.row_weight
        )
        girdle = likeliest(0.5, self.half, least)
        polar = (pole[1] >= girdle[1]) | (values.shape[-1] == 2)  # on a circle the two are one
        return self._replace(
            centres=xp.where(polar[..., None], vectors[..., -1], vectors[..., 0]),
            concentrations=xp.where(polar, pole[0], -girdle[0]),
        )


def _fit(
    kind: type[OnSphere], leaves: Summary, centres: Array, gaps: Array, options: Options
) -> Arrays:
    xp = namespace(centres)
    typical = xp.vecdot(gaps, leaves.weights) / xp.sum(leaves.weights)
    typical = xp.clip(typical, 16 * xp.finfo(typical.dtype).eps, None)
    start = kind(centres, centres, centres, constant(options.row_weight, centres), typical)
    return fit_from(start.around(centres), leaves, options)


def _fit_directions(kind: type[OnSphere], leaves: Summary, k: int, options: Options) -> Arrays:
    centres, best = lloyd_starts(leaves, k, options, Directions.geometry)
    gaps = 0.25 * (EUCLID.cheapest(as_rows(leaves), best)[0] + leaves.radii**2)
    return _fit(kind, leaves, centres, gaps, options)


def _fit_axes(kind: type[OnSphere], leaves: Summary, k: int, options: Options) -> Arrays:
    xp, axes = namespace(leaves.weights), directions_of(leaves.offsets)

    def sines(some: Array, others: Array) -> Array:
        return xp.clip(1 - matrix_product((some, others.T)) ** 2, 0, None)

    weights = xp.broadcast_to(leaves.weights, (options.n_init or RESTARTS, axes.shape[0]))
    centres = take_rows(
        axes, seeded(axes, weights, k, np.random.default_rng(options.seed), None, sines)
    )
    return _fit(
        kind, leaves, centres, xp.min(sines(centres[0, ...], leaves.offsets), axis=0), options
    )


VMF = mixture_head(_fit_directions, VonMisesFisher, domain=DIRECTIONS)
WATSON = mixture_head(_fit_axes, Watson, domain=DIRECTIONS)
