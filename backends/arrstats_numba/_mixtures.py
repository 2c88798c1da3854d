"""The expectation step of diagonal mixtures, for eight rows at a time."""

from collections.abc import Callable
from math import inf, log

import numpy as np

from arrstats._core._types import Array, Arrays, DType, Shape
from arrstats._primitives._formulas import Value
from arrstats._primitives._formulas._guards import greatest
from arrstats._primitives._mixtures import mixture_moments
from arrstats_numba import _xp as xp
from arrstats_numba._compile import helper, inlined
from arrstats_numba._lanes import LANES, add_lanes, element, empty_rows, load, put, store, widen
from arrstats_numba._launch import Plan, cpu_kernel, stage_of
from arrstats_numba._row_lanes import stage_rows
from arrstats_numba._shards import add_shards, count_shards, share_of

_NEGLIGIBLE = -46.0  # the logarithm of a responsibility that no sum can show


@cpu_kernel(mixture_moments, batched=False)
def plan(shapes: tuple[Shape, ...], dtype: DType, result: DType) -> Plan:
    (n,), (mixtures, k, p) = shapes[1], shapes[4]
    shape = mixtures, k, 2 * p + 2
    shards = count_shards(
        n * mixtures * (5 + k * (1 + 0.2 * p)), LANES * mixtures * k * (2 * p + 2)
    )
    workspace = (shards, *shape), np.float64
    return Plan(
        build, (7 if len(shapes) > 7 else 0,), (), (shards, 1), ((shape, result),), (workspace,)
    )


def build(spread: int) -> Callable[..., None]:
    """`spread` is the place of the variances among the arrays, or 0."""

    def sum_responsibilities(arrays: Arrays, out: Array, shards: Array, part: int) -> None:
        stage, part = stage_of(part)
        if stage:
            add_shards(shards, out)
            return
        x, index, weights, origin = arrays[:4]
        (mixtures, k, p), (start, stop) = arrays[4].shape, share_of(len(index), part, len(shards))
        panel, logs = empty_rows(2 * p + 1, np.float64), empty_rows(k + 1, np.float64)
        sums, starts = empty_rows(out.size, np.float64), np.empty(LANES, np.int64)
        spare, other_spare = empty_rows(LANES, x.dtype), empty_rows(LANES, arrays[spread].dtype)
        sums[:], panel[:], zeros = 0, 0, np.zeros(p)
        while start < stop:
            count = 0
            store(panel, 2 * p * LANES, 0.0)
            while count < LANES and start < stop:
                if weights[start] > 0:
                    starts[count:], panel[2 * p * LANES + count] = index[start] * p, weights[start]
                    count += 1
                start += 1
            if count:
                stage_rows(x, starts, origin, spare, panel, 0)
                if spread:
                    stage_rows(arrays[spread], starts, zeros, other_spare, panel, p * LANES)
                for mixture in range(mixtures):
                    _add_rows(arrays[4], arrays[5], arrays[6], mixture * k, panel, logs, sums)
        for cell in range(out.size):
            put(shards, part * out.size + cell, add_lanes(load(sums, cell * LANES)))

    return sum_responsibilities


@helper
def _add_rows(
    means: Array,
    precisions: Array,
    biases: Array,
    first: int,
    panel: Array,
    logs: Array,
    sums: Array,
) -> None:
    """The panel holds the rows, their variances, and their weights."""
    _, k, p = means.shape
    largest = widen(-inf)
    for c in range(k):
        even, odd = widen((element(biases, first + c), 0.0))
        for j in range(p):
            _, square = _deviation(panel, means, first + c, j)
            even, odd = odd, even + element(precisions, (first + c) * p + j) * square
        store(logs, c * LANES, -0.5 * (even + odd))
        largest = greatest(xp, -0.5 * (even + odd), largest)
    total = widen(0.0)
    for c in range(k):
        gap = load(logs, c * LANES) - largest
        share = xp.where(gap > _NEGLIGIBLE, xp.exp(greatest(xp, gap, _NEGLIGIBLE)), 0.0)
        store(logs, c * LANES, share)
        total = total + share
    store(logs, k * LANES, total)
    for at in range(k * LANES, (k + 1) * LANES):
        logs[at] = log(logs[at])
    likelihood, scale = largest + load(logs, k * LANES), load(panel, 2 * p * LANES) / total
    for c in range(k):
        share, at = load(logs, c * LANES) * scale, (first + c) * (2 * p + 2)
        if xp.any(share > 0):
            for j in range(p):
                deviation, square = _deviation(panel, means, first + c, j)
                _increase(sums, at + j, share * deviation)
                _increase(sums, at + p + j, share * square)
            _increase(sums, at + 2 * p, share)
            _increase(sums, at + 2 * p + 1, share * likelihood)


@inlined
def _deviation(panel: Array, means: Array, component: int, j: int) -> tuple[Value, Value]:
    p = means.shape[2]
    deviation = load(panel, j * LANES) - element(means, component * p + j)
    return deviation, deviation * deviation + load(panel, (p + j) * LANES)


@inlined
def _increase(sums: Array, cell: int, term: Value) -> None:
    store(sums, cell * LANES, load(sums, cell * LANES) + term)
