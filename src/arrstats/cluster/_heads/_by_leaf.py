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
from arrstats._primitives._host import on_host
from arrstats._primitives._loops import joined, patched
from arrstats._primitives._pair_reductions import nearest
from arrstats._primitives._pooling import MEANS, SQUARES, pooled
from arrstats._primitives._routing import Rows, cheapest, squares_to
from arrstats.cluster._geometry import as_centres
from arrstats.cluster._heads._kmeans import from_squares, inertia_of
from arrstats.cluster._summary import Summary, as_rows, traces

_BLOCK, _ANCHORS = 1 << 24, 48  # values; leaves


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
        """A row needs no search if it is near some leaf that is twice as far from other labels."""
        xp, count = namespace(self.leaves), self.leaves.shape[0]
        if count < 4 * _ANCHORS or rows.index.shape[0] < count:
            return self._of_nearest(rows)
        anchors, labels = self.leaves[:: count // _ANCHORS, :], self.labels[:: count // _ANCHORS]
        foreign = 0.2499 * squares_between(anchors, self.leaves)
        safe = xp.min(xp.where(labels[:, None] == self.labels, self.reaches**2, foreign), axis=1)
        squares, anchor = cheapest(rows, as_centres(anchors))
        guesses = xp.take(labels, anchor), ~(squares < xp.take(safe, anchor))
        return patched(guesses, lambda places: self._of_nearest(rows.take(places)), 1)

    def _of_nearest(self, rows: Rows) -> Array:
        xp, (squares, leaf) = namespace(self.leaves), nearest_leaves(rows, self.leaves)
        return xp.where(squares <= xp.take(self.reaches, leaf) ** 2, xp.take(self.labels, leaf), -1)

    def logits(self, rows: Rows) -> Array:
        squares = squares_to(rows, self.leaves), self.labels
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
    centres = cluster_means(leaves, labels, k)
    variance = xp.sum(cluster_moments(leaves, labels, centres)[1]) / (p * xp.sum(leaves.weights))
    return LeafLabels(centres, variance, leaves.offsets, labels, reaches)


def joined_by(pairs: Array, count: int) -> Array:
    """On the host: labels for so many leaves, which are equal where pairs connect them."""
    return _joined(np.ascontiguousarray(pairs, np.int64), count)


@on_host
def _joined(pairs: Array, count: int) -> Array:
    above, labels, found = np.arange(count), np.empty(count, np.int32), 0
    for edge in range(len(pairs)):
        a, b = top_of(above, pairs[edge, 0]), top_of(above, pairs[edge, 1])
        above[max(a, b)] = min(a, b)
    for leaf in range(count):
        labels[leaf] = found if above[leaf] == leaf else labels[above[leaf]]
        found += above[leaf] == leaf
    return labels


def top_of(above: Array, node: int) -> int:
    """For compiled loops: the root of a node in a forest, whose paths this shortens."""
    while above[node] != node:
        above[node] = above[above[node]]
        node = above[node]
    return node


def cluster_means(leaves: Summary, labels: Array, k: int) -> Array:
    xp, p = namespace(labels), leaves.offsets.shape[1]
    zeros = xp.zeros((max(k, 1), p), dtype=leaves.weights.dtype, device=device(labels))
    sizes, sums, _ = pooled(as_rows(leaves), labels, zeros, MEANS)
    return (sums / xp.where(sizes > 0, sizes, 1.0)[:, None])[:k, :]


def cluster_moments(leaves: Summary, labels: Array, centres: Array) -> Arrays:
    """Each cluster's weight, and its rows' sum of squared distances to its centre."""
    xp = namespace(centres)
    if centres.shape[0] == 0:
        return centres[:, 0], centres[:, 0]
    sizes, _, squares = pooled(as_rows(leaves), labels, centres, SQUARES)
    within = reduce_groups((traces(leaves), labels), centres.shape[0], "add")
    return sizes, xp.sum(squares, axis=1) + within
