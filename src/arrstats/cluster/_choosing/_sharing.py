"""Fits of one table that share their summary when they differ only in the head."""

import time
from typing import Any

from arrstats._core._types import ArrayLike
from arrstats.cluster._betula import Betula
from arrstats.cluster._rules import Rules
from arrstats.cluster._settings import SHAPE_LEAVES, Settings
from arrstats.cluster._state import started
from arrstats.cluster._stream import Stream

_KEPT = 16  # summaries


class SharedSummaries:
    def __init__(self, X: ArrayLike, rules: Rules | None = None) -> None:
        """With `rules`, every summary follows those, whatever a fit's own seed."""
        self.X, self.rules = X, rules
        self.known: dict[Any, tuple[Stream, float]] = {}

    def fit(self, model: Betula) -> float:
        """Return the seconds that the fit would have taken alone."""
        spared = 0.0

        def summarise(settings: Settings, *rest: Any) -> Stream:
            nonlocal spared
            settings = settings._replace(rules=self.rules or settings.rules)
            given = sorted(SHAPE_LEAVES - {"seed"})
            key = settings.rules, settings.head.domain, *(settings.given[name] for name in given)
            if found := self.known.get(key):
                stream, spared = found
                return stream
            before = time.perf_counter()
            stream = started(settings, *rest)
            self.known = dict(list(self.known.items())[1 - _KEPT :])
            self.known[key] = stream, time.perf_counter() - before
            return stream

        start = time.perf_counter()
        model._fit(self.X, summarise=summarise)
        return time.perf_counter() - start + spared
