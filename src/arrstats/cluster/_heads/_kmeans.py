"""k-means of the leaves, whose scatter only adds a constant to the inertia."""

from math import inf
from typing import NamedTuple

import numpy as np

from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._distances import squares_between
from arrstats._primitives._loops import either, repeat_until, take_rows
from arrstats._primitives._routing import Rows, cheapest
from arrstats.cluster._heads._base import Head, Options
from arrstats.cluster._heads._selection import by_bic
from arrstats.cluster._lloyd import as_centres, converged, seeded, swaps, sweeper
from arrstats.cluster._summary import Summary, as_rows, traces

_RESTARTS, _FIRST_SWEEPS, _FINISHED, _TOLERANCE = 8, 4, 2, 1e-3


class Centres(NamedTuple):
    centres: Array
    variance: Array
    """Within clusters, for each feature on average."""

    @staticmethod
    def axes() -> tuple[str, ...]:
        return "kp", ""

    def label(self, rows: Rows) -> Array:
        return cheapest(rows, as_centres(self.centres))[1]

    def logits(self, rows: Rows) -> Array:
        return from_squares(squares_between(self.centres, rows.values()), self.variance)

    def score(self, rows: Rows) -> Array:
        return -inertia_of(rows, self.centres)

    def sweep(self, rows: Rows) -> tuple["Centres", Array]:
        xp, (k, p) = namespace(self.centres), self.centres.shape
        centres, inertia, sizes = sweeper(rows, 1, k)(self.centres[None, ...])
        variance = inertia[0] / (p * xp.sum(sizes))
        return Centres(centres[0, ...], variance), -0.5 * p * xp.log(variance)

    def around(self, centres: Array) -> "Centres":
        return self._replace(centres=centres)

    def size(self) -> int:
        k, p = self.centres.shape
        return int(k * (p + 1))


def inertia_of(rows: Rows, centres: Array) -> Array:
    xp = namespace(centres)
    if centres.shape[0] == 0:  # all is noise
        return xp.sum(rows.weights) * inf
    costs = cheapest(rows, as_centres(centres))[0]
    return xp.vecdot(xp.where(rows.weights > 0, costs, 0.0), rows.weights)


def from_squares(squares: Array, variance: Array) -> Array:
    """Logits of round Gaussians of one variance, which may be 0."""
    xp = namespace(squares)
    excess = squares - xp.min(squares, axis=0)
    return xp.where(excess > 0, -0.5 * excess / variance, 0.0)


def restarted(
    leaves: Summary, k: int, options: Options, restarts: int, sharpness: Array | None = None
) -> Arrays:
    """`settled`, for the first few sweeps from each start."""
    weights = namespace(leaves.weights).broadcast_to(
        leaves.weights, (restarts, leaves.weights.shape[0])
    )
    picks = seeded(leaves.offsets, weights, k, np.random.default_rng(options.seed), sharpness)
    return settled(leaves, take_rows(leaves.offsets, picks), min(_FIRST_SWEEPS, options.max_iter))


def settled(leaves: Summary, centres: Array, limit: int) -> Arrays:
    """`converged`, with the leaves' own scatter in the inertia."""
    xp = namespace(centres)
    scatter, values = xp.sum(traces(leaves)), xp.sum(leaves.weights) * centres.shape[2]
    centres, inertia, steps = converged(
        as_rows(leaves), centres, limit, lambda inertia: _TOLERANCE * (inertia + scatter) / values
    )
    return centres, inertia + scatter, steps


def polished(leaves: Summary, centres: Array, inertia: Array, limit: int) -> Arrays:
    """The best of some settled restarts, with centres moved for as long as that gains."""
    k, best = centres.shape[1], _best(centres, inertia)
    if k <= 2 or limit <= _FIRST_SWEEPS:
        return best
    return tuple(repeat_until(best, lambda state: _swapped(leaves, state[0], state[1], limit), k))


def _best(centres: Array, inertia: Array) -> Arrays:
    best = namespace(inertia).argmin(inertia, keepdims=True)
    return take_rows(centres, best), take_rows(inertia, best)


def _swapped(leaves: Summary, centres: Array, inertia: Array, limit: int) -> tuple[Arrays, Array]:
    """Leave a local optimum by moving a centre, and say whether that has failed."""
    starts, hopeful = swaps(as_rows(leaves), centres[0, ...])

    def attempt() -> Arrays:
        found, lowered = _best(*settled(leaves, starts, _FIRST_SWEEPS)[:2])
        return tuple(
            either(
                (lowered[0] < inertia[0],),
                lambda: settled(leaves, found, limit)[:2],
                lambda: (centres, inertia),
            )
        )

    state = either((hopeful,), attempt, lambda: (centres, inertia))
    return state, ~(state[1][0] < (1 - _TOLERANCE) * inertia[0])


def _fit(leaves: Summary, k: int, options: Options) -> Arrays:
    xp, p = namespace(leaves.weights), leaves.offsets.shape[1]
    centres, inertia, steps = restarted(leaves, k, options, options.n_init or _RESTARTS)
    if options.max_iter > _FIRST_SWEEPS:  # unless told how many to finish, only the promising ones
        promising = xp.argsort(inertia)[: options.n_init or _FINISHED]
        centres, inertia, more = settled(
            leaves, take_rows(centres, promising), options.max_iter - _FIRST_SWEEPS
        )
        steps = steps + more
    centres, inertia = polished(leaves, centres, inertia, options.max_iter)
    total = xp.sum(leaves.weights)
    variance, shares = inertia[0] / (p * total), sweeper(as_rows(leaves), 1, k)(centres)[2] / total
    entropy = -xp.sum(shares * xp.log(xp.where(shares > 0, shares, 1.0)))
    likelihood = -total * (entropy + 0.5 * p * xp.log(variance))
    return Centres(centres[0, ...], variance), likelihood, steps


HEAD = Head(by_bic(_fit), Centres)
