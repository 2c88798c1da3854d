"""Gaussian mixtures with covariances ``loadings.T @ loadings + diag(noise)``, never formed.

The noise is by feature in factor analysis (Ghahramani and Hinton 1996), and one number in
probabilistic PCA (Tipping and Bishop 1999). In units of the noise, the best loadings are the top
eigenvectors of a component's covariance T. A step sees T only through its products with the present
directions, and takes the eigenvectors of the Nyström approximation that those give.
"""

import math
from typing import Any, NamedTuple, Self

import numpy as np
from array_api_compat import device

from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._linalg import as_columns, matrix_product
from arrstats._primitives._special import constant
from arrstats.cluster._heads._base import Options
from arrstats.cluster._heads._covariances import has_matrices, off_diagonal_times, variances_of
from arrstats.cluster._heads._gaussian import narrow, starts_and_floor
from arrstats.cluster._heads._gaussian_diagonal import shifts_and_variances
from arrstats.cluster._heads._mixture import Density, Mixture, even, fit_from, mixture_head
from arrstats.cluster._summary import Summary

_BROAD = 10  # times the variance of all leaves


class _Factors(NamedTuple):
    proportions: Array
    centres: Array
    noise: Array
    loadings: Array
    floor: Array


class FactorMixture(_Factors, Mixture):
    shared, slanted, isotropic = ("floor",), True, False

    @staticmethod
    def axes() -> tuple[str, ...]:
        return "k", "kp", "kp", "kqp", "p"

    def size(self) -> int:
        k, q, p = self.loadings.shape
        return int(k * (1 + p + q * p - q * (q - 1) // 2 + (1 if self.isotropic else p)) - 1)

    def around(self, centres: Array) -> Self:
        xp, noise = namespace(centres), narrow(centres, self.floor)
        arbitrary = constant(
            np.random.default_rng(0).normal(size=self.loadings.shape[-2:]), centres
        )
        loadings = 1e-3 * arbitrary * xp.sqrt(noise)[..., None, :]
        return type(self)(even(centres), centres, noise, loadings, self.floor)

    def density(self) -> Density:
        xp, (probes, strengths) = namespace(self.centres), self._probes()
        volumes = xp.sum(xp.log(math.tau * self.noise), axis=-1) + xp.sum(
            xp.log1p(strengths), axis=-1
        )
        biases, explained = xp.log(self.proportions) - 0.5 * volumes, strengths / (1 + strengths)

        def of_rows(values: Array, leaves: Summary | None) -> tuple[Array, Any]:
            deviations = as_columns(values) - self.centres[..., None]
            squares, scores = deviations**2, matrix_product((probes, deviations))
            along = scores**2
            if leaves is not None:
                variances = variances_of(leaves)
                squares, along = (
                    squares + variances.T,
                    along + matrix_product((probes**2, variances.T)),
                )
                if has_matrices(leaves):
                    crossed = off_diagonal_times(probes, leaves)
                    along = along + xp.sum(probes[..., None] * crossed, axis=-2)
            distances = matrix_product((1 / self.noise[..., None, :], squares))
            distances = (distances - matrix_product((explained[..., None, :], along)))[..., 0, :]

            def sums_for(shares: Array, weights: Array) -> Arrays:
                shares = shares * weights
                products = matrix_product((scores * shares[..., None, :], deviations.mT))
                if leaves is not None:
                    products = products + probes * matrix_product((shares, variances))[..., None, :]
                    if has_matrices(leaves):
                        products = products + xp.vecdot(crossed, shares[..., None, None, :])
                sums = (
                    matrix_product((v, shares[..., None]))[..., 0] for v in (deviations, squares)
                )
                return xp.sum(shares, axis=-1), *sums, products

            return biases[..., None] - 0.5 * distances, sums_for

        return of_rows

    def maximised(self, sizes: Array, *sums: Array) -> Self:
        xp, probes, (q, p) = namespace(sizes), self._probes()[0], self.loadings.shape[-2:]
        shifts, variances = shifts_and_variances(sizes, sums[0], sums[1])
        variances, scales = variances + self.floor, xp.sqrt(self.noise)[..., None, :]
        products = sums[2] / sizes[..., None, None] + probes * self.floor
        products = products - matrix_product((probes, shifts[..., None])) * shifts[..., None, :]
        values, vectors = xp.linalg.eigh(matrix_product((products, probes.mT)))
        # After a far shift, rounding can leave no value positive, though the floor bounds them all.
        rounding = 16 * xp.finfo(sizes.dtype).eps * xp.sum(xp.abs(values), axis=-1, keepdims=True)
        least = xp.min(self.floor / self.noise, axis=-1, keepdims=True)
        values = xp.maximum(values, xp.maximum(rounding, least))
        factor = matrix_product((vectors.mT, products / scales)) / xp.sqrt(values)[..., None]
        _, lengths, directions = xp.linalg.svd(factor, full_matrices=False)
        level = xp.ones_like(sizes)[..., None]
        if self.isotropic:
            rest = xp.sum(variances / self.noise, axis=-1) - xp.sum(lengths**2, axis=-1)
            level = xp.maximum(rest[..., None] / (p - q), xp.min(self.floor) / self.noise[..., :1])
        # A direction that explains nothing keeps a trace, so that it can turn and grow.
        strengths = xp.maximum(lengths**2 - level, 1e-6 * level)
        loadings = xp.sqrt(strengths)[..., None] * directions * scales
        noise = xp.maximum(variances - xp.sum(loadings**2, axis=-2), self.floor)
        return self._replace(
            centres=self.centres + shifts,
            noise=level * self.noise if self.isotropic else noise,
            loadings=loadings,
        )

    def _probes(self) -> Arrays:
        """What takes a deviation to the loadings' principal axes, and their signal to noise."""
        xp = namespace(self.centres)
        scales = xp.sqrt(self.noise)[..., None, :]
        _, lengths, directions = xp.linalg.svd(self.loadings / scales, full_matrices=False)
        return directions / scales, lengths**2


class PcaMixture(FactorMixture):
    isotropic = True


def _fit(kind: type[FactorMixture], leaves: Summary, k: int, options: Options) -> Arrays:
    centres, floor = starts_and_floor(leaves, k, options)
    xp, p = namespace(centres), centres.shape[-1]
    loadings = xp.broadcast_to(floor, (min(options.rank, p - 1), p))
    start = kind(centres, centres, centres, loadings, floor).around(centres)
    # Subspaces may cross where k-means would cut them. So some starts begin as one broad cloud.
    broad = xp.arange(centres.shape[0], device=device(centres)) < centres.shape[0] // 2
    spread = xp.var(leaves.offsets, axis=0) + floor
    start = start._replace(
        noise=xp.where(
            broad[:, None, None],
            (xp.mean(spread) if kind.isotropic else spread) * _BROAD,
            start.noise,
        )
    )
    return fit_from(start, leaves, options)


MFA, MPPCA = mixture_head(_fit, FactorMixture), mixture_head(_fit, PcaMixture)
