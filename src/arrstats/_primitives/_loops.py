"""Loops and scatters, which the array API lacks. JAX has its own form of each."""

from collections.abc import Callable, Iterable
from typing import Any

from array_api_compat import device

from arrstats._core._dispatch import primitive
from arrstats._core._libraries import library_of, namespace
from arrstats._core._types import Array, Arrays


@primitive
def staged(arrays: Arrays, function: Callable[..., Array], *static: Any) -> Array:
    """``function(arrays, *static)``, as one compiled program where the library has those."""
    return function(arrays, *static)


@primitive
def map_range(like: Arrays, function: Callable[[Array], Array], count: int, cost: int) -> Array:
    """``function(arange(count))``, computed in blocks. An index needs `cost` elements of memory."""
    xp = namespace(like[0])
    block = block_length(like[0], cost)
    ranges = [(start, min(start + block, count)) for start in range(0, count, block)]
    return xp.concat([function(xp.arange(*ends, device=device(like[0]))) for ends in ranges])


def block_length(like: Array, cost: int) -> int:
    """As many items as fit a CPU's cache, or keep an accelerator busy."""
    elements = 1 << 16 if library_of(like).name == "numpy" else 1 << 24
    return max(1, elements // cost)


@primitive
def sum_range(like: Arrays, function: Callable[[Any], Array], count: int) -> Array:
    """The sum of ``function(i)`` for `i` below `count`. Each term is shaped as ``like[0]``."""
    return sum(map(function, range(count)), start=namespace(like[0]).zeros_like(like[0]))


@primitive
def scan(
    state: Arrays, step: Callable[[Arrays, Any], tuple[Arrays, Any]], items: Iterable[Any]
) -> Any:
    """Apply ``state, output = step(state, item)`` for each item; return the state and outputs.

    Items are a list of numbers or of tuples of them, or the outputs of another scan.
    """
    outputs = []
    for item in items:
        state, output = step(state, item)
        outputs.append(output)
    return state, outputs


@primitive
def delayed(series: Arrays, steps: Any, fill: float) -> Array:
    """Move an array `steps` places later along axis 1. `steps` may be the item of a `scan`."""
    (x,), xp = series, namespace(series[0])
    steps = min(steps, x.shape[1])
    start = xp.full((x.shape[0], steps, *x.shape[2:]), fill, dtype=x.dtype, device=device(x))
    return xp.concat([start, x[:, : x.shape[1] - steps, ...]], axis=1)


@primitive
def invert_permutations(rows: Arrays) -> Array:
    """The inverse of the permutation in each row of a matrix."""
    return namespace(rows[0]).argsort(rows[0], axis=-1)
