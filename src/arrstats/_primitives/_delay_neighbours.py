"""Neighbours among the points that a series makes with its own later values."""

from math import inf

from arrstats._core._dispatch import primitive
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._formulas._neighbours import is_candidate
from arrstats._primitives._loops import map_range, scan
from arrstats._primitives._selection import smallest
from arrstats._primitives._sorted_statistics import kth_in_rows
from arrstats._primitives._sorting import places_in

NEIGHBOURS = 4  # of Kraskov's estimate


@primitive
def nearest_in_time(arrays: Arrays, most: int) -> Arrays:
    """For rows ``(y, delay, window)``, each point's nearest one in 1 to `most` dimensions.

    Gives the squared distance, which is infinite without a neighbour, and how far apart their next
    coordinates are, as ``(rows, most, n)``. Only points that have a next coordinate take part, and
    the first of equally near ones wins. `delay` and `window` are int32 vectors.
    """
    (y, delays, windows), xp = arrays, namespace(arrays[0])
    (rows, n), places = y.shape, places_in(y)

    def of_points(index: Array) -> Array:
        series, delay, window = (
            xp.take(v, index // n, axis=0) for v in (y, delays[:, None], windows[:, None])
        )
        own = (index % n)[:, None]

        def differences(dimension: int) -> Array:
            later = kth_in_rows((series,), places + dimension * delay)
            return later - xp.take_along_axis(later, own, axis=1)

        def extend(state: Arrays, dimension: int) -> tuple[Arrays, Array]:
            squares, following, count = (
                state[0] + state[1] ** 2,
                differences(dimension),
                n - dimension * delay,
            )
            allowed = is_candidate(xp, squares, own, places, window) & (
                xp.maximum(places, own) < count
            )
            candidates = xp.where(allowed, squares, inf)
            best = xp.argmin(candidates, axis=1, keepdims=True)
            found = [xp.take_along_axis(v, best, axis=1) for v in (candidates, xp.abs(following))]
            return (squares, following), xp.concat(found, axis=1)[None, ...]

        _, found = scan((xp.zeros_like(series), differences(0)), extend, list(range(1, most + 1)))
        return xp.permute_dims(xp.concat(found), (1, 2, 0))

    found = xp.reshape(map_range(arrays, of_points, rows * n, 4 * n), (rows, n, 2, most))
    squares, gaps = found[:, :, 0, :].mT, found[:, :, 1, :].mT
    return squares, xp.where(squares < inf, gaps, 0.0)


@primitive
def marginal_counts(arrays: Arrays) -> Array:
    """For int32 rows ``(v, lag)`` below 2 ** 30, the counts of Kraskov's first estimate.

    Each pair ``(v[t], v[t + lag])`` has a distance to its fourth neighbour in the maximum norm. The
    ``(rows, 2, n)`` result counts the other pairs that are strictly nearer in each coordinate
    alone. It is 0 past the last pair. `lag` is one number, in a vector.
    """
    (v, lag), xp = arrays, namespace(arrays[0])
    (rows, n), places = v.shape, places_in(v)
    later = xp.take(v, xp.minimum(places + lag, n - 1), axis=1)

    def of_points(index: Array) -> Array:
        own, far = (index % n)[:, None], 1 << 30
        others = (places < n - lag) & (places != own) & (own < n - lag)
        coordinates = [xp.take(u, index // n, axis=0) for u in (v, later)]
        apart = [
            xp.where(others, xp.abs(u - xp.take_along_axis(u, own, axis=1)), far)
            for u in coordinates
        ]
        reach = smallest((xp.maximum(*apart),), NEIGHBOURS)[0][:, -1:]
        return xp.stack([xp.count_nonzero(u < reach, axis=1) for u in apart], axis=1)

    return xp.astype(
        xp.reshape(map_range(arrays, of_points, rows * n, 4 * n), (rows, n, 2)).mT, xp.int32
    )
