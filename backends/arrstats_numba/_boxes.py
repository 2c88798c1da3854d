"""Cut an ``(outer, n, inner)`` array into boxes, one for each part of a kernel's work."""

from math import prod
from typing import Any

from arrstats._core._types import Shape
from arrstats_numba._compile import helper, inlined
from arrstats_numba._lanes import LANES

type Triple = tuple[int, int, int]

# In nanoseconds of estimated work. Waking a thread and then being woken by it takes about 60,000.
_WORTH_SHARING = 110_000
_SHORTEST_PART, _LONGEST_PART = 35_000, 500_000
_PARTS_TO_BALANCE = 16


def cut(
    shape: Shape, cost: float, shortest: int, multiple: int = 1, lanes: int = LANES
) -> tuple[Triple, int]:
    """The shape of a box and the number of boxes, if an output takes `cost` nanoseconds.

    A series is only cut into pieces of about `shortest` samples or more, since each piece has
    to read the window before it. Their length is a multiple of `multiple`. Where there are
    enough series, a box has one for each of the kernel's `lanes`.
    """
    outer, n, inner = shape
    work = prod(shape) * cost
    if work < _WORTH_SHARING:
        return (outer, n, inner), 1
    size = int(min(max(work / _PARTS_TO_BALANCE, _SHORTEST_PART), _LONGEST_PART) / cost) + 1
    together = min(outer, -(-lanes // inner))
    length = _even(n, max(size // (together * inner), shortest), multiple)
    columns = _even(inner, max(size // length, 2 * lanes), lanes)
    rows = _even(outer, max(size // (length * columns), together), together)
    box = rows, length, columns
    return box, prod(-(-whole // piece) for whole, piece in zip(shape, box, strict=True))


def cut_rows(rows: int, cost: float) -> tuple[int, int]:
    """The rows in a part and the number of parts, if a row takes `cost` nanoseconds."""
    box, parts = cut((1, rows, 1), cost, 1, lanes=1)
    return box[1], parts


@inlined
def rows_of(rows: int, length: int, part: int) -> range:
    return range(part * length, min((part + 1) * length, rows))


def _even(total: int, wanted: int, multiple: int) -> int:
    """The size of near-equal pieces, of which there are one or an even number."""
    pieces = max(1, round(total / wanted))
    pieces += pieces % 2 if pieces > 1 else 0
    return min(total, -(-total // (pieces * multiple)) * multiple)


def runs_to_fill_lanes(shape: Shape) -> int:
    """How many runs each series must give, for all lanes to have one."""
    return -(-LANES // (shape[0] * shape[2]))


@helper
def find_box(shape: Any, box: Triple, part: int) -> tuple[Triple, Triple]:
    """The first index of a part's box, and its shape within the array."""
    across, along = -(-shape[2] // box[2]), -(-shape[1] // box[1])
    row, start, column = part // across // along, part // across % along, part % across
    row, start, column = row * box[0], start * box[1], column * box[2]
    size = (
        min(box[0], shape[0] - row),
        min(box[1], shape[1] - start),
        min(box[2], shape[2] - column),
    )
    return (row, start, column), size
