"""Isolation trees. Nodes are numbered as in a heap; one that does not split sends all rows left."""

from math import inf
from typing import Any

from array_api_compat import device

from arrstats._core._arrays import as_wide
from arrstats._core._dispatch import primitive
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays, DType
from arrstats._primitives._formulas._isolation import pick, split_point
from arrstats._primitives._groups import reduce_groups
from arrstats._primitives._loops import map_range, scan, take_rows


@primitive
def isolation_depths(arrays: Arrays, dtype: DType) -> Array:
    """Each row's mean depth in a forest, from ``(x, sizes, draws, unbuilt)``.

    `sizes` has the number of leading rows to sample from, the size of a sample, and the first
    node that may not split. `draws` is ``(trees, 3, width)``, for rows, features and thresholds;
    the width is a power of two. `unbuilt` is the depth to add at a leaf, by its number of rows.
    """
    x, sizes, draws, unbuilt = arrays
    xp, (n, p), (trees, _, width) = namespace(x), x.shape, draws.shape
    levels = list(range(width.bit_length() - 1))
    samples = _draw_rows(draws[:, 0, :], sizes[0], sizes[1])

    def grow(index: Array) -> Arrays:
        rows = as_wide(take_rows(x, take_rows(samples, index)))
        return _grow(rows, sizes, take_rows(draws, index), levels)

    features, thresholds, leaves = map_range(arrays, grow, trees, 2 * width * p)
    depths = take_rows(unbuilt, leaves)

    def of_rows(index: Array) -> Array:
        columns = as_wide(xp.take(x, index, axis=0)).T

        def descend(state: Arrays, level: Any) -> tuple[Arrays, None]:
            node, splits = state
            value = xp.take_along_axis(columns, xp.take_along_axis(features, node, axis=1), axis=0)
            threshold = xp.take_along_axis(thresholds, node, axis=1)
            node = 2 * node + xp.astype(value > threshold, node.dtype)
            return (node, splits + xp.astype(threshold < inf, dtype)), None

        root = xp.ones_like(
            xp.broadcast_to(columns[:1, :], (trees, index.shape[0])), dtype=xp.int32
        )
        (node, splits), _ = scan((root, xp.zeros_like(root, dtype=dtype)), descend, levels)
        return xp.mean(splits + xp.take_along_axis(depths, node, axis=1), axis=0)

    return map_range(arrays, of_rows, n, trees + p)


def _draw_rows(draws: Array, count: Array, size: Array) -> Array:
    """Floyd's sample without replacement, at the start of each row."""
    xp = namespace(draws)
    place = xp.arange(draws.shape[1], dtype=xp.int32, device=device(draws))

    def draw(state: Arrays, i: Any) -> tuple[Arrays, None]:
        last = count - size + i
        row = xp.astype(pick(xp, draws[:, i], xp.astype(last + 1, draws.dtype)), xp.int32)
        row = xp.where(xp.any(state[0] == row[:, None], axis=1), last, row)
        return (
            xp.where((place == i) & (i < size), xp.astype(row, xp.int32)[:, None], state[0]),
        ), None

    (samples,), _ = scan(
        (xp.full_like(draws, -1, dtype=xp.int32),), draw, list(range(place.shape[0]))
    )
    return xp.where(samples < 0, 0, samples)


def _grow(rows: Array, sizes: Array, draws: Array, levels: list[int]) -> Arrays:
    """For each tree its nodes' features and thresholds, and the number of rows at each leaf."""
    xp, (trees, width, _) = namespace(rows), rows.shape
    place = xp.arange(width, dtype=xp.int32, device=device(rows))
    tree = xp.arange(trees, dtype=xp.int32, device=device(rows))[:, None]

    def by_node(values: Array, node: Array, nodes: int, operation: str) -> Array:
        codes = xp.reshape(xp.where(place < sizes[1], tree * nodes + node, -1), (-1,))
        flat = xp.reshape(values, (trees * width, -1))
        return xp.reshape(
            reduce_groups((flat, codes), trees * nodes, operation), (trees, nodes, -1)
        )

    def at(values: Array, feature: Array) -> Array:
        return xp.take_along_axis(values, feature[..., None], axis=2)[..., 0]

    def split_level(state: Arrays, level: Any) -> tuple[Arrays, None]:
        node, features, thresholds = state
        low, high = (by_node(rows, node, width, operation) for operation in ("minimum", "maximum"))
        varying = xp.cumulative_sum(xp.astype(low < high, rows.dtype), axis=2)
        chosen = pick(xp, draws[:, 1, :], varying[..., -1])
        feature = xp.astype(xp.count_nonzero(varying <= chosen[..., None], axis=2), xp.int32)
        splits = (varying[..., -1] > 0) & (place < sizes[2])
        point = split_point(xp, at(low, feature), at(high, feature), draws[:, 2, :])
        features = xp.where(splits, feature, features)
        thresholds = xp.where(splits, point, thresholds)
        value = at(rows, xp.take_along_axis(features, node, axis=1))
        right = value > xp.take_along_axis(thresholds, node, axis=1)
        return (2 * node + xp.astype(right, xp.int32), features, thresholds), None

    ones = xp.ones_like(rows[..., 0])
    root = xp.astype(ones, xp.int32)
    (node, features, thresholds), _ = scan((root, 0 * root, inf * ones), split_level, levels)
    return features, thresholds, xp.astype(by_node(ones, node, 2 * width, "add")[..., 0], xp.int32)
