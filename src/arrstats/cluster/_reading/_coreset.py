"""The leaves as weighted points, or a sample of them by sensitivity (Feldman and Langberg 2011)."""

import math
from dataclasses import dataclass

import numpy as np

from arrstats._core._arrays import as_wide
from arrstats._core._checks import as_real
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, ArrayLike
from arrstats._primitives._host import to_host
from arrstats._primitives._loops import take_rows
from arrstats.cluster._heads._kmeans import inertia_of, plain_kmeans
from arrstats.cluster._input import as_matrix, beside
from arrstats.cluster._summary import Summary, as_leaves, as_rows, traces

_SWEEPS = 4  # the bound needs only a rough solution


@dataclass(frozen=True, eq=False)
class Coreset:
    """Weighted points that stand for all rows in the cost of k-means."""

    centers: Array
    weights: Array
    radii: Array
    offset: float
    """The rows' scatter within all leaves, which no choice of centres changes."""
    reference_cost: float | None
    """The summary's cost under one k-means solution, if `size` or `k` was given."""
    total_sensitivity: float | None
    n_leaves: int

    @property
    def n_points(self) -> float:
        """The sum of the weights."""
        return float(namespace(self.weights).sum(self.weights))

    def cost(self, centers: ArrayLike) -> float:
        """The points' weighted squared distances to the nearest of these centres, plus `offset`.

        Of all leaves, it exceeds the rows' cost c by 0 to ``4 * sqrt(offset * c) + 4 * offset``.
        """
        centres = as_wide(beside(as_matrix(centers), self.centers))
        if centres.shape[1] != self.centers.shape[1]:
            raise ValueError(
                f"centers must have {self.centers.shape[1]} features, got {centres.shape[1]}."
            )
        if not namespace(centres).all(namespace(centres).isfinite(centres)):
            raise ValueError("centers must be finite, got NaN or infinity.")
        return self.offset + float(
            inertia_of(as_rows(as_leaves(self.centers, self.weights)), centres)
        )

    def summary_epsilon(self, alpha: float) -> float:
        """The summary's relative error, if `reference_cost` is within `alpha` times the optimum.

        The error of sampling comes on top.
        """
        if self.reference_cost is None:
            raise ValueError(
                "summary_epsilon needs a reference cost. Pass k or size to export_coreset."
            )
        ratio = as_real(alpha, "alpha", 1) * self.offset / (self.reference_cost or 1.0)
        return 4 * math.sqrt(ratio) + 4 * ratio


def coreset(leaves: Summary, size: int | None, k: int | None, seed: int) -> Coreset:
    xp, count = namespace(leaves.weights), leaves.weights.shape[0]
    offset, points = (
        float(xp.sum(traces(leaves))),
        (leaves.centers, leaves.weights * 1, leaves.radii),
    )
    if k is None:
        return Coreset(*points, offset, None, None, count)
    _, squares, labels = map(to_host, plain_kmeans(leaves, min(k, count), seed, _SWEEPS, 1))
    weights = to_host(leaves.weights).astype(float)
    costs = weights * squares
    shares = costs / (costs.sum() or 1.0)
    sizes, of_clusters = (np.bincount(labels, terms)[labels] for terms in (weights, shares))
    sensitivities = 8 * shares + weights / sizes * (2 * of_clusters + 4)
    total = float(sensitivities.sum())
    if size is not None and size < count:
        draws = np.random.default_rng(seed).multinomial(size, sensitivities / total)
        drawn = np.flatnonzero(draws)
        scaled = draws[drawn] * weights[drawn] * total / (size * sensitivities[drawn])
        centres, _, radii = (take_rows(a, beside(drawn, a)) for a in points)
        points = centres, beside(scaled, radii), radii
    return Coreset(*points, offset, offset + float(costs.sum()), total, count)
