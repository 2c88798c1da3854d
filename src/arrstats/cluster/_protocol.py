"""What all estimators share: scikit-learn's protocol, and saving."""

import os
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import validate_data

from arrstats._core._libraries import is_sparse
from arrstats._core._saving import load_state, save_state
from arrstats._core._types import Array, ArrayLike
from arrstats._primitives._host import to_host
from arrstats._primitives._sparse import SparseTable
from arrstats.cluster._input import as_matrix

_OF_SPARSE = "data", "indices", "indptr", "shape"


class Estimator(BaseEstimator):  # type: ignore[misc]
    n_features_in_: int
    _as_table = staticmethod(as_matrix)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted estimator to one ``.npz`` file, under exactly this name."""
        facts, arrays = self._saved()
        facts |= {
            "parameters": self.get_params(),
            "features": getattr(self, "feature_names_in_", None),
        }
        if hasattr(self, "labels_"):
            arrays["labels"] = self.labels_
        save_state(
            path,
            type(self).__name__,
            facts,
            _packed(arrays),
        )

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a saved estimator. Its arrays are NumPy's, and move to the device of later rows."""
        facts, arrays = load_state(path, cls.__name__)
        try:
            loaded = cls(**facts["parameters"])
            loaded._restore(facts, _unpacked(arrays))
            if facts["features"] is not None:
                loaded.feature_names_in_ = np.asarray(facts["features"], dtype=object)
        except (KeyError, TypeError, ValueError, IndexError) as error:
            raise ValueError(f"{os.fspath(path)} is not a valid {cls.__name__}: {error}") from error
        if "labels" in arrays:
            loaded.labels_ = arrays["labels"]
        return loaded

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_features_in_")

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    def _matrix(self, X: ArrayLike) -> Array:
        """The rows of a query or a further chunk, which must have the features of the first."""
        x = self._as_table(X)
        if (
            x.shape[1] != self.n_features_in_
            or hasattr(X, "columns")
            or hasattr(self, "feature_names_in_")
        ):
            validate_data(self, X, reset=False, skip_check_array=True)
        return x

    def _note_features(self, X: ArrayLike) -> dict[str, Any]:
        """The attributes that describe the features, to set once the fit has succeeded."""
        probe = type(self)()
        validate_data(probe, X, skip_check_array=True)
        return {name: value for name, value in vars(probe).items() if name.endswith("_in_")}

    def _replace_fit(self, attributes: dict[str, Any]) -> None:
        for name in "labels_", "feature_names_in_":
            self.__dict__.pop(name, None)
        self.__dict__.update(attributes)

    def _saved(self) -> tuple[dict[str, Any], dict[str, Array]]:
        raise NotImplementedError

    def _restore(self, facts: dict[str, Any], arrays: dict[str, Array]) -> None:
        raise NotImplementedError

    def _keep(self, arguments: dict[str, Any]) -> None:
        """From the ``locals()`` of `__init__`."""
        self.__dict__.update({name: value for name, value in arguments.items() if name != "self"})


def _packed(arrays: dict[str, Array]) -> dict[str, Array]:
    """On the host, and each sparse table as its four parts."""
    packed: dict[str, Array] = {}
    for name, array in arrays.items():
        if array is not None and is_sparse(array):
            packed |= {f"{name}.{part}": np.asarray(getattr(array, part)) for part in _OF_SPARSE}
        elif array is not None:
            packed[name] = to_host(array)
    return packed


def _unpacked(arrays: dict[str, Array]) -> dict[str, Array]:
    tables = {}
    for name in (key.removesuffix(".shape") for key in arrays if key.endswith(".shape")):
        *parts, shape = (arrays[f"{name}.{part}"] for part in _OF_SPARSE)
        tables[name] = SparseTable(tuple(parts), shape=tuple(shape))
        tables[name].check_format()
    return arrays | tables
