"""The heads of `BregmanBetula`. Each ends as `Prototypes`."""

import functools
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from array_api_compat import device

from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._groups import reduce_groups
from arrstats._primitives._loops import staged, take_rows
from arrstats._primitives._routing import Rows, cheapest
from arrstats._primitives._special import constant
from arrstats.cluster._divergences import Divergence
from arrstats.cluster._geometry import EUCLID, Geometry
from arrstats.cluster._heads._base import Options
from arrstats.cluster._heads._by_leaf import from_labels, joined_by
from arrstats.cluster._heads._kmeans import Centres, fit_centres, from_squares, inertia_of
from arrstats.cluster._heads._mixture import Density, Mixture, even, fit_from, sizes_and_sums
from arrstats.cluster._refining import refined
from arrstats.cluster._summary import Summary


class _Prototypes(NamedTuple):
    centres: Array
    points: Array
    """A row takes the cluster of the point with the least divergence plus bias."""
    biases: Array
    clusters: Array
    temperature: Array
    """The divergence that makes a cluster e times less likely."""


class Prototypes(_Prototypes):
    geometry: ClassVar[Geometry] = EUCLID

    @staticmethod
    def axes() -> tuple[str, ...]:
        return "kp", "mp", "m", "m", ""

    def label(self, rows: Rows) -> Array:
        targets = self.geometry.targets(self.points)
        return take_rows(
            self.clusters, cheapest(rows, targets._replace(biases=targets.biases + self.biases))[1]
        )

    def logits(self, rows: Rows) -> Array:
        costs = self.geometry.between(self.points, rows.values()) + self.biases[:, None]
        return from_squares(
            reduce_groups((costs, self.clusters), self.centres.shape[0], "minimum"),
            self.temperature / 2,
        )

    def score(self, rows: Rows) -> Array:
        return -inertia_of(rows, self.centres, self.geometry)


class _Soft(NamedTuple):
    proportions: Array
    centres: Array
    beta: Array


class SoftCentres(_Soft, Mixture):
    """Responsibilities in proportion to ``exp(-beta * divergence)``."""

    geometry: ClassVar[Geometry] = EUCLID
    shared, starts_from_kmeans = ("beta",), False

    def size(self) -> int:
        k, p = self.centres.shape
        return int(k * (p + 1) - 1)

    def density(self) -> Density:
        xp, (*batch, p) = namespace(self.centres), self.centres.shape

        def of_rows(values: Array, leaves: Summary | None) -> tuple[Array, Any]:
            costs = xp.reshape(
                self.geometry.between(xp.reshape(self.centres, (-1, p)), values), (*batch, -1)
            )
            logits = xp.log(self.proportions)[..., None] - self.beta * costs
            return logits, lambda shares, weights: sizes_and_sums(shares * weights, values)

        return of_rows

    def maximised(self, sizes: Array, *sums: Array) -> Self:
        return self._replace(centres=sums[0] / sizes[..., None])


@functools.cache
def under(kind: Any, geometry: Geometry) -> Any:
    """A model's class for a geometry. JAX compiles for each class, and takes no other constants."""
    return type(
        kind.__name__,
        (kind,),
        {"geometry": geometry, "starts_from_kmeans": geometry is EUCLID and kind is Centres},
    )


@np.errstate(all="ignore")
def fit_prototypes(
    divergence: Divergence,
    method: str,
    leaves: Summary,
    rows: Rows,
    k: int,
    beta: float,
    options: Options,
) -> tuple[Arrays, int]:
    xp, geometry, count = namespace(leaves.weights), divergence.geometry, leaves.weights.shape[0]
    model: Any
    if method == "ward":
        model, steps = (
            from_labels(leaves, joined_by(divergence.merges(leaves)[0][: count - k], count)),
            1,
        )
        points, biases, labels = leaves.offsets, 0 * leaves.weights, model.labels
    else:
        model, _, steps = staged(
            leaves, _fit, geometry, k, beta if method == "mixture" else None, options
        )
        model = refined(model, leaves, rows, options)
        points, labels = model.centres, xp.arange(k, dtype=xp.int32, device=device(leaves.weights))
        biases = -xp.log(model.proportions) / beta if method == "mixture" else 0 * points[:, 0]
    return (model.centres, points, biases, labels, constant(1 / beta, points)), int(steps)


def _fit(
    leaves: Summary, geometry: Geometry, k: int, beta: float | None, options: Options
) -> Arrays:
    found = fit_centres(under(Centres, geometry), leaves, k, options)
    if beta is None:
        return found
    # EM could never move a centre off the domain's edge, where k-means may leave it.
    centres = found[0].centres[None, ...]
    xp, middle = namespace(centres), namespace(centres).mean(centres, axis=1)
    centres = xp.where((centres == 0) | (centres == 1), 0.9 * centres + 0.1 * middle, centres)
    return fit_from(
        under(SoftCentres, geometry)(even(centres), centres, constant(beta, centres)),
        leaves,
        options,
    )
