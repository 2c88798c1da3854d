"""The spanning tree of the leaves under mutual reachability, on which the density heads rest."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import minimum_spanning_tree

from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._formulas._metrics import SQEUCLIDEAN
from arrstats._primitives._host import on_host, to_host
from arrstats._primitives._loops import take_rows
from arrstats._primitives._pair_reductions import nearest
from arrstats._primitives._spanning_tree import spanning_tree
from arrstats.cluster._heads._base import Options
from arrstats.cluster._heads._by_leaf import joined_by, top_of
from arrstats.cluster._input import beside
from arrstats.cluster._summary import Summary

_GREATEST_SHARE = 0.1  # of all weight, in a default neighbourhood
_NEIGHBOURS = 8  # among which ties are broken


class Tree(NamedTuple):
    """On the host, with the edges in ascending order."""

    pairs: Array
    lengths: Array
    cores: Array
    weights: Array


def usual_weight(weights: Array, leaves: int = 10) -> float:
    """That of so many average leaves."""
    return float(weights.sum()) * min(leaves / len(weights), _GREATEST_SHARE)


def reachability_tree(leaves: Summary, options: Options, usual_leaves: int = 10) -> Tree:
    weights = to_host(leaves.weights).astype(float)
    cores = core_distances(leaves, options.min_samples or usual_weight(weights, usual_leaves))
    pairs, lengths = _spanning(leaves.offsets, cores, options.graph_degree)
    return Tree(pairs, lengths, to_host(cores).astype(float), weights)


def core_distances(leaves: Summary, min_samples: float) -> Array:
    """The radius around each mean that holds this weight, if a leaf's rows fill a ball evenly."""
    xp, (count, p), width = namespace(leaves.weights), leaves.offsets.shape, 16
    while True:
        width = min(2 * width, count)
        squares, others = nearest((leaves.offsets,), SQEUCLIDEAN, leaves.offsets.dtype, width)
        weights = take_rows(leaves.weights, others)
        missing = min_samples - xp.cumulative_sum(weights, axis=1)
        if width == count or xp.all(missing[:, -1] <= 0):
            break
    last = xp.clip(xp.count_nonzero(missing > 0, axis=1, keepdims=True), 0, width - 1)
    squares, others, weights, missing = (
        xp.take_along_axis(values, last, axis=1)[:, 0]
        for values in (squares, others, weights, missing)
    )
    inside = (
        xp.take(leaves.radii, others) ** 2
        * ((p + 2) / p)
        * xp.clip(1 + missing / weights, 0, 1) ** (2 / p)
    )
    return xp.sqrt(squares + inside)


def _spanning(points: Array, cores: Array, degree: int) -> Arrays:
    """Cores make many edges equally long. Of those, the ones between nearer leaves come first.

    With a `degree`, parts that the neighbours leave apart are joined between their densest leaves.
    """
    count, radii = points.shape[0], to_host(cores).astype(float)
    width = min((degree or _NEIGHBOURS) + 1, count)
    squares, others = map(to_host, nearest((points,), SQEUCLIDEAN, points.dtype, width))
    pairs, ends = np.c_[np.repeat(np.arange(count), width), others.ravel()], np.arange(count)
    distances = np.sqrt(squares.ravel(), dtype=float)
    if degree:
        by_density = np.argsort(radii, stable=True)
        ends = by_density[np.unique(joined_by(pairs, count)[by_density], return_index=True)[1]]
    chosen = tuple(take_rows(a, beside(ends, points)) for a in (points, cores))
    bridges = np.c_[ends, ends[to_host(spanning_tree(chosen, cores.dtype)[1])]]
    bridges = bridges[(others[bridges[:, 0]] != bridges[:, 1:]).all(axis=1)]
    spans = np.linalg.norm(np.subtract(*to_host(points)[bridges.T]), axis=1)
    pairs, distances = np.r_[pairs, bridges], np.r_[distances, spans]
    lengths = np.maximum(distances, radii[pairs].max(axis=1))
    order = np.lexsort((distances, lengths))
    ranks = coo_array((np.arange(1.0, len(order) + 1), pairs[order].T), shape=(count, count))
    kept = order[np.sort(minimum_spanning_tree(ranks).data).astype(int) - 1]
    return pairs[kept], lengths[kept]


def dendrogram(tree: Tree) -> tuple[Array, Array]:
    """Each node's two children and its weight. Leaves come first, and then the edges' merges."""
    return _dendrogram(tree.pairs, tree.weights)  # type: ignore[no-any-return]


@on_host
def _dendrogram(pairs: Array, weights: Array) -> tuple[Array, Array]:
    count = len(weights)
    tops, masses = np.arange(2 * count - 1), np.zeros(2 * count - 1)
    children = np.zeros((len(tops), 2), np.int64)
    masses[:count] = weights
    for node in range(count, len(tops)):
        for side in range(2):
            top = top_of(tops, pairs[node - count, side])
            children[node, side], tops[top] = top, node
            masses[node] += masses[top]
    return children, masses
