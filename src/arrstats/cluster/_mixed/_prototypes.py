"""Prototypes (Huang 1998): first from a summary of the rows, and then from the rows themselves.

With a scaled indicator for each category, the mixed cost is a squared distance. So the leaves are
`Betula`'s, and the mean of one holds its shares of the categories and its resultant direction.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from arrstats._core._types import Array, Arrays
from arrstats._primitives._distances import squares_between
from arrstats._primitives._hash_order import hash_order
from arrstats._primitives._loops import map_range
from arrstats._primitives._pooling import MEANS, pooled
from arrstats.cluster._building import build
from arrstats.cluster._geometry import Geometry
from arrstats.cluster._heads._base import Options
from arrstats.cluster._heads._kmeans import best_centres
from arrstats.cluster._input import all_rows, possible_clusters
from arrstats.cluster._mixed._table import Blocks
from arrstats.cluster._rules import Rules
from arrstats.cluster._stream import Stream
from arrstats.cluster._summary import blank, compacted

_BLOCK = 1 << 20  # values
_FREQUENT, _SETTLED = 32, 1e-4  # categories that leaves count; share of rows that still move
_CANCELLED = 1e-12


class Gammas(NamedTuple):
    categories: float
    directions: float


class _Embedding(Geometry):
    """Rare categories get no indicator, which keeps leaves small. They are seldom modes."""

    def __init__(self, rows: Blocks, weights: Array, gammas: Gammas, k: int) -> None:
        self.origin = weights @ rows.numbers / weights.sum()
        self.frequent = [
            np.argsort(-np.bincount(codes, weights), stable=True)[: max(_FREQUENT, 4 * k)]
            for codes in rows.codes.T
        ]
        self.ends = np.cumsum([len(self.origin), *map(len, self.frequent)]).tolist()
        self.scales = math.sqrt(gammas.categories / 2), math.sqrt(gammas.directions)

    def of(self, rows: Blocks) -> Array:
        indicators = (
            codes[:, None] == own for codes, own in zip(rows.codes.T, self.frequent, strict=True)
        )
        return self._joined(rows.numbers - self.origin, indicators, rows.directions)

    def centre(self, means: Array) -> Array:
        numbers, *shares, resultants = np.split(means, self.ends, axis=-1)
        modes = (a.argmax(axis=-1, keepdims=True) == np.arange(a.shape[-1]) for a in shares)
        return self._joined(numbers, modes, _directions(resultants, self.scales[1]))

    def gains(self, means: Array, old: Array, new: Array) -> Array:
        return np.vecdot(new - old, 2 * means - new - old)

    def prototypes(self, centres: Array) -> Blocks:
        numbers, *shares, resultants = np.split(centres, self.ends, axis=-1)
        modes = [own[a.argmax(axis=1)] for a, own in zip(shares, self.frequent, strict=True)]
        return Blocks(
            self.origin + numbers,
            np.asarray(modes, np.int32).reshape(-1, len(centres)).T,
            _directions(resultants, self.scales[1]),
        )

    def _joined(self, numbers: Array, indicators: Iterable[Array], directions: Array) -> Array:
        scaled = (self.scales[0] * a for a in indicators)
        return np.concat([numbers, *scaled, self.scales[1] * directions], axis=-1)


@np.errstate(all="ignore")
def from_summary(
    rows: Blocks,
    weights: Array,
    gammas: Gammas,
    k: int,
    rules: Rules,
    capacity: int,
    options: Options,
) -> Blocks:
    """Every weight is positive."""
    embedding = _Embedding(rows, weights, gammas, k)
    width = embedding.ends[-1] + rows.directions.shape[1]
    s, block = blank(weights, width, 1, "spherical"), _BLOCK // width + 1
    order = hash_order((np.column_stack([*rows, weights]),), rules.seed)
    if len(order) <= block:
        s = build(s, all_rows(embedding.of(rows), weights, s.origin).take(order), rules, capacity)
    else:
        stream = Stream(s, rules, capacity)
        for places in np.split(order, range(block, len(order), block)):
            stream.add(embedding.of(rows.take(places)), weights[places], 0.0)
        s = compacted(stream.current())
    s = s._replace(offsets=s.centers, origin=0 * s.origin)
    centres = best_centres(s, possible_clusters(k, len(s.weights)), options, embedding)[0]
    return embedding.prototypes(centres[0])


def settled_on(
    rows: Blocks, weights: Array, gammas: Gammas, prototypes: Blocks, limit: int
) -> tuple[Blocks, int]:
    """Lloyd's iteration and its steps. Prototypes that end without rows are dropped."""
    labels, steps = nearest_prototypes(rows, prototypes, gammas)[1], 0
    while steps < limit:
        prototypes = _of_clusters(rows, weights, labels, prototypes)
        before, labels, steps = labels, nearest_prototypes(rows, prototypes, gammas)[1], steps + 1
        if np.count_nonzero(labels != before) <= _SETTLED * len(labels):
            break
    return prototypes.take(np.flatnonzero(np.bincount(labels))), steps


def nearest_prototypes(rows: Blocks, prototypes: Blocks, gammas: Gammas) -> Arrays:
    """Each row's least cost, and that prototype."""

    def of_rows(places: Array) -> Arrays:
        some = rows.take(slice(places[0], places[-1] + 1))
        mismatches = np.zeros((len(prototypes.codes), len(places)), np.int32)
        for codes, modes in zip(some.codes.T, prototypes.codes.T, strict=True):
            mismatches += codes != modes[:, None]
        costs = gammas.categories * mismatches
        if some.numbers.size:
            costs += squares_between(prototypes.numbers, some.numbers)
        if some.directions.size:
            costs += gammas.directions * (2 - 2 * prototypes.directions @ some.directions.T)
        return costs.min(axis=0), costs.argmin(axis=0)

    found: Arrays = map_range(rows, of_rows, len(rows.codes), len(prototypes.codes), 512)
    return found


def _of_clusters(rows: Blocks, weights: Array, labels: Array, old: Blocks) -> Blocks:
    k = len(old.codes)
    sizes, modes = np.bincount(labels, weights, k), old.codes.copy()

    def means(values: Array, near: Array) -> Array:
        if not values.size:
            return near
        sums = pooled(all_rows(values, weights, 0 * near[0]), labels, near, MEANS)[1]
        return near + sums / np.where(sizes > 0, sizes, 1)[:, None]

    for j, codes in enumerate(rows.codes.T):
        count = int(codes.max()) + 1
        table = np.bincount(labels * count + codes, weights, k * count).reshape(k, count)
        modes[sizes > 0, j] = table.argmax(axis=1)[sizes > 0]
    resultants = means(rows.directions, old.directions)
    return Blocks(means(rows.numbers, old.numbers), modes, _directions(resultants, 1.0))


def _directions(resultants: Array, unit: float) -> Array:
    lengths = np.linalg.vector_norm(resultants, axis=-1, keepdims=True)
    return resultants / np.where(lengths > _CANCELLED * unit, lengths, np.inf)
