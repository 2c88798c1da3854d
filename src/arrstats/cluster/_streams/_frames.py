"""The rows of a span of time, as a bounded number of weighted points."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from arrstats._core._types import Array
from arrstats.cluster._stream import Stream
from arrstats.cluster._summary import compacted


class Moments(NamedTuple):
    weight: float
    mean: Array
    ssd: float


def moments_of(points: Array, weights: Array, scatter: float) -> Moments:
    total = float(weights.sum())
    mean = weights @ points / total
    apart = points - mean
    return Moments(total, mean, scatter + float(weights @ np.vecdot(apart, apart)))


class Frame(NamedTuple):
    first: float
    last: float
    points: Array
    weights: Array
    scatter: float
    """Of the rows about their points."""
    moments: Moments

    @staticmethod
    def of(first: float, last: float, points: Array, weights: Array, scatter: float) -> "Frame":
        return Frame(first, last, points, weights, scatter, moments_of(points, weights, scatter))


@dataclass
class GrowingFrame:
    """The open frame, or the oldest, into which others merge."""

    stream: Stream
    first: float = np.inf
    last: float = -np.inf
    scatter: float = 0.0
    _known: Frame | None = None

    def add(self, first: float, last: float, points: Array, weights: Array, scatter: float) -> None:
        self.stream.add(points, weights, 0.0)
        self.first, self.last = min(self.first, first), max(self.last, last)
        self.scatter, self._known = self.scatter + scatter, None

    def frame(self) -> Frame:
        if self._known is None:
            stream, scatter = self.stream, self.scatter
            if stream.seen or stream.waiting > stream.capacity or stream.rules.threshold:
                s = compacted(stream.current())
                points, weights, scatter = s.centers, s.weights, scatter + float(s.scatter.sum())
            else:
                points, weights = stream.waiting_rows()
            self._known = Frame.of(self.first, self.last, points, weights, scatter)
        return self._known
