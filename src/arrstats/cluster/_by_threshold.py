"""Insert rows under a threshold, which no leaf may exceed by taking a row.

In each round a leaf takes the rows that were sent to it in order, until one fails the test against
the leaf as it then is. If the very first fails, that opens a leaf. The rest wait a round.
"""

from math import inf

from array_api_compat import device

from arrstats._core._libraries import is_traced, namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._groups import (
    in_former_order,
    order_by_code,
    running_by_group,
    trues_first,
)
from arrstats._primitives._linalg import matrix_product
from arrstats._primitives._loops import needed, put_needed, repeat_until, room_for, take_rows
from arrstats._primitives._routing import Rows
from arrstats.cluster._absorbing import add_rows, clipped
from arrstats.cluster._index import routed
from arrstats.cluster._rules import GATES, Rules, as_targets, gap, typical_weight
from arrstats.cluster._summary import Summary, compacted, diagonals, resized, traces, with_seeds


def insert_by_threshold(
    s: Summary, rows: Rows, rules: Rules, capacity: int
) -> tuple[Summary, Array]:
    """Stop once there are more leaves than `capacity`. Also return which rows are left."""
    xp, n = namespace(rows.x), rows.index.shape[0]
    room = capacity + min(capacity, n)
    typical = typical_weight(rows)

    def take_round(state: Arrays) -> tuple[Arrays, Array]:
        waiting, s = state
        places = needed(waiting)
        if places.shape[0] == 0:
            return state, xp.asarray(True)
        some, length = rows.take(places), s.weights.shape[0]
        costs, leaves = routed(
            some, as_targets(s.offsets, s.weights, traces(s), rules.distance, typical), rules
        )
        leaves = xp.where(xp.take(waiting, places), leaves, length)
        order = order_by_code((leaves,), length)
        some, leaves = some.take(order), xp.take(leaves, order)
        real = leaves < length
        own = xp.where(real, leaves, 0)
        some = clipped(
            s, some._replace(weights=xp.where(real, some.weights, 0.0)), own, rules.huber_k
        )
        fails = ~(_criterion(s, some, own, leaves, rules) <= rules.threshold) | (
            xp.take(costs, order) == inf
        )
        stopped = running_by_group(xp.astype(fails, costs.dtype), leaves, "maximum") > 0
        first = xp.concat([real[:1], leaves[1:] != leaves[:-1]]) & real
        opens, seeds = fails & first, min(length, n)
        numbers = xp.cumulative_sum(xp.astype(opens, xp.int32), dtype=xp.int32)
        picks = trues_first(opens)[: room_for(numbers[-1], seeds)]
        s = with_seeds(s, xp.where(xp.take(opens, picks)[:, None], some.take(picks).values(), 0.0))
        codes = xp.where(opens, length + numbers - 1, xp.where(real & ~stopped, leaves, -1))
        s = compacted(add_rows(s, some, codes))
        waiting = put_needed(waiting, waiting, in_former_order(codes < 0, order))
        s = resized(s, room) if is_traced(waiting) else s
        return (waiting, s), ~xp.any(waiting) | (s.n_leaves > capacity)

    start = resized(s, room) if is_traced(s.weights) else s
    waiting, s = repeat_until((rows.weights > 0, start), take_round, n)
    return s, waiting


def _criterion(s: Summary, rows: Rows, own: Array, leaves: Array, rules: Rules) -> Array:
    """For rows in the order of their leaves: each against its leaf with the rows before it."""
    xp, p = namespace(own), s.offsets.shape[1]
    weights = rows.weights[:, None]
    deviations = xp.where(weights > 0, rows.values() - take_rows(s.offsets, own), 0.0)
    terms = xp.concat([weights, weights * deviations, weights * deviations**2], axis=1)
    same = (leaves[1:] == leaves[:-1])[:, None]
    earlier = xp.concat([xp.zeros_like(terms[:1, :]), xp.where(same, terms[:-1, :], 0.0)])
    sums = running_by_group(earlier, leaves, "add")
    n = xp.take(s.weights, own) + sums[:, 0]
    shift = sums[:, 1 : 1 + p] / xp.where(n > 0, n, 1.0)[:, None]
    scatter = take_rows(diagonals(s), own) + xp.clip(
        sums[:, 1 + p :] - shift * sums[:, 1 : 1 + p], 0, inf
    )
    apart = deviations - shift
    if rules.absorb not in GATES:
        return gap(rules.absorb, (n, rows.weights), (xp.sum(scatter, axis=1), 0 * n), apart)
    prior = (p + 2) * rules.chi2_scale
    if rules.absorb == "chi2" or s.factors is None:
        return xp.sum(apart**2 / (scatter + prior), axis=1) * (n + p + 2)
    # By Woodbury's identity, under the sketch as it was before this round.
    factors = take_rows(s.factors, own)
    identity = xp.eye(factors.shape[1], dtype=n.dtype, device=device(n))
    along = matrix_product((factors, apart[..., None]))
    inner = xp.linalg.solve(matrix_product((factors, factors.mT)) + prior * identity, along)
    explained = xp.sum(along * inner, axis=(1, 2))
    return (xp.vecdot(apart, apart) - explained) / prior * (xp.take(s.weights, own) + p + 2)
