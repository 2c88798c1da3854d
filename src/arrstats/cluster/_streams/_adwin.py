"""ADWIN (Bifet and Gavaldà 2007): a window that drops its past when the mean changes."""

import math
from math import inf, nan
from typing import Any, NamedTuple

import numpy as np

from arrstats._core._types import Array
from arrstats._primitives._host import on_host

_LEVELS, _BUCKETS, _EVERY, _LEAST_SIDE, _DELTA = 60, 5, 32, 5, 0.002
_LARGEST = 1e100  # so that sums of squares stay finite


class Window(NamedTuple):
    """A bucket of level h holds 2 ** h values. Within a level the oldest comes first."""

    buckets: Array
    """The mean and the scatter of each."""
    filled: Array
    alarms: Array
    """Their number, and the time of the last."""

    @staticmethod
    def empty() -> "Window":
        return Window(
            np.zeros((_LEVELS, _BUCKETS + 1, 2)), np.zeros(_LEVELS, np.int64), np.zeros(2, np.int64)
        )

    def after(self, values: Array, time: int) -> "Window":
        """`time` values came before these. Infinity stands for no value."""
        window = Window(*(a.copy() for a in self))
        _watch(values, time, *window)
        return window

    def report(self) -> dict[str, Any]:
        sizes = (np.arange(_BUCKETS + 1) < self.filled[:, None]) << np.arange(_LEVELS)[:, None]
        count, last = self.alarms.tolist()
        return {
            "alarms": count,
            "last_alarm": last if count else None,
            "distance": float(np.average(self.buckets[..., 0], weights=sizes))
            if sizes.any()
            else nan,
            "window": int(sizes.sum()),
        }

    def check(self) -> None:
        alike = all(
            (a.shape, a.dtype) == (b.shape, b.dtype)
            for a, b in zip(self, self.empty(), strict=True)
        )
        if not alike or self.filled.min() < 0 or self.filled.max() > _BUCKETS or self.filled[-1]:
            raise ValueError("its window of drift has the wrong shape")


@on_host
def _watch(values: Array, time: int, buckets: Array, filled: Array, alarms: Array) -> None:
    for i in range(len(values)):
        if values[i] < inf:
            _append(buckets, filled, min(values[i], _LARGEST))
        if (time + i + 1) % _EVERY == 0:
            older = _older_side(buckets, filled)
            if older:
                alarms[0], alarms[1] = alarms[0] + 1, time + i + 1
            while older:
                _drop(buckets, filled, older)
                older = _older_side(buckets, filled)


def _append(buckets: Array, filled: Array, mean: float) -> None:
    scatter, size = 0.0, 1.0
    for h in range(_LEVELS):
        buckets[h, filled[h], 0], buckets[h, filled[h], 1] = mean, scatter
        if filled[h] < _BUCKETS:
            filled[h] += 1
            return
        apart = buckets[h, 1, 0] - buckets[h, 0, 0]
        mean = buckets[h, 0, 0] + 0.5 * apart
        scatter = buckets[h, 0, 1] + buckets[h, 1, 1] + 0.5 * size * apart**2
        for b in range(_BUCKETS - 1):
            buckets[h, b, 0], buckets[h, b, 1] = buckets[h, b + 2, 0], buckets[h, b + 2, 1]
        filled[h], size = _BUCKETS - 1, 2 * size


def _older_side(buckets: Array, filled: Array) -> int:
    """The buckets before the first split whose sides differ by more than chance, or 0."""
    top, n, total, scatter = 0, 0.0, 0.0, 0.0
    while top < _LEVELS and filled[top]:
        for b in range(filled[top]):
            n, total = n + (1 << top), total + (1 << top) * buckets[top, b, 0]
        top += 1
    if n < 2 * _LEAST_SIDE:
        return 0
    mean, log = total / n, math.log(2 * math.log(n) / _DELTA)
    for h in range(top):
        for b in range(filled[h]):
            scatter += buckets[h, b, 1] + (1 << h) * (buckets[h, b, 0] - mean) ** 2
    # The bound over h = 1/n0 + 1/n1, which spares divisions: the means differ by h times `excess`.
    passed, older, excess, factor = 0, 0.0, 0.0, 2 * scatter * log / n**2
    for h in range(top - 1, -1, -1):
        for b in range(filled[h]):
            passed, older, excess = (
                passed + 1,
                older + (1 << h),
                excess + (1 << h) * (buckets[h, b, 0] - mean),
            )
            beyond = max(abs(excess) - 2 / 3 * log, 0.0)
            if beyond**2 > factor * older * (n - older) and min(older, n - older) >= _LEAST_SIDE:
                return passed
    return 0


def _drop(buckets: Array, filled: Array, count: int) -> None:
    for h in range(_LEVELS - 1, -1, -1):
        gone = min(count, filled[h])
        count, filled[h] = count - gone, filled[h] - gone
        for b in range(filled[h]):
            buckets[h, b, 0], buckets[h, b, 1] = buckets[h, b + gone, 0], buckets[h, b + gone, 1]
