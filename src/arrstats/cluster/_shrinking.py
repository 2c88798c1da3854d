"""Bring a summary within its capacity, by the merges that add the least scatter."""

from math import inf, nan

from array_api_compat import device

from arrstats._core._libraries import is_traced, namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._formulas._metrics import SQEUCLIDEAN, share
from arrstats._primitives._groups import reduce_groups
from arrstats._primitives._loops import either, repeat_until, take_rows
from arrstats._primitives._pair_reductions import nearest
from arrstats.cluster._absorbing import move_leaves
from arrstats.cluster._rules import GATES, Rules, gap
from arrstats.cluster._summary import Summary, compacted, resized, traces

_NEIGHBOURS = 6


def comfortable(capacity: int) -> int:
    """The leaves to aim for. The rest are room for the next few, which then need no merging."""
    return capacity - capacity // 6


def almost_full(capacity: int) -> int:
    """The leaves from which on a row no longer opens one just because there is room."""
    return capacity - capacity // 4


def weight_limit(weights: Array, rules: Rules, capacity: int) -> Array:
    """The most that `balance` lets a leaf weigh."""
    xp, total = namespace(weights), namespace(weights).sum(weights)
    if rules.balance == "auto":
        return xp.where(xp.max(weights) >= total / 2, 4 * total / capacity, inf)
    return total * (rules.balance or inf) / capacity


def shrunk(s: Summary, rules: Rules, capacity: int) -> Summary:
    """A summary of `capacity` leaves, or where shapes may change of at most that many."""

    def take_round(s: Arrays) -> tuple[Arrays, Array]:
        merged = compacted(_merge_cheapest(Summary(*s), rules, capacity))
        return merged, merged.n_leaves <= capacity

    def merge() -> Summary:
        return Summary(*repeat_until(s, take_round, s.weights.shape[0]))._replace(
            rebuilds=s.rebuilds + 1
        )

    if s.weights.shape[0] > capacity:
        s = either((s.n_leaves > capacity,), merge, lambda: s)
    return resized(s, capacity) if is_traced(s.weights) else s


def _merge_cheapest(s: Summary, rules: Rules, capacity: int) -> Summary:
    """Each leaf proposes to join the heavier neighbour that is cheapest. The best proposals win."""
    xp, count = namespace(s.weights), s.weights.shape[0]
    own, used = xp.arange(count, dtype=xp.int32, device=device(s.weights)), s.weights > 0
    points = xp.where(used[:, None], s.offsets, nan) if is_traced(used) else s.offsets
    squares, others = nearest((points,), SQEUCLIDEAN, points.dtype, min(_NEIGHBOURS, count))
    a, b = s.weights[:, None], take_rows(s.weights, others)
    heavier = used[:, None] & ((b >= a) & (others != own[:, None]))
    costs = xp.where(heavier, share(xp, a, a + b) * b * squares, inf)
    fits = a + b <= weight_limit(s.weights, rules, capacity)
    costs = xp.where(fits | ~xp.any(fits & heavier), costs, inf)
    best = xp.argmin(costs, axis=1, keepdims=True)
    costs, targets = (xp.take_along_axis(v, best, axis=1)[:, 0] for v in (costs, others))
    ranks = xp.astype(xp.argsort(xp.argsort(costs, stable=True)), costs.dtype)
    # Costs change as leaves merge, so a round takes a quarter of them at most.
    excess = xp.minimum(s.n_leaves - comfortable(capacity), s.n_leaves // 4 + 1)
    ranks = xp.where((ranks < xp.astype(excess, ranks.dtype)) & (costs < inf), ranks, inf)
    first_guest = reduce_groups((ranks, targets), count, "minimum")
    moves = (ranks < first_guest) & (ranks < xp.take(ranks, targets))
    if rules.balance is not None:
        moves = moves & (ranks == xp.take(first_guest, targets))
    threshold = s.threshold
    if rules.absorb not in GATES:
        scatter, apart = traces(s), s.offsets - take_rows(s.offsets, targets)
        weights, scatters = ((v, xp.take(v, targets)) for v in (s.weights, scatter))
        threshold = xp.maximum(
            threshold, xp.max(xp.where(moves, gap(rules.absorb, weights, scatters, apart), 0.0))
        )
    return move_leaves(s, xp.where(moves, targets, -1))._replace(threshold=threshold)
