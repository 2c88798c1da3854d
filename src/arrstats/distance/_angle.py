"""Angles in the plane."""

from math import inf, nan, tau

from arrstats._core._arrays import as_floating_together, as_wide, check_broadcast
from arrstats._core._checks import check_flag
from arrstats._core._libraries import namespace
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._loops import staged


@supports(kernel=None)
def angle(a: ArrayLike, vertex: ArrayLike, b: ArrayLike, *, degrees: bool = False) -> Array:
    """The counter-clockwise turn from ``a - vertex`` to ``b - vertex``, from 0 to under 2 pi.

    NaN if either arm has no length. In an image whose y axis points down, the turn looks clockwise.

    Parameters
    ----------
    a, vertex, b : array_like
        Points, with x and y on the last axis. The other axes broadcast.
    degrees : bool, default: False
        Give the angle in degrees, from 0 to under 360.

    Examples
    --------
    >>> distance.angle([1, 0], [0, 0], [[0, 2], [0, -2]], degrees=True)
    array([ 90., 270.])
    """
    points = as_floating_together(a=a, vertex=vertex, b=b)
    shapes = {name: x.shape for name, x in zip(("a", "vertex", "b"), points, strict=True)}
    for name, shape in shapes.items():
        if shape[-1:] != (2,):
            raise ValueError(f"{name} must have x and y on its last axis, got shape {shape}.")
    check_broadcast("", **shapes)
    check_flag(degrees, "degrees")
    return staged(points, _turn, 360.0 if degrees else tau)


def _turn(points: Arrays, circle: float) -> Array:
    xp = namespace(points[0])
    a, vertex, b = (as_wide(x) for x in points)
    (ax, ay, a_exists), (bx, by, b_exists) = _arm(a, vertex), _arm(b, vertex)
    turn = xp.atan2(ax * by - ay * bx, ax * bx + ay * by) * (circle / tau)
    turn = xp.astype(xp.where(turn < 0, turn + circle, xp.abs(turn)), points[0].dtype, copy=False)
    return xp.where(a_exists & b_exists, xp.where(turn < circle, turn, 0.0), nan)


def _arm(end: Array, vertex: Array) -> Arrays:
    """An arm's direction, scaled so that products cannot overflow, and whether it has one."""
    xp = namespace(end)
    x, y = end[..., 0] - vertex[..., 0], end[..., 1] - vertex[..., 1]
    size = xp.abs(x) + xp.abs(y)
    exists = (size > 0) & (size < inf)
    size = xp.where(exists, size, 1.0)
    return xp.where(exists, x, 1.0) / size, xp.where(exists, y, 0.0) / size, exists
