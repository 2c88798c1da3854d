"""Gaussian mixtures with full covariances."""

import math
from typing import Any, Self

from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._linalg import as_columns, matrix_product
from arrstats.cluster._heads._covariances import as_diagonal, spreads_under
from arrstats.cluster._heads._gaussian import Gaussian, fit_gaussians
from arrstats.cluster._heads._mixture import Density, Mixture, mixture_head
from arrstats.cluster._summary import Summary


class Full(Mixture):
    """The sums are of deviations and of their outer products."""

    proportions: Array
    covariances: Array
    slanted = True

    def density(self) -> Density:
        xp, p = namespace(self.centres), self.centres.shape[-1]
        # In float32 the floor may be lost in rounding.
        ridge = 4 * p * xp.finfo(self.centres.dtype).eps * xp.linalg.diagonal(self.covariances)
        factor = xp.linalg.cholesky(self.covariances + as_diagonal(ridge))
        volumes = xp.sum(xp.log(xp.linalg.diagonal(factor)), axis=-1) + 0.5 * p * math.log(math.tau)
        whitening, biases = xp.linalg.inv(factor), xp.log(self.proportions) - volumes
        precisions = matrix_product((whitening.mT, whitening))

        def of_rows(values: Array, leaves: Summary | None) -> tuple[Array, Any]:
            deviations = as_columns(values) - self.centres[..., None]
            squares = xp.sum(matrix_product((whitening, deviations)) ** 2, axis=-2)
            if leaves is not None:
                spreads, pool = spreads_under(precisions, leaves)
                squares = squares + spreads

            def sums_for(shares: Array, weights: Array) -> Arrays:
                shares = shares * weights
                weighted = deviations * shares[..., None, :]
                products = matrix_product((weighted, deviations.mT))
                products = products if leaves is None else products + pool(shares)
                return xp.sum(shares, axis=-1), xp.sum(weighted, axis=-1), products

            return biases[..., None] - 0.5 * squares, sums_for

        return of_rows


class FullMixture(Gaussian, Full):
    from_variances = staticmethod(as_diagonal)

    @staticmethod
    def axes() -> tuple[str, ...]:
        return "k", "kp", "kpp", "p"

    def size(self) -> int:
        k, p = self.centres.shape
        return int(k * (p * (p + 3) // 2 + 1) - 1)

    def maximised(self, sizes: Array, *sums: Array) -> Self:
        shifts = sums[0] / sizes[..., None]
        scatter = sums[1] - sums[0][..., None] * shifts[..., None, :]
        covariances = scatter / sizes[..., None, None] + as_diagonal(self.floor)
        return self._replace(centres=self.centres + shifts, covariances=covariances)


HEAD = mixture_head(fit_gaussians, FullMixture)
