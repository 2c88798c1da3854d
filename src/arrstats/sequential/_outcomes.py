"""Hypotheses, decisions, and how those of two directions combine."""

from collections.abc import Mapping
from enum import Enum, IntEnum
from typing import Any, NamedTuple

from arrstats._core._checks import check_choice

_SHARES = {"comparison": 1, "ranking": 2, "ranking_no_ties": 1}


class Hypothesis(Enum):
    """P0 is the mean of the first stream, and P1 that of the second."""

    P0LessThanP1 = 0
    P0MoreThanP1 = 1


class Decision(IntEnum):
    """Only a test of both directions gives `AcceptNull`, which accepts the opposite one."""

    AcceptNull = 0
    AcceptAlternative = 1
    FailToDecide = 2

    def __str__(self) -> str:
        return f"Decision.{self.name}"


class TestResult(NamedTuple):
    decision: Decision
    info: Mapping[str, Any]


TestResult.__test__ = False  # type: ignore[attr-defined]  # for users' pytest


def check_hypothesis(alternative: Hypothesis) -> None:
    if not isinstance(alternative, Hypothesis):
        raise ValueError(
            f"alternative must be Hypothesis.P0LessThanP1 or .P0MoreThanP1, got {alternative!r}."
        )


def opposite(alternative: Hypothesis) -> Hypothesis:
    return Hypothesis(1 - alternative.value)


def oriented(alternative: Hypothesis, x: Any, y: Any) -> tuple[Any, Any]:
    """The two in the order in which the second should be larger. All formulas are for that."""
    return (x, y) if alternative is Hypothesis.P0LessThanP1 else (y, x)


def shares_of_alpha(inference_mode: str) -> int:
    check_choice(inference_mode, "inference_mode", _SHARES)
    return _SHARES[inference_mode]


def decided(for_alternative: bool, for_null: bool = False) -> Decision:
    if for_alternative == for_null:
        return Decision.FailToDecide
    return Decision.AcceptAlternative if for_alternative else Decision.AcceptNull


def of_both(stated: TestResult, other: TestResult, shares: int) -> dict[str, Any]:
    """What a mirrored test adds to its `info`."""
    p_value = min(1.0, shares * min(stated.info["p_value"], other.info["p_value"]))
    return {"p_value": p_value, "result_for_alternative": stated, "result_for_null": other}
