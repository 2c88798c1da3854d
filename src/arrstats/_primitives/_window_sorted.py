"""Apply a `Statistic` to the windows of a series."""

from typing import Any

from array_api_compat import device

from arrstats._core._dispatch import primitive
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._formulas._sorted import Statistic
from arrstats._primitives._loops import map_range, take_rows
from arrstats._primitives._samples import as_rows
from arrstats._primitives._sorted_statistics import Binning, of_sorted
from arrstats._primitives._sorting import (
    sorted_samples,
)


@primitive
def window_sorted(
    series: Arrays,
    window: int,
    first: int,
    step: int,
    min_count: int,
    statistic: Statistic,
    binning: Binning,
    kept: int,
) -> Array:
    """The first `kept` fields for the windows that end at `first` and every `step` from there.

    `series` is ``(x, weights)``, and the result ``(kept, outer, windows, inner)``. A statistic of
    two samples gets the window before, and the window itself.
    """
    (x, *weights), xp = series, namespace(series[0])
    sides = statistic.samples

    def of_windows(rows: Array) -> Array:
        ordered = sorted_samples(
            *(rows[:, k * window : (k + 1) * window, None] for k in range(sides))
        )
        return of_sorted((ordered, *weights), window, (min_count,) * sides, statistic, binning)[
            :, :kept
        ]

    take, shape = windows_of(x, sides * window, first, step)
    count = shape[0] * shape[1] * shape[2]
    table = map_range(series, lambda index: of_windows(take(index)), count, 8 * sides * window)
    return xp.reshape(table.T, (kept, *shape))


def windows_of(x: Array, length: int, first: int, step: int) -> tuple[Any, tuple[int, int, int]]:
    """A function from flat indices to windows in rows, and the shape that it indexes."""
    xp, (outer, n, inner) = namespace(x), x.shape
    flat, count = xp.reshape(as_rows(x), (-1,)), -(-(n - first) // step)
    offsets = xp.arange(first + 1 - length, first + 1, device=device(x))

    def take(index: Array) -> Array:
        row = index // (count * inner) * inner + index % inner
        return take_rows(flat, (row * n + index // inner % count * step)[:, None] + offsets)

    return take, (outer, count, inner)
