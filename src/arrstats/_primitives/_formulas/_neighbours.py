"""How kernels keep a row's nearest neighbours so far."""

from typing import Any

import numpy as np

from arrstats._core._types import Namespace
from arrstats._primitives._formulas import Value, formula
from arrstats._primitives._formulas._metrics import Metric, add_square, the_sum


def ranking(metric: Metric) -> tuple[Any, Any]:
    """`metric.finish` in two steps, of which the first is enough to rank rows. It spares a root."""
    return (the_sum, metric.finish) if metric.add is add_square else (metric.finish, the_sum)


@formula
def insert_neighbour(keys: Any, indices: Any, first: int, k: int, key: float, index: int) -> Any:
    """Put a key that is less than the last of `k` sorted ones in its place. Return the new last."""
    at, one = np.uint64(first + k - 1), np.uint64(1)  # unsigned indices need no check
    while at > np.uint64(first) and key < keys[at - one]:
        keys[at], indices[at] = keys[at - one], indices[at - one]
        at -= one
    keys[at], indices[at] = key, index
    return keys[first + k - 1]


@formula
def is_candidate(xp: Namespace, square: Value, own: Value, other: Value, window: Value) -> Value:
    """A neighbour in a series' embedding is not a copy, and not close in time."""
    return (square > 0) & ((other > own + window) | (other < own - window))
