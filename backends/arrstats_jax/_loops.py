"""JAX's forms of the loop primitives, which a trace does not unroll, and of a product."""

import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp

from arrstats._core._config import Settings, settings
from arrstats._core._types import Array, Arrays
from arrstats._primitives._linalg import matrix_product
from arrstats._primitives._loops import (
    block_length,
    delayed,
    either,
    invert_permutations,
    map_range,
    outside_any_trace,
    patched,
    repeat_until,
    scan,
    staged,
    sum_range,
)
from arrstats._primitives._selection import smallest
from arrstats._primitives._sorting import running_extreme, search_rows


@staged.register("jax", always=True)
def _staged(arrays: Arrays, function: Callable[..., Array], *static: Any) -> Array:
    return _jitted(function, static, settings())(arrays)


@functools.lru_cache(maxsize=1024)
def _jitted(function: Callable[..., Array], static: tuple[Any, ...], traced_with: Settings) -> Any:
    """One jitted function for each value of the settings, since a trace reads them."""
    return jax.jit(lambda arrays: function(arrays, *static))


@map_range.register("jax", always=True)
def _map_range(
    like: Arrays, function: Callable[[Array], Array], count: int, cost: int, least: int = 1
) -> Array:
    blocks = -(-count // block_length(like[0], cost, least))
    if blocks == 1:
        return function(jnp.arange(count))
    indices = jnp.minimum(jnp.arange(blocks * -(-count // blocks)), count - 1)
    results = jax.lax.map(jax.checkpoint(function, prevent_cse=False), indices.reshape(blocks, -1))
    return jax.tree.map(lambda x: jax.lax.collapse(x, 0, 2)[:count], results)


@sum_range.register("jax", always=True)
def _sum_range(like: Arrays, function: Callable[[Any], Array], count: int) -> Array:
    term = jax.checkpoint(function)  # a gradient would otherwise keep every term's temporaries
    return jax.lax.fori_loop(0, count, lambda i, total: total + term(i), jnp.zeros_like(like[0]))


@scan.register("jax", always=True)
def _scan(state: Arrays, step: Any, items: Any) -> Any:
    if isinstance(items, list):
        if not items:
            return NotImplemented
        items = jax.tree.map(lambda *numbers: jnp.asarray(numbers), *items)
    return jax.lax.scan(jax.checkpoint(step, prevent_cse=False), state, items)


@delayed.register("jax", always=True)
def _delayed(series: Arrays, steps: Any, fill: float) -> Array:
    if isinstance(steps, int):
        return NotImplemented
    (x,), n = series, series[0].shape[1]
    padded = jnp.concat([jnp.full_like(x, fill), x], axis=1)  # fused away
    return jax.lax.dynamic_slice_in_dim(padded, jnp.maximum(n - steps, 0), n, axis=1)


@invert_permutations.register("jax", always=True)
def _invert_permutations(rows: Arrays) -> Array:
    def invert(row: Array) -> Array:
        places = jnp.arange(len(row), dtype=row.dtype)
        return jnp.zeros_like(row).at[row].set(places, unique_indices=True)

    return jax.vmap(invert)(rows[0])


@repeat_until.register("jax", always=True)
def _repeat_until(state: Arrays, step: Any, limit: int) -> Any:
    def unfinished(carry: Any) -> Array:
        return ~carry[1] & (carry[2] < limit)

    def advance(carry: Any) -> Any:
        return *step(carry[0]), carry[2] + 1

    return jax.lax.while_loop(unfinished, advance, (state, False, 0))[0]


@either.register("jax", always=True)
def _either(condition: Arrays, if_true: Callable[[], Any], if_false: Callable[[], Any]) -> Any:
    return jax.lax.cond(condition[0], if_true, if_false)


@outside_any_trace.register("jax", always=True)
def _outside_any_trace(like: Arrays, function: Callable[[], Any]) -> Any:
    with jax.core.eval_context():
        return function()


@patched.register("jax", always=True)
def _patched(arrays: Arrays, function: Callable[[Array], Array], cost: int) -> Array:
    """There is room to patch every entry, in blocks that are skipped where none is left."""
    (values, flagged), size = arrays, arrays[0].size
    block = min(block_length(values, cost), -(-size // 32))

    def patch_block(index: Array) -> Array:
        blank = jnp.zeros_like(values, shape=block)
        return jax.lax.cond(index[0] < size, lambda: function(index % size), lambda: blank)

    def patch() -> Array:
        (index,) = jnp.nonzero(flagged, size=size + -size % block, fill_value=size)
        better = jax.lax.map(jax.checkpoint(patch_block), index.reshape(-1, block))
        return values.at[index].set(better.ravel(), mode="drop")

    return jax.lax.cond(flagged.any(), patch, lambda: values)


@smallest.register("jax", always=True)
def _smallest(arrays: Arrays, k: int) -> Arrays:
    negated, index = jax.lax.top_k(-arrays[0], k)
    return -negated, index


@search_rows.register("jax", always=True)
def _search_rows(arrays: Arrays, side: str) -> Array:
    return jax.vmap(functools.partial(jnp.searchsorted, side=side))(*arrays)


@running_extreme.register("jax", always=True)
def _running_extreme(rows: Arrays, operation: str) -> Array:
    return (jax.lax.cummax if operation == "maximum" else jax.lax.cummin)(rows[0], axis=1)


@matrix_product.register("jax", always=True)
def _matrix_product(factors: Arrays) -> Array:
    return jnp.matmul(factors[0], factors[1], precision="highest")
