"""Window statistics that follow from a few order statistics."""

from typing import Any

from array_api_compat import device

from arrstats._core._arrays import as_wide
from arrstats._core._dispatch import primitive
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays, Namespace
from arrstats._primitives._formulas import Values
from arrstats._primitives._formulas._order import OrderStatistic, sortable
from arrstats._primitives._loops import invert_permutations, scan
from arrstats._primitives._windows import finished, map_windows

# Ranks stay exact in float32, and a kernel's part stays short enough to interrupt.
LARGEST_WINDOW = 1 << 24


@primitive
def window_order(
    series: Arrays, window: int, min_count: int, statistic: OrderStatistic, parameters: Values
) -> Array:
    """An order statistic of each window, in O(n log window)."""
    xp = namespace(series[0])

    def of_tiles(tiles: Array) -> Array:
        valid = xp.astype(~xp.isnan(tiles), xp.int32)
        seen = xp.cumulative_sum(valid, axis=1, include_initial=True)
        values = as_wide(tiles)
        count = xp.astype(seen[:, window:] - seen[:, :-window], values.dtype)
        windows = _WaveletMatrix(xp, sortable(xp, values), window)
        return statistic(xp, _WaveletMatrix.kth, windows, count, parameters)

    levels = (2 * window).bit_length()
    result = map_windows(of_tiles, series, window, step=window + 1, cost=levels)
    return finished(result, series, window, min_count)


class _WaveletMatrix:
    """Selects from every window of every row at once, by one bit of the rank at a time.

    Each level moves the samples whose bit is 0 to the front, in order. A range of samples then
    stays one range on each side, and counting zeros tells which side holds the k-th smallest.
    """

    def __init__(self, xp: Namespace, values: Array, window: int) -> None:
        self.xp, self.values, self.window = xp, values, window
        self.order = xp.argsort(values, axis=1)
        ranks = invert_permutations((self.order,))
        self.places = xp.arange(values.shape[1], dtype=ranks.dtype, device=device(values))
        bits = list(reversed(range((values.shape[1] - 1).bit_length())))
        (self.ranks,), self.levels = scan((ranks,), self._partition, bits)

    def kth(self, k: Array) -> Array:
        xp = self.xp
        k = xp.astype(xp.clip(k, 0.0, self.window - 1.0), self.ranks.dtype)
        start = self.places[: k.shape[1]] + xp.zeros_like(k)
        (_, start, _), _ = scan((k, start, start + self.window), self._descend, self.levels)
        return self._take(self.values, self._take(self.order, self._take(self.ranks, start)))

    def _partition(self, state: Arrays, bit: Any) -> tuple[Arrays, Array]:
        xp, (ranks,) = self.xp, state
        is_zero = xp.astype((ranks >> bit) & 1 == 0, ranks.dtype)
        zeros = xp.cumulative_sum(is_zero, axis=1, dtype=ranks.dtype, include_initial=True)
        before = zeros[:, :-1]
        moved = xp.where(is_zero == 1, before, zeros[:, -1:] + self.places - before)
        return (self._take(ranks, invert_permutations((moved,))),), zeros

    def _descend(self, query: Arrays, zeros: Array) -> tuple[Arrays, None]:
        xp, (k, start, stop) = self.xp, query
        start_zeros, stop_zeros = self._take(zeros, start), self._take(zeros, stop)
        is_zero = k < stop_zeros - start_zeros
        k = xp.where(is_zero, k, k - (stop_zeros - start_zeros))
        start = xp.where(is_zero, start_zeros, zeros[:, -1:] + start - start_zeros)
        stop = xp.where(is_zero, stop_zeros, zeros[:, -1:] + stop - stop_zeros)
        return (k, start, stop), None

    def _take(self, rows: Array, columns: Array) -> Array:
        return self.xp.take_along_axis(rows, columns, axis=1)
