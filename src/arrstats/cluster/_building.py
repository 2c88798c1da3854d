"""The summary of a whole table."""

import functools
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
from array_api_compat import device

from arrstats._core._libraries import is_sparse, namespace
from arrstats._core._types import Array
from arrstats._primitives._factoring import table_times
from arrstats._primitives._groups import first_copies, tabulate
from arrstats._primitives._hash_order import hash_order
from arrstats._primitives._loops import take_rows
from arrstats._primitives._pooling import MEANS, SQUARES, pooled
from arrstats._primitives._routing import Rows
from arrstats.cluster._absorbing import add_rows
from arrstats.cluster._heads._by_leaf import nearest_leaves
from arrstats.cluster._index import routed
from arrstats.cluster._insertion import merge_summaries, origin_among
from arrstats.cluster._rules import Rules, as_targets, typical_weight
from arrstats.cluster._stream import summarised
from arrstats.cluster._summary import (
    Summary,
    as_leaves,
    blank,
    compacted,
    resized,
    scaled,
    with_seeds,
)


def shuffled(rows: Rows, weighted: bool, seed: int) -> Rows:
    """All rows of a table, in an order that depends on their values alone."""
    x = rows.x
    if is_sparse(x):  # a random combination of the values stands for them
        x = table_times(x, np.random.default_rng(0).random((x.shape[1], 1)))
    tables = (x, rows.weights[:, None]) if weighted else (x,)
    order = hash_order(tables, seed)
    return rows._replace(
        index=order, weights=take_rows(rows.weights, order) if weighted else rows.weights
    )


def build(
    blank: Summary,
    rows: Rows,
    rules: Rules,
    capacity: int,
    shards: int = 1,
    refits: int = 0,
    advance: Callable[[int], object] = int,
) -> Summary:
    n = rows.index.shape[0]
    if n <= capacity and not rules.threshold:
        advance(n)
        return _row_by_row(blank, rows)
    ends = [n * shard // shards for shard in range(shards + 1)]
    parts = (
        rows._replace(index=rows.index[a:b], weights=rows.weights[a:b])
        for a, b in itertools.pairwise(ends)
        if a < b
    )
    summaries = (summarised(blank, part, rules, capacity, advance) for part in parts)
    s = compacted(functools.reduce(lambda a, b: merge_summaries(a, b, rules, capacity), summaries))
    for _ in range(refits):
        s = _refitted(s, rows._replace(origin=s.origin))
    return s


def grouped(rows: Rows, rules: Rules, capacity: int, *passes: Any) -> tuple[Summary, Array]:
    """For rows that stand for others: their summary, and a leaf for each, numbered without gaps.

    Every weight is positive. `passes` are the last arguments of `build`.
    """
    xp, s = (
        namespace(rows.x),
        build(blank(rows.x, rows.x.shape[1], 1, "spherical"), rows, rules, capacity, *passes),
    )
    rows = rows._replace(origin=s.origin)
    if rules.threshold or rows.index.shape[0] <= 2 * capacity:
        leaves = nearest_leaves(rows, s.offsets)[1]
    else:
        leaves = routed(
            rows,
            as_targets(s.offsets, s.weights, s.scatter, rules.distance, typical_weight(rows)),
            rules,
        )[1]
    used = xp.astype(tabulate((leaves,), s.weights.shape) > 0, xp.int32)
    return s, xp.take(xp.cumulative_sum(used, dtype=xp.int32) - 1, leaves)


def leaves_of(rows: Rows, codes: Array) -> Summary:
    """A spherical leaf for each group, in two passes."""
    xp, count = namespace(codes), int(namespace(codes).max(codes)) + 1
    sizes, sums, _ = pooled(
        rows,
        codes,
        rows.origin * xp.zeros((count, 1), dtype=rows.origin.dtype, device=device(codes)),
        MEANS,
    )
    means = sums / sizes[:, None]
    return as_leaves(means, sizes)._replace(
        scatter=xp.sum(pooled(rows, codes, means, SQUARES)[2], axis=1)
    )


def _refitted(s: Summary, rows: Rows) -> Summary:
    """The leaves anew, each from the rows that are nearest to its mean."""
    emptied = scaled(s, namespace(s.weights).zeros_like(s.weights))
    return compacted(add_rows(emptied, rows, nearest_leaves(rows, s.offsets)[1]))


def _row_by_row(blank: Summary, rows: Rows) -> Summary:
    """A leaf for each distinct row."""
    xp = namespace(rows.x)
    rows = rows._replace(origin=origin_among(*rows[:3]))
    values = xp.where(rows.weights[:, None] > 0, rows.values(), 0.0)
    s = with_seeds(resized(blank, 0), values)._replace(origin=rows.origin)
    return compacted(add_rows(s, rows, first_copies((values,))))
