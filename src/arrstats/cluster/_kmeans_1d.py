"""The best k-means of single values, by dynamic programming over the cuts, on the host."""

from typing import NamedTuple

import numpy as np
from array_api_compat import device

from arrstats._core._arrays import as_floating, index_dtype, require
from arrstats._core._checks import as_integer
from arrstats._core._libraries import is_traced, namespace
from arrstats._core._memory import check_fits
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike
from arrstats._primitives._host import on_host, to_host


class KMeans1D(NamedTuple):
    centers: Array
    """In ascending order."""
    labels: Array
    medians: Array
    inertia: Array


@supports(kernel=None, jit=False, grad=False)
def kmeans_1d(x: ArrayLike, k: int) -> KMeans1D:
    """The `k` clusters of finite values with the least sum of squares. It takes O(k n log n).

    Examples
    --------
    >>> cluster.kmeans_1d([1, 2, 6, 20, 22], 2).centers
    array([ 3., 21.])
    """
    x, k = as_floating(x), as_integer(k, "k", 1)
    xp = namespace(x)
    if x.ndim not in (1, 2) or x.shape[1:] not in ((), (1,)):
        raise ValueError(f"x must be a vector or one column, got shape {x.shape}.")
    if is_traced(x):
        raise TypeError("kmeans_1d runs on the host, so it cannot be traced.")
    x = xp.reshape(require(xp.isfinite(x), x, "x must be finite"), (-1,))
    ordered = to_host(xp.sort(x, stable=False)).astype(np.float64)
    firsts = np.flatnonzero(np.diff(ordered, prepend=-np.inf))
    if k > len(firsts):
        raise ValueError(
            f"k must be at most the number of distinct values, {len(firsts)}, got {k}."
        )
    check_fits((k, len(firsts)), np.empty(0, np.int32), "Lower k, or round the values.")
    starts = firsts[
        _best_cuts(ordered[firsts], np.diff(firsts, append=len(ordered)).astype(float), k)
    ]
    sizes = np.diff(starts, append=len(ordered))
    medians = ordered[starts + (sizes - 1) // 2] / 2 + ordered[starts + sizes // 2] / 2
    deviations = ordered - np.repeat(medians, sizes)
    shifts = np.add.reduceat(deviations, starts) / sizes
    inertia = np.sum((deviations - np.repeat(shifts, sizes)) ** 2)
    results = (
        xp.asarray(a, dtype=x.dtype, device=device(x))
        for a in (medians + shifts, medians, inertia, ordered[starts])
    )
    centres, medians, inertia, lowest = results
    labels = xp.astype(xp.searchsorted(lowest, x, side="right") - 1, index_dtype(x))
    return KMeans1D(centres, labels, medians, inertia[()])


def _best_cuts(values: Array, counts: Array, k: int) -> Array:
    """Where each cluster starts among the distinct values."""
    n = len(values)
    values = np.ldexp(values, -np.frexp(np.abs(values).max())[1])  # so that squares cannot overflow
    tree = _moment_tree(values, counts)
    costs, choices = np.r_[0.0, np.full(n, np.inf)], np.zeros((k, n + 1), np.int32)
    for layer in range(k):  # Ctrl-C acts between layers
        costs = _next_layer(
            values, tree, costs, choices[layer], layer, n if layer == k - 1 else layer + 1
        )
    cuts = [n]
    for layer in reversed(range(k)):
        cuts.append(choices[layer, cuts[-1]])
    return np.array(cuts[:0:-1])


def _moment_tree(values: Array, counts: Array) -> Array:
    """A segment tree of the count, the sums about the first value, and that value."""
    tree = np.zeros((2 << (len(values) - 1).bit_length(), 4))
    level = len(tree) // 2
    tree[level : level + len(values), 0], tree[level : level + len(values), 3] = counts, values
    while level > 1:
        (n, total, square, first), right = (
            tree[level : 2 * level : 2].T,
            tree[level + 1 : 2 * level : 2].T,
        )
        gap = right[3] - first
        sums = (
            total + right[1] + gap * right[0],
            square + right[2] + gap * (2 * right[1] + gap * right[0]),
        )
        tree[level // 2 : level] = np.stack([n + right[0], *sums, first], axis=1)
        level //= 2
    return tree


@on_host
def _next_layer(
    values: Array, tree: Array, before: Array, choices: Array, layer: int, first: int
) -> Array:
    """The least cost of the first j values in one more cluster, for j from `first` on.

    The best last cut never falls as j grows, so each j halves the ranges of its two sides. Sums are
    about a value of the cluster itself, as prefix sums would lose tight clusters that lie far out.
    """
    n, width = len(values), len(tree) // 2
    costs = np.full(n + 1, np.inf)
    stack = [(first, n, layer, n - 1 if layer else 0)]
    while stack:
        low, high, left, right = stack.pop()
        end = (low + high) // 2
        top = min(right, end - 1)
        anchor, size, total, square = values[top], 0.0, 0.0, 0.0
        a, b = width + top + 1, width + end
        while a < b:
            for node, taken in (a, a & 1), (b - 1, b & 1):
                count, gap = taken * tree[node, 0], tree[node, 3] - anchor
                size, total = size + count, total + taken * tree[node, 1] + gap * count
                square += taken * (tree[node, 2] + 2 * gap * tree[node, 1]) + gap * gap * count
            a, b = (a + 1) >> 1, b >> 1
        least, best = np.inf, top
        for cut in range(top, left - 1, -1):
            count, gap = tree[width + cut, 0], values[cut] - anchor
            size, total, square = size + count, total + count * gap, square + count * gap * gap
            cost = before[cut] + (square - total * total / size)
            if cost <= least:
                least, best = cost, cut
        costs[end], choices[end] = least, best
        if low < end:
            stack.append((low, end - 1, left, best))
        if end < high:
            stack.append((end + 1, high, best, right))
    return costs
