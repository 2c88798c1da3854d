"""Mergeable summaries of samples, and the statistics read from them."""

from collections.abc import Callable
from dataclasses import dataclass

from arrstats._core._types import Namespace
from arrstats._primitives._formulas import Value, Values, formula


@formula
def unchanged(xp: Namespace, state: Values) -> Values:
    return state


@dataclass(frozen=True, eq=False)
class Summary:
    """A tuple of numbers that describes some samples. The first counts the valid ones.

    Nothing is ever taken out of a summary, so a sample cannot affect a window it is not in.
    """

    empty: tuple[float, ...]
    push: Callable[[Namespace, Values, Values], Values]
    """Add a sample, which is a tuple with a value for each input, unless it is missing."""
    merge: Callable[[Namespace, Values, Values], Values]
    """Describe the samples of both summaries."""
    settle: Callable[[Namespace, Values], Values] = unchanged
    """Restate a summary so that many further merges lose no accuracy."""
    degrees: tuple[tuple[int, ...], ...] = ()
    """For each input, the power of its unit in each field. Given where powers can overflow."""


@dataclass(frozen=True, eq=False)
class Reduction:
    """A statistic of a window: ``finish(xp, state, newest_sample, parameters)``."""

    summary: Summary
    finish: Callable[[Namespace, Values, Values, Values], Value]
    degree: int = 0
    """The power of the first input's unit in the result, if the summary has `degrees`."""


@formula
def counted(xp: Namespace, count: Value, missing: Value) -> Value:
    return count + xp.where(missing, 0.0, xp.ones_like(count))
