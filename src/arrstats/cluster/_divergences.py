"""Bregman divergences (Banerjee et al. 2005), from a row to a centre, which is best a mean."""

from collections.abc import Callable
from typing import NamedTuple

from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats.cluster._domains import NOT_NEGATIVE, Domain, every_value
from arrstats.cluster._geometry import EUCLID, Geometry, Linear
from arrstats.cluster._heads._linkage import ITAKURA_SAITO, KULLBACK_LEIBLER, merges
from arrstats.cluster._summary import Summary, as_leaves


class Divergence(NamedTuple):
    geometry: Geometry
    domain: Domain | None
    chart: Callable[[Array], Array]
    """Coordinates in which the squared distance of close rows is their divergence."""
    merges: Callable[[Summary], tuple[Array, Array]]


class KullbackLeibler(Linear):
    def own(self, points: Array) -> Array:
        return namespace(points).sum(points * (_log(points) - 1), axis=-1)

    def plane(self, centres: Array) -> Arrays:
        return _log(centres), namespace(centres).sum(centres, axis=-1)


class ItakuraSaito(Linear):
    def own(self, points: Array) -> Array:
        return -namespace(points).sum(_log(points) + 1, axis=-1)

    def plane(self, centres: Array) -> Arrays:
        return -1 / centres, namespace(centres).sum(_log(centres), axis=-1)


class Logistic(Linear):
    def own(self, points: Array) -> Array:
        return namespace(points).sum(
            points * _log(points) + (1 - points) * _log(1 - points), axis=-1
        )

    def plane(self, centres: Array) -> Arrays:
        return _log(centres) - _log(1 - centres), -namespace(centres).sum(
            _log(1 - centres), axis=-1
        )


def _log(values: Array) -> Array:
    """Finite at 0, so that a row which no centre allows still has a best one."""
    xp = namespace(values)
    return xp.log(xp.clip(values, xp.finfo(values.dtype).smallest_normal, None))


def _both_outcomes(leaves: Summary) -> Summary:
    xp = namespace(leaves.weights)
    return as_leaves(xp.concat([leaves.offsets, 1 - leaves.offsets], axis=1), leaves.weights)


DIVERGENCES = {
    "kl": Divergence(
        KullbackLeibler(),
        NOT_NEGATIVE,
        lambda x: namespace(x).sqrt(2 * x),
        lambda s: merges(s, KULLBACK_LEIBLER),
    ),
    "itakura-saito": Divergence(
        ItakuraSaito(),
        every_value("positive values", lambda v: v > 0),
        lambda x: 0.5**0.5 * _log(x),
        lambda s: merges(s, ITAKURA_SAITO),
    ),
    "logistic": Divergence(
        Logistic(),
        every_value("values from 0 to 1", lambda v: (v >= 0) & (v <= 1)),
        lambda x: 2**0.5 * namespace(x).asin(namespace(x).sqrt(x)),
        lambda s: merges(_both_outcomes(s), KULLBACK_LEIBLER),
    ),
    "euclidean": Divergence(EUCLID, None, lambda x: x, merges),
}
