"""Statistics of sorted samples. `EVALUATORS` has the kernel's side of each kind of `Statistic`.

An evaluator is called as ``evaluate(formula, largest, x, y, room, binning)``, where a sample is
``(array, flat start, count)``. For one sample, y holds its weights.
"""

from collections.abc import Callable
from math import inf, nan
from typing import Any

import numpy as np

from arrstats._core._types import Array, Arrays, DType, Shape
from arrstats._primitives._formulas import Values
from arrstats._primitives._formulas._binned import is_inclusive, quantile_edge
from arrstats._primitives._formulas._sorted import Statistic
from arrstats._primitives._samples import Counts
from arrstats._primitives._sorted_statistics import Binning, of_sorted, sturges
from arrstats_numba import _xp as xp
from arrstats_numba._bits import bit_length
from arrstats_numba._boxes import cut_rows, rows_of
from arrstats_numba._compile import helper, inlined
from arrstats_numba._lanes import LANES, element, join_lanes, load, widen
from arrstats_numba._launch import Plan, cpu_kernel
from arrstats_numba._sorting import bisect
from arrstats_numba._steps import CHUNK, fold_merged, split_at

type Sample = tuple[Array, int, int]
ROOM_ROWS = 6  # for a merge, and for the mirrored half of a sample


@cpu_kernel(of_sorted, batched=False)
def plan(
    shapes: tuple[Shape, ...],
    dtype: DType,
    split: int,
    least: Counts,
    statistic: Statistic,
    binning: Binning,
) -> Plan:
    rows, n = shapes[0]
    length, parts = cut_rows(rows, cost_of(statistic, n, binning))
    scalars = split, (least[0], least[-1]), binning, room_for(statistic, n, binning), length
    return Plan(build, (statistic,), scalars, parts, (((rows, statistic.fields), dtype),))


def cost_of(statistic: Statistic, n: int, binning: Binning) -> float:
    """Nanoseconds for `n` values in all."""
    by_bins = (binning[0] or sturges(n)) * (20 + 6 * n.bit_length())
    return {"sample": 50 + 0.3 * n, "bins": by_bins}.get(statistic.of, 100 + 2 * n)


def room_for(statistic: Statistic, n: int, binning: Binning) -> int:
    """The width of an evaluator's rows of scratch."""
    if statistic.of == "bins":
        return binning[0] or sturges(n)
    return (n if statistic.of == "signs" else min(n, CHUNK)) + 2 * LANES


def build(statistic: Statistic) -> Callable[..., None]:
    formula, largest, evaluate = statistic.formula, statistic.largest, EVALUATORS[statistic.of]
    alone = statistic.samples == 1

    def of_rows(
        arrays: Arrays,
        split: int,
        least: Counts,
        binning: Binning,
        width: int,
        length: int,
        out: Array,
        part: int,
    ) -> None:
        ordered, other, n = arrays[0], arrays[-1], arrays[0].shape[1]
        room = np.empty((ROOM_ROWS, width))
        for row in rows_of(len(out), length, part):
            x = ordered, row * n, valid_length(ordered, row * n, split)
            if alone:
                y = other, min(row, len(other) - 1) * n, x[2]
            else:
                y = other, row * n + split, valid_length(other, row * n + split, n - split)
            if x[2] >= least[0] and y[2] >= least[1]:
                fields = evaluate(formula, largest, x, y, room, binning)
                for k in range(len(fields)):
                    out[row, k] = fields[k]
            else:
                for k in range(out.shape[1]):
                    out[row, k] = nan

    return of_rows


@inlined
def valid_length(ordered: Array, start: int, n: int) -> int:
    complete = element(ordered, start + n - 1) <= inf
    return n if complete else bisect(ordered, start, n, inf, True)


@inlined
def _of_sample(formula: Any, largest: bool, x: Sample, y: Sample, room: Array, _: Any) -> Values:
    return formula(xp, _kth, _fold_sample, (x, y), float(x[2]))


@inlined
def _kth(samples: tuple[Sample, Sample], k: float) -> float:
    ordered, start, count = samples[0]
    return element(ordered, start + min(int(k), count - 1))


@helper
def _fold_sample(push: Any, state: Values, samples: Any, parameters: Values) -> Values:
    (ordered, start, count), (weights, first, _) = samples
    lanes, whole = widen(state), count // LANES * LANES
    for i in range(0, whole, LANES):
        item = widen((load(ordered, start + i), load(weights, first + i)))
        lanes = push(xp, lanes, item, parameters)
    state = join_lanes(lanes, False)
    for i in range(whole, count):
        state = push(
            xp, state, (element(ordered, start + i), element(weights, first + i)), parameters
        )
    return state


@inlined
def _of_steps(formula: Any, largest: bool, x: Sample, y: Sample, room: Array, _: Any) -> Values:
    return formula(xp, fold_merged, (x, y, room, largest), float(x[2]), float(y[2]))


@inlined
def _of_signs(formula: Any, largest: bool, x: Sample, y: Sample, room: Array, _: Any) -> Values:
    ordered, start, count = x
    ny, skipped = (
        bisect(ordered, start, count, 0.0, False),
        bisect(ordered, start, count, 0.0, True),
    )
    for i in range(ny):
        room[-1, i] = -element(ordered, start + ny - 1 - i)
    steps = (
        (ordered, start + skipped, count - skipped),
        (room, room.size - room.shape[1], ny),
        room,
        largest,
    )
    return formula(xp, fold_merged, steps, float(count - skipped), float(ny), float(count))


@inlined
def _of_bins(
    formula: Any, largest: bool, x: Sample, y: Sample, room: Array, binning: Binning
) -> Values:
    return formula(xp, _fold_bins, (room, _count_at_quantiles(x, y, room, binning)), binning[2])


@helper
def _count_at_quantiles(x: Sample, y: Sample, counts: Array, binning: Binning) -> int:
    basis = x, (y[0], y[1], y[2] * binning[1])
    count = x[2] + basis[1][2]
    bins = binning[0] if binning[0] else bit_length(x[2] + y[2] - 1) + 1
    previous, x_before, y_before = (nan, 0.0), 0, 0
    for j in range(1, bins):
        edge = quantile_edge(xp, _pooled_kth, basis, float(count), float(j), float(bins))
        x_below = bisect(x[0], x[1], x[2], edge[0], is_inclusive(edge, previous))
        y_below = bisect(y[0], y[1], y[2], edge[0], is_inclusive(edge, previous))
        counts[0, j - 1], counts[1, j - 1] = x_below - x_before, y_below - y_before
        previous, x_before, y_before = edge, x_below, y_below
    counts[0, bins - 1], counts[1, bins - 1] = x[2] - x_before, y[2] - y_before
    return bins


@inlined
def _pooled_kth(samples: tuple[Sample, Sample], rank: float) -> float:
    x, y = samples
    k = min(int(rank), x[2] + y[2] - 1)
    i = split_at(x, y, k)
    a = element(x[0], x[1] + i) if i < x[2] else inf
    return min(a, element(y[0], y[1] + k - i) if k - i < y[2] else inf)


@inlined
def _fold_bins(push: Any, state: Values, data: tuple[Array, int], parameters: Values) -> Values:
    counts, bins = data
    for j in range(bins):
        state = push(xp, state, (counts[0, j], counts[1, j]), parameters)
    return state


EVALUATORS = {"sample": _of_sample, "steps": _of_steps, "signs": _of_signs, "bins": _of_bins}
