"""A thread routes one row. Neighbouring threads share a cell, and so read the same targets."""

from collections.abc import Callable
from math import inf
from typing import Any

import numpy as np

from arrstats._core._types import Arrays, DType
from arrstats._primitives._formulas._metrics import Metric
from arrstats_cuda import _xp as xp
from arrstats_cuda._blocks import Blocks
from arrstats_cuda._casts import float64, int64
from arrstats_cuda._compile import cuda

_TOGETHER = 8  # targets that share each load of a feature


def route_rows(gpu: Any, arrays: Arrays, metric: Metric, dtype: DType, rough: bool) -> Arrays:
    n, (m, p) = len(arrays[1]), arrays[3].shape
    results = gpu.empty(n, dtype), gpu.empty(n, np.int32)
    listed, weighted = len(arrays) == 10, len(arrays) == 7
    lists = arrays[6:] if listed else arrays[1:2] * 4
    flat = *arrays[:6], arrays[6 if weighted else 3], *lists, *results
    variant, sizes = (metric, listed, weighted, arrays[0].dtype), (n, m, p, len(lists[2]) - 1)
    gpu.launch(build, variant, Blocks(-(-n // gpu.threads), gpu.threads, 1), flat, sizes)
    return results


def build(metric: Metric, listed: bool, weighted: bool, dtype: DType) -> Callable[..., None]:
    add = metric.add

    def choose_target(arrays: Arrays, sizes: tuple[int, ...]) -> None:
        sums = cuda.local.array(_TOGETHER, float64)
        targets = cuda.local.array(_TOGETHER, int64)
        x, index, origin, points, scales, biases, weights = arrays[:7]
        cells, members, starts, order, costs, choices = arrays[7:]
        n, high, p, cell_count = sizes
        place, low = int64(cuda.blockIdx.x) * cuda.blockDim.x + cuda.threadIdx.x, int64(0)
        if place >= n:
            return
        if listed:
            place, high = int64(order[place]), int64(0)
            if 0 <= cells[place] < cell_count:
                low, high = int64(starts[cells[place]]), int64(starts[cells[place] + 1])
        row, least, best = int64(index[place]) * p, inf, int64(0)
        for first in range(low, high, _TOGETHER):
            for j in range(_TOGETHER):
                member = min(first + j, high - 1)
                sums[j], targets[j] = 0.0, members[member] if listed else member
            for k in range(p):
                own = float64(x[row + k]) - origin[k]
                for j in range(_TOGETHER):
                    at = targets[j] * p + k
                    sums[j] = add(
                        xp, (sums[j],), own, points[at], weights[at] if weighted else 1.0
                    )[0]
            for j in range(_TOGETHER):
                cost = sums[j] * scales[targets[j]] + biases[targets[j]]
                if cost < least:
                    least, best = cost, targets[j]
        costs[place], choices[place] = least, best

    return choose_target
