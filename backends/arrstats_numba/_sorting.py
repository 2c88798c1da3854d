"""Sort, order and rank the rows of a batch."""

from collections.abc import Callable
from math import nan

import numpy as np
from numpy import int64, uint32, uint64

from arrstats._core._types import Array, Arrays, DType, Shape
from arrstats._primitives._formulas._order import bisect_by, sortable
from arrstats._primitives._sorting import order_rows, rank_rows, sort_rows
from arrstats_numba import _xp as xp
from arrstats_numba._argsort import TIES, argsort
from arrstats_numba._boxes import cut_rows, rows_of
from arrstats_numba._compile import helper, inlined
from arrstats_numba._lanes import LANES, element, put
from arrstats_numba._launch import Plan, cpu_kernel, stage_of
from arrstats_numba._native import sort

TOGETHER = 4 * LANES  # neighbouring columns, which share cache lines


@cpu_kernel(sort_rows)
def plan_sort(shapes: tuple[Shape, ...], dtype: DType, result: DType) -> Plan:
    rows, n = shapes[0][0] * shapes[0][2], sum(shape[1] for shape in shapes)
    if rows == len(shapes) == 1 and 5 * n > 200_000:
        room = ((n * (dtype != result),), dtype), ((1,), np.int64)
        return Plan(build_halves, (dtype != result,), (), (1, 2), (((1, n), result),), room)
    length, parts = cut_rows(rows, 5 * n)
    apart = len(shapes) if 5 * n > 200_000 else 1  # then each sample is a part of its own
    return Plan(
        build_sort, (dtype != result,), (length, apart), parts * apart, (((rows, n), result),)
    )


def build_sort(widens: bool) -> Callable[..., None]:
    """Narrow values sort twice as fast, so they are widened afterwards."""

    def sort_samples(samples: Arrays, length: int, apart: int, out: Array, part: int) -> None:
        rows, offset = rows_of(len(out), length, part // apart), 0
        for k in range(len(samples)):
            n = samples[k].shape[1]
            if apart == 1 or k == part % apart:
                narrow = np.empty(min(TOGETHER, length) * n * widens, samples[k].dtype)
                for first in range(rows.start, rows.stop, TOGETHER):
                    count, at = min(TOGETHER, rows.stop - first), first * out.shape[1] + offset
                    if widens:
                        gather(samples[k], first, count, narrow, 0, n)
                        for row in range(count):
                            sort(narrow, row * n, n)
                            for i in range(n):
                                put(out, at + row * out.shape[1] + i, element(narrow, row * n + i))
                    else:
                        gather(samples[k], first, count, out, at, out.shape[1])
                        for row in range(count):
                            sort(out, at + row * out.shape[1], n)
            offset += n

    return sort_samples


def build_halves(widens: bool) -> Callable[..., None]:
    """One long row is split near its median as it is copied, so that two threads can sort it."""

    def sort_halves(samples: Arrays, out: Array, narrow: Array, middle: Array, part: int) -> None:
        (stage, part), n = stage_of(part), out.shape[1]
        if stage == 0:
            some = samples[0].ravel()[:: n // 255].copy()
            sort(some, 0, len(some))
            pivot = some[len(some) // 2]
            middle[0] = (
                _split(samples[0], pivot, narrow) if widens else _split(samples[0], pivot, out)
            )
            return
        start, stop = (middle[0], n) if part else (0, middle[0])
        if widens:
            sort(narrow, start, stop - start)
            for i in range(start, stop):
                put(out, i, element(narrow, i))
        else:
            sort(out, start, stop - start)

    return sort_halves


@helper
def _split(x: Array, pivot: float, out: Array) -> int:
    """Copy the values below `pivot` to the front and the rest to the back; count the former."""
    low, high = 0, x.size - 1
    for i in range(x.size):
        value = element(x, i)
        put(out, low, value)
        put(out, high, value)
        low, high = low + (value < pivot), high - 1 + (value < pivot)
    return low


@helper
def gather(x: Array, first: int, count: int, out: Array, at: int, width: int) -> None:
    """Copy some rows of the batch to a flat index, `width` elements apart."""
    _, n, inner = x.shape
    while count:
        together = min(count, inner - first % inner)
        start = first // inner * n * inner + first % inner
        if inner == 1:
            for t in range(n):
                put(out, at + t, element(x, start + t))
        else:
            for block in range(0, n, LANES):
                for row in range(together):
                    for t in range(block, min(block + LANES, n)):
                        put(out, at + row * width + t, element(x, start + t * inner + row))
        first, count, at = first + together, count - together, at + together * width


@cpu_kernel(order_rows)
def plan_order(shapes: tuple[Shape, ...], dtype: DType) -> Plan:
    length, parts = cut_rows(shapes[0][0], 12 * shapes[0][1])
    return Plan(build_order, (), (length,), parts, ((shapes[0], np.int32),))


def build_order() -> Callable[..., None]:
    def order(arrays: Arrays, length: int, out: Array, part: int) -> None:
        (x,), n = arrays, out.shape[1]
        keys, items = np.empty(n), np.empty(n, uint64)
        for row in rows_of(len(out), length, part):
            for i in range(n):
                keys[i] = sortable(xp, x[row, i])
            argsort(keys.view(int64), items)
            for i in range(n):
                out[row, i] = uint32(items[i])

    return order


@cpu_kernel(rank_rows, batched=False)
def plan_ranks(shapes: tuple[Shape, ...], dtype: DType, least: int, result: DType) -> Plan:
    rows, n = shapes[0][0] * shapes[0][2], shapes[0][1]
    length, parts = cut_rows(rows, 12 * n)
    results = ((rows, n), np.int32), ((rows, 3), result)
    return Plan(build_ranks, (), (least, length), parts, results)


def build_ranks() -> Callable[..., None]:
    def rank(samples: Arrays, least: int, length: int, out: Array, table: Array, part: int) -> None:
        rows, n = rows_of(len(out), length, part), out.shape[1]
        keys, items = np.empty(min(TOGETHER, length) * n), np.empty(n, uint64)
        bits = keys.view(int64)
        for first in range(rows.start, rows.stop, TOGETHER):
            together = min(TOGETHER, rows.stop - first)
            gather(samples[0], first, together, keys, 0, n)
            for k in range(together):
                count = 0
                for i in range(uint64(k * n), uint64((k + 1) * n)):
                    count += keys[i] == keys[i]
                    keys[i] = keys[i] if keys[i] == keys[i] else nan  # whose bits sort last
                argsort(bits[k * n : (k + 1) * n], items)
                squares, tied = _balance(items, count, out, first + k)
                fields = float(count), squares, 1.0 * tied
                for field in range(3):
                    table[first + k, field] = fields[field] if count >= least else nan

    return rank


@helper
def _balance(items: Array, count: int, out: Array, row: int) -> tuple[float, bool]:
    start, squares, tied = 0, 0.0, False
    while start < count:
        stop = start + 1
        while stop < count and items[stop] & TIES:
            stop += 1
        balance = start + stop - count
        for i in range(start, stop):
            out[row, uint32(items[i])] = balance
        squares += float(balance) * balance * (stop - start)
        start, tied = stop, tied | (stop - start > 1)
    for i in range(count, len(items)):
        out[row, uint32(items[i])] = len(items)
    return squares, tied


@inlined
def bisect(ordered: Array, start: int, count: int, cut: float, inclusive: bool) -> int:
    return bisect_by(_read, ordered, start, count, cut, inclusive)


@inlined
def _read(array: Array, index: int) -> float:
    return element(array, index)
