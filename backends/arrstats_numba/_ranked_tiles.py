"""Long windows: sort a tile of a few windows once, then slide over a bit set of its ranks.

A step flips two bits. Each of a statistic's calls to `kth` has its own cursor in the set,
which seldom has to move, so a step is O(1) whatever the window.
"""

from collections.abc import Callable
from math import nan
from typing import Any, NamedTuple

import numpy as np
from numpy import uint32, uint64

from arrstats._core._types import Array, Arrays, Shape
from arrstats._primitives._formulas import Values
from arrstats._primitives._formulas._guards import greatest, least
from arrstats._primitives._formulas._order import sortable
from arrstats._primitives._formulas._outliers import count_outliers, distance
from arrstats_numba import _xp as xp
from arrstats_numba._argsort import argsort
from arrstats_numba._bits import count_bits, select_bit
from arrstats_numba._boxes import Triple, cut, find_box
from arrstats_numba._compile import inlined
from arrstats_numba._lanes import LANES, add_lanes, load, widen
from arrstats_numba._launch import Plan

_CURSORS = 128  # the MAD makes the most calls: 4 log2(window) + 8


class Window(NamedTuple):
    size: int
    samples: Array
    """The tile in order of time. The window starts at `first`."""
    first: int
    ordered: Array
    words: Array
    """A bit for each entry of `ordered`, set if it is in the window."""
    groups: Array
    """The number of set bits in each 64 words, to cross empty stretches quickly."""
    cursors: Array
    """For each call of `kth`: a word, and the number of set bits before it."""
    calls: Array
    added: int
    removed: int
    """The words that the last step changed."""


def plan(shape: Shape, window: int, min_count: int, statistic: Any, parameters: Values) -> Plan:
    box, parts = cut(shape, 20, 3 * window, lanes=min(shape[2], LANES))
    tiles = max(1, round(box[1] / max(4 * window, 2048)))
    return Plan(
        build, (statistic,), (window, min_count, parameters, -(-box[1] // tiles), box), parts
    )


def build(statistic: Any) -> Callable[..., None]:
    def slide_over_ranks(
        series: Arrays,
        window: int,
        min_count: int,
        parameters: Values,
        span: int,
        box: Triple,
        out: Array,
        part: int,
    ) -> None:
        corner, size = find_box(out.shape, box, part)
        room = window + span
        samples, ordered = np.empty(room), np.empty(room)
        items, ranks = np.empty(room, uint64), np.empty(room, uint64)
        words, groups = np.empty(room // 64 + 1, np.int64), np.empty(room // 4096 + 1, np.int64)
        cursors = np.empty(2 * _CURSORS, np.int64)
        calls = np.empty(1, np.int64)
        keys = np.empty(room)
        bits = keys.view(np.int64)
        end = corner[1] + size[1]
        for row in range(corner[0], corner[0] + size[0]):
            for begin in range(corner[1], end, span):
                stop = min(begin + span, end)
                start = min(max(begin, min_count - 1), stop)
                for column in range(corner[2], corner[2] + size[2]):
                    x, y = series[0][row, :, column], out[row, :, column]
                    for t in range(begin, start):
                        y[t] = nan
                    if start == stop:
                        continue
                    length = window + stop - start
                    for j in range(length):
                        t = start - window + j
                        samples[j] = x[t] if t >= 0 else nan
                        keys[j] = sortable(xp, samples[j])
                    argsort(bits, items[:length])
                    for rank in range(length):
                        place = uint32(items[rank])
                        ranks[place], ordered[rank] = rank, keys[place]
                    _clear(words)
                    _clear(groups)
                    _clear(cursors)
                    count = 0
                    for j in range(window):
                        _flip(words, groups, ranks[j], 1)
                        count += not xp.isnan(samples[j])
                    for j in range(stop - start):
                        added = _flip(words, groups, ranks[uint64(j + window)], 1)
                        removed = _flip(words, groups, ranks[j], -1)
                        count += xp.isnan(samples[j]) - xp.isnan(samples[uint64(j + window)])
                        calls[0] = 0
                        view = Window(
                            window,
                            samples,
                            j + 1,
                            ordered,
                            words,
                            groups,
                            cursors,
                            calls,
                            added,
                            removed,
                        )
                        result = statistic(xp, _kth, view, float(count), parameters)
                        y[uint64(start + j)] = result if count >= min_count else nan

    return slide_over_ranks


@inlined
def outliers(xp: Any, kth: Any, window: Window, count: float, factors: Values) -> float:
    return count_outliers(xp, kth, _total_distance, window, window.size, count, factors)


@inlined
def _clear(array: Array) -> None:
    for i in range(len(array)):
        array[i] = 0


@inlined
def _flip(words: Array, groups: Array, rank: int, change: int) -> Any:
    word = rank >> uint64(6)
    words[word] ^= 1 << np.int64(rank & uint64(63))
    groups[word >> uint64(6)] += change
    return np.int64(word)


@inlined
def _kth(window: Window, position: float) -> float:
    """Every step must make the same calls, since each call updates its own cursor."""
    k = int(least(xp, greatest(xp, position, 0.0), window.size - 1.0))
    cursor = window.calls[0]
    window.calls[0] = cursor + 2
    word, before = window.cursors[uint64(cursor)], window.cursors[uint64(cursor + 1)]
    before += (window.added < word) - (window.removed < word)
    if uint64(k - before) >= uint64(count_bits(window.words[uint64(word)])):
        word, before = _seek(window.words, window.groups, word, before, k)
    window.cursors[uint64(cursor)], window.cursors[uint64(cursor + 1)] = word, before
    return window.ordered[uint64(64 * word + select_bit(window.words[uint64(word)], k - before))]


@inlined
def _seek(words: Array, groups: Array, word: int, before: int, k: int) -> tuple[int, int]:
    while k < before:
        if word & 63 == 0 and k < before - groups[uint64((word >> 6) - 1)]:
            word, before = word - 64, before - groups[uint64((word >> 6) - 1)]
        else:
            word, before = word - 1, before - count_bits(words[uint64(word - 1)])
    while k >= before + count_bits(words[uint64(word)]):
        if word & 63 == 0 and k >= before + groups[uint64(word >> 6)]:
            word, before = word + 64, before + groups[uint64(word >> 6)]
        else:
            word, before = word + 1, before + count_bits(words[uint64(word)])
    return word, before


@inlined
def _total_distance(window: Window, count: float, centre: float) -> float:
    samples, stop = window.samples, window.first + window.size
    whole = stop - window.size % LANES
    sums = widen(0.0)
    for j in range(window.first, whole, LANES):
        sums = sums + distance(xp, load(samples, j), centre)
    total = add_lanes(sums)
    for j in range(whole, stop):
        total += distance(xp, samples[j], centre)
    return total
