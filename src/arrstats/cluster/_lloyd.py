"""k-means++ and Lloyd's iteration, for many restarts at once. Centres are ``(restarts, k, p)``."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from array_api_compat import device

from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._distances import squares_between
from arrstats._primitives._formulas._metrics import share
from arrstats._primitives._groups import reduce_groups
from arrstats._primitives._linalg import matrix_product
from arrstats._primitives._loops import either, repeat_until, scan, take_rows
from arrstats._primitives._pooling import MEANS, pooled
from arrstats._primitives._routing import Lists, Rows, cheapest
from arrstats.cluster._geometry import EUCLID, Geometry, as_centres

_SWAPS = 3


def seeded(
    x: Array,
    weights: Array,
    k: int,
    rng: np.random.Generator,
    sharpness: Array | None = None,
    between: Callable[[Array, Array], Array] = squares_between,
) -> Array:
    """The indices of greedy k-means++ (Arthur and Vassilvitskii 2007), for each row of weights.

    A squared distance s counts as ``s + sharpness * s ** 2``, which favours far and light clusters.
    """
    xp, (restarts, n), trials = namespace(x), weights.shape, 2 + int(math.log(k))
    draws = xp.asarray(rng.random((restarts, k, trials)), dtype=weights.dtype, device=device(x))
    restart, place = (xp.arange(count, device=device(x)) for count in (restarts, k))

    shifts = xp.astype(restart, weights.dtype)[:, None]  # one search then serves all restarts

    def add_centre(state: Arrays, number: Any) -> tuple[Arrays, None]:
        picks, nearest = state
        odds = xp.cumulative_sum(weights * nearest, axis=1)
        odds = xp.reshape(odds / xp.where(odds[:, -1:] > 0, odds[:, -1:], 1.0) + shifts, (-1,))
        wanted = draws[:, number, :] + shifts
        found = xp.searchsorted(odds, xp.reshape(wanted, (-1,)), side="right")
        found = xp.clip(xp.reshape(found, wanted.shape) - n * restart[:, None], 0, n - 1)
        squares = between(take_rows(x, xp.reshape(found, (-1,))), x)
        squares = xp.reshape(squares, (restarts, trials, n))
        if sharpness is not None:
            squares = squares * (1 + sharpness[:, None, None] * squares)
        squares = xp.minimum(squares, nearest[:, None, :])
        # The best of several first centres would be central in every restart.
        best = xp.argmin(matrix_product((squares, weights[..., None]))[..., 0], axis=1)
        best = xp.where(place[0] < number, best, 0) + trials * restart
        picks = xp.where(place == number, xp.take(xp.reshape(found, (-1,)), best)[:, None], picks)
        return (picks, xp.take(xp.reshape(squares, (-1, n)), best, axis=0)), None

    start = (
        0 * restart[:, None] + 0 * place,
        xp.full_like(weights, xp.finfo(weights.dtype).max ** 0.75),
    )
    return scan(start, add_centre, list(range(k)))[0][0]


def sweeper(
    rows: Rows, restarts: int, k: int, geometry: Geometry = EUCLID, weights: Array | None = None
) -> Callable[[Array], Arrays]:
    """A function from centres to their clusters' means, their inertia, and the clusters' weights.

    With `weights`, each restart weighs the rows in its own way.
    """
    xp, n, lists, lacking = namespace(rows.x), rows.index.shape[0], None, geometry.lacking(rows)
    if restarts > 1:  # each restart is a cell, with all rows and its own centres
        places, members = (
            xp.arange(restarts * c, dtype=xp.int32, device=device(rows.x)) for c in (n, k)
        )
        starts = xp.arange(restarts + 1, dtype=xp.int32, device=device(rows.x)) * k
        rows, lists = rows.take(places % n), Lists(places // n, members, starts, places)
    if weights is not None:
        rows = rows._replace(weights=xp.reshape(weights, (-1,)))
    weights = xp.reshape(rows.weights, (restarts, n))

    def sweep(centres: Array) -> Arrays:
        flat = xp.reshape(centres, (restarts * k, -1))
        costs, codes = cheapest(rows, geometry.targets(flat), lists)
        costs = xp.where(weights > 0, xp.reshape(costs, (restarts, n)) + lacking, 0.0)
        sizes, sums, _ = pooled(rows, codes, flat, MEANS)
        moved = xp.reshape(flat + sums / xp.where(sizes > 0, sizes, 1.0)[:, None], centres.shape)
        sizes = xp.reshape(sizes, (restarts, k))

        def reseeded() -> Array:
            """Give each restart's first empty cluster its costliest row."""
            empty = xp.astype(sizes == 0, sizes.dtype)
            first = (sizes == 0) & (xp.cumulative_sum(empty, axis=1) == 1)
            worst = rows.take(xp.argmax(xp.where(weights > 0, costs, -1.0), axis=1)).values()
            return xp.where(first[..., None], worst[:, None, :], moved)

        return (
            either((xp.any(sizes == 0),), reseeded, lambda: moved),
            xp.vecdot(costs, weights),
            sizes,
        )

    return sweep


