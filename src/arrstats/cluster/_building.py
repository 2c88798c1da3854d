"""The summary of a whole table."""

import functools
import itertools
from collections.abc import Callable

from arrstats._core._libraries import namespace
from arrstats._primitives._groups import first_copies
from arrstats._primitives._hash_order import hash_order
from arrstats._primitives._loops import take_rows
from arrstats._primitives._routing import Rows
from arrstats.cluster._absorbing import add_rows
from arrstats.cluster._heads._by_leaf import nearest_leaves
from arrstats.cluster._insertion import merge_summaries, origin_among
from arrstats.cluster._rules import Rules
from arrstats.cluster._stream import summarised
from arrstats.cluster._summary import Summary, compacted, resized, scaled, with_seeds


def shuffled(rows: Rows, weighted: bool, seed: int) -> Rows:
    """All rows of a table, in an order that depends on their values alone."""
    tables = (rows.x, rows.weights[:, None]) if weighted else (rows.x,)
    order = hash_order(tables, seed)
    return rows._replace(
        index=order, weights=take_rows(rows.weights, order) if weighted else rows.weights
    )


def build(
    blank: Summary,
    rows: Rows,
    rules: Rules,
    capacity: int,
    shards: int,
    advance: Callable[[int], object],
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
    return functools.reduce(lambda a, b: merge_summaries(a, b, rules, capacity), summaries)


def refitted(s: Summary, rows: Rows) -> Summary:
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
