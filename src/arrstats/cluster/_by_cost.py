"""Insert a batch of rows, opening leaves where the present ones would serve them worst.

A leaf's load is its scatter plus the costs of the rows that are sent to it. Where that is far above
the mean, some of those rows become new leaves, the dearer the likelier. The rest choose again.
"""

from math import inf
from typing import NamedTuple

from array_api_compat import device

from arrstats._core._libraries import is_traced, namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._formulas._hashing import mixed
from arrstats._primitives._groups import reduce_groups, trues_first
from arrstats._primitives._loops import either, needed, put_needed, repeat_until, room_for
from arrstats._primitives._routing import Lists, Rows, Targets, cheapest
from arrstats._primitives._selection import select_pair
from arrstats.cluster._absorbing import add_rows, clipped
from arrstats.cluster._index import routed
from arrstats.cluster._rules import Rules, as_targets, typical_weight
from arrstats.cluster._shrinking import almost_full, comfortable, weight_limit
from arrstats.cluster._summary import Summary, compacted, traces, with_seeds

_ROUNDS, _SMALL_SHARE = 6, 0.2
_OVERLOAD, _PRICE = 8.0, 3.0  # in mean loads: from when a leaf is split, and what a new one takes


class Progress(NamedTuple):
    costs: Array
    leaves: Array
    """Each row's leaf. New leaves are numbered after the old."""
    seeds: Array
    """The place of the row that opened each new leaf."""
    opened: Array
    rounds: Array


def insert_by_cost(s: Summary, rows: Rows, rules: Rules, capacity: int) -> Summary:
    """The result may have more leaves than `capacity`."""
    xp, n, length = namespace(rows.x), rows.index.shape[0], s.weights.shape[0]
    in_round, scatter = min(-(-capacity // 4), n), traces(s)
    nothing = xp.zeros(min(_ROUNDS * in_round, n), dtype=xp.int32, device=device(rows.x))
    typical, free = typical_weight(rows), comfortable(capacity) - xp.astype(s.n_leaves, xp.int32)
    free = xp.where(s.n_leaves >= almost_full(capacity), 0 * free, free)

    def with_earlier(values: Array, leaves: Array, earlier: Array) -> Array:
        padded = xp.concat([earlier, xp.astype(nothing, earlier.dtype)])
        return padded + reduce_groups((values, leaves), padded.shape[0], "add")

    def take_round(state: Arrays) -> tuple[Arrays, Array]:
        so_far = Progress(*state)
        costs = so_far.costs**2 if rules.distance == "manhattan" else so_far.costs
        charges = rows.weights * xp.where(costs < inf, costs, 1.0)
        loads = with_earlier(charges, so_far.leaves, scatter)
        # While there is room, or no leaf yet, every row that is not a leaf already may open one.
        hungry = (so_far.opened < free) | ((s.n_leaves == 0) & (so_far.opened == 0))
        mean = xp.where(hungry, 0.0, xp.sum(loads) / capacity)
        split, price = loads > _OVERLOAD * mean, xp.where(hungry, 1.0, _PRICE * mean)
        if rules.balance is not None:
            weights = with_earlier(rows.weights, so_far.leaves, s.weights)
            limit = weight_limit(weights, rules, capacity)
            heavy = xp.take(weights > limit, so_far.leaves) & (charges > 0) & ~hungry
            charges = charges + xp.where(heavy, 4 * price * rows.weights / limit, 0.0)
            split = split | (weights > limit)
        wanted = xp.take(split, so_far.leaves) & (charges > 0)

        def open_leaves() -> Progress:
            places = needed(wanted)
            keys = _uniform(places, so_far.rounds, rules.seed, price) * price
            keys = xp.where(xp.take(wanted, places), keys / xp.take(charges, places), inf)
            most = xp.where(
                so_far.opened < free, xp.clip(free - so_far.opened, 0, in_round), in_round
            )
            most = xp.minimum(most, nothing.shape[0] - so_far.opened)
            picks, new = _lowest(xp.where(hungry | (keys <= 1), keys, inf), most, in_round)
            picks = xp.astype(xp.take(places, picks), xp.int32)
            ones = xp.ones_like(picks, dtype=price.dtype)
            seeds = as_targets(
                rows.take(picks).values(), typical * ones, 0 * ones, rules.distance, typical
            )
            return _with_new_leaves(so_far, rows, wanted, picks, new, seeds, length)

        after = either((xp.any(wanted),), open_leaves, lambda: so_far)
        # A few huge costs hide the others, so it is worth looking again once they are gone.
        again = hungry | (xp.sum(xp.where(split, loads, 0.0)) > _SMALL_SHARE * xp.sum(loads))
        return after, (after.opened == so_far.opened) | ~(again | (rules.balance is not None))

    costs, leaves = routed(
        rows, as_targets(s.offsets, s.weights, scatter, rules.distance, typical), rules
    )
    start = Progress(costs, leaves, nothing, 0 * free, 0 * free)
    _, leaves, seeds, opened, _ = repeat_until(start, take_round, _ROUNDS)
    seeds = seeds if is_traced(opened) else seeds[: int(opened)]
    if seeds.shape[0]:
        used = xp.arange(seeds.shape[0], dtype=xp.int32, device=device(seeds)) < opened
        s = with_seeds(s, xp.where(used[:, None], rows.take(seeds).values(), 0.0))
    return compacted(add_rows(s, clipped(s, rows, leaves, rules.huber_k), leaves))


def _lowest(keys: Array, most: Array, room: int) -> Arrays:
    """The places of up to `most` of the lowest finite keys, and their number."""
    xp = namespace(keys)
    last = select_pair((keys[None, :], xp.astype(xp.reshape(most - 1, (1, 1)), keys.dtype)))[0, 0]
    chosen = (keys <= last) & (keys < inf)
    count = xp.minimum(xp.astype(xp.count_nonzero(chosen), xp.int32), most)
    return trues_first(chosen)[: room_for(count, room)], count


def _with_new_leaves(
    so_far: Progress,
    rows: Rows,
    wanted: Array,
    picks: Array,
    count: Array,
    seeds: Targets,
    first: int,
) -> Progress:
    """Let the wanted rows choose between their leaves and the first `count` seeds."""
    xp, places = namespace(picks), needed(wanted)
    slots = xp.arange(so_far.seeds.shape[0], dtype=xp.int32, device=device(picks))
    cells = xp.astype(xp.take(wanted, places), xp.int32) - 1
    lists = Lists(cells, slots[: picks.shape[0]], xp.stack([0 * count, count]))
    offers, choices = cheapest(rows.take(places), seeds, lists, rough=True)
    costs, leaves = (xp.take(values, places) for values in so_far[:2])
    leaves = xp.where(offers < costs, first + so_far.opened + choices, leaves)
    filled = xp.take(picks, xp.clip(slots - so_far.opened, 0, picks.shape[0] - 1))
    return Progress(
        put_needed(so_far.costs, wanted, xp.minimum(offers, costs)),
        put_needed(so_far.leaves, wanted, leaves),
        xp.where(slots < so_far.opened, so_far.seeds, filled),
        so_far.opened + count,
        so_far.rounds + 1,
    )


def _uniform(places: Array, number: Array, seed: int, like: Array) -> Array:
    """Draws from 0 to 1 that follow from the rows' places, the round and the seed."""
    xp = namespace(places)
    words = xp.astype(places, xp.uint32) * 8 + xp.astype(number, xp.uint32)
    return (xp.astype(mixed(xp.asarray, mixed(xp.asarray, words) ^ seed), like.dtype) + 1) / 2.0**32
