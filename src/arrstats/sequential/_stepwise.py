"""What the tests that take one pair at a time share."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from arrstats._core._checks import as_probability, check_flag
from arrstats._core._types import Array, ArrayLike
from arrstats.sequential._outcomes import Hypothesis, TestResult, check_hypothesis
from arrstats.sequential._scores import Scale

_FORMAT = 1


class StepwiseTest(ABC):
    """A test in progress. It runs on the host, and can be pickled and resumed."""

    def __init__(
        self, alternative: Hypothesis, alpha: float, verbose: bool, scale: Scale, **options: Any
    ) -> None:
        check_hypothesis(alternative)
        check_flag(verbose, "verbose")
        self.alternative, self.alpha = alternative, as_probability(alpha, "alpha")
        self.verbose, self._scale, self._options = verbose, scale, options
        self.reset()

    def step(self, datum_0: float, datum_1: float) -> TestResult:
        """Take one more pair. A decision, once made, stays. Bad scores leave the test as it was."""
        x, y = self._scale.score(datum_0, "datum_0"), self._scale.score(datum_1, "datum_1")
        self._advance(np.array([[x], [y]]))
        return self._reported()

    def run_on_sequence(self, sequence_0: ArrayLike, sequence_1: ArrayLike) -> TestResult:
        """Start afresh, and take pairs until the first decision. `step` can go on from there."""
        x, y = (
            self._scale.scores(sequence_0, "sequence_0"),
            self._scale.scores(sequence_1, "sequence_1"),
        )
        if len(x) != len(y):
            raise ValueError(f"The sequences must have one length, got {len(x)} and {len(y)}.")
        self.reset()
        if len(x):
            pairs = np.stack([x, y])
            self._advance(pairs[:, : self._pairs_needed(pairs)])
        return self._reported()

    @abstractmethod
    def reset(self) -> None:
        """Forget all pairs."""

    @abstractmethod
    def _pairs_needed(self, pairs: Array) -> int:
        """For a decision from a fresh start, or else all. `pairs` has a row for each stream."""

    @abstractmethod
    def _advance(self, pairs: Array) -> None:
        """Take pairs, of which only the last may bring the first decision."""

    @abstractmethod
    def _result(self) -> TestResult: ...

    @abstractmethod
    def _progress(self) -> list[Any]:
        """Plain numbers and lists, for `_resume`."""

    @abstractmethod
    def _resume(self, progress: list[Any]) -> None: ...

    def _reported(self) -> TestResult:
        result = self._result()
        if self.verbose:
            numbers = (
                f"{key} {value:.4g}"
                for key, value in result.info.items()
                if isinstance(value, int | float)
            )
            print(result.decision.name, *numbers, sep=", ")
        return result

    def __reduce__(self) -> tuple[Any, ...]:
        """By the public name and plain values, so that a pickle outlives changes inside."""

        saved = {
            "format": _FORMAT,
            "alternative": self.alternative.name,
            "arguments": {"alpha": self.alpha, "verbose": self.verbose, **self._options},
            "progress": self._progress(),
        }
        return object.__new__, (type(self),), saved

    def __setstate__(self, saved: dict[str, Any]) -> None:
        if saved["format"] > _FORMAT:
            raise ValueError(
                f"This test was saved in format {saved['format']}. Upgrade arrstats to open it."
            )
        type(self).__init__(self, Hypothesis[saved["alternative"]], **saved["arguments"])
        self._resume(saved["progress"])

    def __init_subclass__(cls) -> None:
        if cls.__module__.startswith("arrstats.sequential._"):
            cls.__module__ = "arrstats.sequential"
