"""A space of parameters, and two ways to draw from it."""

import math
from typing import Any

import numpy as np

from arrstats._core._checks import as_integer
from arrstats._core._extras import from_extra
from arrstats._core._libraries import is_sparse
from arrstats._core._types import Array

Space = dict[str, tuple[Any, ...]]
_LISTS = list, tuple, range, np.ndarray


def usual_space(n_clusters: int, x: Array, fixed: dict[str, Any]) -> Space:
    least = max(32, 4 * as_integer(n_clusters, "n_clusters", 0))
    features = ["spherical", "diagonal", "full"][: 2 if is_sparse(x) or x.shape[1] > 64 else 3]
    space: Space = {
        "max_leaves": ("int_log", least, max(2048, 4 * least)),
        "feature": ("cat", features),
        "normalize": ("cat", [False, True]),
    }
    return {name: rule for name, rule in space.items() if name not in fixed}


def checked_space(space: Space, fixed: dict[str, Any]) -> Space:
    checked: Space = {}
    for name, rule in space.items():
        if name in fixed:
            raise ValueError(f"{name} cannot be both searched and fixed.")
        match rule:
            case ("int_log", low, high):
                low = as_integer(low, f"The low end of {name}", 1)
                checked[name] = "int_log", low, as_integer(high, f"The high end of {name}", low)
            case ("cat", values) if isinstance(values, _LISTS) and len(values):
                checked[name] = "cat", list(values)
            case _:
                raise ValueError(
                    f"space[{name!r}] must be ('int_log', low, high) or ('cat', values), "
                    f"got {rule!r}."
                )
    return checked


class Random:
    def __init__(self, space: Space, seed: int) -> None:
        self.space, self.rng = space, np.random.default_rng(seed)

    def ask(self) -> dict[str, Any]:
        return {name: self._draw(*rule) for name, rule in self.space.items()}

    def tell(self, costs: tuple[float, ...]) -> None:
        """Draws do not depend on results."""

    def _draw(self, kind: str, *rule: Any) -> Any:
        if kind == "cat":
            return rule[0][self.rng.integers(len(rule[0]))]
        low, high = rule
        return min(math.floor(low * ((high + 1) / low) ** self.rng.random()), high)


class Optuna:
    def __init__(self, space: Space, seed: int, multi_objective: bool) -> None:
        optuna = from_extra("optuna", "tune", "sampler='optuna'")
        kind = optuna.samplers.NSGAIISampler if multi_objective else optuna.samplers.TPESampler
        self.space, self.count, self.failed = (
            space,
            3 if multi_objective else 1,
            optuna.trial.TrialState.FAIL,
        )
        self.study = optuna.create_study(
            directions=["minimize"] * self.count, sampler=kind(seed=seed)
        )

    def ask(self) -> dict[str, Any]:
        """Optuna gets the places of categories, as it stores only plain values."""
        self.trial = self.study.ask()
        return {
            name: rule[0][self.trial.suggest_categorical(name, range(len(rule[0])))]
            if kind == "cat"
            else self.trial.suggest_int(name, *rule, log=True)
            for name, (kind, *rule) in self.space.items()
        }

    def tell(self, costs: tuple[float, ...]) -> None:
        if math.isnan(costs[0]):
            self.study.tell(self.trial, state=self.failed)
        else:
            self.study.tell(self.trial, costs[: self.count])
