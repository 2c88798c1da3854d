"""Models that give a row the label of its nearest leaf."""

from math import inf
from typing import NamedTuple

import numpy as np
from array_api_compat import device

from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._distances import squares_between
from arrstats._primitives._formulas._metrics import SQEUCLIDEAN
from arrstats._primitives._groups import reduce_groups
from arrstats._primitives._loops import joined
from arrstats._primitives._pair_reductions import nearest
from arrstats._primitives._pooling import MEANS, SQUARES, pooled
from arrstats._primitives._routing import Rows
from arrstats.cluster._heads._kmeans import from_squares, inertia_of
from arrstats.cluster._summary import Summary, as_rows, traces

_BLOCK = 1 << 24  # values


class LeafLabels(NamedTuple):
    centres: Array
    variance: Array
    leaves: Array
    labels: Array
    reaches: Array
    """A row that is farther than this from its leaf is noise."""

    @staticmethod
    def axes() -> tuple[str, ...]:
        return "kp", "", "mp", "m", "m"

    def label(self, rows: Rows) -> Array:
        xp, (squares, leaf) = namespace(self.leaves), nearest_leaves(rows, self.leaves)
        return xp.where(squares <= xp.take(self.reaches, leaf) ** 2, xp.take(self.labels, leaf), -1)

    def logits(self, rows: Rows) -> Array:
        squares = squares_between(self.leaves, rows.values()), self.labels
        return from_squares(reduce_groups(squares, self.centres.shape[0], "minimum"), self.variance)

    def score(self, rows: Rows) -> Array:
        return -inertia_of(rows, self.centres)


def nearest_leaves(rows: Rows, means: Array) -> Arrays:
    """Each row's squared distance to its nearest leaf, and that leaf. This is exact."""
    n, block = rows.index.shape[0], max(_BLOCK // means.shape[1], 1)
    parts = (
        rows._replace(index=rows.index[start : min(start + block, n)])
        for start in range(0, n, block)
    )
    squares, leaves = joined(
        [nearest((part.values(), means), SQEUCLIDEAN, means.dtype, 1) for part in parts]
    )
    return squares[:, 0], leaves[:, 0]


def from_labels(leaves: Summary, labels: Array, reaches: Array | None = None) -> LeafLabels:
    """`labels`, from 0 up or -1, and `reaches` are on the host."""
    xp, (count, p), k = namespace(leaves.weights), leaves.offsets.shape, int(labels.max()) + 1
    reaches = np.full(count, inf) if reaches is None else reaches
    reaches = xp.asarray(reaches, dtype=leaves.weights.dtype, device=device(leaves.weights))
    labels = xp.asarray(labels, dtype=xp.int32, device=device(reaches))
    centres = xp.zeros((max(k, 1), p), dtype=reaches.dtype, device=device(reaches))
    sizes, sums, _ = pooled(as_rows(leaves), labels, centres, MEANS)
    centres = sums / xp.where(sizes > 0, sizes, 1.0)[:, None]
    variance = xp.sum(cluster_moments(leaves, labels, centres)[1]) / (p * xp.sum(leaves.weights))
    return LeafLabels(centres[:k, :], variance, leaves.offsets, labels, reaches)


def cluster_moments(leaves: Summary, labels: Array, centres: Array) -> Arrays:
    """Each cluster's weight, and its rows' sum of squared distances to its centre."""
    xp = namespace(centres)
    if centres.shape[0] == 0:
        return centres[:, 0], centres[:, 0]
    sizes, _, squares = pooled(as_rows(leaves), labels, centres, SQUARES)
    return sizes, xp.sum(squares, axis=1) + reduce_groups(
        (traces(leaves), labels), centres.shape[0], "add"
    )
