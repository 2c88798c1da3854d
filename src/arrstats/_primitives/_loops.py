"""Loops and scatters, which the array API lacks. JAX has its own form of each."""

from collections.abc import Callable, Iterable
from typing import Any

import array_api_extra as xpx
from array_api_compat import device

from arrstats._core._dispatch import primitive
from arrstats._core._libraries import SPARSE, is_traced, library_of, namespace
from arrstats._core._types import Array, Arrays


@primitive
def staged(arrays: Arrays, function: Callable[..., Array], *static: Any) -> Array:
    """``function(arrays, *static)``, as one compiled program where the library has those."""
    return function(arrays, *static)


@primitive
def map_range(
    like: Arrays, function: Callable[[Array], Any], count: int, cost: int, least: int = 1
) -> Any:
    """``function(arange(count))``, an array or a tuple of them, computed in blocks.

    An index needs `cost` elements of memory. A block has `least` of them or more.
    """
    xp = namespace(like[0])
    block = block_length(like[0], cost, least)
    ranges = [(start, min(start + block, count)) for start in range(0, count, block)]
    return joined([function(xp.arange(*ends, device=device(like[0]))) for ends in ranges])


def joined(blocks: list[Any]) -> Any:
    if len(blocks) == 1:
        return blocks[0]
    if isinstance(blocks[0], tuple):
        return tuple(joined(list(field)) for field in zip(*blocks, strict=True))
    return namespace(blocks[0]).concat(blocks)


def block_length(like: Array, cost: int, least: int = 1) -> int:
    """As many items as fit a CPU's cache, or keep an accelerator busy."""
    elements = 1 << 16 if library_of(like).name == "numpy" else 1 << 24
    return max(least, elements // cost)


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


@primitive
def repeat_until(state: Arrays, step: Callable[[Arrays], tuple[Arrays, Array]], limit: int) -> Any:
    """Apply ``state, done = step(state)`` until it is done, and at most `limit` times."""
    for _ in range(limit):
        state, done = step(state)
        if done:
            break
    return state


@primitive
def either(condition: Arrays, if_true: Callable[[], Any], if_false: Callable[[], Any]) -> Any:
    """Call one of two functions, whose results have the same shapes."""
    return if_true() if condition[0] else if_false()


@primitive
def outside_any_trace(like: Arrays, function: Callable[[], Any]) -> Any:
    """Call a function of known arrays now, so that its result may be kept."""
    return function()


@primitive
def patched(arrays: Arrays, function: Callable[[Array], Array], cost: int) -> Array:
    """Flat ``(values, flagged)``: the values, with ``function(index)`` for the flagged ones.

    For the few entries that need a dearer method. An index needs `cost` elements of memory.
    """
    values, flagged = arrays
    xp = namespace(values)
    (index,) = xp.nonzero(flagged)
    if index.shape[0]:
        values = xp.asarray(values, copy=True)
        values[flagged] = map_range(
            arrays, lambda i: function(xp.take(index, i)), index.shape[0], cost
        )
    return values


def fold_range(
    state: Arrays,
    step: Callable[[Arrays, Array, Array], tuple[Arrays, Any]],
    count: int,
    block: int,
) -> tuple[Arrays, Array | None]:
    """Apply ``state, values = step(state, index, fresh)`` to ``arange(count)``, in blocks.

    Return the last state, and the values of all indices unless those are None. The last block is
    filled up with repeats, which `fresh` tells apart.
    """
    xp = namespace(state[0])
    offsets = xp.arange(-(-count // -(-count // block)), device=device(state[0]))

    def with_block(state: Arrays, start: Any) -> tuple[Arrays, Any]:
        index = start + offsets
        return step(state, xp.where(index < count, index, count - 1), index < count)

    state, values = scan(state, with_block, list(range(0, count, offsets.shape[0])))
    return state, None if values is None or values[0] is None else xp.concat(values)[:count, ...]


def needed(mask: Array) -> Array:
    """The indices where a vector is true, to save work on the rest. Under a trace, all indices."""
    xp = namespace(mask)
    return xp.arange(mask.shape[0]) if is_traced(mask) else xp.nonzero(mask)[0]


def put_needed(values: Array, mask: Array, new: Array) -> Array:
    """`values` with `new`, which has a row for each of ``needed(mask)``, where `mask` is true."""
    xp = namespace(values)
    if is_traced(mask):
        return xp.where(xp.reshape(mask, (-1,) + (1,) * (values.ndim - 1)), new, values)
    return xpx.at(values, mask).set(new, copy=True, xp=xp)


def room_for(count: Array, most: int) -> int:
    """The length of an array for `count` items, and at least 1. Under a trace, `most`."""
    return most if is_traced(count) else max(int(count), 1)


def take_rows(x: Array, index: Array) -> Array:
    """``x[index]``, for an index of any shape. Sparse rows come out dense."""
    name, xp = library_of(x)
    if name == SPARSE:
        return x[index.ravel()].toarray().reshape(index.shape + x.shape[1:])
    return xp.reshape(xp.take(x, xp.reshape(index, (-1,)), axis=0), index.shape + x.shape[1:])
