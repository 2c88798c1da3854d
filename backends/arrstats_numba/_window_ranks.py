"""Rank correlations, in O(window) per output. The inner loops vectorise along the window."""

from collections.abc import Callable
from math import nan
from typing import Any

import numpy as np

from arrstats._core._types import Array, Arrays, DType, Shape
from arrstats._primitives._formulas import Values
from arrstats._primitives._formulas._guards import correlation
from arrstats._primitives._formulas._ranks import complete, concordance, order
from arrstats._primitives._window_ranks import window_kendall, window_spearman
from arrstats_numba import _xp as xp
from arrstats_numba._boxes import Triple, cut, find_box
from arrstats_numba._compile import inlined
from arrstats_numba._lanes import LANES, add_lanes, empty_rows, load, store, widen
from arrstats_numba._launch import Plan, cpu_kernel


@cpu_kernel(window_spearman)
def plan_spearman(shapes: tuple[Shape, ...], dtype: DType, window: int, min_count: int) -> Plan:
    return _plan(shapes[0], window, min_count, _spearman_step)


@cpu_kernel(window_kendall)
def plan_kendall(shapes: tuple[Shape, ...], dtype: DType, window: int, min_count: int) -> Plan:
    return _plan(shapes[0], window, min_count, _kendall_step)


def _plan(shape: Shape, window: int, min_count: int, step: Any) -> Plan:
    box, parts = cut(shape, 10 + window / 4, min(4 * window, 2**32 // window), lanes=1)
    return Plan(build, (step,), (window, min_count, box), parts)


def build(step: Any) -> Callable[..., None]:
    def correlate_ranks(
        series: Arrays, window: int, min_count: int, box: Triple, out: Array, part: int
    ) -> None:
        corner, size = find_box(out.shape, box, part)
        # The window is a ring. Gaps pad it, so that the inner loops have no scalar remainder.
        slots = _padded(window)
        room = empty_rows(4 * slots // LANES, np.float64)
        xs, ys = room[:slots], room[slots : 2 * slots]
        ring = xs, ys, room[2 * slots : 3 * slots], room[3 * slots :]
        start = max(0, corner[1] - window + 1)
        for row in range(corner[0], corner[0] + size[0]):
            for column in range(corner[2], corner[2] + size[2]):
                for slot in range(slots):
                    _vacate(ring, slot)
                sums, count, slot = (0.0, 0.0, 0.0), 0, 0
                for t in range(start, corner[1] + size[1]):
                    new = complete(xp, series[0][row, t, column], series[1][row, t, column])
                    old = xs[slot], ys[slot]
                    _vacate(ring, slot)
                    sums = step(ring, min(slots, _padded(t - start)), slot, old, new, sums)
                    xs[slot], ys[slot] = new
                    count += xp.isnan(old[0]) - xp.isnan(new[0])
                    slot = slot + 1 if slot + 1 < window else 0
                    if t >= corner[1]:
                        result = correlation(xp, sums[0], sums[1], sums[2])
                        out[row, t, column] = result if count >= min_count else nan

    return correlate_ranks


@inlined
def _padded(slots: int) -> int:
    return (slots + LANES - 1) // LANES * LANES


@inlined
def _vacate(ring: Arrays, slot: int) -> None:
    xs, ys, x_ranks, y_ranks = ring
    xs[slot], ys[slot], x_ranks[slot], y_ranks[slot] = nan, nan, 0, 0


@inlined
def _spearman_step(
    ring: Arrays, slots: int, slot: int, old: Values, new: Values, sums: Values
) -> Values:
    """Move every rank by the two samples that change, and sum their products afresh."""
    xs, ys, x_ranks, y_ranks = ring
    xy = xx = yy = x_sum = y_sum = widen(0.0)
    for i in range(0, slots, LANES):
        x, y = load(xs, i), load(ys, i)
        x_order, y_order = order(xp, new[0], x), order(xp, new[1], y)
        x = load(x_ranks, i) - x_order - order(xp, x, old[0])
        y = load(y_ranks, i) - y_order - order(xp, y, old[1])
        store(x_ranks, i, x)
        store(y_ranks, i, y)
        xy, xx, yy, x_sum, y_sum = (
            xy + x * y,
            xx + x * x,
            yy + y * y,
            x_sum + x_order,
            y_sum + y_order,
        )
    a = x_ranks[slot] = add_lanes(x_sum)
    b = y_ranks[slot] = add_lanes(y_sum)
    return add_lanes(xy) + a * b, add_lanes(xx) + a * a, add_lanes(yy) + b * b


@inlined
def _kendall_step(
    ring: Arrays, slots: int, slot: int, old: Values, new: Values, sums: Values
) -> Values:
    """Add the new sample's pairs and drop the old one's. Whole numbers leave no trace of them."""
    xs, ys, _, _ = ring
    xy = xx = yy = widen(0.0)
    for i in range(0, slots, LANES):
        other = load(xs, i), load(ys, i)
        gained, lost = concordance(xp, other, new), concordance(xp, other, old)
        xy, xx, yy = (
            xy + (gained[0] - lost[0]),
            xx + (gained[1] - lost[1]),
            yy + (gained[2] - lost[2]),
        )
    return sums[0] + add_lanes(xy), sums[1] + add_lanes(xx), sums[2] + add_lanes(yy)
