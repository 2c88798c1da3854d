"""Coordinate descent, for a block of rows side by side."""

from collections.abc import Callable
from math import inf

import numpy as np

from arrstats._core._types import Array, Arrays, DType, Shape
from arrstats._primitives._factoring import descend_coordinates
from arrstats_numba._boxes import cut_rows, rows_of
from arrstats_numba._launch import Plan, cpu_kernel

_TOGETHER = 64  # rows


@cpu_kernel(descend_coordinates, batched=False)
def plan(shapes: tuple[Shape, ...], dtype: DType, sweeps: int) -> Plan:
    n, rank = shapes[0]
    length, parts = cut_rows(n, rank * (2 + 0.1 * sweeps * rank))
    return Plan(build, (), (sweeps, length), parts)


def build() -> Callable[..., None]:
    def descend(arrays: Arrays, sweeps: int, length: int, out: Array, part: int) -> None:
        (codes, products, gram), rank, rows = arrays, out.shape[1], rows_of(len(out), length, part)
        own, wanted, slopes = (
            np.zeros((rank, _TOGETHER)),
            np.zeros((rank, _TOGETHER)),
            np.empty(_TOGETHER),
        )
        for first in range(rows.start, rows.stop, _TOGETHER):
            count = min(_TOGETHER, rows.stop - first)
            for i in range(count):
                for j in range(rank):
                    own[j, i], wanted[j, i] = codes[first + i, j], products[first + i, j]
            for turn in range(sweeps * rank):
                j = turn % rank
                for i in range(_TOGETHER):
                    slopes[i] = wanted[j, i]
                for other in range(rank):
                    factor = gram[other, j]
                    for i in range(_TOGETHER):
                        slopes[i] -= factor * own[other, i]
                curvature = gram[j, j] if gram[j, j] > 0 else inf
                for i in range(_TOGETHER):
                    best = own[j, i] + slopes[i] / curvature
                    own[j, i] = 0.0 if best < 0 else best
            for i in range(count):
                for j in range(rank):
                    out[first + i, j] = own[j, i]

    return descend
