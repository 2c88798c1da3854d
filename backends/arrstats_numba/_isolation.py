"""Grow isolation trees, then send rows down them. No step of that has a branch."""

from collections.abc import Callable
from math import inf

import numpy as np

from arrstats._core._types import Array, Arrays, DType, Shape
from arrstats._primitives._formulas._isolation import pick, split_point
from arrstats._primitives._isolation import isolation_depths
from arrstats_numba import _xp as xp
from arrstats_numba._compile import helper
from arrstats_numba._lanes import element
from arrstats_numba._launch import Plan, cpu_kernel, stage_of

_TREES_IN_PART, _ROWS_TOGETHER, _STEPS_IN_PART = 10, 64, 1 << 20


@cpu_kernel(isolation_depths, batched=False)
def plan(shapes: tuple[Shape, ...], dtype: DType, result: DType) -> Plan:
    n, (trees, _, width) = shapes[0][0], shapes[2]
    rows = -(-_STEPS_IN_PART // (8 * trees * _ROWS_TOGETHER)) * _ROWS_TOGETHER
    stages = -(-trees // _TREES_IN_PART), -(-n // rows)
    workspace = ((trees, width), np.uint32), ((trees, 2 * width), np.float64)
    return Plan(build, (), (rows,), stages, (((n,), result),), workspace)


def build() -> Callable[..., None]:
    def isolate(
        arrays: Arrays, rows: int, out: Array, features: Array, values: Array, part: int
    ) -> None:
        """`values` has the thresholds of the inner nodes, and then the depths at the leaves."""
        x, sizes, draws, unbuilt = arrays
        (stage, part), (trees, width) = stage_of(part), features.shape
        if stage == 0:
            sample, taken = np.empty(width, np.int64), np.zeros(len(x), np.bool_)
            nodes, varying = np.empty((2 * width, 3), np.int64), np.empty(x.shape[1], np.int64)
            for tree in range(part * _TREES_IN_PART, min((part + 1) * _TREES_IN_PART, trees)):
                _draw_rows(draws[tree, 0], sizes[0], sizes[1], taken, sample)
                _grow(x, sizes, draws[tree], sample, nodes, varying, features[tree], values[tree])
                for leaf in range(width, 2 * width):
                    start, stop, depth = nodes[leaf, 0], nodes[leaf, 1], nodes[leaf, 2]
                    values[tree, leaf] = depth + unbuilt[stop - start]
            return
        places, totals = np.empty(_ROWS_TOGETHER, np.uint64), np.empty(_ROWS_TOGETHER)
        for first in range(part * rows, min((part + 1) * rows, len(x)), _ROWS_TOGETHER):
            some = x[first : first + _ROWS_TOGETHER]
            totals[:] = 0
            for tree in range(trees):
                _descend(some, features[tree], values[tree], places, totals)
            for i in range(len(some)):
                out[first + i] = totals[i] / trees

    return isolate


@helper
def _draw_rows(draws: Array, count: int, size: int, taken: Array, sample: Array) -> None:
    for i in range(size):
        last = count - size + i
        row = int(pick(xp, draws[i], last + 1.0))
        sample[i] = last if taken[row] else row
        taken[sample[i]] = True
    for i in range(size):
        taken[sample[i]] = False


@helper
def _grow(
    x: Array,
    sizes: Array,
    draws: Array,
    sample: Array,
    nodes: Array,
    varying: Array,
    features: Array,
    thresholds: Array,
) -> None:
    """`nodes` gets each node's start and end in the sample, and the splits above it."""
    nodes[1, 0], nodes[1, 1], nodes[1, 2] = 0, sizes[1], 0
    for node in range(1, len(features)):
        start, stop, choices = nodes[node, 0], nodes[node, 1], 0
        for k in range(x.shape[1] if stop - start > 1 and node < sizes[2] else 0):
            i = start + 1
            while i < stop and x[sample[i], k] == x[sample[start], k]:
                i += 1
            varying[choices] = k
            choices += i < stop
        feature, threshold, middle = 0, inf, stop
        if choices:
            feature = varying[int(pick(xp, draws[1, node], float(choices)))]
            low, high, middle = inf, -inf, start
            for i in range(start, stop):
                low, high = min(low, x[sample[i], feature]), max(high, x[sample[i], feature])
            threshold = split_point(xp, low, high, draws[2, node])
            for i in range(start, stop):
                row = sample[i]
                sample[i], sample[middle] = sample[middle], row
                middle += x[row, feature] <= threshold
        features[node], thresholds[node] = feature, threshold
        nodes[2 * node, 0], nodes[2 * node, 1] = start, middle
        nodes[2 * node + 1, 0], nodes[2 * node + 1, 1] = middle, stop
        nodes[2 * node, 2] = nodes[2 * node + 1, 2] = nodes[node, 2] + (choices > 0)


@helper
def _descend(x: Array, features: Array, values: Array, places: Array, totals: Array) -> None:
    """A level at a time, so that the rows' loads overlap."""
    n, p = x.shape
    for i in range(n):
        places[i] = 1
    nodes = 1
    while nodes < len(features):
        for i in range(n):
            node = places[i]
            right = element(x, i * p + features[node]) > values[node]
            places[i] = node + node + np.uint64(right)
        nodes *= 2
    for i in range(n):
        totals[i] += values[places[i]]
