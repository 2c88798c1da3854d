"""Tests of one direction, by betting. `arrstats.sequential` describes their parameters."""

import math
from abc import abstractmethod
from math import inf
from typing import Any

import numpy as np

from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._formulas._bets import oracle_factor, savi_factor
from arrstats._primitives._wealth import Rule, log_wealth
from arrstats.sequential._bets import BERNOULLI, Bet, choose_bet, on_grid
from arrstats.sequential._outcomes import Hypothesis, TestResult, decided, oriented
from arrstats.sequential._scores import BINARY, UNIT, Scale, as_levels
from arrstats.sequential._stepwise import StepwiseTest

_LARGEST_LOG = math.log(np.finfo(float).max)


class BettingTest(StepwiseTest):
    """Accepts the alternative once the wealth from a stake of 1 has reached ``1 / alpha``."""

    def __init__(
        self,
        alternative: Hypothesis,
        alpha: float,
        verbose: bool,
        scale: Scale,
        chosen: Bet,
        **options: Any,
    ) -> None:
        self._bet, self._tables = chosen, chosen.tables()
        super().__init__(alternative, alpha, verbose, scale, **options)

    @property
    def e_value(self) -> float:
        """The wealth now."""
        return math.exp(self._log_wealth) if self._log_wealth < _LARGEST_LOG else inf

    @property
    def p_value(self) -> float:
        """1 over the greatest wealth so far. It is valid at any time."""
        return math.exp(-self._log_peak)

    def reset(self) -> None:
        self._time, self._log_wealth, self._log_peak, self._state = 0, 0.0, 0.0, self._bet.start()

    def _gamble(self, x: Array, y: Array) -> Arrays:
        path, state = log_wealth((x, y, self._state, *self._tables), self._bet.rule)
        return path[0], state

    def _pairs_needed(self, pairs: Array) -> int:
        path, _ = self._gamble(*oriented(self.alternative, pairs[:1], pairs[1:]))
        crossed = np.exp(-np.maximum(path, 0)) <= self.alpha
        return int(crossed.argmax()) + 1 if crossed.any() else len(path)

    def _advance(self, pairs: Array) -> None:
        path, self._state = self._gamble(*oriented(self.alternative, pairs[:1], pairs[1:]))
        self._time, self._log_wealth = self._time + len(path), path.item(-1)
        self._log_peak = max(
            self._log_peak, float(path.max()) if len(path) > 1 else self._log_wealth
        )

    def _result(self) -> TestResult:
        p = self.p_value
        info = {"Time": self._time, "P-Value": p, "p_value": p, "e_value": self.e_value}
        return TestResult(decided(p <= self.alpha), info)

    def _progress(self) -> list[Any]:
        return [self._time, self._log_wealth, self._log_peak, self._state[0].tolist()]

    def _resume(self, progress: list[Any]) -> None:
        self._time, self._log_wealth, self._log_peak, state = progress
        self._state = np.array([state])


class NsmTest(BettingTest):
    """Stakes a share of its wealth on each pair's difference.

    The arms may differ in shape, depend on each other within a pair, and drift.
    """

    def __init__(
        self,
        alternative: Hypothesis,
        alpha: float,
        c: ArrayLike | None = None,
        verbose: bool = False,
        *,
        bet: str = "mixture",
    ) -> None:
        levels = None if c is None else as_levels(c)
        scale, plugin = self._scale_and_plugin(levels)
        self.c = np.array(levels or plugin.levels or scale.levels)
        super().__init__(
            alternative, alpha, verbose, scale, choose_bet(bet, plugin), c=levels, bet=bet
        )

    @staticmethod
    @abstractmethod
    def _scale_and_plugin(levels: tuple[float, ...] | None) -> tuple[Scale, Bet]: ...

    @property
    def lambda_parameter(self) -> float:
        """The share of the wealth that the next pair will be staked with."""
        path, _ = self._gamble(np.zeros((1, 1)), np.ones((1, 1)))
        return math.expm1(path[0] - self._log_wealth)


class BernoulliNsmTest(NsmTest):
    """For successes and failures, as 1 and 0.

    Examples
    --------
    >>> test = sequential.BernoulliNsmTest(sequential.Hypothesis.P0LessThanP1, alpha=0.05)
    >>> result = test.run_on_sequence([0, 0, 1, 0] * 10, [1] * 40)
    >>> print(result.decision, result.info["Time"])
    Decision.AcceptAlternative 9
    """

    @staticmethod
    def _scale_and_plugin(levels: tuple[float, ...] | None) -> tuple[Scale, Bet]:
        if levels not in (None, BINARY.levels):
            raise ValueError(f"c must be [0, 1] or left out in a Bernoulli test, got {levels}.")
        return BINARY, BERNOULLI


class ContinuousNsmTest(NsmTest):
    """For any scores from 0 to 1."""

    @staticmethod
    def _scale_and_plugin(levels: tuple[float, ...] | None) -> tuple[Scale, Bet]:
        return UNIT, on_grid(levels)


class PartialCreditNsmTest(NsmTest):
    """For scores on the levels `c`, given as indices. A bool stands for the first or the last."""

    @staticmethod
    def _scale_and_plugin(levels: tuple[float, ...] | None) -> tuple[Scale, Bet]:
        if levels is None:
            raise ValueError("c must list the levels of a partial-credit test, got None.")
        return Scale(levels), on_grid(levels, 500)


class SaviTest(BettingTest):
    """Turner and Grünwald's likelihood ratio, for successes and failures in independent arms."""

    def __init__(self, alternative: Hypothesis, alpha: float, verbose: bool = False) -> None:
        super().__init__(alternative, alpha, verbose, BINARY, Bet(Rule("sums", savi_factor)))


class OracleSaviTest(BettingTest):
    """`SaviTest` with the two arms' success rates given, as `true_parameters`, not estimated."""

    def __init__(
        self,
        alternative: Hypothesis,
        alpha: float,
        true_parameters: ArrayLike,
        verbose: bool = False,
    ) -> None:
        rates = UNIT.scores(true_parameters, "true_parameters").tolist()
        if len(rates) != 2:
            raise ValueError(f"true_parameters must be two success rates, got {rates}.")
        chosen = Bet(Rule("sums", oracle_factor, oriented(alternative, *rates)))
        super().__init__(alternative, alpha, verbose, BINARY, chosen, true_parameters=rates)


class PartialCreditSaviTest(BettingTest):
    """For independent arms with scores on the levels `c`, given as in `PartialCreditNsmTest`."""

    def __init__(
        self, alternative: Hypothesis, alpha: float, c: ArrayLike, verbose: bool = False
    ) -> None:
        levels = as_levels(c)
        self.c = np.array(levels)
        super().__init__(
            alternative, alpha, verbose, Scale(levels), Bet(Rule("tilt"), levels), c=levels
        )
