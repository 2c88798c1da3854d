"""Reductions in which each part fills a table of its own, and a last stage adds those up."""

from arrstats._core._types import Array
from arrstats_numba._compile import helper, inlined
from arrstats_numba._lanes import element, put

_SHORTEST_PART = 100_000  # nanoseconds
_MOST_SHARDS = 256


def count_shards(nanoseconds: float, table: int) -> int:
    """As many as leave most of the work in the rows, rather than in tables of this size."""
    return int(min(max(nanoseconds / max(_SHORTEST_PART, 20 * table), 1), _MOST_SHARDS))


@inlined
def share_of(total: int, part: int, parts: int) -> tuple[int, int]:
    return total * part // parts, total * (part + 1) // parts


@helper
def add_shards(shards: Array, out: Array) -> None:
    size = out.size
    for shard in range(1, len(shards)):
        for i in range(size):
            put(shards, i, element(shards, i) + element(shards, shard * size + i))
    for i in range(size):
        put(out, i, element(shards, i))
