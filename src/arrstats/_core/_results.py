"""What tests return."""

from typing import NamedTuple

from arrstats._core._types import Array


class Result(NamedTuple):
    statistic: Array
    pvalue: Array


class ResultWithDf(NamedTuple):
    statistic: Array
    pvalue: Array
    df: Array
    """The degrees of freedom."""


class RankResult(NamedTuple):
    statistic: Array
    pvalue: Array
    exact: Array
    """False where the p-value is an approximation."""
