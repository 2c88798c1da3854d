"""Count pairs of 0s and 1s in one pass, in whatever dtype they come."""

from collections.abc import Callable

import numpy as np
from numpy import uint64

from arrstats._core._types import Array, Arrays, DType, Shape
from arrstats._primitives._events import count_events
from arrstats._primitives._formulas._events import FIELDS, event_kinds
from arrstats_numba._launch import Plan, cpu_kernel


@cpu_kernel(count_events)
def plan(shapes: tuple[Shape, ...], dtype: DType, result: DType) -> Plan:
    return Plan(build, (), (), 1, (((shapes[0][0], FIELDS, shapes[0][2]), result),))


def build() -> Callable[..., None]:
    def count(samples: Arrays, out: Array, part: int) -> None:
        x, y = samples
        for row in range(uint64(len(out))):
            if out.shape[2] == 1:  # in registers, along the sample
                xs, ys, a, b, c, d, e = x[row].ravel(), y[row].ravel(), 0, 0, 0, 0, 0
                for t in range(uint64(len(xs))):
                    kinds = event_kinds(xs[t], ys[t])
                    a, b, c, d, e = (
                        a + kinds[0],
                        b + kinds[1],
                        c + kinds[2],
                        d + kinds[3],
                        e + kinds[4],
                    )
                for field, total in enumerate((a, b, c, d, e)):
                    out[row, field, 0] = total
                continue
            totals = np.zeros(out.shape[1:], np.int32)
            for t in range(uint64(x.shape[1])):
                for column in range(uint64(out.shape[2])):
                    kinds = event_kinds(x[row, t, column], y[row, t, column])
                    for field in range(FIELDS):
                        totals[field, column] += kinds[field]
            for field in range(FIELDS):
                for column in range(out.shape[2]):
                    out[row, field, column] = totals[field, column]

    return count
