"""How kernels reduce windows in O(1) per output, without ever subtracting a sample.

The series is cut into chunks. A window that ends in a chunk is a head (that chunk so far), a
core (the whole chunks before it) and a tail (what is left before those). One pass backwards
gives all tails of a chunk, and one pass forwards all heads. A window that fits one chunk has
no core. The cores are themselves windows, of chunk totals, and are found the same way.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from arrstats._core._types import Namespace
from arrstats._primitives._formulas import Values, formula


class Chunking(NamedTuple):
    chunk: int
    """Samples in a chunk."""
    core: int
    """Chunks in a core."""
    rim: int
    """Samples in a head and tail together."""


def chunking(window: int, capacity: int) -> Chunking:
    """The largest chunks for which a head and tail have at most `capacity` samples."""
    chunk = next(c for c in range(min(window, capacity), 0, -1) if c + window % c <= capacity)
    return Chunking(chunk, window // chunk - 1, chunk + window % chunk)


@formula
def merge_cores(
    xp: Namespace,
    merge: Callable[[Namespace, Values, Values], Values],
    settle: Callable[[Namespace, Values], Values],
    read: Callable[[Any, int, Values], Values],
    write: Callable[[Any, int, Values], None],
    empty: Values,
    totals: Any,
    cores: Any,
    first: int,
    stop: int,
    core: int,
) -> None:
    """Find the cores from `first` to `stop`, which are at most `core` apart.

    Core ``c`` merges the totals from ``c`` to ``c + core - 1``. ``read(column, c, like)`` and
    ``write(column, c, state)`` reach the entries of `totals` and `cores`.
    """
    state = empty
    for c in range(first + core - 1, first - 1, -1):
        state = settle(xp, merge(xp, state, read(totals, c, empty)))
        if c < stop:
            write(cores, c, state)
    state = empty
    for c in range(first + 1, stop):
        state = settle(xp, merge(xp, state, read(totals, c + core - 1, empty)))
        write(cores, c, merge(xp, read(cores, c, empty), state))
