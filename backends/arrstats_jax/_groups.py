"""JAX's forms of the primitives over groups: scatters, and static shapes."""

from collections.abc import Callable

import jax
import jax.numpy as jnp

from arrstats._core._arrays import widest_float
from arrstats._core._types import Array, Arrays, Shape
from arrstats._primitives._groups import (
    NEUTRAL,
    each_group,
    group_starts,
    order_by_code,
    reduce_groups,
)

_TERMS = 64  # that one float32 takes in by a scatter, where memory allows
_LEAST_ROOM = 256  # rows


@reduce_groups.register("jax", always=True)
def _reduce_groups(arrays: Arrays, count: int, operation: str) -> Array:
    values, codes = arrays
    n, rest = len(values), values.shape[1:]
    # A scatter adds in sequence, so a group's terms are dealt out to several sums.
    sums = max(n // max(count, _TERMS), 1) if operation == "add" else 1
    start = jnp.full_like(values, NEUTRAL[operation], shape=(sums, count, *rest))
    slots = start.at[jnp.arange(n) % sums, jnp.where(codes < 0, count, codes)]
    result = getattr(slots, operation[:3])(values, mode="drop")
    return result.sum(axis=0)


@each_group.register("jax", always=True)
def _each_group(
    arrays: Arrays, count: int, function: Callable[[Array], Array], shape: Shape
) -> Array:
    """`function` is compiled for a few sizes, and a group takes the least that has room."""
    x, codes = arrays
    n, order = len(x), order_by_code((codes,), count)
    starts = group_starts(codes[order], count)
    rooms = [n]
    while count > 1 and rooms[-1] // 3 >= max(_LEAST_ROOM, n // count):
        rooms.append(rooms[-1] // 3)

    def with_room(room: int) -> Callable[..., Array]:
        def fill(results: Array, start: Array, stop: Array) -> Array:
            place = start + jnp.arange(room)
            index = jnp.where(place < stop, order[jnp.minimum(place, n - 1)], n)
            rows = x.at[index].get(mode="fill", fill_value=jnp.nan)
            return results.at[index].set(function(rows), mode="drop")

        return fill

    def add_group(code: Array, results: Array) -> Array:
        start, stop = starts[code], starts[code + 1]
        choice = jnp.count_nonzero(jnp.asarray([*rooms[1:], 0]) >= stop - start)
        branches = [*map(with_room, rooms), lambda results, *_: results]
        return jax.lax.switch(choice, branches, results, start, stop)

    results = jnp.full_like(x, jnp.nan, widest_float(x), shape=(n, *shape))
    return jax.lax.fori_loop(0, count, add_group, results)
