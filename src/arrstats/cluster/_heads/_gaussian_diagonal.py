"""Gaussian mixtures with diagonal covariances."""

import math
from typing import Self

from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._formulas._metrics import SQEUCLIDEAN
from arrstats._primitives._linalg import matrix_product
from arrstats._primitives._mixtures import mixture_moments
from arrstats._primitives._routing import Rows, Targets, cheapest, squares_to
from arrstats.cluster._heads._covariances import variances_of
from arrstats.cluster._heads._gaussian import Gaussian, fit_gaussians
from arrstats.cluster._heads._mixture import Mixture, mixture_head
from arrstats.cluster._summary import Summary, as_rows


class Diagonal(Mixture):
    """A log-density of ``-0.5 * (bias + sum(precisions * deviations ** 2))``, which has kernels."""

    def quadratic(self) -> Arrays:
        """The precisions and the biases."""
        raise NotImplementedError

    def label(self, rows: Rows) -> Array:
        precisions, biases = self.quadratic()
        ones = namespace(biases).ones_like(biases)
        return cheapest(rows, Targets(self.centres, ones, biases, SQEUCLIDEAN, precisions))[1]

    def logits(self, rows: Rows) -> Array:
        precisions, biases = self.quadratic()
        return -0.5 * (squares_to(rows, self.centres, precisions) + biases[:, None])

    def leaf_logits(self, leaves: Summary) -> Array:
        spreads = matrix_product((self.quadratic()[0], variances_of(leaves).T))
        return self.logits(as_rows(leaves)) - 0.5 * spreads

    def moments(self, rows: Rows, leaves: Summary | None) -> Arrays:
        """The sums are of deviations and of their squares."""
        xp, p = namespace(self.centres), self.centres.shape[-1]
        variances = () if leaves is None else (variances_of(leaves),)
        sums = mixture_moments(
            (*rows, self.centres, *self.quadratic(), *variances), self.centres.dtype
        )
        return sums[..., -2], sums[..., :p], sums[..., p:-2], xp.sum(sums[..., -1], axis=1)


def shifts_and_variances(sizes: Array, sums: Array, squares: Array) -> Arrays:
    shifts = sums / sizes[..., None]
    return shifts, namespace(sums).clip(squares - sums * shifts, 0, None) / sizes[..., None]


class DiagonalMixture(Gaussian, Diagonal):
    @staticmethod
    def axes() -> tuple[str, ...]:
        return "k", "kp", "kp", "p"

    @staticmethod
    def from_variances(variances: Array) -> Array:
        return variances

    def size(self) -> int:
        k, p = self.centres.shape
        return int(k * (2 * p + 1) - 1)

    def quadratic(self) -> Arrays:
        xp = namespace(self.centres)
        volumes = xp.sum(xp.log(math.tau * self.covariances), axis=-1)
        return 1 / self.covariances, volumes - 2 * xp.log(self.proportions)

    def maximised(self, sizes: Array, *sums: Array) -> Self:
        shifts, variances = shifts_and_variances(sizes, *sums)
        return self._replace(centres=self.centres + shifts, covariances=variances + self.floor)


HEAD = mixture_head(fit_gaussians, DiagonalMixture)
