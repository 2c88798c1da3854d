"""Fuzzy c-means (Bezdek 1981). Its memberships are the posterior of a power of the distance."""

import math
from math import inf
from typing import Any, NamedTuple, Self

from array_api_compat import device

from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._distances import squares_between
from arrstats._primitives._routing import Rows, cheapest
from arrstats._primitives._special import constant
from arrstats.cluster._geometry import as_centres
from arrstats.cluster._heads._base import Head, Options
from arrstats.cluster._heads._kmeans import Centres, fit_centres
from arrstats.cluster._heads._mixture import Density, Mixture, fit_from, sizes_and_sums
from arrstats.cluster._heads._selection import by_score
from arrstats.cluster._summary import Summary


class _Fuzzy(NamedTuple):
    centres: Array
    fuzzifier: Array


class FuzzyCentres(_Fuzzy, Mixture):
    shared = ("fuzzifier",)

    @staticmethod
    def axes() -> tuple[str, ...]:
        return "kp", ""

    def size(self) -> int:
        return math.prod(self.centres.shape)

    def around(self, centres: Array) -> Self:
        return self._replace(centres=centres)

    def label(self, rows: Rows) -> Array:
        return cheapest(rows, as_centres(self.centres))[1]

    def score(self, rows: Rows) -> Array:
        return -self.each(lambda a: a[None, ...]).moments(rows, None)[-1][0]

    def density(self) -> Density:
        xp, (*batch, p) = namespace(self.centres), self.centres.shape

        def of_rows(values: Array, leaves: Summary | None) -> tuple[Array, Any]:
            squares = xp.reshape(
                squares_between(xp.reshape(self.centres, (-1, p)), values), (*batch, -1)
            )
            squares = squares if leaves is None else squares + leaves.radii**2

            def sums_for(shares: Array, weights: Array) -> Arrays:
                return sizes_and_sums(shares**self.fuzzifier * weights, values)

            return xp.log(squares + xp.finfo(squares.dtype).smallest_normal) / (
                1 - self.fuzzifier
            ), sums_for

        return of_rows

    def total(self, likelihoods: Array, weights: Array) -> Array:
        """The objective, at the best memberships."""
        return super().total(namespace(weights).exp((1 - self.fuzzifier) * likelihoods), weights)

    def step(self, rows: Rows, leaves: Summary | None) -> tuple[Self, Array]:
        """The objective counts as k-means' inertia does."""
        xp, (sizes, sums, objective) = namespace(self.centres), self.moments(rows, leaves)
        sizes = sizes[..., None]
        centres = xp.where(sizes > 0, sums / xp.where(sizes > 0, sizes, 1.0), self.centres)
        return self.around(centres), -0.5 * centres.shape[-1] * xp.log(
            objective / xp.sum(rows.weights)
        )


def _fit(leaves: Summary, k: int, options: Options) -> Arrays:
    """The score is minus the logarithm of Xie and Beni's index."""
    centres = fit_centres(Centres, leaves, k, options)[0].centres
    xp, place = namespace(centres), namespace(centres).arange(k, device=device(centres))
    start = FuzzyCentres(centres[None, ...], constant(options.fuzzifier, centres))
    model, likelihood, steps = fit_from(start, leaves, options)
    apart = xp.where(place == place[:, None], inf, squares_between(model.centres, model.centres))
    return (
        model,
        xp.log(xp.min(apart)) + 2 * likelihood / (centres.shape[1] * xp.sum(leaves.weights)),
        steps,
    )


HEAD = Head(by_score(_fit), FuzzyCentres, fewest=2, sweeps=True)
