"""Counts and moments of groups of rows, and the search for equal rows."""

import math
from collections.abc import Callable

import numpy as np

from arrstats._core._types import Array, Arrays, DType, Shape
from arrstats._primitives._groups import count_codes, first_copies, group_moments, order_by_code
from arrstats_numba._compile import helper, inlined
from arrstats_numba._lanes import LANES, add_lanes, element, load, put, store, widen
from arrstats_numba._launch import Plan, cpu_kernel, stage_of
from arrstats_numba._shards import add_shards, count_shards, share_of

_MIXER = np.uint64(0x9E3779B97F4A7C15)
_VALUES_IN_STAGE = 1 << 22


@cpu_kernel(count_codes, batched=False)
def plan_counts(shapes: tuple[Shape, ...], dtype: DType, shape: Shape, result: DType) -> Plan:
    shards = count_shards(0.5 * shapes[0][0], math.prod(shape))
    workspace = (shards, math.prod(shape)), np.int64
    return Plan(build_counts, (), (), (shards, 1), ((shape, result),), (workspace,))


def build_counts() -> Callable[..., None]:
    def count(codes: Arrays, out: Array, shards: Array, part: int) -> None:
        stage, part = stage_of(part)
        if stage:
            add_shards(shards, out)
            return
        table = np.zeros(out.size, np.int64)  # apart from other threads' cache lines
        rows, columns = np.uint64(out.shape[0]), np.uint64(out.shape[-1])
        step = columns if len(codes) > 1 else np.uint64(0)
        start, stop = share_of(len(codes[0]), part, len(shards))
        for i in range(np.uint64(start), np.uint64(stop)):
            row, column = np.uint64(codes[0][i]), np.uint64(codes[-1][i])
            if row < rows and column < columns:
                table[row * step + column] += 1
        for cell in range(len(table)):
            shards[part, cell] = table[cell]

    return count


@cpu_kernel(order_by_code, batched=False)
def plan_order(shapes: tuple[Shape, ...], dtype: DType, count: int) -> Plan:
    return Plan(build_order, (), (count,), 1, ((shapes[0], np.int32),))


def build_order() -> Callable[..., None]:
    def sort_by_counting(arrays: Arrays, count: int, out: Array, part: int) -> None:
        places = np.zeros(count + 3, np.int64)
        for code in arrays[0]:
            places[min(max(code, -1), count) + 2] += 1
        for slot in range(1, len(places)):
            places[slot] += places[slot - 1]
        for i, code in enumerate(arrays[0]):
            slot = min(max(code, -1), count) + 1
            out[places[slot]] = i
            places[slot] += 1

    return sort_by_counting


@cpu_kernel(group_moments, batched=False)
def plan_moments(shapes: tuple[Shape, ...], dtype: DType, result: DType) -> Plan:
    (n, p), count = shapes[0], shapes[3][0]
    shape = count, 2 * p + 1
    shards = count_shards(n * (2 + 0.3 * p), math.prod(shape))
    workspace = (shards, math.prod(shape)), np.float64
    return Plan(build_moments, (), (), (shards, 1), ((shape, result),), (workspace,))


def build_moments() -> Callable[..., None]:
    def sum_deviations(arrays: Arrays, out: Array, shards: Array, part: int) -> None:
        stage, part = stage_of(part)
        if stage:
            add_shards(shards, out)
            return
        table = np.zeros(out.size)
        _add_rows(arrays, share_of(len(arrays[0]), part, len(shards)), table)
        for cell in range(len(table)):
            shards[part, cell] = table[cell]

    return sum_deviations


@helper
def _add_rows(arrays: Arrays, ends: tuple[int, int], table: Array) -> None:
    x, codes, centres, offsets = arrays
    count, p = centres.shape
    whole = p // LANES * LANES
    for i in range(ends[0], ends[1]):
        code = codes[i]
        if not 0 <= code < count:
            continue
        own, at, square = code * p, code * (2 * p + 1), 0.0
        if whole:
            squares = widen(0.0)
            for k in range(0, whole, LANES):
                lanes = widen(load(x, i * p + k)) - load(centres, own + k) - load(offsets, own + k)
                store(table, at + k, load(table, at + k) + lanes)
                store(table, at + p + k, load(table, at + p + k) + lanes * lanes)
                squares = squares + lanes * lanes
            square = add_lanes(squares)
        for k in range(whole, p):
            value = element(x, i * p + k) - element(centres, own + k) - element(offsets, own + k)
            put(table, at + k, element(table, at + k) + value)
            put(table, at + p + k, element(table, at + p + k) + value * value)
            square += value * value
        put(table, at + 2 * p, element(table, at + 2 * p) + math.sqrt(square))


@cpu_kernel(first_copies, batched=False)
def plan_copies(shapes: tuple[Shape, ...], dtype: DType) -> Plan:
    n, p = shapes[0]
    bits, rows = (3 * n // 2).bit_length(), -(-_VALUES_IN_STAGE // p)
    results, table = (((n,), np.int32),), (((1 << bits,), np.int32),)
    return Plan(build_copies, (), (bits, rows), (1,) * -(-n // rows), results, table)


def build_copies() -> Callable[..., None]:
    def look_up_rows(
        arrays: Arrays, bits: int, rows: int, out: Array, table: Array, part: int
    ) -> None:
        (x,), (stage, _) = arrays, stage_of(part)
        if stage == 0:
            table[:] = -1
        for i in range(stage * rows, min((stage + 1) * rows, len(x))):
            out[i] = i
            if _is_complete(x, i):
                slot = np.int64(_hash(x, i) >> np.uint64(64 - bits))
                while table[slot] >= 0 and not _equal_rows(x, i, table[slot]):
                    slot = (slot + 1) & (len(table) - 1)
                if table[slot] < 0:
                    table[slot] = i
                out[i] = table[slot]

    return look_up_rows


@inlined
def _hash(x: Array, row: int) -> np.uint64:
    total = np.uint64(0)
    for k in range(x.shape[1]):  # a sum, which vectorises
        bits = np.float64(element(x, row * x.shape[1] + k) + 0.0).view(np.uint64)  # -0 + 0 is 0
        total += _mixed(_mixed(bits + np.uint64(k) * _MIXER))
    return _mixed(total)


@inlined
def _mixed(bits: np.uint64) -> np.uint64:
    return (bits ^ bits >> np.uint64(32)) * _MIXER


@inlined
def _is_complete(x: Array, row: int) -> bool:
    complete = True
    for k in range(x.shape[1]):
        complete &= x[row, k] == x[row, k]
    return complete


@inlined
def _equal_rows(x: Array, a: int, b: int) -> bool:
    k = 0
    while k < x.shape[1] and x[a, k] == x[b, k]:
        k += 1
    return k == x.shape[1]
