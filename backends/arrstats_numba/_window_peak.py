"""The strongest frequency of each window, in O(window) per output.

A Fourier coefficient is a sum, so it is a tail plus a head, as in `_formulas._chunks`. Phases
count from the chunk's start rather than the window's, which leaves magnitudes as they are. Each
side sums its deviations from its own anchor, and its valid samples' phases. The second sum then
moves the anchor to the window's mean.
"""

from collections.abc import Callable
from math import inf, nan, tau

import numpy as np

from arrstats._core._types import Array, Arrays, DType, Shape
from arrstats._primitives._formulas import Values
from arrstats._primitives._formulas._guards import ratio
from arrstats._primitives._formulas._moments import deviate
from arrstats._primitives._formulas._summary import counted
from arrstats._primitives._window_spectrum import TIE, window_peak
from arrstats_numba import _xp as xp
from arrstats_numba._boxes import Triple, cut, find_box, runs_to_fill_lanes
from arrstats_numba._compile import helper, inlined
from arrstats_numba._lanes import (
    LANES,
    empty_rows,
    load,
    load_fields,
    store,
    store_fields,
    widen,
)
from arrstats_numba._launch import Plan, cpu_kernel
from arrstats_numba._tiles import assign_runs, pack, unpack

_SPAN = 128  # samples in a run of short chunks


@cpu_kernel(window_peak)
def plan(shapes: tuple[Shape, ...], dtype: DType, window: int, min_count: int, rate: float) -> Plan:
    shape = shapes[0]
    runs = runs_to_fill_lanes(shape)
    span = window * -(-min(_SPAN, -(-shape[1] // runs)) // window)
    box, parts = cut(shape, 2 + window / 6, span, span * runs)
    return Plan(build, (), (window, float(min_count), rate, span, box), parts)


def build() -> Callable[..., None]:
    def find_peaks(
        series: Arrays,
        window: int,
        min_count: float,
        rate: float,
        span: int,
        box: Triple,
        out: Array,
        part: int,
    ) -> None:
        corner, size = find_box(out.shape, box, part)
        grid = size[0], -(-size[1] // span), size[2]
        tile, runs = empty_rows(window + span, out.dtype), np.empty((2, LANES), np.int64)
        terms, tails = empty_rows(4 * window, np.float64), empty_rows(4 * window, np.float64)
        outputs, phases = empty_rows(4 * window, np.float64), np.empty((window, 2))
        for j in range(window):
            phases[j, 0], phases[j, 1] = np.cos(tau * j / window), np.sin(tau * j / window)
        for first in range(0, grid[0] * grid[1] * grid[2], LANES):
            assign_runs(runs, out.shape, corner, grid, span, first)
            pack(series[0], runs, -window, window + span, tile, 0)
            for start in range(0, span, window):
                _centre(tile, start, window, min_count, terms, tails, outputs)
                for frequency in range(1, window // 2 + 1):
                    _compare(frequency, window, phases, terms, tails, outputs)
                for j in range(window):
                    _, _, power, strongest = _get(outputs, j)
                    result = xp.where(power > 0, strongest * rate / window, nan)
                    store(tile, (start + j) * LANES, result)
            unpack(tile, span, runs, corner[1] + size[1], out)

    return find_peaks


@helper
def _centre(
    tile: Array,
    start: int,
    window: int,
    min_count: float,
    terms: Array,
    tails: Array,
    outputs: Array,
) -> None:
    """Fill `terms` with each side's deviations and validity, and `outputs` with their offsets."""
    zero = widen(0.0)
    count = anchor = total = zero
    for j in range(window - 1, -1, -1):
        _set(tails, j, (count, anchor, total, zero))
        value = widen(load(tile, (start + j) * LANES))
        anchor, deviation = deviate(xp, count, anchor, value, xp.isnan(value))
        _set(terms, j, (deviation, counted(xp, zero, xp.isnan(value)), zero, zero))
        count, total = counted(xp, count, xp.isnan(value)), total + deviation
    count = anchor = total = zero
    for j in range(window):
        value = widen(load(tile, (start + window + j) * LANES))
        anchor, deviation = deviate(xp, count, anchor, value, xp.isnan(value))
        _set(terms, j, _get(terms, j)[:2] + (deviation, counted(xp, zero, xp.isnan(value))))  # noqa: RUF005
        count, total = counted(xp, count, xp.isnan(value)), total + deviation
        tail_count, tail_anchor, tail_total, _ = _get(tails, j)
        gap = xp.where((count > 0) & (tail_count > 0), tail_anchor - anchor, 0.0)
        mean = ratio(xp, total + tail_total + gap * tail_count, count + tail_count)
        mean = xp.where((count + tail_count >= min_count) & (xp.abs(mean) < inf), mean, nan)
        _set(outputs, j, (gap - mean, -mean, zero, zero))


@helper
def _compare(
    frequency: int, window: int, phases: Array, terms: Array, tails: Array, outputs: Array
) -> None:
    """Let each output keep the stronger of this bin and its best so far."""
    sums, phase = widen((0.0, 0.0, 0.0, 0.0)), 0
    for j in range(window - 1, -1, -1):
        phase += window - frequency if phase < frequency else -frequency
        _set(tails, j, sums)
        sums = _add(sums, _get(terms, j)[:2], phases, phase)
    sums = widen((0.0, 0.0, 0.0, 0.0))
    for j in range(window):
        sums, tail = _add(sums, _get(terms, j)[2:], phases, phase), _get(tails, j)
        tail_offset, offset, best, strongest = _get(outputs, j)
        real = sums[0] + tail[0] + offset * sums[2] + tail_offset * tail[2]
        imaginary = sums[1] + tail[1] + offset * sums[3] + tail_offset * tail[3]
        power = real * real + imaginary * imaginary
        wins = power > best * (1 + 2 * TIE)
        chosen = xp.where(wins, power, best), xp.where(wins, frequency, strongest)
        store_fields(outputs, (4 * j + 2) * LANES, LANES, chosen)
        phase += frequency - window if phase + frequency >= window else frequency


@inlined
def _add(sums: Values, term: Values, phases: Array, phase: int) -> Values:
    (deviation, valid), (cos, sin) = term, load_fields(phases, 2 * phase, 1, (0.0, 0.0))
    a, b, c, d = sums
    return a + deviation * cos, b + deviation * sin, c + valid * cos, d + valid * sin


@inlined
def _get(rows: Array, j: int) -> Values:
    return load_fields(rows, 4 * j * LANES, LANES, widen((0.0, 0.0, 0.0, 0.0)))


@inlined
def _set(rows: Array, j: int, fields: Values) -> None:
    store_fields(rows, 4 * j * LANES, LANES, fields)
