"""The test that follows a confidence sequence."""

import functools
import math
from array import array
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from arrstats._core._checks import as_probability
from arrstats._core._types import Array, Arrays
from arrstats._primitives._formulas._bets import excess_gain
from arrstats.sequential._bounds import FIRST_BOUND, as_score, lower_bounds, stakes_of, threshold_of
from arrstats.sequential._outcomes import Decision, Hypothesis, TestResult, decided, oriented
from arrstats.sequential._scores import UNIT
from arrstats.sequential._stepwise import StepwiseTest


class WsrComparisonTest(StepwiseTest):
    """Decides, for either direction, once `confidence_sequence` leaves out a difference of 0.

    `info` has its bounds on the second mean less the first, as "Current_LB" and "Current_UB". Those
    need all the scores, which the test keeps, and are only worked out when they are read.
    """

    def __init__(
        self, alternative: Hypothesis, alpha: float, c_wsr: float = 0.95, verbose: bool = False
    ) -> None:
        self.c_wsr = as_probability(c_wsr, "c_wsr")
        super().__init__(alternative, alpha, verbose, UNIT, c_wsr=self.c_wsr)

    @property
    def e_value(self) -> float:
        """The larger of the two directions' wealths against a difference of 0."""
        with np.errstate(over="ignore"):
            return float(np.exp(self._logs.max()))

    @property
    def p_value(self) -> float:
        """At this `alpha`, which also sets the stakes."""
        return min(1.0, 2 * math.exp(-self._peaks.max()))

    def reset(self) -> None:
        self._scores, self._decision = array("d"), Decision.FailToDecide
        self._sums: Arrays = 0.0, 0.0, 0.0
        self._logs = self._peaks = np.zeros((2, 1))

    def _gamble(self, z: Array) -> tuple[Array, Arrays]:
        stakes, sums = stakes_of(z, self.alpha, self._sums)
        gains = excess_gain(np, np.concat([z, 1 - z]), stakes, 0.5, self.c_wsr)
        return self._logs + np.log1p(gains).cumsum(axis=1), sums

    def _pairs_needed(self, pairs: Array) -> int:
        crossed = (self._gamble(as_score(pairs[:1], pairs[1:]))[0] >= threshold_of(self.alpha)).any(
            axis=0
        )
        return max(int(crossed.argmax()) + 1, FIRST_BOUND) if crossed.any() else len(crossed)

    def _advance(self, pairs: Array) -> None:
        self._take(as_score(pairs[:1], pairs[1:]))

    def _take(self, z: Array) -> None:
        paths, self._sums = self._gamble(z)
        self._logs, self._peaks = (
            paths[:, -1:],
            np.maximum(self._peaks, paths.max(axis=1, keepdims=True)),
        )
        self._scores.frombytes(z.tobytes())
        if self._decision is Decision.FailToDecide and len(self._scores) >= FIRST_BOUND:
            crossed = (self._peaks[:, 0] >= threshold_of(self.alpha)).tolist()
            self._decision = decided(*oriented(self.alternative, *crossed))

    def _result(self) -> TestResult:
        return TestResult(self._decision, _Info(self._scores, self.alpha, self.c_wsr))

    def _progress(self) -> list[Any]:
        return [self._decision.value, self._scores.tolist()]

    def _resume(self, progress: list[Any]) -> None:
        if progress[1]:
            self._take(np.array([progress[1]]))
        self._decision = Decision(progress[0])


class _Info(Mapping[str, float]):
    def __init__(self, scores: Sequence[float], alpha: float, cap: float) -> None:
        self._scores, self._time, self._options = scores, len(scores), (alpha, cap)

    @functools.cached_property
    def _bounds(self) -> dict[str, float]:
        z, lows = np.array([self._scores[: self._time]]), [0.0, 0.0]
        if self._time:
            stakes = stakes_of(z, self._options[0])[0].repeat(2, axis=0)
            lows = lower_bounds(np.concat([z, 1 - z]), stakes, [self._time], *self._options)[
                :, 0
            ].tolist()
        return {"Current_LB": 2 * lows[0] - 1, "Current_UB": 1 - 2 * lows[1]}

    def __getitem__(self, key: str) -> float:
        return self._time if key == "Time" else self._bounds[key]

    def __iter__(self) -> Iterator[str]:
        return iter(("Time", "Current_LB", "Current_UB"))

    def __len__(self) -> int:
        return 3

    def __repr__(self) -> str:
        return repr(dict(self))
