"""Each way to bet, with the state that it starts from and its tables."""

import functools
from typing import NamedTuple

import numpy as np

from arrstats._core._checks import check_choice
from arrstats._core._types import Array, Arrays
from arrstats._primitives._formulas._bets import MIXTURE_WEIGHTS, bernoulli_factor
from arrstats._primitives._wealth import SUMS, Rule

_USUAL_EDGES = tuple(k / 10 for k in range(11))
_MOST_CELLS = 1 << 24  # of a table
_VECTOR = 8  # a kernel reads the gains in whole vectors


class Bet(NamedTuple):
    rule: Rule
    levels: tuple[float, ...] = ()
    stakes: int = 0
    """On a grid."""
    narrow: bool = False

    def start(self) -> Array:
        """The state, as one row."""
        k = len(self.levels)
        logs = np.log(MIXTURE_WEIGHTS) if self.rule.kind == "mixture" else [0.0]
        return np.array([[*([2 / k] * (2 * k) if k else [0.0] * SUMS), *logs]])

    def in_float32(self) -> "Bet":
        """For scores whose rounding must not move them off a level, or break a tie of means."""
        return self._replace(rule=self.rule._replace(parameters=(3e-7, 0.0)), narrow=True)

    def tables(self) -> Arrays:
        levels = np.array(self.levels, np.float32 if self.narrow else float).astype(float)
        if self.stakes:
            return levels, *_grid(self.levels, self.stakes)
        return (levels,) if self.levels else ()


MIXTURE, BERNOULLI = Bet(Rule("mixture")), Bet(Rule("sums", bernoulli_factor))


def choose_bet(bet: str, plugin: Bet) -> Bet:
    check_choice(bet, "bet", ("mixture", "plugin"))
    return MIXTURE if bet == "mixture" else plugin


def on_grid(levels: tuple[float, ...] | None, stakes: int = 100) -> Bet:
    return Bet(Rule("grid"), levels or _USUAL_EDGES, stakes)


@functools.lru_cache(maxsize=8)
def _grid(levels: tuple[float, ...], stakes: int) -> Arrays:
    """Evenly spaced levels have few distinct differences, which is what makes a step cheap."""
    if len(levels) ** 2 <= _MOST_CELLS:
        differences = np.subtract.outer(levels, levels).T
        _, first, numbers = np.unique(differences.round(12), return_index=True, return_inverse=True)
    if len(levels) ** 2 > _MOST_CELLS or len(first) * stakes > _MOST_CELLS:
        raise ValueError(f"c has too many values for bet='plugin', got {len(levels):,}. Use fewer.")
    d = np.pad(differences.flat[first], (0, -len(first) % _VECTOR))
    gains = np.log1p(d / (stakes + (np.arange(stakes - 1)[:, None] + 0.5) * d))
    return numbers.astype(np.int32), gains
