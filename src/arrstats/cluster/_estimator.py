"""What the estimators share: scikit-learn's protocol, queries of a model, and saving."""

import math
import os
from typing import Any, Self

import numpy as np
from array_api_compat import device
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import validate_data

from arrstats._core._arrays import index_dtype
from arrstats._core._libraries import is_sparse, namespace
from arrstats._core._saving import load_state, save_state
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._host import to_host
from arrstats._primitives._loops import map_range, staged
from arrstats._primitives._mixtures import posterior
from arrstats._primitives._routing import Rows, squares_to
from arrstats._primitives._sparse import SparseTable
from arrstats.cluster._heads._base import Model
from arrstats.cluster._heads._kmeans import Centres
from arrstats.cluster._input import all_rows, as_matrix, as_weights, beside, usable_rows

_OF_SPARSE = "data", "indices", "indptr", "shape"


class Clusterer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):  # type: ignore[misc]
    n_features_in_: int
    _as_table = staticmethod(as_matrix)

    def predict(self, X: ArrayLike) -> Array:
        """The cluster of each row, or -1 for noise and for a row that is left out."""
        rows, model = self._query(X)
        return labels_of(model, rows)

    def _probabilities(self, X: ArrayLike) -> Array:
        rows, model = self._query(X)
        return staged((rows.x, rows, model), _probabilities)

    def transform(self, X: ArrayLike) -> Array:
        """The distance from each row to each cluster's centre."""
        rows, model = self._query(X)
        return staged((rows.x, rows, model), _transform)

    def score(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Array:
        """A mixture's mean log-likelihood, or else minus the rows' squared distances to centres."""
        rows, model = self._query(X, sample_weight)
        return staged((rows.x, rows, model), _score)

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

    @property
    def cluster_centers_(self) -> Array:
        origin, model = self._model()
        return origin + model.centres

    @property
    def _n_features_out(self) -> int:
        return int(self._model()[1].centres.shape[0])

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_features_in_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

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

    def _query(self, X: ArrayLike, sample_weight: ArrayLike | None = None) -> tuple[Rows, Any]:
        origin, model = self._model()
        x, usable = self._prepared(self._matrix(X))
        rows = all_rows(x, as_weights(sample_weight, x, usable), beside(origin, x))
        return self._as_model_takes(rows), beside(model, x)

    def _as_model_takes(self, rows: Rows) -> Rows:
        return rows

    def _prepared(self, x: Array) -> tuple[Array, Array | None]:
        return x, usable_rows(x, "raise")

    def _model(self) -> tuple[Array, Model]:
        """The origin that the model's coordinates start from, and the model."""
        raise NotImplementedError

    def _saved(self) -> tuple[dict[str, Any], dict[str, Array]]:
        raise NotImplementedError

    def _restore(self, facts: dict[str, Any], arrays: dict[str, Array]) -> None:
        raise NotImplementedError


def labels_of(model: Model, rows: Rows, omits: bool = True) -> Array:
    """With `omits`, a row without weight gets -1."""
    return staged((rows.x, rows, model), _label, omits)


def in_blocks(function: Any, rows: Rows, model: Model, cost: int) -> Array:
    """``function(rows).T`` in the rows' dtype, and NaN for those without weight."""
    xp = namespace(rows.x)
    if model.centres.shape[0] == 0:  # all is noise
        return xp.zeros((rows.x.shape[0], 0), dtype=rows.x.dtype, device=device(rows.x))

    def of_rows(places: Array) -> Array:
        some = rows.take(places)
        return xp.astype(xp.where(some.weights > 0, function(some), np.nan).T, rows.x.dtype)

    return map_range(rows, of_rows, rows.index.shape[0], cost, 512)


def _label(arrays: Arrays, omits: bool) -> Array:
    x, rows, model = arrays
    xp, labels = namespace(x), model.label(rows)
    return xp.astype(xp.where(rows.weights > 0, labels, -1) if omits else labels, index_dtype(x))


def _transform(arrays: Arrays) -> Array:
    _, rows, model = arrays
    return in_blocks(
        lambda some: namespace(rows.x).sqrt(squares_to(some, model.centres)),
        rows,
        model,
        model.centres.shape[0],
    )


def _probabilities(arrays: Arrays) -> Array:
    _, rows, model = arrays
    cost = (
        model.centres.shape[0]
        if isinstance(model, Centres) and model.geometry.counts_scatter
        else math.prod(model.centres.shape)
    )
    return in_blocks(lambda some: posterior(model.logits(some), axis=0)[0], rows, model, cost)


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


def _score(arrays: Arrays) -> Array:
    return arrays[2].score(arrays[1])
