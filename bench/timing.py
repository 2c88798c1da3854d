"""Timers, and the search for the fastest peer."""

import warnings
from collections.abc import Callable
from time import perf_counter
from typing import NamedTuple

import numpy as np

# Where a peer takes less than SMALL seconds, the target is at most OVERHEAD more.
SMALL, OVERHEAD = 100e-6, 10e-6


class Peer(NamedTuple):
    """``run(*hold(series))`` is timed. `read` then turns its result into ours."""

    name: str
    run: Callable
    hold: Callable = list
    read: Callable = np.asarray
    skips_unfilled: bool = False
    """Whether it spends no time on the windows before the first full one."""


def once(function):
    start = perf_counter()
    function()
    return perf_counter() - start


def best_time(function, budget=0.1):
    """The shortest of the calls that fit the budget: at least four, or two slow ones."""
    times = [once(function), once(function)]
    deadline = perf_counter() + budget
    while min(times) < 5 * budget and (len(times) < 4 or perf_counter() < deadline):
        times.append(once(function))
        if len(times) == 1000:
            break
    return min(times)


def fastest(peers, series, window, limit, finish=lambda result: result):
    """The fastest peer, its time, and on how many rows that was measured.

    Each peer runs on ever longer beginnings of the series. If all rows would take it more than
    `limit` seconds, or far longer than the best peer so far, its time is scaled up from there.
    """
    n, best = len(series[0]), (None, np.inf, 0)
    for peer in peers:
        rows = min(n, window + 20)
        while True:
            held = peer.hold([x[:rows] for x in series])

            def call(peer=peer, held=held):
                return finish(peer.run(*held))

            with warnings.catch_warnings(action="ignore"):
                seconds = once(call)
                if seconds > limit / 50:
                    seconds = min(seconds, once(call))  # the first call may have compiled
                skipped = (window - 1) * peer.skips_unfilled
                whole = seconds * (n - skipped) / (rows - skipped)
                hopeless = seconds > limit / 50 and whole > 3 * best[1] and rows > 8 * window
                if rows == n and not hopeless:
                    whole = best_time(call, limit / 15)
            too_slow = seconds > limit / 8 and seconds * (n - window) > limit * (rows - window)
            if rows == n or hopeless or too_slow:
                break
            rows = min(n, window + 8 * (rows - window))
        best = min(best, (peer, whole, rows), key=lambda entry: entry[1])
    return best


def agree(ours, theirs):
    """Peers that keep running sums are off in a few nearly constant windows."""
    return np.isclose(ours, theirs, rtol=1e-4, atol=1e-4, equal_nan=True).mean() > 0.99
