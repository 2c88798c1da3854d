"""Fading micro-clusters, and the steps that compiled loops take on them.

Weights are stored as of the last pruning, and a later row weighs more by what it has been spared.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from arrstats._core._types import Array
from arrstats.cluster._streams._adwin import Window
from arrstats.cluster._summary import Summary, as_leaves

WEIGHT, SCATTER, BIRTH = range(3)  # the columns of a ledger
_WIDE = 24  # features, from which sums run along a centre instead of across all centres
_WORK, _MOST_ROWS, _LONGEST = 1 << 28, 1 << 13, 2**62


class Clock(NamedTuple):
    decay: float
    period: int
    """The rows from one pruning to the next."""

    @staticmethod
    def pruning_after(half_lives: float, decay: float) -> "Clock":
        return Clock(decay, math.ceil(min(half_lives / decay, _LONGEST)))


class Micros(NamedTuple):
    centres: Array
    ledger: Array
    links: Array
    """Rows of two micro-clusters and the weight that they share."""
    time: int
    window: Window

    @staticmethod
    def empty(p: int) -> "Micros":
        return Micros(np.zeros((0, p)), np.zeros((0, 3)), np.zeros((0, 3)), 0, Window.empty())

    def after(self, x: Array, absorb: Callable[..., Any], radius: float, *rule: Any) -> "Micros":
        """Each call of `absorb` is short, so that Ctrl-C works, and has room for a centre a row."""
        (centres, ledger, links, time, window), start, p = self, 0, x.shape[1]
        while start < len(x):
            count = len(centres)
            stop = start + min(max(_WORK // (p * (count + 1024)), 16), _MOST_ROWS)
            rows = np.require(x[start:stop], float, ["C", "W"])
            room = (
                np.empty((count + len(rows), p), order="C" if p >= _WIDE else "F"),
                np.empty((count + len(rows), 3)),
            )
            room[0][:count], room[1][:count], gaps = centres, ledger, np.empty(len(rows))
            count, links = absorb(rows, *room, count, links, time, gaps, radius, *rule)
            centres, ledger = (a[:count].copy() for a in room)
            window, time, start = window.after(np.sqrt(gaps) / radius, time), time + len(rows), stop
        return Micros(centres, ledger, links, time, window)

    def faded(self, clock: Clock) -> tuple[Summary, Array]:
        """As leaves, when the last row weighs 1. Also the weights of the links."""
        factor = 2 ** (-clock.decay * (self.time % clock.period))
        heaviest = self.centres[np.argsort(self.ledger[:, WEIGHT])[-1:]]
        origin = heaviest.sum(axis=0)  # zeros if there is none
        leaves = as_leaves(self.centres - origin, factor * self.ledger[:, WEIGHT])
        return leaves._replace(
            scatter=factor * self.ledger[:, SCATTER], origin=origin
        ), factor * self.links[:, 2]

    def check(self) -> None:
        count, ends = len(self.centres), self.links[:, :2]
        if (
            self.ledger.shape != (count, 3)
            or self.links.shape[1:] != (3,)
            or not ((ends >= 0) & (ends < count)).all()
        ):
            raise ValueError("its micro-clusters have the wrong shape")
        self.window.check()


def measure_row(x: Array, i: int, centres: Array, count: int, squares: Array) -> None:
    p = x.shape[1]
    if p >= _WIDE:
        for m in range(0, count, 4):  # four sums hide each other's latency
            b, c, d = min(m + 1, count - 1), min(m + 2, count - 1), min(m + 3, count - 1)
            of_m = of_b = of_c = of_d = 0.0
            for j in range(p):
                of_m += (x[i, j] - centres[m, j]) ** 2
                of_b += (x[i, j] - centres[b, j]) ** 2
                of_c += (x[i, j] - centres[c, j]) ** 2
                of_d += (x[i, j] - centres[d, j]) ** 2
            squares[m], squares[b], squares[c], squares[d] = of_m, of_b, of_c, of_d
        return
    for m in range(count):
        squares[m] = 0.0
    for j in range(0, p - 1, 2):
        a, b = x[i, j], x[i, j + 1]
        for m in range(count):
            squares[m] += (a - centres[m, j]) ** 2 + (b - centres[m, j + 1]) ** 2
    for m in range(count if p % 2 else 0):
        squares[m] += (x[i, p - 1] - centres[m, p - 1]) ** 2


def first_least(bits: Array, start: int, stop: int) -> int:
    """The place of the least square, or -1. As integers, they are compared many at a time."""
    least, place = 2**63 - 1, stop
    for m in range(max(start, 0), stop):
        least = min(least, bits[m])
    for m in range(max(start, 0), stop):
        place = min(place, m if bits[m] == least else stop)
    return place if start < stop else -1


def open_at(
    x: Array, i: int, centres: Array, ledger: Array, m: int, weight: float, time: int
) -> None:
    for j in range(x.shape[1]):
        centres[m, j] = x[i, j]
    ledger[m, WEIGHT], ledger[m, SCATTER], ledger[m, BIRTH] = weight, 0.0, time


def add_row(
    x: Array,
    i: int,
    centres: Array,
    ledger: Array,
    m: int,
    weight: float,
    square: float,
    pull: float,
) -> None:
    """The centre moves by this share of the way to the row."""
    for j in range(x.shape[1]):
        centres[m, j] += pull * (x[i, j] - centres[m, j])
    ledger[m, WEIGHT] += weight
    ledger[m, SCATTER] += weight * (1 - pull) * square


def exchange(centres: Array, ledger: Array, a: int, b: int) -> None:
    for j in range(centres.shape[1]):
        centres[a, j], centres[b, j] = centres[b, j], centres[a, j]
    for j in range(3):
        ledger[a, j], ledger[b, j] = ledger[b, j], ledger[a, j]


def fade_all(ledger: Array, count: int, factor: float) -> None:
    for m in range(count):
        ledger[m, WEIGHT] *= factor
        ledger[m, SCATTER] *= factor
