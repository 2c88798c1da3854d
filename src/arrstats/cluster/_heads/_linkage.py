"""Agglomeration of the leaves, on the host: always merge the closest two groups (Müllner 2011).

A group has a weight, a mean, and the mean square of its rows' distances to that.
"""

import functools
import math
from math import inf
from typing import Any

import numpy as np

from arrstats._core._libraries import namespace
from arrstats._core._types import Array
from arrstats._primitives._host import on_host, to_host
from arrstats.cluster._heads._base import Head, Options
from arrstats.cluster._heads._by_leaf import LeafLabels, from_labels, joined_by
from arrstats.cluster._summary import Summary

# What a merge costs: the scatter that it adds, the mean squared distance of the two groups' rows,
# that of their means, or the information that it loses under one of two divergences.
SCATTER, ROWS, MEANS, KULLBACK_LEIBLER, ITAKURA_SAITO = range(5)


def merges(leaves: Summary, cost: int = SCATTER, evenly: bool = False) -> tuple[Array, Array]:
    """In order: a leaf from each side of every merge, and its cost.

    With `evenly`, a merged group lies midway between its parts, whatever they weigh.
    """
    means, weights, radii = (to_host(a) for a in (leaves.offsets, leaves.weights, leaves.radii))
    columns, weights, spreads = (
        np.array(a, np.float64, order="C") for a in (means.T, weights, radii**2)
    )
    return _agglomerate(columns, weights, spreads, cost, evenly)  # type: ignore[no-any-return]


def _fit(
    cost: int, evenly: bool, leaves: Summary, counts: range, options: Options
) -> tuple[Any, int]:
    pairs, count = merges(leaves, cost, evenly)[0], leaves.weights.shape[0]

    def cut_into(k: int) -> LeafLabels:
        return from_labels(leaves, joined_by(pairs[: count - k], count))

    if len(counts) == 1:
        return cut_into(counts[0]), 1
    total, rows = (
        float(cut_into(1).variance),
        float(namespace(leaves.weights).sum(leaves.weights)) / options.row_weight,
    )

    def calinski_harabasz(model: LeafLabels) -> float:
        k, within = model.centres.shape[0], float(model.variance)
        return float((total / within - 1) * (rows - k) / (k - 1)) if within else inf

    return max(map(cut_into, counts), key=calinski_harabasz), 1


@on_host
def _agglomerate(
    columns: Array, weights: Array, spreads: Array, cost: int, evenly: bool
) -> tuple[Array, Array]:
    """Each group keeps the cheapest partner that it last saw, and looks again if that is gone.

    The groups that remain are kept first, so that a search is one pass along each feature.
    """
    p, count = columns.shape
    nodes, places = np.arange(count), np.concatenate((np.arange(count), np.full(count, -1)))
    names, partners, bounds = np.arange(count), np.zeros(count, np.int64), np.full(count, np.inf)
    pairs, costs, offers = np.empty((count - 1, 2), np.int64), np.empty(count - 1), np.empty(count)

    def lowest(values: Array) -> int:
        bits = values.view(np.int64)  # in the same order, and their minimum is vectorised
        least, place = bits[0], 0
        for j in range(len(bits)):
            least = min(least, bits[j])
        while bits[place] != least:
            place += 1
        return place

    def convex(value: float) -> float:
        return -math.log(value) if cost == ITAKURA_SAITO else value * math.log(max(value, 1e-300))

    def inform(a: int) -> None:
        if cost >= KULLBACK_LEIBLER:  # there the spread stands for the convex function of the mean
            spreads[a] = 0.0
            for k in range(p):
                spreads[a] += convex(columns[k, a])

    for a in range(count):
        inform(a)
    left, unseen = count, 0
    while left > 1:
        a, first = unseen, unseen + 1  # at first it is enough to look at the later groups
        if unseen < count - 1:
            unseen += 1
        else:
            a, first = lowest(bounds[:left]), 0
            b = places[partners[a]]
            if b >= 0:
                pairs[count - left, 0], pairs[count - left, 1], costs[count - left] = (
                    names[a],
                    names[b],
                    bounds[a],
                )
                a, b, left = min(a, b), max(a, b), left - 1
                part, apart = 0.5 if evenly else weights[b] / (weights[a] + weights[b]), 0.0
                for k in range(p):
                    apart += (columns[k, b] - columns[k, a]) ** 2
                    columns[k, a] += part * (columns[k, b] - columns[k, a])
                    columns[k, b] = columns[k, left]
                spreads[a] += part * (spreads[b] - spreads[a] + (1 - part) * apart)
                weights[a] += weights[b]
                inform(a)
                gone = nodes[a], nodes[b]
                weights[b], spreads[b], bounds[b] = weights[left], spreads[left], bounds[left]
                names[b], nodes[b], partners[b] = names[left], nodes[left], partners[left]
                nodes[a] = 2 * count - 1 - left
                places[nodes[b]], places[nodes[a]] = b, a
                places[gone[0]] = places[gone[1]] = -1

        own, theirs, others = offers[first:left], weights[first:left], spreads[first:left]
        weight, spread = weights[a], spreads[a]
        own[:] = 0.0
        for k in range(p):
            column, value = columns[k, first:left], columns[k, a]
            if cost >= KULLBACK_LEIBLER:
                for j in range(len(own)):
                    own[j] -= convex(
                        (weight * value + theirs[j] * column[j]) / (weight + theirs[j])
                    )
            else:
                for j in range(len(own)):
                    own[j] += (column[j] - value) ** 2
        if cost == SCATTER:
            for j in range(len(own)):
                own[j] *= weight * theirs[j] / (weight + theirs[j])
        elif cost == ROWS:
            for j in range(len(own)):
                own[j] += spread + others[j]
        elif cost != MEANS:
            for j in range(len(own)):
                own[j] = abs(weight * (spread + own[j]) + theirs[j] * (others[j] + own[j]))
        offers[a] = np.inf
        b = first + lowest(own)
        partners[a], bounds[a] = nodes[b], offers[b]
    return pairs, costs


def head_for(cost: int, evenly: bool = False) -> Head:
    return Head(functools.partial(_fit, cost, evenly), LeafLabels, fewest=2)


WARD, AVERAGE, CENTROID = map(head_for, (SCATTER, ROWS, MEANS))
WEIGHTED, MEDIAN = head_for(ROWS, evenly=True), head_for(MEANS, evenly=True)
