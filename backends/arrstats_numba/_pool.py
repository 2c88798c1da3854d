"""A fork-safe thread pool. numba's own pools abort under fork or under concurrent callers."""

import os
import threading
from collections import deque
from collections.abc import Callable
from queue import SimpleQueue

import numba

from arrstats._core._config import settings


def thread_limit() -> int:
    available = numba.config.NUMBA_NUM_THREADS
    return min(settings().threads or available, available)


def run_parts(run: Callable[[int], object], parts: int, first: int = 0) -> None:
    """Call ``run(part)`` for `parts` parts from `first` on, on the calling thread and the pool's.

    The caller is back in Python between parts, where Ctrl-C reaches it. It never waits for a
    helper that has not started, so calls may nest and may come from many threads.
    """
    job = _Job(run, range(first, first + parts))
    try:
        _pool.invite(job, min(thread_limit(), parts) - 1)
        job.drain()
    finally:
        job.close()
    if job.error is not None:
        raise job.error


class _Job:
    def __init__(self, run: Callable[[int], object], parts: range) -> None:
        self.run: Callable[[int], object] | None = run
        self.unclaimed = iter(parts)
        self.helpers: list[threading.Lock] = []
        self.error: BaseException | None = None

    def drain(self) -> None:
        if run := self.run:
            for part in self.unclaimed:
                run(part)

    def help(self) -> None:
        busy = threading.Lock()
        with busy:
            self.helpers.append(busy)
            try:
                self.drain()
            except BaseException as error:
                self.error = error
                deque(self.unclaimed, maxlen=0)

    def close(self) -> None:
        """Drop the unclaimed parts, and wait for those in progress."""
        deque(self.unclaimed, maxlen=0)
        self.run = None  # a helper that still holds the job must not keep its arrays alive
        for busy in self.helpers:
            with busy:
                pass


class _Pool:
    def __init__(self) -> None:
        self.forget_threads()

    def forget_threads(self) -> None:
        self.jobs: SimpleQueue[_Job] = SimpleQueue()
        self.size = 0
        self.growing = threading.Lock()

    def invite(self, job: _Job, helpers: int) -> None:
        if self.size < helpers:
            with self.growing:
                while self.size < helpers:
                    threading.Thread(target=self.serve, name="arrstats", daemon=True).start()
                    self.size += 1
        for _ in range(helpers):
            self.jobs.put(job)

    def serve(self) -> None:
        while True:
            self.jobs.get().help()


_pool = _Pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.forget_threads)
