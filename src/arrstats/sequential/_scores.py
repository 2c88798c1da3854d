"""The values that a test accepts. Nothing is clipped, since that would change the means."""

from math import nan
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from arrstats._core._arrays import as_floating, as_wide, is_foreign_array, is_missing, require
from arrstats._core._libraries import is_traced, namespace
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._host import to_host


class Scale(NamedTuple):
    """Any score from 0 to 1, or else only the indices of some levels."""

    levels: tuple[float, ...] = ()

    @property
    def rule(self) -> str:
        if not self.levels:
            return "must be from 0 to 1"
        return (
            "must be 0 or 1"
            if self.levels == (0, 1)
            else f"must be an index into c, from 0 to {len(self.levels) - 1}"
        )

    def score(self, value: Any, name: str) -> float:
        if type(value) is not float and type(value) is not int:
            value = value.tolist() if hasattr(value, "tolist") else value
            value = nan if np.ndim(value) == 0 and is_missing(value) else value
            if not isinstance(value, Real):
                raise TypeError(f"{name} must be one number, got {value!r}.")
        if isinstance(value, bool) and self.levels:
            return self.levels[-value]
        number = float(value)
        if not (
            0 <= number < len(self.levels) and number.is_integer()
            if self.levels
            else 0 <= number <= 1
        ):
            raise ValueError(f"{name} {self.rule}, got {value}.")
        return self.levels[int(number)] if self.levels else number

    def scores(self, values: ArrayLike, name: str) -> Array:
        """A float64 vector on the host."""
        if isinstance(values, list | tuple) and len(self.levels) > 2:  # bools may be among indices
            return np.array([self.score(value, name) for value in values], float)
        values = to_host(values) if is_foreign_array(values, name) else values
        x = as_wide(as_floating(values, name))
        if x.ndim != 1:
            raise ValueError(f"{name} must be one-dimensional, got shape {x.shape}.")
        if not self.levels:
            return require(in_range(x), x, f"{name} {self.rule}")
        require((x >= 0) & (x < len(self.levels)) & (x == np.floor(x)), x, f"{name} {self.rule}")
        return np.take(self.levels, x.astype(int) * (-1 if np.asarray(values).dtype == bool else 1))


UNIT, BINARY = Scale(), Scale((0.0, 1.0))


def in_range(scores: Array) -> Array:
    return (scores >= 0) & (scores <= 1)


def as_levels(c: ArrayLike) -> tuple[float, ...]:
    levels = UNIT.scores(c, "c")
    if len(levels) < 2 or np.any(np.diff(levels) <= 0):
        raise ValueError(f"c must have at least 2 values and strictly increase, got {levels}.")
    return tuple(levels.tolist())


def bad_pairs(arrays: Arrays, names: str, used: Array = True) -> Array:
    """Raise for a bad score in a used pair. Under a trace, return a mask of those."""
    bad = [~in_range(x) & used for x in arrays]
    if is_traced(bad[0]) or is_traced(bad[-1]):
        return bad[0] | bad[-1]
    for x, name, own in zip(arrays, names, bad, strict=True):
        require(~own, x, f"{name} {UNIT.rule}")
    return None


def spoilt_from(bad: Array) -> Array:
    """A mask of each row from its first bad pair on."""
    xp = namespace(bad)
    return xp.cumulative_sum(xp.astype(bad, xp.int32), axis=1) > 0
