"""Insert a batch of rows, opening leaves where the present ones would serve them worst.

A leaf's load is its scatter plus the costs of the rows that are sent to it. Where that is far above
the mean, some of those rows become new leaves, the dearer the likelier, and the others choose again.
"""

from math import inf

from array_api_compat import device

from arrstats._core._libraries import is_traced, namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._formulas._guards import least
from arrstats._primitives._formulas._hashing import mixed
from arrstats._primitives._formulas._metrics import share
from arrstats._primitives._groups import order_by_code, reduce_groups
from arrstats._primitives._loops import either, needed, put_needed, repeat_until, room_for
from arrstats._primitives._routing import Lists, Rows, cheapest
from arrstats._primitives._selection import select_pair
from arrstats.cluster._absorbing import add_rows, clipped
from arrstats.cluster._index import routed
from arrstats.cluster._rules import Rules, as_targets
from arrstats.cluster._shrinking import comfortable, weight_limit
from arrstats.cluster._summary import Summary, compacted, traces, with_seeds

_ROUNDS = 6
_OVERLOAD, _PRICE = 8.0, 3.0  # in mean loads: from when a leaf is split, and what a new one takes


def insert_by_cost(s: Summary, rows: Rows, rules: Rules, capacity: int) -> Summary:
    """The result may have more leaves than `capacity`."""
    xp, n, length = namespace(rows.x), rows.index.shape[0], s.weights.shape[0]
    in_round = min(-(-capacity // 4), n)
    slots = xp.arange(min(_ROUNDS * in_round, n), dtype=xp.int32, device=device(rows.x))
    count, scatter, real = length + slots.shape[0], traces(s), rows.weights > 0
    gained = xp.sum(rows.weights)
    typical = share(xp, gained, xp.astype(xp.count_nonzero(real), gained.dtype))
    free = comfortable(capacity) - xp.astype(s.n_leaves, xp.int32)
    loads_before, weights_before = (
        xp.concat([a, xp.zeros_like(slots, dtype=a.dtype)]) for a in (scatter, s.weights)
    )

    def take_round(state: Arrays) -> tuple[Arrays, Array]:
        costs, leaves, seeds, opened, number = state
        charges = rows.weights * (costs**2 if rules.distance == "manhattan" else costs)
        charges = xp.where(real, xp.where(costs < inf, charges, rows.weights), 0.0)
        loads = loads_before + reduce_groups((charges, leaves), count, "add")
        hungry = (opened < free) | xp.any(real & (costs == inf))
        mean = xp.where(hungry, 0.0, xp.sum(loads) / capacity)
        wanted = xp.take(loads > _OVERLOAD * mean, leaves)
        chances = charges / xp.where(hungry, 1.0, _PRICE * mean)
        if rules.balance is not None:
            weights = weights_before + reduce_groups((rows.weights, leaves), count, "add")
            limit = weight_limit(weights, rules, capacity)
            heavy = xp.take(weights > limit, leaves) & (charges > 0)
            wanted, chances = (
                wanted | heavy,
                xp.where(heavy & ~hungry, chances + 4 * rows.weights / limit, chances),
            )
        wanted = wanted & (charges > 0)

        def open_leaves() -> Arrays:
            places = needed(wanted)
            keys = xp.where(
                xp.take(wanted, places),
                _uniform(places, number, rules.seed, costs) / xp.take(chances, places),
                inf,
            )
            most = xp.where(opened < free, xp.clip(free - opened, 0, in_round), in_round)
            most = xp.minimum(most, slots.shape[0] - opened)
            last = select_pair(
                (keys[None, :], xp.astype(xp.reshape(most - 1, (1, 1)), keys.dtype))
            )[0, 0]
            chosen = (keys <= xp.where(hungry, last, least(xp, last, 1.0))) & (keys < inf)
            new = xp.minimum(xp.astype(xp.count_nonzero(chosen), xp.int32), most)
            picks = order_by_code((xp.astype(~chosen, xp.int32),), 2)[: room_for(new, in_round)]
            picks = xp.astype(xp.take(places, picks), xp.int32)
            ones = xp.ones_like(picks, dtype=costs.dtype)
            targets = as_targets(
                rows.take(picks).values(), typical * ones, 0 * ones, rules.distance, typical
            )
            cells = xp.astype(xp.take(wanted, places), xp.int32) - 1
            lists = Lists(cells, slots[: picks.shape[0]], xp.stack([0 * new, new]))
            offers, choices = cheapest(rows.take(places), targets, lists, rough=True)
            better = offers < xp.take(costs, places)
            filled = xp.take(picks, xp.clip(slots - opened, 0, picks.shape[0] - 1))
            return (
                put_needed(costs, wanted, xp.where(better, offers, xp.take(costs, places))),
                put_needed(
                    leaves,
                    wanted,
                    xp.where(better, length + opened + choices, xp.take(leaves, places)),
                ),
                xp.where(slots < opened, seeds, filled),
                opened + new,
                number + 1,
            )

        after = either((xp.any(wanted),), open_leaves, lambda: state)
        return after, after[3] == opened

    found = routed(rows, as_targets(s.offsets, s.weights, scatter, rules.distance, typical), rules)
    _, leaves, seeds, opened, _ = repeat_until(
        (*found, 0 * slots, 0 * free, 0 * free), take_round, _ROUNDS
    )
    seeds = seeds if is_traced(opened) else seeds[: int(opened)]
    if seeds.shape[0]:
        places = xp.where(
            (slots[: seeds.shape[0]] < opened)[:, None], rows.take(seeds).values(), 0.0
        )
        s = with_seeds(s, places)
    return compacted(add_rows(s, clipped(s, rows, leaves, rules.huber_k), leaves))


def _uniform(places: Array, number: Array, seed: int, like: Array) -> Array:
    """Draws from 0 to 1 that follow from the rows' places, the round and the seed."""
    xp = namespace(places)
    words = xp.astype(places, xp.uint32) * 8 + xp.astype(number, xp.uint32)
    return (xp.astype(mixed(xp.asarray, mixed(xp.asarray, words) ^ seed), like.dtype) + 1) / 2.0**32