def converged(
    rows: Rows,
    centres: Array,
    limit: int,
    tolerance: Callable[[Array], Array],
    geometry: Geometry = EUCLID,
    weights: Array | None = None,
) -> Arrays:
    """The centres, a close upper bound on their inertia, and the sweeps that it took.

    They stop once they move by no more than ``tolerance(inertia)``, summed and squared.
    """
    xp, (restarts, k, _) = namespace(centres), centres.shape
    sweep = sweeper(rows, restarts, k, geometry, weights)

    def step(state: Arrays) -> tuple[Arrays, Array]:
        means, inertia, sizes = sweep(state[0])
        moved = geometry.centre(means)
        shifts = geometry.gains(means, state[0], moved)
        inertia = xp.clip(inertia - xp.vecdot(shifts, sizes), 0, None)
        return (moved, inertia, state[2] + 1), xp.all(xp.sum(shifts, axis=1) <= tolerance(inertia))

    nothing = xp.zeros_like(centres[:, 0, 0])
    return tuple(repeat_until((centres, nothing, xp.astype(nothing[0], xp.int32)), step, limit))


def swaps(rows: Rows, centres: Array) -> Arrays:
    """Starts in which the two closest clusters merge and one of the widest splits, of 3 or more.

    Also whether any split could gain as much as the merge costs.
    """
    xp, k = namespace(centres), centres.shape[0]
    costs, codes = cheapest(rows, as_centres(centres))
    charges, place = costs * rows.weights, xp.arange(k, device=device(centres))
    sizes, scatters = (reduce_groups((terms, codes), k, "add") for terms in (rows.weights, charges))
    merges = share(xp, sizes, sizes + sizes[:, None]) * sizes[:, None]
    merges = merges * squares_between(centres, centres)
    merges = xp.reshape(xp.where(place < place[:, None], merges, math.inf), (-1,))
    pair = xp.argmin(merges, keepdims=True)
    kept, freed = (place == number for number in (pair // k, pair % k))
    shares = xp.where(kept | freed, sizes, 0.0)
    merged = matrix_product((share(xp, shares, xp.sum(shares))[None, :], centres))
    scatters = xp.where(kept | freed, 0.0, scatters)
    widest = xp.argsort(-scatters)[: min(_SWAPS, k - 2)]
    dearest = xp.argmax(
        xp.where(xp.astype(codes, widest.dtype) == widest[:, None], charges, 0.0), axis=1
    )
    halves = 0.75 * take_rows(centres, widest) + 0.25 * rows.take(dearest).values()
    starts = xp.where(freed[:, None], halves[:, None, :], xp.where(kept[:, None], merged, centres))
    return starts, xp.max(scatters) > xp.min(merges)
