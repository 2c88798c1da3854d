"""Feed rows to a summary in batches: a whole table at once, or chunks as they come."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from array_api_compat import device

from arrstats._core._arrays import widest_float
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._routing import Rows
from arrstats.cluster._input import beside, check_not_traced
from arrstats.cluster._insertion import insert_batch
from arrstats.cluster._rules import Rules
from arrstats.cluster._shrinking import almost_full
from arrstats.cluster._summary import Summary, scaled

_GROWTH, _LARGEST_BATCH = 64, 1 << 20
_WAITING_ROWS, _WAITING_VALUES, _GATED_ROWS = 1 << 16, 1 << 23, 1 << 12


def next_batch(s: Summary, seen: int, rules: Rules, capacity: int, largest: int) -> int:
    """Batches grow with the rows so far, since each costs some passes over the leaves."""
    if rules.threshold and not s.rebuilds:
        return _GATED_ROWS
    # Clipping and balancing go by the leaves so far, and free leaves make every row a candidate.
    settled = (
        rules.huber_k is None and rules.balance is None and s.n_leaves >= almost_full(capacity)
    )
    growth = _GROWTH if settled else 2
    return min(
        max(growth * seen, 2 * capacity if rules.huber_k is None else 64),
        max(largest, 2 * capacity),
    )


def summarised(
    s: Summary, rows: Rows, rules: Rules, capacity: int, advance: Callable[[int], object]
) -> Summary:
    n, seen = rows.index.shape[0], 0
    while seen < n:
        size = next_batch(s, seen, rules, capacity, _LARGEST_BATCH)
        stop = n if seen + 2 * size > n and (seen or n <= 1.5 * size) else seen + size
        s = insert_batch(s, rows.x, rows.index[seen:stop], rows.weights[seen:stop], rules, capacity)
        advance(stop - seen)
        seen = stop
    return s


@dataclass
class Stream:
    """A summary, and the rows that wait for a batch to fill. So chunking does not affect it."""

    summary: Summary
    rules: Rules
    capacity: int
    seen: int = 0
    """The rows in the summary."""
    chunks: list[tuple[Array, Array | None, float]] = field(default_factory=list)
    """Rows, their weights, and the logarithm of the fading that came before them."""
    waiting: int = 0
    fading: float = 0.0
    """Its logarithm, since the summary was last faded."""
    room: int = 0
    """The size of the next batch, once known."""
    most_waiting: int = _WAITING_ROWS

    def add(self, x: Array, weights: Array | None, fading: float) -> None:
        """Fade all that came before, and take a chunk. If this fails, nothing has changed."""
        xp, fading, waiting = namespace(x), self.fading + fading, self.waiting + x.shape[0]
        self.make_room()
        if waiting < self.room:
            self.chunks.append((self._stacked([x]), weights, fading))
            self.waiting, self.fading = waiting, fading
            return
        s, seen, start = self._faded(fading), self.seen, 0
        first = max(self.room - self.waiting, 0)
        weights = (
            xp.ones(x.shape[0], dtype=s.weights.dtype, device=device(x))
            if weights is None
            else weights
        )
        if self.chunks:
            rows, their_weights = self._joined(
                [*self.chunks, (x[:first, :], weights[:first], fading)], fading
            )
            s, seen, start = self._insert(s, rows, their_weights), seen + rows.shape[0], first
        while (stop := start + self._size(s, seen)) <= x.shape[0]:
            s, seen, start = (
                self._insert(s, x[start:stop, :], weights[start:stop]),
                seen + stop - start,
                stop,
            )
        rest = (
            [(self._stacked([x[start:, :]]), weights[start:] * 1, 0.0)]
            if start < x.shape[0]
            else []
        )
        self.summary, self.seen, self.waiting, self.fading = s, seen, x.shape[0] - start, 0.0
        self.chunks, self.room = rest, 0

    def make_room(self) -> None:
        self.room = self.room or self._size(self.summary, self.seen)

    def current(self) -> Summary:
        """The summary with the waiting rows too. The stream itself does not change."""
        s = self._faded(self.fading)
        return self._insert(s, *self.waiting_rows()) if self.chunks else s

    def beside(self, x: Array) -> "Stream":
        """This stream, in the library and on the device of `x`."""
        check_not_traced(x, "partial_fit")
        like = self.summary.weights
        if (type(x), x.device, widest_float(x)) == (type(like), like.device, like.dtype):
            return self
        chunks = [
            (beside(rows, x), beside(weights, x), then) for rows, weights, then in self.chunks
        ]
        return replace(self, summary=beside(self.summary, x), chunks=chunks)

    def waiting_rows(self) -> Arrays:
        return self._joined(self.chunks, self.fading)

    def _size(self, s: Summary, seen: int) -> int:
        largest = min(self.most_waiting, _WAITING_VALUES // s.origin.shape[0])
        return next_batch(s, seen, self.rules, self.capacity, largest)

    def _faded(self, fading: float) -> Summary:
        s = self.summary
        return (
            scaled(s, namespace(s.weights).full_like(s.weights, math.exp(fading))) if fading else s
        )

    def _joined(self, chunks: list[tuple[Array, Array | None, float]], fading: float) -> Arrays:
        like, parts = self.summary.weights, []
        xp = namespace(like)
        for (plain, then), run in itertools.groupby(chunks, lambda c: (c[1] is None, c[2])):
            factor = math.exp(fading - then)
            if plain:
                rows = sum(chunk[0].shape[0] for chunk in run)
                parts.append(xp.full(rows, factor, dtype=like.dtype, device=device(like)))
            else:
                parts.append(xp.concat([chunk[1] for chunk in run]) * factor)
        return self._stacked([chunk[0] for chunk in chunks]), xp.concat(parts)

    def _stacked(self, tables: list[Array]) -> Array:
        """A new table, which is no view of the caller's."""
        return namespace(tables[0]).concat(tables)

    def _insert(self, s: Summary, x: Array, weights: Array) -> Summary:
        xp = namespace(x)
        index = xp.arange(x.shape[0], dtype=xp.int32, device=device(x))
        return insert_batch(s, x, index, weights, self.rules, self.capacity)
