"""The k-prototypes estimator."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin

from arrstats._core._checks import as_integer, as_real, check_choice
from arrstats._core._types import Array, ArrayLike
from arrstats.cluster._heads._base import Options
from arrstats.cluster._input import (
    as_weights,
    beside,
    check_enough_rows,
    from_anywhere,
    nothing_like,
)
from arrstats.cluster._mixed._prototypes import Gammas, from_summary, nearest_prototypes, settled_on
from arrstats.cluster._mixed._table import Blocks, Layout, as_mixed_table, blocks_of, layout_of
from arrstats.cluster._protocol import Estimator
from arrstats.cluster._rules import as_rules

_NUMBERS = "gamma_", "gamma_dir_", "inertia_", "n_iter_"


class KPrototypes(ClusterMixin, Estimator):  # type: ignore[misc]
    """Cluster rows of numbers, categories and a direction. It runs on the host.

    A row costs its squared distance over the numbers, plus `gamma` for each category that is not
    the prototype's, plus `gamma_dir` times its squared distance over the unit direction.

    Parameters
    ----------
    n_clusters : int, default: 8
    categorical : list of int or str, optional
        Columns, by place or name. By default, those of text, truth values or a frame's categories.
    directional : list of int or str, default: ()
        Two or more columns that form one direction. A row of zeros there favours no prototype.
    gamma, gamma_dir : float, optional
        By default, half the mean standard deviation of the numeric columns and their mean variance.
        If no number varies, 1.
    threshold, max_leaves, max_iter, n_init, seed
        As for `Betula`: the restarts run on a summary, and the best is finished on the rows.
    nan_policy : {"raise", "omit"}, default: "raise"
        "omit" leaves out the rows with a missing value, and labels them -1.

    Examples
    --------
    >>> rows = [[1.0, "ash"], [2.0, "ash"], [8.0, "oak"], [9.0, "oak"]]
    >>> model = cluster.KPrototypes(2).fit(rows)
    >>> model.cluster_modes_[model.predict([[7.0, "elm"]])]
    array([['oak']], dtype=object)
    """

    _as_table = staticmethod(as_mixed_table)
    _layout: Layout
    _prototypes: Blocks
    _nan_policy: str
    _like: Array
    gamma_: float
    gamma_dir_: float
    inertia_: float
    n_iter_: int

    def __init__(
        self,
        n_clusters: int = 8,
        categorical: Any = None,
        directional: Any = (),
        gamma: float | None = None,
        gamma_dir: float | None = None,
        threshold: float = 0.0,
        max_leaves: int = 2048,
        max_iter: int = 100,
        n_init: int = 4,
        seed: int = 0,
        *,
        nan_policy: str = "raise",
    ) -> None:
        self._keep(locals())

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Find the prototypes, and set `labels_`."""
        given, table = self.get_params(), as_mixed_table(X)
        k, n_init, max_iter = (
            as_integer(given[n], n, 1) for n in ("n_clusters", "n_init", "max_iter")
        )
        capacity = as_integer(given["max_leaves"], "max_leaves", k)
        check_choice(given["nan_policy"], "nan_policy", ["raise", "omit"])
        rules = as_rules(table.shape[1], threshold=given["threshold"], seed=given["seed"])
        layout = layout_of(table, given["categorical"], given["directional"])
        every, usable = blocks_of(table, layout, given["nan_policy"])
        weights = as_weights(from_anywhere(sample_weight, "sample_weight"), every.numbers, usable)
        counted = slice(None) if weights.all() else weights > 0
        rows, weights = every.take(counted), weights[counted]
        check_enough_rows(k, len(weights))
        gammas, options = (
            _gammas(given, rows.numbers, weights),
            Options(n_init, max_iter, rules.seed, None, None),
        )
        start = from_summary(rows, weights, gammas, k, rules, capacity, options)
        prototypes, steps = settled_on(rows, weights, gammas, start, max_iter)
        costs, labels = nearest_prototypes(every, prototypes, gammas)
        like = nothing_like(X)
        self._replace_fit(
            self._note_features(table)
            | {
                "_layout": layout,
                "_prototypes": prototypes,
                "_nan_policy": given["nan_policy"],
                "_like": like,
            }
            | {"gamma_": gammas[0], "gamma_dir_": gammas[1], "n_iter_": steps}
            | {
                "inertia_": float(costs[counted] @ weights),
                "labels_": _as_labels(labels, usable, like),
            }
        )
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Each row's cheapest prototype. A category that `fit` did not see matches none."""
        _, labels, usable = self._nearest(X)
        return _as_labels(labels, usable, nothing_like(X))

    def score(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """Minus the rows' summed cost."""
        costs, _, usable = self._nearest(X)
        return -float(
            costs @ as_weights(from_anywhere(sample_weight, "sample_weight"), costs, usable)
        )

    @property
    def cluster_centroids_(self) -> Array:
        return beside(self._fitted().numbers.copy(), self._like)

    @property
    def cluster_modes_(self) -> Array:
        """The categories themselves, in NumPy: integers if all are whole numbers, else objects."""
        modes = np.empty(self._fitted().codes.shape, object)
        for j, known in enumerate(self._layout.categories):
            modes[:, j] = [known[code] for code in self._prototypes.codes[:, j]]
        whole = all(type(v) in (int, float) and abs(v) < 2**63 and v == int(v) for v in modes.flat)
        return modes.astype(np.int64) if whole else modes

    @property
    def cluster_directions_(self) -> Array:
        """Of length 1, or 0 where a cluster's directions cancel."""
        return beside(self._fitted().directions.copy(), self._like)

    @property
    def n_clusters_(self) -> int:
        return len(self._fitted().codes)

    def _fitted(self) -> Blocks:
        self._check_fitted()
        return self._prototypes

    def _nearest(self, X: ArrayLike) -> tuple[Array, Array, Array | None]:
        prototypes = self._fitted()
        rows, usable = blocks_of(self._matrix(X), self._layout, self._nan_policy)
        costs, labels = nearest_prototypes(rows, prototypes, Gammas(self.gamma_, self.gamma_dir_))
        return costs, labels, usable

    def _saved(self) -> tuple[dict[str, Any], dict[str, Array]]:
        arrays = self._fitted()._asdict()
        facts = {name: getattr(self, name) for name in _NUMBERS}
        return facts | {"layout": self._layout, "nan_policy": self._nan_policy}, arrays

    def _restore(self, facts: dict[str, Any], arrays: dict[str, Array]) -> None:
        layout, k = Layout(*facts["layout"]), len(arrays["codes"])
        blocks = zip(Blocks._fields, layout[:3], strict=True)
        self._prototypes = Blocks(*(arrays[name].reshape(k, len(own)) for name, own in blocks))
        self._layout, self._nan_policy, self._like = layout, facts["nan_policy"], np.zeros(0)
        self.__dict__.update({name: facts[name] for name in _NUMBERS})
        self.n_features_in_ = len(layout.numeric + layout.categorical + layout.directional)


def _gammas(given: dict[str, Any], numbers: Array, weights: Array) -> Gammas:
    apart, shares = numbers - numbers[0], weights / weights.sum()
    variances = shares @ (apart - shares @ apart) ** 2
    usual = (np.sqrt(variances).mean() / 2, variances.mean()) if variances.any() else (1, 1)
    return Gammas(
        *(
            float(value) if given[name] is None else as_real(given[name], name, 0)
            for name, value in zip(("gamma", "gamma_dir"), usual, strict=True)
        )
    )


def _as_labels(labels: Array, usable: Array | None, like: Array) -> Array:
    return beside(labels if usable is None else np.where(usable, labels, -1), like)
