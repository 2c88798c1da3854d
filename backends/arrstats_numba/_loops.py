"""NumPy's forms of the loop primitives."""

from collections.abc import Callable
from typing import Any

import numpy as np

from arrstats._core._types import Array, Arrays
from arrstats._primitives._groups import NEUTRAL, group_starts, order_by_code, reduce_groups
from arrstats._primitives._loops import block_length, invert_permutations, joined, map_range
from arrstats._primitives._sorting import running_extreme, search_rows
from arrstats_numba._pool import run_parts


@map_range.register("numpy")
def _map_range(
    like: Arrays, function: Callable[[Array], Array], count: int, cost: int, least: int = 1
) -> Array:
    block = block_length(like[0], cost, least)
    results: list[Array] = [None] * -(-count // block)

    def run(part: int) -> None:
        with np.errstate(all="ignore"):  # the setting belongs to a thread
            results[part] = function(np.arange(part * block, min((part + 1) * block, count)))

    run_parts(run, len(results))
    return joined(results)


@invert_permutations.register("numpy", always=True)
def _invert_permutations(rows: Arrays) -> Array:
    inverse = np.empty_like(rows[0])
    np.put_along_axis(inverse, rows[0], np.arange(inverse.shape[1]), axis=1)
    return inverse


@search_rows.register("numpy", always=True)
def _search_rows(arrays: Arrays, side: Any) -> Array:
    if arrays[1].shape[1] < 32:  # then a call for each row would cost more than it saves
        return NotImplemented
    return np.stack([row.searchsorted(values, side) for row, values in zip(*arrays, strict=True)])


@running_extreme.register("numpy", always=True)
def _running_extreme(rows: Arrays, operation: str) -> Array:
    return getattr(np, operation).accumulate(rows[0], axis=1)


@reduce_groups.register("numpy")
def _reduce_groups(arrays: Arrays, count: int, operation: str) -> Array:
    values, codes = arrays
    if operation == "add" and values.ndim == 1 and values.dtype == np.float64:
        return np.bincount(np.maximum(codes + 1, 0), values, count + 1)[1 : count + 1].astype(float)
    order = order_by_code((codes,), count)
    starts = group_starts(codes[order], count)
    filled = starts[1:] > starts[:-1]
    result = np.full((count, *values.shape[1:]), NEUTRAL[operation], values.dtype)
    with np.errstate(all="ignore"):
        rows = values.take(order[: starts[-1]], axis=0)
        result[filled] = getattr(np, operation).reduceat(rows, starts[:-1][filled])
    return result
