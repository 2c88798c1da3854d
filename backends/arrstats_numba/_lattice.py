"""The walk of `lattice_tail`, within the band that it can still be in."""

from collections.abc import Callable
from math import nan

import numpy as np

from arrstats._core._types import Array, Arrays, DType, Shape
from arrstats._primitives._formulas._lattice import reaches, walk
from arrstats._primitives._lattice import lattice_tail
from arrstats_numba import _xp as xp
from arrstats_numba._boxes import cut_rows, rows_of
from arrstats_numba._compile import helper
from arrstats_numba._lanes import element, put
from arrstats_numba._launch import Plan, cpu_kernel


@cpu_kernel(lattice_tail)
def plan(
    shapes: tuple[Shape, ...], dtype: DType, most_x: int, most_y: int, two_sided: bool
) -> Plan:
    length, parts = cut_rows(shapes[0][0], (most_x + most_y) * (10 + most_x**0.5))
    return Plan(build, (), (most_x, int(two_sided), length), parts)


def build() -> Callable[..., None]:
    def tails(vectors: Arrays, most_x: int, sides: int, length: int, out: Array, part: int) -> None:
        chances = np.empty((2, most_x + 3))
        for row in rows_of(len(out), length, part):
            bound, nx, ny = (
                element(vectors[0], row),
                element(vectors[1], row),
                element(vectors[2], row),
            )
            if not bound > 0:
                out[row] = 1.0 if bound == 0 else nan
            elif nx == ny:
                out[row] = min(_by_reflection(round(bound / nx), int(nx), sides > 0), 1.0)
            else:
                out[row] = min(_by_walking(bound, nx, ny, sides > 0, chances), 1.0)

    return tails


@helper
def _by_reflection(height: int, n: int, both: bool) -> float:
    """Gnedenko and Korolyuk's sum of ``C(2n, n - k height) / C(2n, n)``, for equal sizes."""
    term, total, sign = 1.0, 0.0, 2.0
    for j in range(1, n + 1):
        term *= (n - j + 1) / (n + j)
        if j % height == 0:
            if not both:
                return term
            total, sign = total + sign * term, -sign
            if term < 1e-17 * total:
                break
    return total


@helper
def _by_walking(bound: float, nx: float, ny: float, both: bool, chances: Array) -> float:
    old, new, sizes = 1, chances.shape[1] + 1, (nx, ny)
    low, high, tail = 0, 0, 0.0
    put(chances, old, 1.0)
    for step in range(1, int(nx + ny) + 1):
        put(chances, old + low - 1, 0.0)
        put(chances, old + high + 1, 0.0)
        low, high, d = max(low, step - int(ny)), min(high + 1, int(nx)), float(step)
        for i in range(low, high + 1):
            here, behind = element(chances, old + i), element(chances, old + i - 1)
            put(chances, new + i, walk(here, behind, float(i), d, sizes))
        while low <= high and reaches(xp, float(high), d, sizes, bound, both):
            tail, high = tail + element(chances, new + high), high - 1
        while low <= high and reaches(xp, float(low), d, sizes, bound, both):
            tail, low = tail + element(chances, new + low), low + 1
        if low > high:
            break
        old, new = new, old
    return tail
