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
from arrstats_numba._launch import Plan, cpu_kernel


@cpu_kernel(window_spearman)
def plan_spearman(shape: Shape, dtype: DType, window: int, min_count: int) -> Plan:
    return _plan(shape, window, min_count, _spearman_step)


@cpu_kernel(window_kendall)
def plan_kendall(shape: Shape, dtype: DType, window: int, min_count: int) -> Plan:
    return _plan(shape, window, min_count, _kendall_step)


def _plan(shape: Shape, window: int, min_count: int, step: Any) -> Plan:
    box, parts = cut(shape, 10 + window / 3, min(4 * window, 2**32 // window))
    return Plan(build, (step,), (window, min_count, box), parts)


def build(step: Any) -> Callable[..., None]:
    def correlate_ranks(
        series: Arrays, window: int, min_count: int, box: Triple, out: Array, part: int
    ) -> None:
        corner, size = find_box(out.shape, box, part)
        # The window is a ring. Gaps pad it, so that the inner loops have no scalar remainder.
        slots = _padded(window)
        xs, ys = np.empty(slots, out.dtype), np.empty(slots, out.dtype)
        ring = xs, ys, np.empty(slots, np.int32), np.empty(slots, np.int32)
        start = max(0, corner[1] - window + 1)
        for row in range(corner[0], corner[0] + size[0]):
            for column in range(corner[2], corner[2] + size[2]):
                for slot in range(slots):
                    _vacate(ring, slot)
                sums, count, slot = (0, 0, 0), 0, 0
                for t in range(start, corner[1] + size[1]):
                    new = complete(xp, series[0][row, t, column], series[1][row, t, column])
                    old = xs[slot], ys[slot]
                    _vacate(ring, slot)
                    sums = step(ring, min(slots, _padded(t - start)), slot, old, new, sums)
                    xs[slot], ys[slot] = new
                    count += xp.isnan(old[0]) - xp.isnan(new[0])
                    slot = slot + 1 if slot + 1 < window else 0
                    if t >= corner[1]:
                        result = correlation(xp, float(sums[0]), float(sums[1]), float(sums[2]))
                        out[row, t, column] = result if count >= min_count else nan

    return correlate_ranks


@inlined
def _padded(slots: int) -> int:
    return (slots + 15) // 16 * 16


@inlined
def _vacate(ring: Arrays, slot: int) -> None:
    xs, ys, x_ranks, y_ranks = ring
    xs[slot], ys[slot], x_ranks[slot], y_ranks[slot] = nan, nan, 0, 0


@inlined
def _spearman_step(
    ring: Arrays, slots: int, slot: int, old: Values, new: Values, sums: Triple
) -> Triple:
    """Move every rank by the two samples that change, and sum their products afresh."""
    xs, ys, x_ranks, y_ranks = ring
    xy = xx = yy = x_new = y_new = 0
    for i in range(slots):
        x_order, y_order = order(xp, xs[i], new[0]), order(xp, ys[i], new[1])
        x = np.int32(x_ranks[i] + x_order - order(xp, xs[i], old[0]))
        y = np.int32(y_ranks[i] + y_order - order(xp, ys[i], old[1]))
        x_ranks[i], y_ranks[i] = x, y
        xy, xx, yy, x_new, y_new = (
            xy + x * y,
            xx + x * x,
            yy + y * y,
            x_new - x_order,
            y_new - y_order,
        )
    x_ranks[slot], y_ranks[slot] = x_new, y_new
    return xy + x_new * y_new, xx + x_new * x_new, yy + y_new * y_new


@inlined
def _kendall_step(
    ring: Arrays, slots: int, slot: int, old: Values, new: Values, sums: Triple
) -> Triple:
    """Add the new sample's pairs and drop the old one's. Integers leave no trace of them."""
    xs, ys, _, _ = ring
    xy, xx, yy = sums
    for i in range(slots):
        gained, lost = concordance(xp, (xs[i], ys[i]), new), concordance(xp, (xs[i], ys[i]), old)
        xy, xx, yy = xy + gained[0] - lost[0], xx + gained[1] - lost[1], yy + gained[2] - lost[2]
    return xy, xx, yy
