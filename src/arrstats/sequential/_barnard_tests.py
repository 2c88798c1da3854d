"""Barnard's test behind the interface of the sequential ones. It must be run only once."""

from arrstats._core._checks import as_probability, check_flag
from arrstats._core._types import ArrayLike
from arrstats.sequential._barnard import barnard_exact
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
from arrstats.sequential._scores import BINARY


class BarnardExactTest:
    """`barnard_exact` of two finished sequences of 0 and 1, whose lengths may differ.

    Its error rate does not hold if it is run again as data come in.

    Parameters
    ----------
    pooled : bool, optional
        The default, as in nscore, pools only for equal lengths. That can be weak: for 100 against
        10 trials at rates 0.1 and 0.4, pooling has far more power.
    alternative, alpha
        See `arrstats.sequential`.
    """

    def __init__(self, alternative: Hypothesis, alpha: float, pooled: bool | None = None) -> None:
        check_hypothesis(alternative)
        if pooled is not None:
            check_flag(pooled, "pooled")
        self.alternative, self.alpha, self.pooled = (
            alternative,
            as_probability(alpha, "alpha"),
            pooled,
        )

    def run_on_sequence(self, sequence_0: ArrayLike, sequence_1: ArrayLike) -> TestResult:
        """`info` has "p_value" and "statistic". An empty arm gives 1 and NaN."""
        x, y = BINARY.scores(sequence_0, "sequence_0"), BINARY.scores(sequence_1, "sequence_1")
        table = [[x.sum(), y.sum()], [len(x) - x.sum(), len(y) - y.sum()]]
        side = "less" if self.alternative is Hypothesis.P0LessThanP1 else "greater"
        pooled = len(x) == len(y) if self.pooled is None else self.pooled
        statistic, p = map(float, barnard_exact(table, side, pooled))
        return TestResult(decided(p <= self.alpha), {"p_value": p, "statistic": statistic})


class MirroredBarnardExactTest(BarnardExactTest):
    """`BarnardExactTest` in both directions.

    With equal rates it names a winner up to ``2 * alpha`` of the time, unless `inference_mode` is
    "ranking".
    """

    def __init__(
        self,
        alternative: Hypothesis,
        alpha: float,
        pooled: bool | None = None,
        *,
        inference_mode: str = "comparison",
    ) -> None:
        super().__init__(alternative, alpha, pooled)
        self.inference_mode, self._shares = inference_mode, shares_of_alpha(inference_mode)

    def run_on_sequence(self, sequence_0: ArrayLike, sequence_1: ArrayLike) -> TestResult:
        stated, other = (
            BarnardExactTest(way, self.alpha / self._shares, self.pooled).run_on_sequence(
                sequence_0, sequence_1
            )
            for way in (self.alternative, opposite(self.alternative))
        )
        decision = decided(
            *(side.decision is Decision.AcceptAlternative for side in (stated, other))
        )
        return TestResult(decision, {**stated.info, **of_both(stated, other, self._shares)})
