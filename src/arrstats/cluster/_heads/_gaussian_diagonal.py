"""Gaussian mixtures with diagonal covariances."""

import functools
import math

from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._formulas._metrics import SQEUCLIDEAN
from arrstats._primitives._linalg import matrix_product
from arrstats._primitives._mixtures import mixture_moments
from arrstats._primitives._routing import Rows, Targets, cheapest
from arrstats.cluster._heads._base import Head
from arrstats.cluster._heads._mixture import Mixture, fit_mixture
from arrstats.cluster._heads._selection import by_bic
from arrstats.cluster._summary import Summary, as_rows, diagonals


class DiagonalMixture(Mixture):
    @staticmethod
    def axes() -> tuple[str, ...]:
        return "k", "kp", "kp", "p"

    @staticmethod
    def from_variances(variances: Array) -> Array:
        return variances

    def size(self) -> int:
        k, p = self.centres.shape
        return int(k * (2 * p + 1) - 1)

    def label(self, rows: Rows) -> Array:
        ones = namespace(self.centres).ones_like(self.proportions)
        return cheapest(
            rows, Targets(self.centres, ones, self._biases(), SQEUCLIDEAN, 1 / self.covariances)
        )[1]

    def logits(self, rows: Rows) -> Array:
        xp, values = namespace(self.centres), rows.values()
        squares = xp.vecdot(
            (values - self.centres[:, None, :]) ** 2, 1 / self.covariances[:, None, :]
        )
        return -0.5 * (squares + self._biases()[:, None])

    def leaf_logits(self, leaves: Summary) -> Array:
        spreads = matrix_product((1 / self.covariances, diagonals(leaves).T)) / leaves.weights
        return self.logits(as_rows(leaves)) - 0.5 * spreads

    def moments(self, rows: Rows, leaves: Summary | None) -> Arrays:
        xp, p = namespace(self.centres), self.centres.shape[-1]
        variances = () if leaves is None else (diagonals(leaves) / leaves.weights[:, None],)
        arrays = *rows, self.centres, 1 / self.covariances, self._biases(), *variances
        sums = mixture_moments(arrays, self.centres.dtype)
        return sums[..., -2], sums[..., :p], sums[..., p:-2], xp.sum(sums[..., -1], axis=1)

    def _biases(self) -> Array:
        xp = namespace(self.centres)
        return xp.sum(xp.log(math.tau * self.covariances), axis=-1) - 2 * xp.log(self.proportions)


HEAD = Head(by_bic(functools.partial(fit_mixture, DiagonalMixture)), DiagonalMixture)
