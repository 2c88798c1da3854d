"""Gaussian mixtures with full covariances."""

import functools
import math

from array_api_compat import device

from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._linalg import as_columns, matrix_product
from arrstats._primitives._loops import block_length, fold_range, map_range
from arrstats._primitives._mixtures import posterior
from arrstats._primitives._routing import Rows
from arrstats.cluster._heads._base import Head
from arrstats.cluster._heads._mixture import Mixture, fit_mixture
from arrstats.cluster._heads._selection import by_bic
from arrstats.cluster._summary import Summary, as_rows, diagonals, taken

_LEAST_BLOCK = 512  # rows


class FullMixture(Mixture):
    @staticmethod
    def axes() -> tuple[str, ...]:
        return "k", "kp", "kpp", "p"

    @staticmethod
    def from_variances(variances: Array) -> Array:
        xp = namespace(variances)
        return variances[..., None] * xp.eye(
            variances.shape[-1], dtype=variances.dtype, device=device(variances)
        )

    def size(self) -> int:
        k, p = self.centres.shape
        return int(k * (p * (p + 3) // 2 + 1) - 1)

    def label(self, rows: Rows) -> Array:
        xp, whitened = namespace(self.centres), self._whitened()

        def of_rows(places: Array) -> Array:
            logits = _logits(self._deviations(rows.take(places)), *whitened)
            return xp.astype(xp.argmax(logits, axis=0), xp.int32)

        return map_range(
            self, of_rows, rows.index.shape[0], math.prod(self.centres.shape), _LEAST_BLOCK
        )

    def logits(self, rows: Rows) -> Array:
        return _logits(self._deviations(rows), *self._whitened())

    def leaf_logits(self, leaves: Summary) -> Array:
        entries, spreads = _covariances(leaves)
        return self.logits(as_rows(leaves)) - 0.5 * matrix_product(
            (_precisions(self._whitened()[0])[..., entries], spreads.T)
        )

    def moments(self, rows: Rows, leaves: Summary | None) -> Arrays:
        xp, (whitening, biases) = namespace(self.centres), self._whitened()
        precisions = _precisions(whitening)

        def add_rows(state: Arrays, places: Array, fresh: Array) -> tuple[Arrays, None]:
            some = rows.take(places)
            weights, deviations = xp.where(fresh, some.weights, 0.0), self._deviations(some)
            logits = _logits(deviations, whitening, biases)
            if leaves is not None:
                entries, spreads = _covariances(taken(leaves, places))
                logits = logits - 0.5 * matrix_product((precisions[..., entries], spreads.T))
            shares, likelihoods = posterior(logits, axis=1)
            shares = shares * weights
            weighted = deviations * shares[:, :, None, :]
            squares = matrix_product((weighted, deviations.mT))
            if leaves is not None:
                own = matrix_product((shares, spreads))
                squares = squares + (
                    self.from_variances(own) if entries.step else xp.reshape(own, squares.shape)
                )
            sums = shares, weighted, likelihoods[:, 0, :] * weights
            sizes, shifts, likelihood = (xp.sum(terms, axis=-1) for terms in sums)
            return tuple(
                a + b for a, b in zip(state, (sizes, shifts, squares, likelihood), strict=True)
            ), None

        start = tuple(map(xp.zeros_like, (*self[:3], self.proportions[:, 0])))
        block = block_length(self.centres, math.prod(self.centres.shape), _LEAST_BLOCK)
        return fold_range(start, add_rows, rows.index.shape[0], block)[0]

    def _deviations(self, rows: Rows) -> Array:
        xp = namespace(self.centres)
        return xp.where(rows.weights > 0, as_columns(rows.values()), 0.0) - self.centres[..., None]

    def _whitened(self) -> Arrays:
        xp, p = namespace(self.centres), self.centres.shape[-1]
        # In float32 the floor may be lost in rounding.
        ridge = 4 * p * xp.finfo(self.centres.dtype).eps * xp.linalg.diagonal(self.covariances)
        factor = xp.linalg.cholesky(self.covariances + self.from_variances(ridge))
        logarithms = xp.sum(xp.log(xp.linalg.diagonal(factor)), axis=-1)
        return xp.linalg.inv(factor), xp.log(self.proportions) - logarithms - 0.5 * p * math.log(
            math.tau
        )


def _logits(deviations: Array, whitening: Array, biases: Array) -> Array:
    squares = namespace(biases).sum(matrix_product((whitening, deviations)) ** 2, axis=-2)
    return biases[..., None] - 0.5 * squares


def _precisions(whitening: Array) -> Array:
    """Each as one row."""
    return namespace(whitening).reshape(
        matrix_product((whitening.mT, whitening)), (*whitening.shape[:-2], -1)
    )


def _covariances(leaves: Summary) -> tuple[slice, Array]:
    """Which entries of a flat matrix the leaves have, and those."""
    xp, (count, p) = namespace(leaves.weights), leaves.offsets.shape
    if leaves.factors is not None:
        matrices = matrix_product((leaves.factors.mT, leaves.factors))
        matrices = matrices + FullMixture.from_variances(
            diagonals(leaves) - xp.linalg.diagonal(matrices)
        )
    elif leaves.scatter.ndim == 3:
        matrices = leaves.scatter
    else:
        return slice(None, None, p + 1), diagonals(leaves) / leaves.weights[:, None]
    return slice(None), xp.reshape(matrices, (count, -1)) / leaves.weights[:, None]


HEAD = Head(by_bic(functools.partial(fit_mixture, FullMixture)), FullMixture)
