"""What it costs to serve a row from a centre. In each geometry a group's mean fixes its centre."""

from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._distances import squares_between
from arrstats._primitives._formulas._metrics import NEGATIVE_PRODUCT
from arrstats._primitives._linalg import matrix_product
from arrstats._primitives._loops import map_range
from arrstats._primitives._routing import Rows, Targets, cheapest


class Geometry:
    """The squared Euclidean distance."""

    constraints = 0
    """How many dimensions fewer than features the rows have."""
    counts_scatter = True

    def targets(self, centres: Array) -> Targets:
        return as_centres(centres)

    def lacking(self, rows: Rows) -> Array | float:
        """Each row's part of the cost that `targets` leave out, as no centre changes it."""
        return 0.0

    def between(self, centres: Array, points: Array) -> Array:
        return squares_between(centres, points)

    def centre(self, means: Array) -> Array:
        return means

    def gains(self, means: Array, old: Array, new: Array) -> Array:
        """What a row of a group saves on average, when its centre moves to the best place."""
        return namespace(means).sum((new - old) ** 2, axis=-1)

    def cheapest(self, rows: Rows, centres: Array) -> Arrays:
        costs, codes = cheapest(rows, self.targets(centres))
        return costs + self.lacking(rows), codes


class Sphere(Geometry):
    """Among centres of length 1, the nearest has the greatest cosine."""

    constraints = 1

    def centre(self, means: Array) -> Array:
        return directions_of(means)

    def gains(self, means: Array, old: Array, new: Array) -> Array:
        return super().gains(means, old, new) * namespace(means).linalg.vector_norm(means, axis=-1)


class Linear(Geometry):
    """A cost of the form ``own(x) + bias(c) - slopes(c) @ x``, which scatter does not change."""

    counts_scatter = False

    def own(self, points: Array) -> Array:
        raise NotImplementedError

    def plane(self, centres: Array) -> Arrays:
        """The slopes and the biases."""
        raise NotImplementedError

    def targets(self, centres: Array) -> Targets:
        slopes, biases = self.plane(centres)
        return Targets(slopes, namespace(biases).ones_like(biases), biases, NEGATIVE_PRODUCT)

    def lacking(self, rows: Rows) -> Array:
        return map_range(
            rows,
            lambda places: self.own(rows.take(places).values()),
            rows.index.shape[0],
            rows.x.shape[1],
        )

    def between(self, centres: Array, points: Array) -> Array:
        slopes, biases = self.plane(centres)
        costs = self.own(points) + biases[..., None] - matrix_product((slopes, points.T))
        return namespace(costs).clip(costs, 0, None)

    def gains(self, means: Array, old: Array, new: Array) -> Array:
        (a, first), (b, second) = self.plane(old), self.plane(new)
        return first - second - namespace(means).vecdot(a - b, means)


class Hyperboloid(Linear):
    """The squared Lorentzian distance (Law et al. 2019). The time coordinate comes first."""

    constraints = 1

    def own(self, points: Array) -> Array:
        return namespace(points).full_like(points[..., 0], -2.0)

    def plane(self, centres: Array) -> Arrays:
        xp = namespace(centres)
        return 2 * xp.concat([-centres[..., :1], centres[..., 1:]], axis=-1), 0 * centres[..., 0]

    def centre(self, means: Array) -> Array:
        xp = namespace(means)
        return means / xp.sqrt(xp.clip(lorentz_squares(means), 1, None))[..., None]


def lorentz_squares(x: Array) -> Array:
    """1 on the hyperboloid, and more for a mean of rows from there."""
    return x[..., 0] ** 2 - namespace(x).vecdot(x[..., 1:], x[..., 1:])


def directions_of(means: Array) -> Array:
    """Of length 1. Directions that cancel give an arbitrary one."""
    xp = namespace(means)
    lengths = xp.linalg.vector_norm(means, axis=-1, keepdims=True)
    return xp.where(
        lengths > 0, means / xp.where(lengths > 0, lengths, 1.0), means.shape[-1] ** -0.5
    )


def as_centres(points: Array) -> Targets:
    ones = namespace(points).ones_like(points[:, 0])
    return Targets(points, ones, 0 * ones)


EUCLID = Geometry()
