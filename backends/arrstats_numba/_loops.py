"""NumPy's forms of the loop primitives."""

from collections.abc import Callable

import numpy as np

from arrstats._core._types import Array, Arrays
from arrstats._primitives._loops import block_length, invert_permutations, map_range
from arrstats_numba._pool import run_parts


@map_range.register("numpy")
def _map_range(like: Arrays, function: Callable[[Array], Array], count: int, cost: int) -> Array:
    block = block_length(like[0], cost)
    results: list[Array] = [None] * -(-count // block)

    def run(part: int) -> None:
        with np.errstate(all="ignore"):  # the setting belongs to a thread
            results[part] = function(np.arange(part * block, min((part + 1) * block, count)))

    run_parts(run, len(results))
    return np.concat(results)


@invert_permutations.register("numpy", always=True)
def _invert_permutations(rows: Arrays) -> Array:
    inverse = np.empty_like(rows[0])
    np.put_along_axis(inverse, rows[0], np.arange(inverse.shape[1]), axis=1)
    return inverse
