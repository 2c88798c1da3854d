"""Compare the means of two streams of scores from 0 to 1, and stop as soon as the evidence allows.

The error rate holds however often the result is looked at.

Parameters
----------
alternative : Hypothesis
    What the test can show: that the first stream's mean is the smaller, or the larger.
alpha : float
    The greatest chance of ever accepting the alternative if it is false.
bet : {"mixture", "plugin"}, default: "mixture"
    How the stakes are chosen. "plugin" is nscore's rule, which mostly needs more pairs.
c : array_like, optional
    Increasing scores from 0 to 1. They are the levels of a partial-credit test. Elsewhere only
    "plugin" uses them, as the lower edges of its bins: by default 11, evenly spaced.
inference_mode : {"comparison", "ranking", "ranking_no_ties"}, default: "comparison"
    Of a mirrored test, which runs both directions. "ranking" gives each ``alpha / 2``. The others
    give each `alpha`, so with equal means they name some winner up to ``2 * alpha`` of the time.
verbose : bool, default: False
    Print each result.
"""

from arrstats.sequential._barnard import barnard_exact
from arrstats.sequential._barnard_tests import BarnardExactTest, MirroredBarnardExactTest
from arrstats.sequential._batched import sequential_test
from arrstats.sequential._bounds import confidence_sequence
from arrstats.sequential._letters import compact_letter_display
from arrstats.sequential._mirrored import (
    MirroredBernoulliNsmTest,
    MirroredContinuousNsmTest,
    MirroredOracleSaviTest,
    MirroredPartialCreditNsmTest,
    MirroredPartialCreditSaviTest,
    MirroredSaviTest,
)
from arrstats.sequential._one_sided import (
    BernoulliNsmTest,
    ContinuousNsmTest,
    OracleSaviTest,
    PartialCreditNsmTest,
    PartialCreditSaviTest,
    SaviTest,
)
from arrstats.sequential._outcomes import Decision, Hypothesis, TestResult
from arrstats.sequential._policies import compare_policies
from arrstats.sequential._wsr import WsrComparisonTest

__all__ = [
    "BarnardExactTest",
    "BernoulliNsmTest",
    "ContinuousNsmTest",
    "Decision",
    "Hypothesis",
    "MirroredBarnardExactTest",
    "MirroredBernoulliNsmTest",
    "MirroredContinuousNsmTest",
    "MirroredOracleSaviTest",
    "MirroredPartialCreditNsmTest",
    "MirroredPartialCreditSaviTest",
    "MirroredSaviTest",
    "OracleSaviTest",
    "PartialCreditNsmTest",
    "PartialCreditSaviTest",
    "SaviTest",
    "TestResult",
    "WsrComparisonTest",
    "barnard_exact",
    "compact_letter_display",
    "compare_policies",
    "confidence_sequence",
    "sequential_test",
]
