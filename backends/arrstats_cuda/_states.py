"""Keep a formula's tuple of numbers in an array, with its fields `step` elements apart."""

import functools
from collections.abc import Callable

from arrstats._core._types import Array
from arrstats._primitives._formulas import Values
from arrstats_cuda._casts import uint64
from arrstats_cuda._compile import inlined


@functools.cache
def reader(fields: int) -> Callable[[Array, int, int], Values]:
    """``read(states, index, step)``: a tuple, which numba cannot build in a loop."""
    if fields == 1:
        return inlined(lambda states, index, step: (states[uint64(index)],))
    rest = reader(fields - 1)
    return inlined(
        lambda states, index, step: (states[uint64(index)],) + rest(states, index + step, step)  # noqa: RUF005
    )


@inlined
def write(states: Array, index: int, step: int, state: Values) -> None:
    for field in range(len(state)):
        states[uint64(index + field * step)] = state[field]
