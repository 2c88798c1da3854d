"""k-centre and k-median under the density-connectivity distance (Beer et al. 2023).

That is the longest edge on the path between two leaves. Both optima drop k - 1 edges of the tree.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from arrstats._core._types import Array
from arrstats._primitives._host import on_host
from arrstats.cluster._heads._base import Head, Options
from arrstats.cluster._heads._by_leaf import LeafLabels, from_labels, joined_by
from arrstats.cluster._heads._reachability import Tree, dendrogram, reachability_tree
from arrstats.cluster._heads._selection import by_widest_ratio
from arrstats.cluster._summary import Summary

_LEAVES = 4  # in the default neighbourhood. With more, cores blur the gaps between close clusters


def _fit(
    worth: Callable[[Tree], Array], leaves: Summary, counts: range, options: Options
) -> tuple[Any, int]:
    tree = reachability_tree(leaves, options, _LEAVES)
    values = worth(tree)
    order, count = np.argsort(values, stable=True), len(tree.weights)
    falling = values[order[::-1]]
    k = by_widest_ratio(np.r_[0, falling[:-1] / falling[1:]], counts)
    return from_labels(leaves, joined_by(tree.pairs[order[: count - k]], count)), 1


def _median_savings(tree: Tree) -> Array:
    return _savings(*dendrogram(tree), tree.lengths)


@on_host
def _savings(children: Array, masses: Array, lengths: Array) -> Array:
    """What each merge's second centre saves. A side without one pays weight times height."""
    count = len(lengths) + 1
    costs, savings = np.zeros(len(masses)), np.empty(count - 1)
    for node in range(count, len(masses)):
        a, b = children[node]
        height = lengths[node - count]
        savings[node - count] = min(height * masses[a] - costs[a], height * masses[b] - costs[b])
        costs[node] = costs[a] + costs[b] + savings[node - count]
    return savings


CENTER = Head(
    functools.partial(_fit, lambda tree: tree.lengths), LeafLabels, fewest=2, neighbourhood=_LEAVES
)
MEDIAN = Head(functools.partial(_fit, _median_savings), LeafLabels, fewest=2, neighbourhood=_LEAVES)
