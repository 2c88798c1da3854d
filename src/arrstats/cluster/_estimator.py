"""Estimators that answer queries from a `Model`."""

import math
from typing import Any

import numpy as np
from array_api_compat import device
from sklearn.base import (
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)

from arrstats._core._arrays import index_dtype
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._loops import map_range, staged
from arrstats._primitives._mixtures import posterior
from arrstats._primitives._routing import Rows, squares_to
from arrstats.cluster._heads._base import Model
from arrstats.cluster._heads._gaussian_diagonal import Diagonal
from arrstats.cluster._heads._kmeans import Centres
from arrstats.cluster._input import all_rows, as_weights, beside, usable_rows
from arrstats.cluster._protocol import Estimator


class Clusterer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, Estimator):  # type: ignore[misc]
    def predict(self, X: ArrayLike) -> Array:
        """The cluster of each row, or -1 for noise and for a row that is left out."""
        rows, model = self._query(X)
        return labels_of(model, rows)

    def _probabilities(self, X: ArrayLike, greatest: bool = False) -> Array:
        rows, model = self._query(X)
        if greatest and model.centres.shape[0] == 0:  # all is noise
            xp = namespace(rows.x)
            return xp.astype(xp.where(rows.weights > 0, 0 * rows.weights, np.nan), rows.x.dtype)
        found = staged((rows.x, rows, model), _probabilities, greatest)
        return found[:, 0] if greatest else found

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

    @property
    def cluster_centers_(self) -> Array:
        origin, model = self._model()
        return origin + model.centres

    @property
    def _n_features_out(self) -> int:
        return int(self._model()[1].centres.shape[0])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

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


def _probabilities(arrays: Arrays, greatest: bool) -> Array:
    _, rows, model = arrays
    direct = isinstance(model, Diagonal) or (
        isinstance(model, Centres) and model.geometry.counts_scatter
    )
    cost = model.centres.shape[0] if direct else math.prod(model.centres.shape)

    def of_rows(some: Rows) -> Array:
        shares = posterior(model.logits(some), axis=0)[0]
        return namespace(shares).max(shares, axis=0, keepdims=True) if greatest else shares

    return in_blocks(of_rows, rows, model, cost)


def _score(arrays: Arrays) -> Array:
    return arrays[2].score(arrays[1])
