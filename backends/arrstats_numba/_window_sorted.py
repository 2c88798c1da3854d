"""Statistics of sorted windows, which are updated sample by sample where that beats a sort."""

from collections.abc import Callable
from math import inf, nan
from typing import Any

import numpy as np

from arrstats._core._types import Array, Arrays, DType, Shape
from arrstats._primitives._formulas._sorted import Statistic
from arrstats._primitives._sorted_statistics import Binning
from arrstats._primitives._window_sorted import window_sorted
from arrstats_numba import _xp as xp
from arrstats_numba._boxes import Triple, cut, find_box
from arrstats_numba._compile import helper, inlined
from arrstats_numba._lanes import LANES, element
from arrstats_numba._launch import Plan, cpu_kernel
from arrstats_numba._native import shift, sort
from arrstats_numba._sorted_statistics import EVALUATORS, ROOM_ROWS, cost_of, room_for, valid_length
from arrstats_numba._sorting import bisect
from arrstats_numba._steps import clear, fold_table, recount


@cpu_kernel(window_sorted, batched=False)
def plan(
    shapes: tuple[Shape, ...],
    dtype: DType,
    window: int,
    first: int,
    step: int,
    min_count: int,
    statistic: Statistic,
    binning: Binning,
    kept: int,
) -> Plan:
    (outer, n, inner), sides = shapes[0], statistic.samples
    shape = outer, -(-(n - first) // step), inner
    # Nanoseconds to reach the next output by sorting, by updating windows, and by updating steps.
    evaluating = cost_of(statistic, sides * window, binning)
    sorting = 4 * window * (1 if step == window else sides) + evaluating
    moving = sides * step * (40 + 0.03 * window) + evaluating
    counting = step * (100 + 0.7 * window) + 0.3 * window if statistic.of == "steps" else inf
    cost = min(sorting, moving, counting)
    box, parts = cut(shape, cost, 1 if cost == sorting else max(8 * window // step, 1), lanes=1)
    sizes, results = (window, first, step, min_count), (((kept, *shape), dtype),)
    if cost == counting:
        return Plan(build_counting, (statistic,), (sizes, box), parts, results)
    scalars = sizes, int(cost == moving), binning, room_for(statistic, sides * window, binning), box
    return Plan(build, (statistic,), scalars, parts, results)


def build(statistic: Statistic) -> Callable[..., None]:
    formula, largest, evaluate = statistic.formula, statistic.largest, EVALUATORS[statistic.of]
    alone = statistic.samples == 1

    def of_windows(
        series: Arrays,
        sizes: tuple[int, ...],
        moving: int,
        binning: Binning,
        width: int,
        box: Triple,
        out: Array,
        part: int,
    ) -> None:
        (window, first, step, min_count), (_, n, inner) = sizes, series[0].shape
        corner, size = find_box(out.shape[1:], box, part)
        ordered, room = np.empty(2 * window), np.empty((ROOM_ROWS, width))
        if alone:
            for i in range(window if len(series) > 1 else 0):
                ordered[window + i] = element(series[-1], i)
        for row in range(corner[0], corner[0] + size[0]):
            for column in range(corner[2], corner[2] + size[2]):
                samples = series[0], row * n * inner + column, inner
                now, before = 0, window
                for k in range(corner[1], corner[1] + size[1]):
                    end, follows = first + k * step, k > corner[1]
                    if not alone:
                        if follows and step == window and not moving:
                            now, before = before, now
                        else:
                            moves = step * moving * follows
                            _advance(samples, end - window, moves, ordered, before, window)
                    _advance(samples, end, step * moving * follows, ordered, now, window)
                    count = valid_length(ordered, now, window)
                    if alone:
                        x, y = (ordered, now, count), (ordered, window, count)
                    else:
                        x = ordered, before, valid_length(ordered, before, window)
                        y = ordered, now, count
                    if min(x[2], y[2]) >= min_count:
                        fields = evaluate(formula, largest, x, y, room, binning)
                        for field in range(len(out)):
                            out[field, row, k, column] = fields[field]
                    else:
                        for field in range(len(out)):
                            out[field, row, k, column] = nan

    return of_windows


@inlined
def _at(samples: Any, t: int) -> float:
    x, start, stride = samples
    return element(x, start + t * stride)


@helper
def _advance(samples: Any, end: int, moves: int, ordered: Array, start: int, window: int) -> None:
    """Bring a sorted window to `end` by that many moves, or with none by sorting."""
    if moves == 0:
        for i in range(window):
            ordered[np.uint64(start + i)] = _at(samples, end - window + 1 + i)
        sort(ordered, start, window)
    for t in range(end - moves + 1, end + 1):
        old, new = _at(samples, t - window), _at(samples, t)
        source = start + bisect(ordered, start, window, old if old == old else inf, old != old)
        target = start + bisect(ordered, start, window, new if new == new else inf, new != new)
        rises = target > source
        target -= rises
        low, count = min(source, target), abs(target - source)
        shift(ordered, low + rises, count, low + 1 - rises)
        ordered[target] = new


def build_counting(statistic: Statistic) -> Callable[..., None]:
    formula, largest = statistic.formula, statistic.largest

    def of_steps(
        series: Arrays, sizes: tuple[int, ...], box: Triple, out: Array, part: int
    ) -> None:
        (window, first, step, min_count), (_, n, inner) = sizes, series[0].shape
        corner, size = find_box(out.shape[1:], box, part)
        table = np.empty((3, 2 * window + 2 * LANES))
        for row in range(corner[0], corner[0] + size[0]):
            for column in range(corner[2], corner[2] + size[2]):
                samples = series[0], row * n * inner + column, inner
                t = start = first + corner[1] * step - 2 * window + 1
                steps = 0
                clear(table)
                for k in range(corner[1], corner[1] + size[1]):
                    while t <= first + k * step:
                        steps = recount(table, steps, _at(samples, t), 0.0, 1.0)
                        if t - window >= start:
                            steps = recount(table, steps, _at(samples, t - window), 1.0, -1.0)
                        if t - 2 * window >= start:
                            steps = recount(table, steps, _at(samples, t - 2 * window), -1.0, 0.0)
                        t += 1
                    nx, ny = table[1, steps], table[2, steps]
                    fields = formula(xp, fold_table, (table, steps, largest), nx, ny)
                    for field in range(len(out)):
                        out[field, row, k, column] = (
                            fields[field] if min(nx, ny) >= min_count else nan
                        )

    return of_steps
