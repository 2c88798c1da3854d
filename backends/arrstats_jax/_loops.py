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
    invert_permutations,
    map_range,
    scan,
    staged,
    sum_range,
)


@staged.register("jax", always=True)
def _staged(arrays: Arrays, function: Callable[..., Array], *static: Any) -> Array:
    return _jitted(function, static, settings())(arrays)


@functools.lru_cache(maxsize=1024)
def _jitted(function: Callable[..., Array], static: tuple[Any, ...], traced_with: Settings) -> Any:
    """One jitted function for each value of the settings, since a trace reads them."""
    return jax.jit(lambda arrays: function(arrays, *static))


@map_range.register("jax", always=True)
def _map_range(like: Arrays, function: Callable[[Array], Array], count: int, cost: int) -> Array:
    blocks = -(-count // block_length(like[0], cost))
    if blocks == 1:
        return function(jnp.arange(count))
    indices = jnp.minimum(jnp.arange(blocks * -(-count // blocks)), count - 1)
    results = jax.lax.map(jax.checkpoint(function, prevent_cse=False), indices.reshape(blocks, -1))
    return results.reshape(-1, *results.shape[2:])[:count]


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


@matrix_product.register("jax", always=True)
def _matrix_product(factors: Arrays) -> Array:
    return jnp.matmul(factors[0], factors[1], precision="highest")
