"""k-means of the rows themselves."""

import warnings
from typing import Any, Self

import numpy as np
from array_api_compat import device
from sklearn.exceptions import ConvergenceWarning

from arrstats._core._arrays import as_parameter, require
from arrstats._core._checks import as_integer, as_real, check_choice
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._groups import tabulate
from arrstats._primitives._loops import staged
from arrstats._primitives._pooling import SQUARES, pooled
from arrstats._primitives._routing import Rows
from arrstats.cluster._estimator import Clusterer, labels_of
from arrstats.cluster._heads._base import Model, check_shapes
from arrstats.cluster._heads._kmeans import Centres, inertia_of
from arrstats.cluster._input import all_rows, as_matrix, as_weights, check_not_traced, usable_rows
from arrstats.cluster._insertion import origin_among
from arrstats.cluster._lloyd import converged, seeded


class KMeans(Clusterer):
    """Lloyd's k-means, with scikit-learn's parameters but for `seed`.

    Parameters
    ----------
    n_clusters : int, default: 8
    init : {"k-means++", "random"} or array_like, default: "k-means++"
        How to choose the first centres, or those.
    n_init : int or "auto", default: "auto"
        Restarts, of which the best is kept. "auto" is 10 for "random" and otherwise 1.
    max_iter : int, default: 300
    tol : float, default: 1e-4
        Stop once the centres' summed squared movement is this share of the mean variance, or less.
    seed : int, default: 0

    Examples
    --------
    >>> cluster.KMeans(2).fit([[0], [1], [9], [10]]).inertia_
    1.0
    """

    _origin: Array
    _centres: Centres
    inertia_: float
    n_iter_: int

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        seed: int = 0,
    ) -> None:
        self.n_clusters, self.init, self.n_init = n_clusters, init, n_init
        self.max_iter, self.tol, self.seed = max_iter, tol, seed

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        x, features = as_matrix(X), self._note_features(X)
        check_not_traced(x, "fit")
        xp, weights = namespace(x), as_weights(sample_weight, x, usable_rows(x, "raise"))
        k, n = as_integer(self.n_clusters, "n_clusters", 1), int(xp.count_nonzero(weights))
        if n < k:
            raise ValueError(
                f"n_clusters={k} needs as many rows whose weight is not zero, got n_samples={n}."
            )
        limits = as_integer(self.max_iter, "max_iter", 1), as_real(self.tol, "tol", 0)
        rows = all_rows(x, weights, weights)
        rows = rows._replace(origin=origin_among(*rows[:3]))
        runs = (staged((x, rows, start), _run, *limits) for start in self._starts(rows, k))
        model, inertia, steps = min(runs, key=lambda run: float(run[1]))
        labels = labels_of(model, rows, omits=False)
        if (found := int(xp.count_nonzero(tabulate((labels,), (k,))))) < k:
            warnings.warn(
                f"The rows form only {found} distinct clusters, not {k}.",
                ConvergenceWarning,
                stacklevel=2,
            )
        fitted = {"labels_": labels, "inertia_": float(inertia), "n_iter_": int(steps)}
        self._replace_fit({**features, **fitted, "_origin": rows.origin, "_centres": model})
        return self

    def _starts(self, rows: Rows, k: int) -> list[Array]:
        xp, (n, p) = namespace(rows.x), rows.x.shape
        rng = np.random.default_rng(as_integer(self.seed, "seed", 0))
        if isinstance(self.n_init, str):
            check_choice(self.n_init, "n_init", ["auto"])
        restarts = 0 if isinstance(self.n_init, str) else as_integer(self.n_init, "n_init", 1)
        if not isinstance(self.init, str):
            if restarts > 1:
                raise ValueError(f"n_init must be 1 when init gives the centres, got {restarts}.")
            centres = as_parameter(self.init, "init", (k, p), rows.x)
            return [require(xp.isfinite(centres), centres, "init must be finite") - rows.origin]
        check_choice(self.init, "init", ["k-means++", "random"])

        def picks() -> Array:
            if self.init == "k-means++":
                return seeded(rows.x, rows.weights[None, :], k, rng)[0, :]
            races = xp.asarray(
                rng.exponential(size=n), dtype=rows.weights.dtype, device=device(rows.x)
            )
            return xp.argsort(-rows.weights / races)[:k]

        return [
            rows.take(picks()).values()
            for _ in range(restarts or (10 if self.init == "random" else 1))
        ]

    def _model(self) -> tuple[Array, Model]:
        self._check_fitted()
        return self._origin, self._centres

    def _saved(self) -> tuple[dict[str, Any], dict[str, Array]]:
        origin = self._model()[0]
        return {"inertia": self.inertia_, "steps": self.n_iter_}, {
            "origin": origin,
            **self._centres._asdict(),
        }

    def _restore(self, facts: dict[str, Any], arrays: dict[str, Array]) -> None:
        self._origin, self._centres = (
            arrays["origin"],
            Centres(arrays["centres"], arrays["variance"]),
        )
        (self.n_features_in_,) = self._origin.shape
        check_shapes(self._centres, self.n_features_in_)
        self.inertia_, self.n_iter_ = float(facts["inertia"]), int(facts["steps"])


def _run(arrays: Arrays, limit: int, tolerance: float) -> Arrays:
    _, rows, start = arrays
    xp, p = namespace(start), start.shape[1]
    total, sums, squares = pooled(
        rows, xp.zeros_like(rows.index), xp.zeros_like(start[:1, :]), SQUARES
    )
    variance = xp.mean(squares / total - (sums / total) ** 2)
    centres, _, steps = converged(rows, start[None, ...], limit, lambda _: tolerance * variance)
    inertia = inertia_of(rows, centres[0, ...])
    return Centres(centres[0, ...], inertia / (p * total[0])), inertia, steps
