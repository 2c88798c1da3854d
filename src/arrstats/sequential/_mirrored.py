"""Tests of both directions."""

import inspect
from typing import Any, ClassVar

from arrstats._core._checks import as_probability
from arrstats._core._types import Array
from arrstats.sequential import _one_sided
from arrstats.sequential._outcomes import (
    Decision,
    Hypothesis,
    TestResult,
    check_hypothesis,
    decided,
    of_both,
    opposite,
    shares_of_alpha,
)
from arrstats.sequential._stepwise import StepwiseTest


class MirroredTest(StepwiseTest):
    """Runs a one-sided test, whose arguments it takes, in both directions.

    `AcceptNull` says that the opposite of `alternative` holds. The first decision stays. With equal
    means, the default `inference_mode` names some winner up to ``2 * alpha`` of the time;
    "ranking" keeps that to `alpha`.
    """

    _one_side: ClassVar[Any]

    def __init__(
        self,
        alternative: Hypothesis,
        alpha: float,
        *args: Any,
        inference_mode: str = "comparison",
        **options: Any,
    ) -> None:
        check_hypothesis(alternative)
        self.inference_mode, self._shares = inference_mode, shares_of_alpha(inference_mode)
        level = as_probability(alpha, "alpha") / self._shares
        options = (
            inspect.signature(self._one_side).bind(alternative, alpha, *args, **options).arguments
        )
        del options["alternative"], options["alpha"]
        verbose = options.pop("verbose", False)
        self._sides = [
            self._one_side(way, level, **options) for way in (alternative, opposite(alternative))
        ]
        stated = self._sides[0]
        super().__init__(
            alternative,
            alpha,
            verbose,
            stated._scale,
            inference_mode=inference_mode,
            **stated._options,
        )

    @property
    def e_value(self) -> float:
        """The larger of the two directions'."""
        return float(max(side.e_value for side in self._sides))

    @property
    def p_value(self) -> float:
        return float(self._result().info["p_value"])

    @property
    def c(self) -> Array:
        return self._sides[0].c

    @property
    def lambda_parameter(self) -> float:
        """Of the stated direction."""
        return float(self._sides[0].lambda_parameter)

    def reset(self) -> None:
        self._decision = Decision.FailToDecide
        for side in self._sides:
            side.reset()

    def _pairs_needed(self, pairs: Array) -> int:
        return int(min(side._pairs_needed(pairs) for side in self._sides))

    def _advance(self, pairs: Array) -> None:
        for side in self._sides:
            side._advance(pairs)
        if self._decision is Decision.FailToDecide:
            self._decision = decided(*(side.p_value <= side.alpha for side in self._sides))

    def _result(self) -> TestResult:
        stated, other = (side._result() for side in self._sides)
        both = of_both(stated, other, self._shares)
        info = {**stated.info, "P-Value": both["p_value"], "e_value": self.e_value, **both}
        return TestResult(self._decision, info)

    def _progress(self) -> list[Any]:
        return [self._decision.value, *(side._progress() for side in self._sides)]

    def _resume(self, progress: list[Any]) -> None:
        self._decision = Decision(progress[0])
        for side, own in zip(self._sides, progress[1:], strict=True):
            side._resume(own)


class MirroredBernoulliNsmTest(MirroredTest):
    """`BernoulliNsmTest` in both directions.

    With equal means it names a winner up to ``2 * alpha`` of the time, unless `inference_mode` is
    "ranking".
    """

    _one_side = _one_sided.BernoulliNsmTest


class MirroredContinuousNsmTest(MirroredTest):
    """`ContinuousNsmTest` in both directions.

    With equal means it names a winner up to ``2 * alpha`` of the time, unless `inference_mode` is
    "ranking".
    """

    _one_side = _one_sided.ContinuousNsmTest


class MirroredPartialCreditNsmTest(MirroredTest):
    """`PartialCreditNsmTest` in both directions.

    With equal means it names a winner up to ``2 * alpha`` of the time, unless `inference_mode` is
    "ranking".
    """

    _one_side = _one_sided.PartialCreditNsmTest


class MirroredSaviTest(MirroredTest):
    """`SaviTest` in both directions.

    With equal means it names a winner up to ``2 * alpha`` of the time, unless `inference_mode` is
    "ranking".
    """

    _one_side = _one_sided.SaviTest


class MirroredOracleSaviTest(MirroredTest):
    """`OracleSaviTest` in both directions.

    With equal means it names a winner up to ``2 * alpha`` of the time, unless `inference_mode` is
    "ranking".
    """

    _one_side = _one_sided.OracleSaviTest


class MirroredPartialCreditSaviTest(MirroredTest):
    """`PartialCreditSaviTest` in both directions.

    With equal means it names a winner up to ``2 * alpha`` of the time, unless `inference_mode` is
    "ranking".
    """

    _one_side = _one_sided.PartialCreditSaviTest
