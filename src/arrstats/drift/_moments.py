"""The moments of a series' windows."""

from arrstats._core._arrays import as_wide, widest_float
from arrstats._core._libraries import namespace
from arrstats._core._types import Array
from arrstats._primitives._formulas._moments import ANCHOR, OFFSET, ROOT_OF_SQUARES
from arrstats._primitives._formulas._sums import COUNT
from arrstats._primitives._sample_moments import Moments, sample_moments
from arrstats._primitives._special import constant
from arrstats._primitives._window_reduce import window_reduce


def sliding_moments(x: Array, window: int, min_count: int) -> Moments:
    """Of the window that ends at each sample of an ``(outer, n, inner)`` array."""
    series = (as_wide(x),)
    anchor, offset, spread = (
        window_reduce(series, window, min_count, field, ())
        for field in (ANCHOR, OFFSET, ROOT_OF_SQUARES)
    )
    if min_count < window:
        return Moments(window_reduce(series, window, min_count, COUNT, ()), anchor, offset, spread)
    return Moments(constant(float(window), anchor)[()], anchor, offset, spread)


def block_moments(x: Array, window: int, min_count: int) -> Moments:
    """Of the windows that follow each other without overlap."""
    xp, (outer, n, inner) = namespace(x), x.shape
    blocks = xp.reshape(x[:, : n - n % window, :], (-1, window, inner))
    table = sample_moments((blocks,), min_count, widest_float(x))
    return Moments(*xp.unstack(xp.reshape(table, (outer, -1, inner, 4)), axis=-1))


def picked(moments: Moments, start: int, step: int, count: int) -> Moments:
    places = slice(start, start + (count - 1) * step + 1, step)
    return Moments(*(field[:, places, :] if field.ndim else field for field in moments))
