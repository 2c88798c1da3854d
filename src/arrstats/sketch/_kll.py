"""The KLL sketch (Karnin, Lang and Liberty 2016). An item at level h stands for 2 ** h values."""

from math import inf
from typing import Any, Self

import numpy as np
from array_api_compat import device

from arrstats._core._arrays import index_dtype
from arrstats._core._checks import as_integer, as_real
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._formulas._hashing import mixed
from arrstats._primitives._host import on_host, to_host
from arrstats._primitives._loops import map_range, take_rows
from arrstats.sketch._base import BLOCK, Sketch

_LEVELS, _LEAST_CAPACITY, _MOST_K = 63, 8, 1 << 24
_ERROR_OF_BLOCKS = 0.1  # the deviation in rank that thinning may add, in units of 1 / k


class KllSketch(Sketch):
    """Quantiles whose rank is nearly right, whatever the values.

    Parameters
    ----------
    k : int, default: 200
        It keeps about ``3 * k`` items. Ranks are off by under ``2 / k`` of the count, with high
        probability.
    seed : int, default: 0

    Examples
    --------
    >>> latencies = sketch.KllSketch()
    >>> latencies.update_many(range(100_000))
    >>> abs(latencies.quantile(0.5) - 50_000) < 1000
    True
    """

    _SETTINGS, _ALIKE = ("k", "seed"), ("k",)

    def __init__(self, k: int = 200, seed: int = 0) -> None:
        super().__init__()
        self.k, self.seed = as_integer(k, "k", _LEAST_CAPACITY), as_integer(seed, "seed", 0)
        if self.k > _MOST_K:
            raise ValueError(f"k must be at most {_MOST_K:,}, got {self.k:,}.")
        self._values, self._sizes = np.zeros(0), np.zeros(_LEVELS, np.int64)  # level after level
        self._coins = np.uint64(self.seed % 2**64)

    def rank(self, value: float) -> int:
        """About how many values are at most this."""
        value = float(value) if value in (inf, -inf) else as_real(value, "value")
        values, ranks = self._ranked()
        return int(np.r_[0, ranks][np.searchsorted(values, value, "right")])

    def _absorb(self, blocks: Array) -> None:
        """A sorted block enters at a higher level at once, as every so many of its values.

        Each adds an error of about 0.4 steps, so the step can grow as the root of their number.
        """
        numbers = self._count // BLOCK + np.arange(blocks.shape[0])
        steps = _ERROR_OF_BLOCKS / 0.4 * BLOCK / self.k * np.sqrt(numbers + 1)
        levels = np.log2(np.clip(steps, 1, BLOCK)).astype(np.int64)
        words = mixed(np.asarray, mixed(np.asarray, numbers.astype(np.uint32)) ^ self.seed % 2**32)
        thinned = []
        for level in range(levels[0], levels[-1] + 1):
            first, stop = np.searchsorted(levels, [level, level + 1]).tolist()
            if first < stop:
                thinned.append(
                    _thinned(blocks[first:stop, :], words[first:stop] % (1 << level), 1 << level)
                )
        self._take(np.concat(thinned, dtype=float), BLOCK >> levels, levels)

    def _join(self, other: Self) -> None:
        self._take(other._values, other._sizes, np.arange(_LEVELS))

    def _take(self, values: Array, lengths: Array, levels: Array) -> None:
        capacities = np.maximum(np.ceil(self.k * (2 / 3) ** np.arange(_LEVELS)), _LEAST_CAPACITY)
        self._values, self._sizes, coins = _compact(
            self._values,
            self._sizes,
            values,
            lengths,
            levels,
            capacities.astype(np.int64),
            self._coins,
        )
        self._coins = np.uint64(coins)

    def _items(self) -> Arrays:
        return self._values, np.repeat(1 << np.arange(_LEVELS), self._sizes)

    def _saved(self) -> dict[str, Array]:
        return {"values": self._values, "sizes": self._sizes, "coins": self._coins}

    def _restore(self, arrays: dict[str, Array]) -> None:
        values, sizes = arrays["values"].astype(float), arrays["sizes"].astype(np.int64)
        in_range = sizes.shape == (_LEVELS,) and ((sizes >= 0) & (sizes <= values.size)).all()
        if not in_range or values.shape != (sizes.sum(),):
            raise ValueError("its levels have the wrong sizes")
        self._values, self._sizes, self._coins = values, sizes, np.uint64(arrays["coins"].item())


def _thinned(blocks: Array, starts: Array, step: int) -> Array:
    """On the host: every `step`-th of each sorted block, from its start on."""
    xp = namespace(blocks)
    starts = xp.asarray(starts.astype(np.int32), dtype=index_dtype(blocks), device=device(blocks))
    places = xp.arange(0, BLOCK, step, dtype=starts.dtype, device=device(blocks))

    def of_blocks(index: Array) -> Array:
        ordered = xp.sort(take_rows(blocks, index), axis=1, stable=False)
        return xp.take_along_axis(ordered, xp.take(starts, index)[:, None] + places, axis=1)

    return to_host(map_range((blocks,), of_blocks, blocks.shape[0], BLOCK)).ravel()


@on_host
def _compact(
    values: Array,
    sizes: Array,
    new: Array,
    lengths: Array,
    homes: Array,
    capacities: Array,
    coins: Any,
) -> tuple[Array, Array, Any]:
    """Add sorted runs to their levels. `capacities` go by the depth below the top level.

    Only while all levels together are too full does the lowest full one pass half of its items up.
    """
    sizes, ends = sizes.copy(), np.cumsum(sizes)
    levels = [values[ends[h] - sizes[h] : ends[h]].copy() for h in range(len(sizes))]
    top, total, start = np.flatnonzero(sizes).max() if len(values) else 0, len(values), 0
    budgets = np.cumsum(capacities)
    for run in range(len(lengths)):
        h, guests = homes[run], new[start : start + lengths[run]].copy()
        start, total = start + lengths[run], total + lengths[run]
        while len(guests):
            own, i, j = levels[h], 0, 0
            merged = np.empty(len(own) + len(guests))
            while i < len(own) and j < len(guests):
                first = own[i] <= guests[j]
                merged[i + j] = own[i] if first else guests[j]
                i, j = i + first, j + 1 - first
            merged[i + j :] = own[i:] if i < len(own) else guests[j:]
            levels[h], sizes[h], top = merged, len(merged), max(top, h)
            if total <= budgets[top]:
                break
            h = 0
            while sizes[h] < capacities[top - h]:
                h += 1
            coins = coins * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            odd, heads = sizes[h] % 2, np.int64(coins >> np.uint64(63))
            guests, total = levels[h][odd + heads :: 2].copy(), total - sizes[h] // 2
            levels[h], sizes[h] = levels[h][:odd].copy(), odd
            h = min(h + 1, len(sizes) - 1)
    kept, ends = np.empty(total), np.cumsum(sizes)
    for h in range(top + 1):
        kept[ends[h] - sizes[h] : ends[h]] = levels[h]
    return kept, sizes, coins
