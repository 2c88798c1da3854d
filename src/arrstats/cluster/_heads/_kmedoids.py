"""k-means whose centres are leaves' means: PAM's swaps, from the leaves nearest to k-means'."""

from math import inf
from typing import Any

import numpy as np
from array_api_compat import device

from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._distances import squares_between
from arrstats._primitives._formulas._metrics import share
from arrstats._primitives._linalg import matrix_product
from arrstats._primitives._loops import repeat_until, scan, take_rows
from arrstats._primitives._selection import smallest
from arrstats.cluster._heads._base import Head, Options
from arrstats.cluster._heads._kmeans import Centres, fit_centres
from arrstats.cluster._heads._selection import by_score
from arrstats.cluster._lloyd import seeded
from arrstats.cluster._summary import Summary

_CANDIDATES, _RESTARTS = 256, 8  # the first are leaves that may become medoids


def _fit(leaves: Summary, k: int, options: Options) -> Arrays:
    xp, points, weights = namespace(leaves.weights), leaves.offsets, leaves.weights
    (count, p), place = points.shape, xp.arange(k, device=device(points))
    squares = squares_between(fit_centres(Centres, leaves, k, options)[0].centres, points)
    # Each cluster names its most central leaves: the others would serve it far worse.
    named = min(max(_CANDIDATES // k, 4), count)
    candidates = xp.reshape(smallest((squares,), named)[1], (-1,))
    offered = take_rows(points, candidates) if count > max(_CANDIDATES, k * named) else points
    offers = squares_between(offered, points)

    def two_nearest(medoids: Array) -> Arrays:
        squares = squares_between(medoids, points)
        own = place[:, None] == xp.argmin(squares, axis=0)
        return own, xp.min(squares, axis=0), xp.min(xp.where(own, inf, squares), axis=0)

    def swap(state: Arrays) -> tuple[Arrays, Array]:
        """All swaps are priced at once (Schubert and Rousseeuw 2021), and the best is made."""
        own, first, second = two_nearest(state[0])
        kept = xp.minimum(offers, first)
        losses = matrix_product((xp.minimum(offers, second) - kept, xp.where(own, weights, 0.0).T))
        costs = xp.reshape(matrix_product((kept, weights[:, None])) + losses, (-1,))
        best = xp.argmin(costs, keepdims=True)
        gains = xp.take(costs, best)[0] < (1 - 64 * xp.finfo(costs.dtype).eps) * xp.vecdot(
            first, weights
        )
        swapped = gains & (place == best % k)
        return (
            xp.where(swapped[:, None], take_rows(offered, best // k), state[0]),
            state[1] + 1,
        ), ~gains

    def restart(state: Arrays, number: Any) -> tuple[Arrays, None]:
        start = take_rows(points, starts[number, :]), 0 * state[1]
        medoids, steps = repeat_until(start, swap, options.max_iter)
        found = medoids, steps, xp.vecdot(two_nearest(medoids)[1], weights)
        return tuple(
            xp.where(found[2] < state[2], *pair) for pair in zip(found, state, strict=True)
        ), None

    # Few leaves have more local optima, and make restarts cheap.
    starts, restarts = (
        xp.argmin(squares, axis=1)[None, :],
        options.n_init or (_RESTARTS if count <= _CANDIDATES else 1),
    )
    if restarts > 1:
        odds = xp.broadcast_to(weights, (restarts - 1, count))
        starts = xp.concat([starts, seeded(points, odds, k, np.random.default_rng(options.seed))])
    nothing = (
        take_rows(points, starts[0, :]),
        xp.astype(place[0], xp.int32),
        xp.full_like(weights[0], inf),
    )
    medoids, steps, _ = scan(nothing, restart, list(range(restarts)))[0]
    first, second = (v + leaves.radii**2 for v in two_nearest(medoids)[1:])
    variance = xp.vecdot(first, weights) / (p * xp.sum(weights))
    silhouette = xp.vecdot(1 - share(xp, first, second), weights)
    return Centres(medoids, variance), silhouette, steps


HEAD = Head(by_score(_fit), Centres, fewest=2)
