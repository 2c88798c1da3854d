"""Hash rows, and sort them by a byte of the hash at a time."""

from collections.abc import Callable
from math import inf
from typing import Any

import numpy as np

from arrstats._core._types import Array, Arrays, DType, Shape
from arrstats._primitives._formulas._hashing import hash_of_value, key_of, mixed
from arrstats._primitives._hash_order import hash_order
from arrstats_numba._compile import helper, inlined
from arrstats_numba._lanes import element
from arrstats_numba._launch import Plan, cpu_kernel, stage_of
from arrstats_numba._row_lanes import entry
from arrstats_numba._shards import count_shards, share_of

_INDEX_BITS = 31  # of a key, below the hash


@cpu_kernel(hash_order, batched=False)
def plan(shapes: tuple[Shape, ...], dtype: DType, seed: int) -> Plan:
    n, p = shapes[0]
    parts = count_shards(n * (2 + 0.3 * p), 0), 1, min(count_shards(4 * n, 0), 16)
    workspace = ((2, n), np.int64), ((257,), np.int64)
    return Plan(build, (), (seed, parts), parts, (((n,), np.int32),), workspace)


def build() -> Callable[..., None]:
    def sort_by_hash(
        tables: Arrays,
        seed: int,
        parts: tuple[int, ...],
        out: Array,
        keys: Array,
        ends: Array,
        part: int,
    ) -> None:
        stage, part = stage_of(part)
        if stage == 0:
            start, stop = share_of(len(out), part, parts[0])
            factors = np.empty(tables[0].shape[1] + tables[-1].shape[1], np.uint32)
            for k in range(len(factors)):
                factors[k] = key_of(_wrap, k, seed)
            for i in range(start, stop):
                total = _sum_of_hashes(tables[0], i, 0, factors)
                if len(tables) > 1:
                    total += _sum_of_hashes(tables[-1], i, tables[0].shape[1], factors)
                keys[0, i] = mixed(_wrap, _wrap(total)) << _INDEX_BITS | i
        elif stage == 1:
            _distribute(keys[0], keys[1], 3, ends)
        else:
            counts, (first, last) = np.empty(257, np.int64), share_of(256, part, parts[2])
            for bucket in range(first, last):
                start, stop = ends[bucket - 1] if bucket else 0, ends[bucket]
                for byte in range(3):
                    _distribute(
                        keys[1 - byte % 2, start:stop], keys[byte % 2, start:stop], byte, counts
                    )
                for i in range(start, stop):
                    out[i] = keys[0, i] & ((1 << _INDEX_BITS) - 1)

    return sort_by_hash


@inlined
def _wrap(word: Any) -> int:
    return word & 0xFFFF_FFFF


@inlined
def _sum_of_hashes(x: Array, row: int, first_column: int, factors: Array) -> int:
    total = 0
    for k in range(x.shape[1]):
        value = element(x, row * x.shape[1] + k)
        bits = np.float64(value if 0 < abs(value) < inf else 0.0).view(np.int64)
        total += hash_of_value(
            _wrap, _wrap(bits >> 32), _wrap(bits), entry(factors, first_column + k)
        )
    return _wrap(total)


@helper
def _distribute(source: Array, target: Array, byte: int, ends: Array) -> None:
    """A stable sort by one byte of the hash. `ends` gets where each value's keys end."""
    shift = _INDEX_BITS + 8 * byte
    for value in range(257):
        ends[value] = 0
    for i in range(len(source)):
        ends[(source[i] >> shift & 255) + 1] += 1
    for value in range(256):
        ends[value + 1] += ends[value]
    for i in range(len(source)):
        value = source[i] >> shift & 255
        target[np.uint64(ends[value])] = source[i]
        ends[value] += 1
