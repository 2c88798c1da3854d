"""Expectation maximisation, with one responsibility for each leaf. Arrays lead with restarts.

That bounds the rows' likelihood from below, as a leaf's scatter enters through its trace.
"""

import functools
import math
from collections.abc import Callable
from math import inf
from typing import Any, ClassVar

from array_api_compat import device

from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._linalg import matrix_product
from arrstats._primitives._loops import block_length, fold_range, map_range, repeat_until, take_rows
from arrstats._primitives._mixtures import posterior
from arrstats._primitives._routing import Rows
from arrstats.cluster._heads._base import Head, Options, least_gain
from arrstats.cluster._heads._selection import by_bic
from arrstats.cluster._summary import Summary, as_rows, taken

RESTARTS, _FIRST_STEPS, _LEAST_BLOCK = 4, 12, 512

Density = Callable[[Array, Summary | None], tuple[Array, Callable[[Array, Array], Arrays]]]
"""From rows, and the leaves whose means they are: logits ``(..., k, rows)``, and a function from
the responsibilities and the rows' weights to the sums that `maximised` takes."""


class Mixture:
    """Beside a named tuple of parameters. A subclass supplies `density` and `maximised`."""

    centres: Array
    _fields: Any
    _replace: Callable[..., Any]
    shared: ClassVar[tuple[str, ...]] = ()
    """The fields that all restarts have in common."""
    starts_from_kmeans, slanted = True, False

    def density(self) -> Density:
        raise NotImplementedError

    def maximised(self, sizes: Array, *sums: Array) -> Any:
        """The components for these weights and sums. Sizes of 0 have been replaced by 1."""
        raise NotImplementedError

    def label(self, rows: Rows) -> Array:
        xp, density = namespace(self.centres), self.density()

        def of_rows(places: Array) -> Array:
            return xp.astype(
                xp.argmax(density(rows.take(places).values(), None)[0], axis=0), xp.int32
            )

        return map_range(
            rows, of_rows, rows.index.shape[0], math.prod(self.centres.shape), _LEAST_BLOCK
        )

    def logits(self, rows: Rows) -> Array:
        return self.density()(rows.values(), None)[0]

    def leaf_logits(self, leaves: Summary) -> Array:
        return self.density()(leaves.offsets, leaves)[0]

    def score(self, rows: Rows) -> Array:
        return self.sweep(rows)[1]

    def sweep(self, rows: Rows) -> tuple[Any, Array]:
        better, likelihood = self.each(lambda a: a[None, ...]).step(rows, None)
        return better.each(lambda a: a[0, ...]), likelihood[0]

    def each(self, function: Callable[..., Array], *others: Any) -> Any:
        own = (name for name in self._fields if name not in self.shared)
        return self._replace(
            **{name: function(*(getattr(m, name) for m in (self, *others))) for name in own}
        )

    def step(self, rows: Rows, leaves: Summary | None) -> tuple[Any, Array]:
        """The next mixtures, and these ones' log-likelihoods for each unit of weight."""
        *sums, likelihood = self.moments(rows, leaves)
        return self.from_sums(*sums), likelihood / namespace(likelihood).sum(rows.weights)

    def from_sums(self, sizes: Array, *sums: Array) -> Any:
        xp = namespace(sizes)
        better = self.maximised(xp.where(sizes > 0, sizes, 1.0), *sums)
        centres = xp.where(sizes[..., None] > 0, better.centres, self.centres)
        proportions = sizes / xp.sum(sizes, axis=1, keepdims=True)
        proportions = xp.clip(proportions, xp.finfo(sizes.dtype).smallest_normal, None)
        return better._replace(proportions=proportions, centres=centres)

    def moments(self, rows: Rows, leaves: Summary | None) -> Arrays:
        """Each component's weight and sums, and then the log-likelihood."""
        return self.moments_given(None, rows, leaves)

    def moments_given(self, codes: Array | None, rows: Rows, leaves: Summary | None) -> Arrays:
        """`codes` name each row's component in each restart, in place of the responsibilities."""
        xp, density, n = namespace(self.centres), self.density(), rows.index.shape[0]
        components = xp.arange(self.centres.shape[1], dtype=xp.int32, device=device(self.centres))

        def of_rows(places: Array, weights: Array) -> Arrays:
            values = xp.where(weights[:, None] > 0, rows.take(places).values(), 0.0)
            logits, sums_for = density(values, None if leaves is None else taken(leaves, places))
            shares, likelihoods = posterior(logits, axis=1)
            if codes is not None:
                shares = xp.astype(
                    xp.take(codes, places, axis=1)[:, None, :] == components[:, None], shares.dtype
                )
            return *sums_for(shares, weights), self.total(likelihoods[:, 0, :], weights)

        def add_rows(state: Arrays, places: Array, fresh: Array) -> tuple[Arrays, None]:
            sums = of_rows(
                block + places, xp.where(fresh, xp.take(rows.weights, block + places), 0.0)
            )
            return tuple(a + b for a, b in zip(state, sums, strict=True)), None

        block = min(block_length(self.centres, math.prod(self.centres.shape), _LEAST_BLOCK), n)
        first = of_rows(xp.arange(block, device=device(components)), rows.weights[:block])
        return first if block == n else fold_range(first, add_rows, n - block, block)[0]

    def total(self, likelihoods: Array, weights: Array) -> Array:
        return namespace(weights).vecdot(likelihoods, weights)


