"""Nearest neighbours in a k-d tree. Eight rows that are close to each other search it together.

A metric that does not grow with each feature's gap has no bound on a box, and visits every leaf.
"""

from collections.abc import Callable
from math import inf
from typing import Any

import numpy as np

from arrstats._core._types import Array, Arrays, DType, Shape
from arrstats._primitives._formulas import Value, Values
from arrstats._primitives._formulas._guards import greatest, least
from arrstats._primitives._formulas._metrics import (
    Metric,
    add_gap,
    add_square,
    add_widest_gap,
)
from arrstats._primitives._formulas._neighbours import ranking
from arrstats_numba import _xp as xp
from arrstats_numba._compile import helper, inlined
from arrstats_numba._kd_tree import depth_for, grow, rows_of
from arrstats_numba._lanes import LANES, add_lanes, element, empty_rows, load, store, widen
from arrstats_numba._launch import Plan, stage_of

_WORTH_SHARING = 20_000  # values of a table
_SHARED_LEVELS = 4  # below them, a part grows a whole branch


def plan(shapes: tuple[Shape, ...], metric: Metric, result: DType, k: int) -> Plan:
    (n, p), m, trees = shapes[0], shapes[-1][0], len(shapes)
    depths = depth_for(n), depth_for(m)
    shared = min(*depths, _SHARED_LEVELS) if max(n, m) * p > _WORTH_SHARING else 0
    rows = max(min(256, (1 << 28) // (m * p)) // LANES, 1) * LANES
    stages = *(trees << level for level in range(shared + 1)), -(-n // rows)
    workspace = (
        ((trees, max(n, m)), np.int64),
        ((trees, max(n, m)), np.float64),
        ((trees, 2 << max(depths), 2, p), np.float64),
        ((m, p), np.float64),
    )
    results = ((n, k), result), ((n, k), np.int32)
    return Plan(build, (metric,), (depths, shared, rows), stages, results, workspace)


def build(metric: Metric) -> Callable[..., None]:
    empty, add = metric.empty, metric.add
    bounded = add in (add_square, add_gap, add_widest_gap)
    rank, finish = ranking(metric)

    def search_tree(
        arrays: Arrays,
        depths: tuple[int, int],
        shared: int,
        rows: int,
        distances: Array,
        indices: Array,
        orders: Array,
        keys: Array,
        boxes: Array,
        points: Array,
        part: int,
    ) -> None:
        (stage, part), (n, p), k = stage_of(part), arrays[0].shape, indices.shape[1]
        if stage <= shared:
            tree, root = part >> stage, (1 << stage) + part % (1 << stage)
            x, order = arrays[tree], orders[tree]
            for level in range(stage, depths[tree] + 1 if stage == shared else stage + 1):
                for node in range(root << (level - stage), (root + 1) << (level - stage)):
                    grow(x, order, keys[tree], boxes[tree], node, level == depths[tree])
            if stage == shared and tree == len(arrays) - 1:
                start, stop = rows_of(root, len(x))
                for i in range(start, stop):
                    for feature in range(p):
                        points[i, feature] = x[order[i], feature]
            return
        packet, best = empty_rows(p, np.float64), empty_rows(2 * k, np.float64)
        stack = np.empty(depths[1] + 2, np.int64)
        for first in range(part * rows, min((part + 1) * rows, n), LANES):
            for lane in range(LANES):
                for feature in range(p):
                    row = orders[0, min(first + lane, n - 1)]
                    packet[feature * LANES + lane] = arrays[0][row, feature]
            _search(add, rank, empty, bounded, packet, points, boxes[-1], stack, best)
            for lane in range(min(LANES, n - first)):
                row = orders[0, first + lane]
                for j in range(k):
                    key, place = best[2 * j * LANES + lane], best[(2 * j + 1) * LANES + lane]
                    distances[row, j] = finish(xp, (key,), float(p)) if key < inf else inf
                    indices[row, j] = orders[-1, int(place)]

    return search_tree


@helper
def _search(
    add: Any,
    rank: Any,
    empty: Values,
    bounded: bool,
    packet: Array,
    points: Array,
    boxes: Array,
    stack: Array,
    best: Array,
) -> None:
    """Fill `best` with a row of distances and one of places, for each neighbour in turn."""
    (m, p), first_leaf = points.shape, 1 << (len(stack) - 2)
    for at in range(0, len(best), 2 * LANES):
        store(best, at, inf)
        store(best, at + LANES, 0.0)
    worst, stack[0], height = widen(inf), 1, 1
    while height:
        height -= 1
        node = stack[height]
        if bounded and not xp.any(_to_box(add, rank, empty, packet, boxes, node) < worst):
            continue
        if node < first_leaf:
            left = _to_box(add, rank, empty, packet, boxes, 2 * node)
            right = _to_box(add, rank, empty, packet, boxes, 2 * node + 1)
            votes = xp.where(right < left, 1.0, xp.where(left < right, -1.0, 0.0))
            nearer = 2 * node + (add_lanes(votes) > 0)
            stack[height], stack[height + 1] = nearer ^ 1, nearer
            height += 2
            continue
        start, stop = rows_of(node, m)
        for place in range(start, stop):
            sums = widen(empty)
            for k in range(p):
                other = widen(element(points, place * p + k))
                sums = add(xp, sums, load(packet, k * LANES), other, 1.0)
            key = rank(xp, sums, float(p))
            if xp.any(key < worst):
                worst = _insert(best, key, widen(float(place)))


@inlined
def _to_box(add: Any, rank: Any, empty: Values, packet: Array, boxes: Array, node: int) -> Value:
    p, sums = boxes.shape[2], widen(empty)
    for k in range(p):
        low, high = element(boxes, 2 * node * p + k), element(boxes, (2 * node + 1) * p + k)
        own = load(packet, k * LANES)
        sums = add(xp, sums, own, greatest(xp, least(xp, own, high), low), 1.0)
    return rank(xp, sums, float(p))


@inlined
def _insert(best: Array, key: Value, place: Value) -> Value:
    """Return the last distance."""
    moving = key
    for at in range(0, len(best), 2 * LANES):
        here, its_place = load(best, at), load(best, at + LANES)
        nearer = key < here
        store(best, at, xp.where(nearer, moving, here))
        store(best, at + LANES, xp.where(nearer, place, its_place))
        moving, place = xp.where(nearer, here, moving), xp.where(nearer, its_place, place)
    return load(best, len(best) - 2 * LANES)
