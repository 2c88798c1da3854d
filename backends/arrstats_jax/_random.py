"""Random numbers from a key."""

from collections.abc import Sequence
from typing import Any

import jax

from arrstats._core._types import Arrays, Shape
from arrstats._primitives._random import from_key


@from_key.register("jax", always=True)
def _from_key(like: Arrays, key: Any, shape: Shape, kinds: Sequence[str]) -> Arrays:
    if not isinstance(key, jax.Array):
        return NotImplemented  # type: ignore[no-any-return]
    keys = jax.random.split(key, len(kinds))
    return tuple(
        getattr(jax.random, kind)(own, shape) for kind, own in zip(kinds, keys, strict=True)
    )
