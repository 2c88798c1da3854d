"""Squared distances from a few points to many rows, which lie side by side in lanes."""

from collections.abc import Callable

import numpy as np

from arrstats._core._types import Array, Arrays, DType, Shape
from arrstats._primitives._formulas import Values
from arrstats._primitives._formulas._metrics import SQEUCLIDEAN
from arrstats._primitives._routing import row_squares
from arrstats_numba import _xp as xp
from arrstats_numba._boxes import cut
from arrstats_numba._compile import helper, inlined
from arrstats_numba._lanes import LANES, element, empty_rows, load, put, store, widen
from arrstats_numba._launch import Plan, cpu_kernel
from arrstats_numba._row_lanes import prefetch_row, stage_rows

_add_square = SQEUCLIDEAN.add


@cpu_kernel(row_squares, batched=False)
def plan(shapes: tuple[Shape, ...], dtype: DType, result: DType) -> Plan:
    (n,), (m, p) = shapes[1], shapes[3]
    (_, rows, _), parts = cut((1, n, 1), 3 + 0.3 * p + m * (0.3 + 0.04 * p), LANES, LANES, lanes=1)
    return Plan(build, (len(shapes) == 5,), (rows,), parts, (((m, n), result),))


def build(weighted: bool) -> Callable[..., None]:
    def measure_rows(arrays: Arrays, rows: int, out: Array, part: int) -> None:
        x = arrays[0]
        room = (
            empty_rows(x.shape[1] + 2, np.float64),
            empty_rows(LANES, x.dtype),
            np.empty(LANES, np.int64),
        )
        _measure(
            arrays[:4],
            arrays[-1],
            weighted,
            part * rows,
            min((part + 1) * rows, out.shape[1]),
            room,
            out,
        )

    return measure_rows


@inlined
def _add(
    sums: Values, own: Array, points: Array, weights: Array, weighted: bool, at: int
) -> Values:
    weight = element(weights, at) if weighted else 1.0
    return _add_square(xp, sums, own, widen(element(points, at)), weight)


@helper
def _measure(
    arrays: Arrays, weights: Array, weighted: bool, start: int, stop: int, room: Arrays, out: Array
) -> None:
    (x, index, origin, points), (panel, spare, places) = arrays, room
    (m, n), p = out.shape, x.shape[1]
    for first in range(start, stop, LANES):
        for lane in range(LANES):
            places[lane] = index[min(first + lane, stop - 1)] * p
            prefetch_row(x, index[min(first + lane + 2 * LANES, stop - 1)])
        stage_rows(x, places, origin, spare, panel, 0)
        for j in range(0, m, 2):
            a, b = j * p, min(j + 1, m - 1) * p
            of_a = of_b = widen((0.0,))
            for k in range(p):
                own = load(panel, k * LANES)
                of_a = _add(of_a, own, points, weights, weighted, a + k)
                of_b = _add(of_b, own, points, weights, weighted, b + k)
            store(panel, p * LANES, of_a[0])
            store(panel, (p + 1) * LANES, of_b[0])
            for side in range(min(2, m - j)):
                for lane in range(min(LANES, stop - first)):
                    put(
                        out,
                        (j + side) * n + first + lane,
                        element(panel, (p + side) * LANES + lane),
                    )
