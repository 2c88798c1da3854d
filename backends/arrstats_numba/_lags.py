"""Search back from eight neighbouring times at once."""

from collections.abc import Callable
from math import nan

from arrstats._core._types import Array, Arrays, DType, Shape
from arrstats._primitives._formulas import Values
from arrstats._primitives._formulas._student import differs
from arrstats._primitives._lags import first_difference
from arrstats_numba import _xp as xp
from arrstats_numba._boxes import Triple, cut, find_box
from arrstats_numba._compile import helper, inlined
from arrstats_numba._lanes import LANES, element, lane_bits, load, put, widen
from arrstats_numba._launch import Plan, cpu_kernel


@cpu_kernel(first_difference, batched=False)
def plan(shapes: tuple[Shape, ...], dtype: DType, lags: range) -> Plan:
    box, parts = cut((*shapes[0], 1), 5 + 0.15 * len(lags), LANES, LANES, lanes=1)
    return Plan(build, (), ((lags.start, lags.stop, lags.step), box), parts)


def build() -> Callable[..., None]:
    def search_back(arrays: Arrays, lags: Triple, box: Triple, out: Array, part: int) -> None:
        n, (corner, size) = out.shape[1], find_box((*out.shape, 1), box, part)
        for row in range(corner[0], corner[0] + size[0]):
            for t in range(corner[1], corner[1] + size[1], LANES):
                _search(arrays, lags, row * n + t, t, min(LANES, n - t), out)

    return search_back


@helper
def _search(arrays: Arrays, lags: Triple, at: int, t: int, count: int, out: Array) -> None:
    critical, waiting = arrays[4], 0
    for lane in range(count):
        put(out, at + lane, nan)
        waiting |= (element(arrays[3], at + lane) >= 0) << lane
    now = _lanes(arrays, at) if count == LANES else widen((nan, nan, nan, nan))
    for lag in range(lags[0], min(lags[1], t + count), lags[2]):
        likely = waiting
        if count == LANES and lag <= t:  # the least critical value screens the lanes
            likely &= lane_bits(differs(xp, now, _lanes(arrays, at - lag), float(critical[-1])))
        if likely:
            for lane in range(max(lag - t, 0), count):
                x, y = _scalars(arrays, at + lane), _scalars(arrays, at + lane - lag)
                usable = likely >> lane & 1 and y[0] > 0
                if usable and differs(xp, x, y, element(critical, int(x[0] + y[0]))):
                    put(out, at + lane, lag)
                    waiting ^= 1 << lane
        if not waiting:
            return


@inlined
def _lanes(arrays: Arrays, at: int) -> Values:
    return widen(
        (load(arrays[0], at), load(arrays[1], at), load(arrays[2], at), load(arrays[3], at))
    )


@inlined
def _scalars(arrays: Arrays, at: int) -> Values:
    a, b, c, d, _ = arrays
    return element(a, at), element(b, at), element(c, at), element(d, at)
