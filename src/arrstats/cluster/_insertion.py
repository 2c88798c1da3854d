"""Insert rows into a summary, and merge two summaries, without checking either."""

from math import nan

from arrstats._core._arrays import as_wide
from arrstats._core._libraries import is_traced, namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._groups import trues_first
from arrstats._primitives._loops import either, needed, staged, take_rows
from arrstats._primitives._routing import Rows
from arrstats._primitives._selection import select_pair
from arrstats.cluster._by_cost import insert_by_cost
from arrstats.cluster._by_threshold import insert_by_threshold
from arrstats.cluster._rules import Rules
from arrstats.cluster._shrinking import shrunk
from arrstats.cluster._summary import Summary, compacted, joined

_FOR_ORIGIN = 31  # rows


def insert_batch(
    s: Summary, x: Array, index: Array, weights: Array, rules: Rules, capacity: int
) -> Summary:
    """Insert ``x[index]``. Only under a trace is the result filled up to `capacity`."""
    return Summary(*staged((x, index, weights, *s), _insert, rules, capacity))


def merge_summaries(a: Summary, b: Summary, rules: Rules, capacity: int) -> Summary:
    return Summary(*staged((*a, *b), _merge, rules, capacity))


def origin_among(x: Array, index: Array, weights: Array) -> Array:
    """The medians of the first rows that count, or zeros."""
    xp = namespace(x)
    first = trues_first(weights > 0)[:_FOR_ORIGIN]
    real = xp.take(weights, first) > 0
    columns = xp.where(real, as_wide(take_rows(x, xp.take(index, first))).T, nan)
    middle = xp.floor(xp.sum(xp.astype(real, columns.dtype)) / 2)
    medians = select_pair((columns, xp.broadcast_to(middle, (x.shape[1], 1))))[:, 0]
    return xp.where(xp.any(real), medians, 0.0)


def _insert(arrays: Arrays, rules: Rules, capacity: int) -> Summary:
    (x, index, weights), s = arrays[:3], Summary(*arrays[3:])
    xp = namespace(x)
    origin = either((s.n_leaves == 0,), lambda: origin_among(x, index, weights), lambda: s.origin)
    threshold = xp.maximum(s.threshold, xp.full_like(s.threshold, rules.threshold))
    s, rows = s._replace(origin=origin, threshold=threshold), Rows(x, index, weights, origin)
    if not is_traced(weights):
        s = compacted(s)

    def by_cost(s: Summary, rows: Rows) -> Summary:
        return shrunk(insert_by_cost(s, rows, rules, capacity), rules, capacity)

    def by_threshold() -> Summary:
        grown, waiting = insert_by_threshold(s, rows, rules, capacity)
        within = shrunk(grown, rules, capacity)
        left = rows._replace(weights=xp.where(waiting, weights, 0.0))
        return Summary(
            *either(
                (xp.any(waiting),),
                lambda: by_cost(within, left.take(needed(waiting))),
                lambda: within,
            )
        )

    if rules.threshold:
        return Summary(*either((s.rebuilds == 0,), by_threshold, lambda: by_cost(s, rows)))
    return by_cost(s, rows)


def _merge(arrays: Arrays, rules: Rules, capacity: int) -> Summary:
    a, b = Summary(*arrays[: len(arrays) // 2]), Summary(*arrays[len(arrays) // 2 :])
    xp = namespace(a.weights)
    origin = xp.where(a.n_leaves > 0, a.origin, b.origin)
    both = joined(a, b._replace(offsets=(b.origin - origin) + b.offsets))
    threshold, rebuilds = xp.maximum(a.threshold, b.threshold), a.rebuilds + b.rebuilds
    return shrunk(
        compacted(both._replace(origin=origin, threshold=threshold, rebuilds=rebuilds)),
        rules,
        capacity,
    )
