"""BETULA under a Bregman divergence."""

from typing import Any, Self

from arrstats._core._arrays import as_wide
from arrstats._core._checks import as_integer, as_positive, check_choice
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._loops import needed
from arrstats.cluster._bregman_heads import Prototypes, fit_prototypes, under
from arrstats.cluster._building import grouped, leaves_of, shuffled
from arrstats.cluster._divergences import DIVERGENCES
from arrstats.cluster._domains import within
from arrstats.cluster._estimator import Clusterer, labels_of
from arrstats.cluster._heads._base import Model, Options, check_shapes
from arrstats.cluster._input import (
    all_rows,
    as_matrix,
    as_weights,
    check_enough_rows,
    check_not_traced,
    possible_clusters,
    usable_rows,
)
from arrstats.cluster._insertion import origin_among
from arrstats.cluster._rules import as_rules


class BregmanBetula(Clusterer):
    """Cluster counts, spectra or probabilities by the divergence that suits them.

    Parameters
    ----------
    n_clusters : int, default: 8
    divergence : {"kl", "itakura-saito", "logistic", "euclidean"}, default: "kl"
        From a row x to a centre c, summed over the features: ``x log(x / c) - x + c`` for values
        from 0 up; ``x / c - log(x / c) - 1`` for positive ones; the binary Kullback-Leibler
        divergence for those from 0 to 1; the squared difference.
    method : {"kmeans", "ward", "mixture"}, default: "kmeans"
    beta : float, default: 1
        `predict_proba`, and a mixture's responsibilities, follow ``exp(-beta * divergence)``.
    threshold : float, default: 0
        The greatest divergence, to second order, at which a row joins a leaf within the budget.
    branching, leaf_cap, max_leaves, max_iter, n_init, seed
        As for `Betula`.

    Examples
    --------
    >>> model = cluster.BregmanBetula(2, "itakura-saito").fit([[1], [2], [100], [200]])
    >>> sorted(model.cluster_centers_.ravel().tolist())
    [1.5, 150.0]
    """

    _divergence: str
    _origin: Array
    _prototypes: Arrays
    n_leaves_: int
    n_iter_: int

    def __init__(
        self,
        n_clusters: int = 8,
        divergence: str = "kl",
        method: str = "kmeans",
        beta: float = 1.0,
        threshold: float = 0.0,
        branching: int = 50,
        leaf_cap: int = 50,
        max_leaves: int = 2048,
        max_iter: int = 100,
        n_init: int = 4,
        seed: int = 0,
    ) -> None:
        self._keep(locals())

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        x, features = as_matrix(X), self._note_features(X)
        check_not_traced(x, "fit")
        check_choice(self.divergence, "divergence", DIVERGENCES)
        check_choice(self.method, "method", ["kmeans", "ward", "mixture"])
        divergence, beta, k = (
            DIVERGENCES[self.divergence],
            as_positive(self.beta, "beta"),
            as_integer(self.n_clusters, "n_clusters", 1),
        )
        rules = as_rules(
            x.shape[1],
            threshold=self.threshold,
            branching=self.branching,
            leaf_cap=self.leaf_cap,
            seed=self.seed,
        )
        options = Options(
            as_integer(self.n_init, "n_init", 1),
            as_integer(self.max_iter, "max_iter", 1),
            rules.seed,
            None,
            None,
        )
        capacity, weights = (
            as_integer(self.max_leaves, "max_leaves", k),
            as_weights(sample_weight, x, _usable(x, self.divergence)),
        )
        given = all_rows(x, weights, namespace(x).zeros_like(as_wide(x[0, :])))
        rows = shuffled(given, sample_weight is not None, rules.seed)
        rows = rows.take(needed(rows.weights > 0))
        check_enough_rows(k, rows.index.shape[0])
        codes = grouped(rows._replace(x=divergence.chart(x)), rules, capacity)[1]
        if divergence.domain is None:
            rows, given = (some._replace(origin=origin_among(*rows[:3])) for some in (rows, given))
        leaves = leaves_of(rows, codes)
        count = leaves.weights.shape[0]
        prototypes, steps = fit_prototypes(
            divergence, self.method, leaves, rows, possible_clusters(k, count), beta, options
        )
        labels = labels_of(under(Prototypes, divergence.geometry)(*prototypes), given, omits=False)
        fit = {"_divergence": self.divergence, "_origin": rows.origin, "_prototypes": prototypes}
        self._replace_fit(
            {**features, **fit, "labels_": labels, "n_leaves_": count, "n_iter_": steps}
        )
        return self

    def predict_proba(self, X: ArrayLike) -> Array:
        """A softmax of minus `beta` times the divergences by which rows are labelled."""
        return self._probabilities(X)

    def _prepared(self, x: Array) -> tuple[Array, Array | None]:
        return x, _usable(x, self._divergence)

    def _model(self) -> tuple[Array, Model]:
        self._check_fitted()
        return self._origin, under(Prototypes, DIVERGENCES[self._divergence].geometry)(
            *self._prototypes
        )

    def _saved(self) -> tuple[dict[str, Any], dict[str, Array]]:
        origin = self._model()[0]
        facts = {"divergence": self._divergence, "leaves": self.n_leaves_, "steps": self.n_iter_}
        return facts, {"origin": origin, **Prototypes(*self._prototypes)._asdict()}

    def _restore(self, facts: dict[str, Any], arrays: dict[str, Array]) -> None:
        check_choice(facts["divergence"], "divergence", DIVERGENCES)
        self._divergence, self._origin = facts["divergence"], arrays["origin"]
        self._prototypes = tuple(arrays[name] for name in Prototypes._fields)
        (self.n_features_in_,) = self._origin.shape
        check_shapes(Prototypes(*self._prototypes), self.n_features_in_)
        self.n_leaves_, self.n_iter_ = int(facts["leaves"]), int(facts["steps"])


def _usable(x: Array, divergence: str) -> Array | None:
    usable, domain = usable_rows(x, "raise"), DIVERGENCES[divergence].domain
    return usable if domain is None else within(domain, f"divergence={divergence!r}", x, usable)
