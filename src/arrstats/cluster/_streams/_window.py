"""Summaries of successive frames of time, for questions about any span of the past."""

import itertools
from dataclasses import replace
from typing import Any, Self

import numpy as np

from arrstats._core._arrays import as_floating
from arrstats._core._checks import as_integer, as_positive, as_real
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats.cluster._heads._kmeans import plain_kmeans
from arrstats.cluster._input import (
    as_weights,
    beside,
    from_anywhere,
    nothing_like,
    usable_rows,
)
from arrstats.cluster._rules import as_rules
from arrstats.cluster._storing import restored_stream, saved_stream
from arrstats.cluster._stream import Stream
from arrstats.cluster._streams._base import Streaming
from arrstats.cluster._streams._frames import Frame, GrowingFrame, moments_of
from arrstats.cluster._summary import as_leaves, blank

# The most rows that wait in each growing frame. The oldest gains only leaves, and so slowly.
_GROWING = {"open": 1 << 16, "oldest": 1 << 12}


class WindowStream(Streaming):
    """A summary for each `frame_width` of time. A query pools the closed frames that it touches.

    Parameters
    ----------
    frame_width : float, default: 1
        In the unit of the timestamps. Frames count from the first row's time.
    capacity : int, default: 64
        The most closed frames. Beyond that the two oldest merge, so no row is forgotten.
    max_micros, max_leaves : int, defaults: 200, 2000
        A frame keeps at most the smaller number of leaves.
    threshold, branching, leaf_cap, seed
        As for `Betula`.
    nan_policy : {"raise", "omit"}, default: "raise"
        "omit" skips the rows with a NaN.

    Examples
    --------
    >>> stream = cluster.WindowStream(10).partial_fit([[1], [3], [8], [9]], t=[0, 5, 12, 25])
    >>> stream.frame_spans()
    [(0.0, 5.0, 2.0), (12.0, 12.0, 1.0)]
    >>> stream.window_moments(0, 9)
    {'weight': 2.0, 'mean': array([2.]), 'ssd': 2.0}
    """

    _zero: float | None
    """The time at which frame 0 begins."""
    _number: float
    """That of the latest frame."""
    _frames: list[Frame]
    _open: GrowingFrame | None
    _oldest: GrowingFrame | None

    def __init__(
        self,
        frame_width: float = 1.0,
        capacity: int = 64,
        max_micros: int = 200,
        threshold: float = 0.0,
        max_leaves: int = 2000,
        branching: int = 32,
        leaf_cap: int = 32,
        seed: int = 0,
        *,
        nan_policy: str = "raise",
    ) -> None:
        self._keep(locals())

    def partial_fit(
        self, X: ArrayLike, t: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Take rows with one time, or a time each. A row of a later frame closes the open one.

        A row that belongs to the frame before the open one joins that. An older one is an error.
        """
        if not hasattr(self, "n_features_in_"):
            self._replace_fit(self._fresh(X).partial_fit(X, t, y, sample_weight).__dict__)
            return self
        x = self._chunk(X)
        rows, times, weights = _timed_rows(x, t, sample_weight, self._given["nan_policy"])
        if len(rows):
            self._add(rows, times, weights)
        self._like = nothing_like(x)
        return self

    def close_frame(self) -> Self:
        """Close the open frame now, so that queries see its rows."""
        self._check_fitted()
        if self._open:
            self._frames.append(self._open.frame())
            self._open = None
        while self.n_frames_ > self._given["capacity"]:
            oldest = self._oldest or self._growing("oldest")
            oldest.add(*self._frames[0][:5])
            self._oldest, self._frames = oldest, self._frames[1:]
        return self

    @property
    def n_frames_(self) -> int:
        """The closed ones."""
        self._check_fitted()
        return len(self._frames) + (self._oldest is not None)

    def frame_spans(self) -> list[tuple[float, float, float]]:
        """The least time, the greatest time and the weight of each closed frame, oldest first."""
        return [(f.first, f.last, f.moments.weight) for f in self._touched(-np.inf, np.inf)]

    def window_moments(self, t0: float, t1: float) -> dict[str, Any]:
        """The `weight`, `mean` and sum of squared deviations `ssd` of the frames' rows.

        They are exact. Without any rows the mean is NaN.
        """
        weight, mean, ssd = 0.0, np.nan, 0.0
        if frames := self._touched(t0, t1):
            weights, means, ssds = map(np.asarray, zip(*(f.moments for f in frames), strict=True))
            weight, mean, ssd = moments_of(means, weights, float(ssds.sum()))
        return {"weight": weight, "mean": beside(self._origin + mean, self._like), "ssd": ssd}

    def cluster_window(
        self, t0: float, t1: float, k: int, max_iter: int = 100
    ) -> tuple[Array, Array, float] | None:
        """The frames' k-means centres, their weights and the inertia. None with too few leaves."""
        k, max_iter = as_integer(k, "k", 1), as_integer(max_iter, "max_iter", 1)
        frames = self._touched(t0, t1)
        if sum(len(f.weights) for f in frames) < k:
            return None
        points = np.concat([f.points for f in frames])
        leaves = as_leaves(points, np.concat([f.weights for f in frames]))
        centres, costs, labels = plain_kmeans(leaves, k, self._rules.seed, max_iter)
        inertia = float(costs @ leaves.weights) + sum(f.scatter for f in frames)
        sizes = np.bincount(labels, leaves.weights, k)
        if not sizes.all():  # copies of a row are one leaf
            return None
        return beside(self._origin + centres, self._like), beside(sizes, self._like), inertia

    def _begin(self, given: dict[str, Any], p: int) -> None:
        as_positive(given["frame_width"], "frame_width")
        as_integer(given["capacity"], "capacity", 1)
        self._budget = min(as_integer(given[n], n, 1) for n in ("max_micros", "max_leaves"))
        self._rules = as_rules(
            p, **{name: given[name] for name in ("threshold", "branching", "leaf_cap", "seed")}
        )
        self._origin, self._empty = (
            np.zeros(p),
            Stream(blank(self._like, p, 1, "spherical"), self._rules, self._budget),
        )
        self._empty.make_room()  # once for all frames
        self._zero, self._number = None, 0.0
        self._frames, self._open, self._oldest = [], None, None

    def _growing(self, name: str) -> GrowingFrame:
        return GrowingFrame(replace(self._empty, chunks=[], most_waiting=_GROWING[name]))

    def _add(self, rows: Array, times: Array, weights: Array) -> None:
        start = float(times[0]) if self._zero is None else self._zero
        if float(abs(times - start).max()) > 2.0**53 * self._given["frame_width"]:
            raise ValueError("t spans too many frames to count. Raise frame_width.")
        own = np.floor((times - start) / self._given["frame_width"])
        numbers = np.maximum(np.maximum.accumulate(own), self._number)
        if (late := own < numbers - 1).any():
            raise ValueError(
                f"t must not go back by more than a frame, but {times[late.argmax()]} comes when "
                "later frames have begun. Sort the rows by time."
            )
        if self._zero is None:
            self._zero, self._origin = start, rows[0].astype(float)
        cuts = np.flatnonzero(numbers[1:] != numbers[:-1]) + 1
        for a, b in itertools.pairwise([0, *cuts.tolist(), len(rows)]):
            if numbers[a] > self._number:
                self.close_frame()
            growing, span = self._open or self._growing("open"), times[a:b]
            points = rows[a:b] - self._origin
            growing.add(float(span.min()), float(span.max()), points, weights[a:b].copy(), 0.0)
            self._open, self._number = growing, float(numbers[a])

    def _touched(self, t0: float, t1: float) -> list[Frame]:
        self._check_fitted()
        t0, t1 = (
            t if t in (-np.inf, np.inf) else as_real(t, n) for t, n in ((t0, "t0"), (t1, "t1"))
        )
        if t0 > t1:
            raise ValueError(f"t0 must not exceed t1, got {t0} and {t1}.")
        frames = [f for f in self._frames if f.first <= t1 and f.last >= t0]
        if self._oldest and self._oldest.first <= t1 and self._oldest.last >= t0:
            return [self._oldest.frame(), *frames]
        return frames

    def _saved(self) -> tuple[dict[str, Any], dict[str, Array]]:
        self._check_fitted()
        frames = self._frames
        facts: dict[str, Any] = {
            "settings": self._given,
            "start": self._zero,
            "number": self._number,
        }
        facts["frames"] = [(f.first, f.last, f.scatter, len(f.weights)) for f in frames]
        arrays = {
            "origin": self._origin,
            "points": np.concat([self._origin[None][:0], *(f.points for f in frames)]),
            "weights": np.concat([np.zeros(0), *(f.weights for f in frames)]),
        }
        for name in _GROWING:
            if growing := getattr(self, f"_{name}"):
                facts[name], own = saved_stream(growing.stream)
                facts[name]["frame"] = growing.first, growing.last, growing.scatter
                arrays |= {f"{name}_{field}": value for field, value in own.items()}
        return facts, arrays

    def _restore(self, facts: dict[str, Any], arrays: dict[str, Array]) -> None:
        (p,), start = arrays["origin"].shape, 0
        self._start(facts["settings"], p)
        self._origin, self._zero = arrays["origin"], facts["start"]
        self._number = as_real(facts["number"], "number")
        for first, last, scatter, count in facts["frames"]:
            points, weights = (arrays[n][start : start + count] for n in ("points", "weights"))
            self._frames.append(Frame.of(first, last, points.reshape(count, p), weights, scatter))
            start += count
        for name in set(_GROWING) & set(facts):
            own = {n.partition("_")[2]: a for n, a in arrays.items() if n.startswith(f"{name}_")}
            if own["origin"].shape != (p,):
                raise ValueError("its frames have the wrong shape")
            stream = restored_stream(facts[name], own, "spherical", self._rules, self._budget)
            stream.most_waiting = _GROWING[name]
            setattr(self, f"_{name}", GrowingFrame(stream, *facts[name]["frame"]))


def _timed_rows(x: Array, t: ArrayLike, sample_weight: ArrayLike | None, nan_policy: str) -> Arrays:
    """On the host: the rows that count, their times and their weights."""
    x, times = from_anywhere(x, "X"), as_floating(from_anywhere(t, "t"), "t").astype(float)
    if times.shape not in ((), (len(x),)):
        raise ValueError(
            f"t must be a number, or one for each of {len(x)} rows, got shape {times.shape}."
        )
    if not np.isfinite(times).all():
        raise ValueError("t must be finite, got NaN or infinity.")
    weights = as_weights(
        from_anywhere(sample_weight, "sample_weight"), x, usable_rows(x, nan_policy)
    )
    kept = slice(None) if weights.all() else weights > 0
    return x[kept], np.broadcast_to(times, len(x))[kept], weights[kept]
