"""How a model of a stream begins, and keeps to the parameters that it began with."""

from typing import Any, Self

import numpy as np

from arrstats._core._checks import check_choice
from arrstats._core._types import Array, ArrayLike
from arrstats.cluster._input import as_matrix
from arrstats.cluster._protocol import Estimator


class Streaming(Estimator):
    _given: dict[str, Any]
    _like: Array
    """Results go beside this: in the library of the last chunk."""

    def _fresh(self, X: ArrayLike) -> Self:
        """A copy to feed the first chunk to, so that an error leaves this one as it was."""
        new = type(self)(**(given := self.get_params()))
        new._start(given, as_matrix(X).shape[1])
        new.__dict__.update(self._note_features(X))
        return new

    def _start(self, given: dict[str, Any], p: int) -> None:
        check_choice(given["nan_policy"], "nan_policy", ["raise", "omit"])
        self.n_features_in_, self._given, self._like = p, given, np.zeros(0)
        self._begin(given, p)

    def _begin(self, given: dict[str, Any], p: int) -> None:
        raise NotImplementedError

    def _chunk(self, X: ArrayLike) -> Array:
        for name, value in self._given.items():
            if getattr(self, name) != value:
                raise ValueError(
                    f"{name} cannot change within a stream, but went from {value!r} to "
                    f"{getattr(self, name)!r}. Start a new {type(self).__name__}."
                )
        return self._matrix(X)
