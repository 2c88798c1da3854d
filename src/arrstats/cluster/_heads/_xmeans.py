"""X-means (Pelleg and Moore 2000): split clusters in two for as long as BIC may still rise."""

from math import inf
from typing import Any

import numpy as np
from array_api_compat import device

from arrstats._core._libraries import namespace
from arrstats._core._types import Arrays
from arrstats._primitives._groups import reduce_groups
from arrstats._primitives._loops import staged, take_rows
from arrstats.cluster._geometry import EUCLID
from arrstats.cluster._heads._base import Head, Options
from arrstats.cluster._heads._kmeans import Centres, as_model, entropy_of, polished, settled
from arrstats.cluster._heads._selection import penalty_for
from arrstats.cluster._lloyd import converged, seeded, sweeper
from arrstats.cluster._summary import Summary, as_rows, traces

_TRIES, _SWEEPS = 2, 4  # for each split


def _fit(leaves: Summary, counts: range, options: Options) -> tuple[Any, int]:
    xp, penalty, most = namespace(leaves.weights), penalty_for(leaves, options), counts[-1]
    starts, found, steps = leaves.offsets[:1, :], [], 0
    while True:
        model, likelihood, more = staged((starts, leaves), _settle, options.max_iter)
        found.append((float(likelihood) - penalty * model.size(), model))
        best, k, steps = max(found, key=lambda pair: pair[0])[1], starts.shape[0], steps + int(more)
        if k >= min(most, 2 * best.centres.shape[0] + 8):
            return best, steps
        halves, gains, savings = staged((model.centres, leaves), _halved, options)
        # A cluster of many may not gain from one split, so then the widest is split anyway.
        count = min(int(xp.count_nonzero(gains > 0)), most - k)
        order = xp.argsort(-(gains if count else savings))
        split = order[: max(count, 1)]
        kept = xp.nonzero(xp.argsort(order) >= split.shape[0])[0]
        parts = xp.reshape(take_rows(halves, split), (-1, starts.shape[1]))
        starts = xp.concat([xp.take(model.centres, kept, axis=0), parts])


def _settle(arrays: Arrays, limit: int) -> Arrays:
    starts, leaves = arrays
    centres, inertia, steps = settled(leaves, starts[None, ...], limit)
    return *as_model(Centres, leaves, *polished(leaves, centres, inertia, limit)), steps


def _halved(arrays: Arrays, options: Options) -> Arrays:
    """For each cluster: two centres, what they gain in BIC, and the inertia that they save."""
    centres, leaves = arrays
    xp, (k, p), rows, tries = (
        namespace(centres),
        centres.shape,
        as_rows(leaves),
        options.n_init or _TRIES,
    )
    costs, codes = EUCLID.cheapest(rows, centres)
    clusters = xp.arange(tries * k, dtype=codes.dtype, device=device(codes)) % k
    weights = xp.where(codes == clusters[:, None], leaves.weights, 0.0)
    picks = seeded(leaves.offsets, weights, 2, np.random.default_rng(options.seed))
    halves, after, _ = converged(
        rows, take_rows(leaves.offsets, picks), _SWEEPS, xp.zeros_like, EUCLID, weights
    )
    best = xp.argmin(xp.reshape(after, (tries, k)), axis=0) * k + xp.arange(k, device=device(codes))
    halves, weights = take_rows(halves, best), weights[:k, :]
    _, after, sizes = sweeper(rows, k, 2, EUCLID, weights)(halves)
    before, scatter = (
        reduce_groups((v, codes), k, "add") for v in (costs * leaves.weights, traces(leaves))
    )
    total = xp.sum(sizes, axis=1)
    gains = total * (0.5 * p * xp.log((before + scatter) / (after + scatter)) - entropy_of(sizes))
    gains = gains - 0.5 * (p + 1) * options.row_weight * xp.log(
        xp.clip(total / options.row_weight, 2, None)
    )
    return halves, xp.where(xp.all(sizes > 0, axis=1), gains, -inf), before - after


HEAD = Head(_fit, Centres, capped=True, sweeps=True)
