"""A summary of rows: a fixed number of stable cluster features (Lang and Schubert 2020)."""

from math import inf
from typing import NamedTuple

from array_api_compat import device

from arrstats._core._arrays import widest_float
from arrstats._core._libraries import is_sparse, is_traced, namespace
from arrstats._core._types import Array
from arrstats._primitives._formulas._guards import root
from arrstats._primitives._formulas._metrics import share
from arrstats._primitives._groups import trues_first
from arrstats._primitives._loops import take_rows
from arrstats._primitives._routing import Rows

FEATURES = "spherical", "diagonal", "full", "fd"
_SKETCH_ROWS = 32


class Summary(NamedTuple):
    """Leaves in arrays of a fixed length: a JAX pytree. Unused ones come last, with weight 0.

    Attributes
    ----------
    weights, remainders : (leaves,)
        Each leaf's weight, and what rounding has taken from that.
    offsets : (leaves, d)
        Its mean, less `origin`.
    scatter : (leaves,), (leaves, d) or (leaves, d, d)
        Its weighted sum of squared deviations: in all, by feature, or as a matrix.
    factors : (leaves, rows, d) or None
        For ``feature="fd"``, a sketch F for which ``F.T @ F`` is near that matrix.
    origin : (d,)
        A point among the first rows.
    threshold, rebuilds : scalars
        The widest gap between two leaves that were merged, and the number of times that the
        leaves had to be merged to fit.
    """

    weights: Array
    remainders: Array
    offsets: Array
    scatter: Array
    factors: Array | None
    origin: Array
    threshold: Array
    rebuilds: Array

    @property
    def n_leaves(self) -> Array:
        """The number in use."""
        return namespace(self.weights).count_nonzero(self.weights > 0)

    @property
    def centers(self) -> Array:
        return self.offsets.copy() if is_sparse(self.offsets) else self.origin + self.offsets

    @property
    def radii(self) -> Array:
        """Root mean square distances to the centres."""
        xp = namespace(self.weights)
        return root(xp, share(xp, traces(self), self.weights))


def blank(like: Array, p: int, capacity: int, feature: str) -> Summary:
    xp = namespace(like)

    def zeros(*shape: int) -> Array:
        return xp.zeros(shape, dtype=widest_float(like), device=device(like))

    scatter = zeros(capacity, *{"diagonal": (p,), "full": (p, p)}.get(feature, ()))
    # With a row to spare, a sketch of few features is exact.
    factors = zeros(capacity, min(_SKETCH_ROWS, p + 1), p) if feature == "fd" else None
    leaves = zeros(capacity), zeros(capacity), zeros(capacity, p), scatter, factors
    return Summary(*leaves, zeros(p), zeros(), xp.astype(zeros(), xp.int32))


def as_leaves(points: Array, weights: Array) -> Summary:
    """Without scatter, and about the origin 0."""
    return blank(points, points.shape[1], 0, "spherical")._replace(
        weights=weights, remainders=0 * weights, offsets=points, scatter=0 * weights
    )


def leaf_size(p: int, feature: str) -> int:
    """In floats."""
    return (
        2
        + p
        + {"spherical": 1, "diagonal": p, "full": p * p}.get(
            feature, 1 + min(_SKETCH_ROWS, p + 1) * p
        )
    )


def feature_of(s: Summary) -> str:
    return "fd" if s.factors is not None else FEATURES[s.scatter.ndim - 1]


def leaf_arrays(s: Summary) -> dict[str, Array]:
    return {name: value for name, value in zip(s._fields[:5], s, strict=False) if value is not None}


def as_rows(s: Summary) -> Rows:
    """The leaves' means, as weighted rows about the summary's origin."""
    xp = namespace(s.weights)
    index = xp.arange(s.weights.shape[0], dtype=xp.int32, device=device(s.weights))
    return Rows(s.offsets, index, s.weights, xp.zeros_like(s.origin))


def taken(s: Summary, index: Array) -> Summary:
    return s._replace(**{name: take_rows(value, index) for name, value in leaf_arrays(s).items()})


def joined(s: Summary, other: Summary) -> Summary:
    xp, more = namespace(s.weights), leaf_arrays(other)
    return s._replace(**{name: xp.concat([a, more[name]]) for name, a in leaf_arrays(s).items()})


def with_seeds(s: Summary, offsets: Array) -> Summary:
    """Append leaves that have a place but no weight yet."""
    seeds = blank(offsets, offsets.shape[1], offsets.shape[0], feature_of(s))
    return joined(s, seeds._replace(offsets=offsets))


def resized(s: Summary, capacity: int) -> Summary:
    """Drop unused leaves from the end, or append some."""
    length, p = s.offsets.shape
    if capacity > length:
        return joined(s, blank(s.offsets, p, capacity - length, feature_of(s)))
    return s._replace(**{name: value[:capacity, ...] for name, value in leaf_arrays(s).items()})


def compacted(s: Summary) -> Summary:
    """Move the unused leaves last, or where shapes may change drop them."""
    xp, used = namespace(s.weights), s.weights > 0
    if not is_traced(used) and xp.all(used):
        return s
    order = trues_first(used)
    return taken(s, order if is_traced(used) else order[: max(int(s.n_leaves), 1)])


def scaled(s: Summary, factors: Array) -> Summary:
    """Multiply each leaf's weight by a factor of its own."""
    xp, changes = namespace(s.weights), {}
    for name, value in leaf_arrays(s).items():
        if name != "offsets":
            factor = root(xp, factors) if name == "factors" else factors
            changes[name] = value * xp.reshape(factor, (-1,) + (1,) * (value.ndim - 1))
    return s._replace(**changes)


def traces(s: Summary) -> Array:
    """Each leaf's sum of squared distances to its mean."""
    return s.scatter if s.scatter.ndim == 1 else namespace(s.scatter).sum(diagonals(s), axis=1)


def diagonals(s: Summary) -> Array:
    """Each leaf's scatter by feature. What is not known by feature is spread evenly."""
    xp = namespace(s.scatter)
    if s.scatter.ndim > 1:
        return s.scatter if s.scatter.ndim == 2 else xp.linalg.diagonal(s.scatter)
    known = xp.zeros_like(s.offsets) if s.factors is None else xp.sum(s.factors**2, axis=1)
    return known + xp.clip(s.scatter - xp.sum(known, axis=1), 0, inf)[:, None] / known.shape[1]