def fit_from(mixtures: Any, leaves: Summary, options: Options) -> Arrays:
    """The best that EM makes of these starts, its log-likelihood, and the steps that it took.

    Floors and approximate maxima can make a step lose. Then the mixture before it stays.
    """
    xp, rows, total = (
        namespace(leaves.weights),
        as_rows(leaves),
        namespace(leaves.weights).sum(leaves.weights),
    )
    tolerance = least_gain(mixtures.each(lambda a: a[0, ...]), total / options.row_weight)

    def step(state: Arrays) -> tuple[Arrays, Array]:
        highest, best, candidate, steps = state
        following, likelihood = candidate.step(rows, leaves)
        rose = likelihood > highest
        best = candidate.each(
            lambda a, b: xp.where(xp.reshape(rose, (-1,) + (1,) * (a.ndim - 1)), a, b), best
        )
        done = ~xp.any(likelihood - highest >= tolerance)
        return (xp.where(rose, likelihood, highest), best, following, steps + 1), done

    mixtures = mixtures.step(rows, leaves)[0]
    lowest = xp.full_like(mixtures.centres[:, 0, 0], -inf)
    state = lowest, mixtures, mixtures, xp.zeros_like(lowest[0], dtype=xp.int32)
    highest, *both, steps = repeat_until(state, step, min(_FIRST_STEPS, options.max_iter))
    winner = xp.argmax(highest, keepdims=True)
    state = xp.take(highest, winner), *(m.each(lambda a: take_rows(a, winner)) for m in both), steps
    if options.max_iter > _FIRST_STEPS:
        state = repeat_until(state, step, options.max_iter - _FIRST_STEPS)
    return state[1].each(lambda a: a[0, ...]), state[0][0] * total, state[3]


def sizes_and_sums(shares: Array, values: Array) -> Arrays:
    return namespace(shares).sum(shares, axis=-1), matrix_product((shares, values))


def even(centres: Array) -> Array:
    """Equal proportions."""
    return namespace(centres).full_like(centres[..., 0], 1 / centres.shape[-2])


def mixture_head(fit: Callable[..., Arrays], kind: type, **traits: Any) -> Head:
    """From ``fit(kind, leaves, k, options)``."""
    return Head(by_bic(functools.partial(fit, kind)), kind, sweeps=True, **traits)
