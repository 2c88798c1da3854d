"""k-means of the leaves, whose scatter only adds a constant to the inertia."""

import functools
from math import inf
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._formulas._metrics import share
from arrstats._primitives._groups import reduce_groups
from arrstats._primitives._loops import either, repeat_until, take_rows
from arrstats._primitives._routing import Rows, cheapest, squares_to
from arrstats.cluster._domains import DIRECTIONS, HYPERBOLOID
from arrstats.cluster._geometry import EUCLID, Geometry, Hyperboloid, Sphere
from arrstats.cluster._heads._base import Head, Options
from arrstats.cluster._heads._selection import by_bic
from arrstats.cluster._lloyd import converged, seeded, swaps, sweeper
from arrstats.cluster._summary import Summary, as_rows, traces

_RESTARTS, _FIRST_SWEEPS, _FINISHED, _TOLERANCE = 8, 4, 2, 1e-3


class _Centres(NamedTuple):
    centres: Array
    variance: Array
    """Within clusters, for each feature on average."""


class Centres(_Centres):
    geometry: ClassVar[Geometry] = EUCLID
    starts_from_kmeans, slanted = True, False

    @staticmethod
    def axes() -> tuple[str, ...]:
        return "kp", ""

    def label(self, rows: Rows) -> Array:
        return cheapest(rows, self.geometry.targets(self.centres))[1]

    def logits(self, rows: Rows) -> Array:
        if self.geometry.counts_scatter:
            return from_squares(squares_to(rows, self.centres), self.variance)
        return from_squares(self.geometry.between(self.centres, rows.values()), self.variance)

    def score(self, rows: Rows) -> Array:
        return -inertia_of(rows, self.centres, self.geometry)

    def sweep(self, rows: Rows) -> tuple[Self, Array]:
        xp, k = namespace(self.centres), self.centres.shape[0]
        means, inertia, sizes = sweeper(rows, 1, k, self.geometry)(self.centres[None, ...])
        variance = inertia[0] / (self.dimensions() * xp.sum(sizes))
        better = type(self)(self.geometry.centre(means[0, ...]), variance)
        return better, -0.5 * self.dimensions() * xp.log(variance)

    def around(self, centres: Array) -> Self:
        return self._replace(centres=self.geometry.centre(centres))

    def dimensions(self) -> int:
        return int(self.centres.shape[1] - self.geometry.constraints)

    def size(self) -> int:
        return int(self.centres.shape[0] * (self.dimensions() + 1))


class Directions(Centres):
    geometry = Sphere()


class HyperbolicCentres(Centres):
    geometry, starts_from_kmeans = Hyperboloid(), False


def inertia_of(rows: Rows, centres: Array, geometry: Geometry = EUCLID) -> Array:
    xp = namespace(centres)
    if centres.shape[0] == 0:  # all is noise
        return xp.sum(rows.weights) * inf
    costs = geometry.cheapest(rows, centres)[0]
    return xp.vecdot(xp.where(rows.weights > 0, costs, 0.0), rows.weights)


def from_squares(squares: Array, variance: Array) -> Array:
    """Logits of round Gaussians of one variance, which may be 0."""
    xp = namespace(squares)
    excess = squares - xp.min(squares, axis=0)
    least = 8 * xp.finfo(excess.dtype).eps  # so that a softmax cannot round the nearest into a tie
    return xp.where(excess > 0, -xp.clip(0.5 * excess / variance, least, None), 0.0)


def restarted(
    leaves: Summary,
    k: int,
    options: Options,
    restarts: int,
    geometry: Geometry = EUCLID,
    sharpness: Array | None = None,
) -> Arrays:
    """`settled`, for the first few sweeps from each start."""
    xp, rng = namespace(leaves.weights), np.random.default_rng(options.seed)
    weights = xp.broadcast_to(leaves.weights, (restarts, leaves.weights.shape[0]))
    picks = seeded(leaves.offsets, weights, k, rng, sharpness, geometry.between)
    return settled(
        leaves, take_rows(leaves.offsets, picks), min(_FIRST_SWEEPS, options.max_iter), geometry
    )


def settled(leaves: Summary, starts: Array, limit: int, geometry: Geometry = EUCLID) -> Arrays:
    """`converged`, with the leaves' own scatter in the inertia."""
    xp = namespace(starts)
    scatter, values = (
        xp.sum(traces(leaves)) * float(geometry.counts_scatter),
        xp.sum(leaves.weights) * starts.shape[2],
    )
    centres, inertia, steps = converged(
        as_rows(leaves),
        geometry.centre(starts),
        limit,
        lambda inertia: _TOLERANCE * (inertia + scatter) / values,
        geometry,
    )
    return centres, inertia + scatter, steps


