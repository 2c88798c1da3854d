"""Counts below cuts. A few cuts are compared with every value, and many bisect the sorted ones."""

from collections.abc import Callable
from math import nan

import numpy as np

from arrstats._core._types import Array, Arrays, DType, Shape
from arrstats._primitives._sorting import histogram
from arrstats_numba._bits import count_bits
from arrstats_numba._boxes import cut_rows, rows_of
from arrstats_numba._compile import helper
from arrstats_numba._lanes import LANES, lane_bits, load, store
from arrstats_numba._launch import Plan, cpu_kernel
from arrstats_numba._native import sort
from arrstats_numba._sorting import TOGETHER, bisect, gather

_TILE, _FEW_CUTS = 2048, 64


@cpu_kernel(histogram, batched=False)
def plan(shapes: tuple[Shape, ...], dtype: DType, exclusive: int) -> Plan:
    (outer, n, inner), cuts = shapes[0], shapes[1][1]
    length, parts = cut_rows(outer * inner, n + min(cuts, _FEW_CUTS) * (5 + 0.05 * n))
    return Plan(build, (), (exclusive, length), parts, (((outer * inner, cuts), np.int32),))


def build() -> Callable[..., None]:
    def count(arrays: Arrays, exclusive: int, length: int, out: Array, part: int) -> None:
        (x, cuts), n, rows = arrays, arrays[0].shape[1], rows_of(len(out), length, part)
        width = n + LANES
        values = np.empty(min(TOGETHER, length) * width)
        for first in range(rows.start, rows.stop, TOGETHER):
            together = min(TOGETHER, rows.stop - first)
            gather(x, first, together, values, 0, width)
            for k in range(together):
                row, start, own = first + k, k * width, min(first + k, len(cuts) - 1)
                if out.shape[1] > _FEW_CUTS:
                    sort(values, start, n)
                    for j in range(out.shape[1]):
                        out[row, j] = bisect(values, start, n, cuts[own, j], j >= exclusive)
                    continue
                store(values, start + n, nan)
                for tile in range(0, n, _TILE):
                    ends = start + tile, start + min(tile + _TILE, n)
                    for j in range(out.shape[1]):
                        found = _count(values, ends, float(cuts[own, j]), j >= exclusive)
                        out[row, j] = out[row, j] + found if tile else found

    return count


@helper
def _count(values: Array, ends: tuple[int, int], cut: float, inclusive: bool) -> int:
    found = 0
    for i in range(ends[0], ends[1], LANES):
        lanes = load(values, i)
        found += count_bits(lane_bits(lanes <= cut if inclusive else lanes < cut))
    return found
