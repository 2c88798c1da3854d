"""Random numbers beside an array, from a seed, a generator or a JAX key."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
from array_api_compat import device

from arrstats._core._arrays import widest_float
from arrstats._core._checks import as_integer
from arrstats._core._dispatch import primitive
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays, Shape


def draws(rng: Any, like: Array, shape: Shape, *kinds: str) -> Arrays:
    """A wide array for each kind, "uniform" or "normal"."""
    if isinstance(rng, Integral) and not isinstance(rng, bool):
        rng = np.random.default_rng(as_integer(rng, "rng", 0))
    if not hasattr(rng, "standard_normal"):
        return from_key((like,), rng, shape, kinds)  # type: ignore[no-any-return]
    xp, methods = namespace(like), {"uniform": rng.random, "normal": rng.standard_normal}
    return tuple(
        xp.asarray(methods[kind](shape), dtype=widest_float(like), device=device(like))
        for kind in kinds
    )


@primitive
def from_key(like: Arrays, key: Any, shape: Shape, kinds: Sequence[str]) -> Arrays:
    raise TypeError(f"rng must be a seed or a generator, or for JAX arrays a key, got {key!r}.")