def polished(
    leaves: Summary, centres: Array, inertia: Array, limit: int, geometry: Geometry = EUCLID
) -> Arrays:
    """The best of some settled restarts, with centres moved for as long as that gains."""
    k, best = centres.shape[1], _best(centres, inertia)
    if k <= 2 or limit <= _FIRST_SWEEPS:
        return best
    return tuple(
        repeat_until(best, lambda state: _swapped(leaves, state[0], state[1], limit, geometry), k)
    )


def _best(centres: Array, inertia: Array) -> Arrays:
    best = namespace(inertia).argmin(inertia, keepdims=True)
    return take_rows(centres, best), take_rows(inertia, best)


def _swapped(
    leaves: Summary, centres: Array, inertia: Array, limit: int, geometry: Geometry
) -> tuple[Arrays, Array]:
    """Leave a local optimum by moving a centre, and say whether that has failed."""
    starts, hopeful = swaps(as_rows(leaves), centres[0, ...])

    def attempt() -> Arrays:
        found, lowered = _best(*settled(leaves, starts, _FIRST_SWEEPS, geometry)[:2])
        return tuple(
            either(
                (lowered[0] < inertia[0],),
                lambda: settled(leaves, found, limit, geometry)[:2],
                lambda: (centres, inertia),
            )
        )

    state = either((hopeful,), attempt, lambda: (centres, inertia))
    return state, ~(state[1][0] < (1 - _TOLERANCE) * inertia[0])


def best_centres(leaves: Summary, k: int, options: Options, geometry: Geometry = EUCLID) -> Arrays:
    """The centres of the best restart, their inertia, and the steps."""
    xp = namespace(leaves.weights)
    centres, inertia, steps = restarted(leaves, k, options, options.n_init or _RESTARTS, geometry)
    if options.max_iter > _FIRST_SWEEPS:  # unless told how many to finish, only the promising ones
        promising = xp.argsort(inertia)[: options.n_init or _FINISHED]
        centres, inertia, more = settled(
            leaves, take_rows(centres, promising), options.max_iter - _FIRST_SWEEPS, geometry
        )
        steps = steps + more
    return *polished(leaves, centres, inertia, options.max_iter, geometry), steps


@np.errstate(all="ignore")
def plain_kmeans(
    leaves: Summary, k: int, seed: int, max_iter: int = 100, n_init: int | None = None
) -> Arrays:
    """The centres, each leaf's squared distance to the nearest, and which that is."""
    centres = best_centres(leaves, k, Options(n_init, max_iter, seed, None, None))[0][0, ...]
    return centres, *EUCLID.cheapest(as_rows(leaves), centres)


def fit_centres(kind: type[Centres], leaves: Summary, k: int, options: Options) -> Arrays:
    centres, inertia, steps = best_centres(leaves, k, options, kind.geometry)
    return *as_model(kind, leaves, centres, inertia), steps


def as_model(kind: type[Centres], leaves: Summary, centres: Array, inertia: Array) -> Arrays:
    """Of one restart. Also its log-likelihood, as round Gaussians of one variance."""
    xp, model = namespace(centres), kind(centres[0, ...], inertia[0])
    total, p = xp.sum(leaves.weights), model.dimensions()
    sizes = reduce_groups((leaves.weights, model.label(as_rows(leaves))), centres.shape[1], "add")
    variance = inertia[0] / (p * total)
    likelihood = -total * (entropy_of(sizes) + 0.5 * p * xp.log(variance))
    return model._replace(variance=variance), likelihood


def entropy_of(sizes: Array) -> Array:
    xp = namespace(sizes)
    shares = share(xp, sizes, xp.sum(sizes, axis=-1, keepdims=True))
    return -xp.sum(shares * xp.log(xp.where(shares > 0, shares, 1.0)), axis=-1)


def head_for(kind: type[Centres], **traits: Any) -> Head:
    return Head(by_bic(functools.partial(fit_centres, kind)), kind, sweeps=True, **traits)


HEAD = head_for(Centres)
SPHERICAL = head_for(Directions, domain=DIRECTIONS)
# Far from the apex rows spread so widely that they take nearly all leaves.
HYPERBOLIC = head_for(HyperbolicCentres, domain=HYPERBOLOID, reads_columns=True, share_of_rows=0.5)
