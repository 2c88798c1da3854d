"""DDSketch (Masson, Rim and Lee 2019): counts in bins whose width is a share of their values."""

import math
from typing import Self

import numpy as np

from arrstats._core._arrays import as_wide
from arrstats._core._checks import as_integer, as_probability, as_real
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._groups import tabulate
from arrstats._primitives._host import to_host
from arrstats._primitives._loops import block_length, map_range, take_rows
from arrstats.sketch._base import BLOCK, Sketch

_LEAST_ALPHA = 1e-6  # whose keys still fit 32 bits
_LEAST_LOG, _BEYOND_LOG = -746.0, 710.0  # around the logarithms of all positive finite floats


class DdSketch(Sketch):
    """Quantiles whose value is nearly right, in the tails too.

    Parameters
    ----------
    alpha : float, default: 0.01
        The relative error of any quantile.
    max_bins : int, default: 2048
        For each sign. Beyond, the bins nearest to 0 fold together, and lose that guarantee.

    Examples
    --------
    >>> latencies = sketch.DdSketch()
    >>> latencies.update_many(range(100_000))
    >>> abs(latencies.quantile(0.999) / 99_899 - 1) < 0.01
    True
    """

    alpha: float
    _SETTINGS, _ALIKE = ("alpha", "max_bins"), ("alpha",)

    def __init__(self, alpha: float = 0.01, max_bins: int = 2048) -> None:
        super().__init__()
        self.alpha = as_real(as_probability(alpha, "alpha"), "alpha", _LEAST_ALPHA)
        self.max_bins = as_integer(max_bins, "max_bins", 1)
        self._width = 2 * math.atanh(self.alpha)  # of a bin, in logarithms
        self._lowest = math.floor(_LEAST_LOG / self._width)
        # A key is 0 for 0, and else has the sign of its bin. So keys ascend with the values.
        self._keys, self._counts = np.zeros(0, np.int64), np.zeros(0, np.int64)

    def _absorb(self, blocks: Array) -> None:
        xp = namespace(blocks)

        def keys_of(index: Array) -> Array:
            values = as_wide(take_rows(blocks, index))
            logs = xp.clip(xp.log(xp.abs(values)), _LEAST_LOG, _BEYOND_LOG + self._width)
            bins = xp.astype(xp.ceil(logs * (1 / self._width)), xp.int32) - self._lowest
            return bins * xp.astype(xp.sign(values), xp.int32)

        found, count = [], blocks.shape[0]
        slab = 64 * block_length(blocks, BLOCK)
        for start in range(0, count, slab):
            some = map_range(
                (blocks,),
                lambda index, start=start: keys_of(start + index),
                min(slab, count - start),
                BLOCK,
            )
            found.append(_counted(xp.reshape(some, (-1,))))
        self._take(*map(np.concat, zip(*found, strict=True)))

    def _join(self, other: Self) -> None:
        self._take(other._keys, other._counts)

    def _take(self, keys: Array, counts: Array) -> None:
        keys, counts = np.r_[self._keys, keys], np.r_[self._counts, counts]
        for side in (-1, 1) if len(keys) > self.max_bins else ():
            sizes = np.unique(side * keys[side * keys > 0])[-self.max_bins :]
            if len(sizes):
                keys = np.where(side * keys > 0, side * np.maximum(side * keys, sizes[0]), keys)
        order = np.argsort(keys, stable=True)
        self._keys, firsts = np.unique(keys[order], return_index=True)
        self._counts = np.add.reduceat(counts[order], firsts)

    @np.errstate(over="ignore")
    def _items(self) -> Arrays:
        logs = (abs(self._keys) + self._lowest) * self._width + math.log1p(-self.alpha)
        return np.sign(self._keys) * np.exp(logs), self._counts

    def _saved(self) -> dict[str, Array]:
        return {"keys": self._keys, "counts": self._counts}

    def _restore(self, arrays: dict[str, Array]) -> None:
        keys, counts = arrays["keys"].astype(np.int64), arrays["counts"].astype(np.int64)
        if keys.ndim != 1 or keys.shape != counts.shape or (counts <= 0).any():
            raise ValueError("its bins have the wrong shape or counts")
        self._take(keys, counts)


def _counted(keys: Array) -> Arrays:
    """On the host: the distinct keys, and how often each occurs."""
    xp = namespace(keys)
    low, high = int(xp.min(keys)), int(xp.max(keys))
    if high - low > 8 * keys.shape[0]:
        return tuple(to_host(a).astype(np.int64) for a in xp.unique_counts(keys))
    counts = to_host(tabulate((keys - low,), (high - low + 1,)))
    used = np.flatnonzero(counts)
    return low + used, counts[used].astype(np.int64)
