"""The BETULA estimator."""

from collections.abc import Callable
from typing import Any, Self

from array_api_compat import device
from tqdm.auto import tqdm

from arrstats._core._libraries import is_sparse, namespace
from arrstats._core._types import Array, ArrayLike
from arrstats._primitives._mixtures import posterior
from arrstats._primitives._routing import Rows
from arrstats.cluster._building import shuffled
from arrstats.cluster._constraints import as_links
from arrstats.cluster._fitting import densified
from arrstats.cluster._heads._base import Model
from arrstats.cluster._input import (
    all_rows,
    as_table_of_rows,
    as_weights,
    check_not_traced,
)
from arrstats.cluster._projections import Svd
from arrstats.cluster._reading._methods import Readable
from arrstats.cluster._settings import as_settings
from arrstats.cluster._state import State, started
from arrstats.cluster._storing import restored, saved
from arrstats.cluster._stream import Stream
from arrstats.cluster._summary import Summary, resized


class Betula(Readable):
    """Cluster any number of rows through a summary of at most `max_leaves` small clusters.

    Parameters
    ----------
    n_clusters : int, default: 8
        0 chooses it, up to `auto_k_max`. For "xmeans" it is a cap. "hdbscan", "scale-space" and
        the two "leiden" always find their own.
    feature : {"spherical", "diagonal", "full", "fd"}, default: "diagonal"
        What a leaf keeps of its scatter: the trace, the variances, the matrix, or a sketch of that.
    method : str, default: "gmm"
        The head, which clusters the leaves. By centres: "kmeans", "xmeans", "kmedoids",
        "fuzzy-cmeans", "spherical-kmeans", "hyperbolic". Mixtures: "gmm", "gmm-full", "mppca",
        "mfa", "vmf", "watson", "gmm-toeplitz", "gmm-toeplitz-full", "gmm-toeplitz-gs". Linkages:
        "ward", "average", "weighted", "centroid", "median". On a graph: "spectral", "leiden",
        "leiden-cpm". By density: "hdbscan", "dc-center", "dc-median", "scale-space".
    threshold : float or "auto", default: 0
        The most that `absorb` may give for a row to join a leaf. It holds until the leaves outgrow
        `max_leaves`. With 0 or "auto" the leaves take the size that fills the budget.
    branching, leaf_cap, route_beam : int, defaults: 32, 32, 1
        The index of the leaves: its fan-out, the leaves to a cell, and how many cells' worth of
        neighbours a row also sees. Larger cells or beams route more exactly, and more slowly.
    max_leaves : int or float, default: 2000
        The budget. Below 1 it is a share of the rows of `fit`.
    max_iter : int, default: 100
        The most steps of an iterative head.
    n_init : int, optional
        Restarts. The default is 8 for k-means, 4 for mixtures, and 2 for a split of "xmeans".
    min_samples, min_cluster_size : float, optional
        In weight. The first defaults to "auto": ten average leaves for "hdbscan", four for the two
        "dc", and at most a tenth of all. The second, for "hdbscan", to that or `min_samples`,
        whichever is greater.
    seed : int, default: 0
    distance : {"ward", "euclidean", "manhattan", "average"}, optional
        How a row chooses its leaf. The default is "ward", which suits many features best.
    absorb : str, default: "euclidean"
        The unit of `threshold`: "euclidean" (squared), "manhattan", "average", "diameter", "ward"
        or "radius" (squared). "chi2" and "subspace" are Mahalanobis gates instead.
    chi2_p, chi2_scale : float
        The share of a leaf's rows that a gate passes, and the variance that a new leaf assumes.
    decay : float, default: 1
        Each `partial_fit` with rows first multiplies all earlier weight by this.
    normalize : bool, default: False
        Scale each row to length 1, in queries too.
    huber_k : float, optional
        Clip a row to this many deviations of its leaf, once that weighs 5 or more.
    balance : float or "auto", optional
        Split leaves above this many times their even share of the weight; 2 or more. "auto" is 4
        while one leaf holds half of all.
    resolution : float, optional
        For "leiden" and "leiden-cpm": higher gives more clusters. By default, the most stable one.
    covariance_weight, tangent_weight, tangent_rank
        For the graph heads, with full leaves: how far their log-covariances, and the subspaces of
        their top `tangent_rank` directions, add to their squared distances.
    projection : {"none", "svd", "weighted-nmf", "weighted-nmf-kl"}, default: "none"
        Reduce rows and leaves to at most `projection_dim` codes, which the head then clusters.
    projection_dim, projection_max_iter : int, defaults: 64, 100
        The second bounds the sweeps of a non-negative factorisation.
    rank : int, default: 2
        The factors of each component of "mppca" and "mfa". It is capped below the features.
    fuzzifier : float, default: 2
        For "fuzzy-cmeans". Near 1 memberships are crisp.
    graph_degree : int, default: 0
        For "hdbscan" and the two "dc": span only so many neighbours of each leaf. 0 is exact.
    n_iterations : int, default: 1
        Passes of Leiden's algorithm. A negative number goes on until nothing changes.
    refine : int or "auto", default: "auto"
        Sweeps over the rows of `fit`, for mixtures and for centres other than medoids. "auto"
        sweeps where it gains.
    leaf_refit : int, default: 0
        Passes of `fit` that send each row to its nearest leaf and rebuild the leaves.
    canonical_order : bool, default: True
        `fit` shuffles the rows by their values, so that their order does not matter.
    n_shards : int, optional
        `fit` builds this many summaries and merges them.
    auto_k_max : int, default: 0
        0 stands for 20.
    memory_budget_mb : float, optional
        Sets `max_leaves` to what fits this many MiB.
    half_life : float, optional
        A row's weight halves over this many later rows, however they are chunked.
    nan_policy : {"raise", "omit"}, default: "raise"
        "omit" leaves out the rows with a NaN, and labels them -1.
    progress : bool, default: False
        Show a bar over the rows of `fit`.

    Examples
    --------
    >>> model = cluster.Betula(2, method="kmeans").fit([[0, 0], [0, 1], [9, 0], [9, 1]])
    >>> sorted(model.cluster_centers_.tolist())
    [[0.0, 0.5], [9.0, 0.5]]
    """

    _state: State
    _as_table = staticmethod(as_table_of_rows)

    def __init__(
        self,
        n_clusters: int = 8,
        feature: str = "diagonal",
        method: str = "gmm",
        threshold: float | str = 0.0,
        branching: int = 32,
        leaf_cap: int = 32,
        max_leaves: float = 2000,
        max_iter: int = 100,
        n_init: int | None = None,
        min_samples: float | str | None = None,
        min_cluster_size: float | None = None,
        seed: int = 0,
        distance: str | None = None,
        absorb: str = "euclidean",
        chi2_p: float = 0.95,
        chi2_scale: float = 0.0,
        decay: float = 1.0,
        normalize: bool = False,
        huber_k: float | None = None,
        balance: float | str | None = None,
        *,
        resolution: float | None = None,
        covariance_weight: float = 0.0,
        tangent_weight: float = 0.0,
        tangent_rank: int = 2,
        projection: str = "none",
        projection_dim: int = 64,
        projection_max_iter: int = 100,
        rank: int = 2,
        fuzzifier: float = 2.0,
        graph_degree: int = 0,
        n_iterations: int = 1,
        refine: int | str = "auto",
        leaf_refit: int = 0,
        canonical_order: bool = True,
        auto_k_max: int = 0,
        route_beam: int = 1,
        memory_budget_mb: float | None = None,
        n_shards: int | None = None,
        half_life: float | None = None,
        nan_policy: str = "raise",
        progress: bool = False,
    ) -> None:
        self._keep(locals())

    def fit(
        self,
        X: ArrayLike,
        y: object = None,
        sample_weight: ArrayLike | None = None,
        *,
        must_link: ArrayLike | None = None,
        cannot_link: ArrayLike | None = None,
    ) -> Self:
        """Summarise and cluster the rows, and set `labels_`.

        `must_link` and `cannot_link` are pairs of row numbers, for "kmeans". `labels_` meets them.
        """
        return self._fit(X, sample_weight, must_link, cannot_link)

    def _fit(
        self,
        X: ArrayLike,
        sample_weight: ArrayLike | None = None,
        must_link: ArrayLike | None = None,
        cannot_link: ArrayLike | None = None,
        summarise: Callable[..., Stream] = started,
        order: Array | None = None,
    ) -> Self:
        """The rows go to `summarise` in this `order`, if there is one."""
        x, features = self._as_table(X), self._note_features(X)
        check_not_traced(x, "fit")
        settings = as_settings(self.get_params(), x, x.shape[0])
        x, usable = settings.prepared(x)
        links = as_links(must_link, cannot_link, x.shape[0], usable)
        if links and (settings.method != "kmeans" or not settings.n_clusters):
            raise ValueError(
                f"must_link and cannot_link need method='kmeans' and a number of clusters, "
                f"got {settings.method!r} and {settings.n_clusters}."
            )
        xp, weights = namespace(x), settings.aged(as_weights(sample_weight, x, usable))
        n = int(xp.count_nonzero(weights))
        settings.check_enough(n)
        rows = given = all_rows(
            x, weights, xp.zeros(x.shape[1], dtype=weights.dtype, device=device(x))
        )
        if order is not None:
            rows = given.take(order)
        elif self.canonical_order:
            weighted = (
                sample_weight is not None or usable is not None or settings.half_life is not None
            )
            rows = shuffled(given, weighted, settings.rules.seed)
        with tqdm(total=x.shape[0], unit="row", disable=not self.progress) as bar:
            state = State(
                settings,
                summarise(settings, x, rows, bar.update),
                n,
                settings.observations(n, x.shape[0]),
            )
            labels = state.finish(
                rows, given._replace(weights=as_weights(None, x, usable)), usable is not None, links
            )
        self._replace_fit({**features, "_state": state, "labels_": labels})
        return self

    def partial_fit(
        self, X: ArrayLike | None = None, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Take a chunk of rows. The head runs when it is next needed, or now if there is no `X`."""
        may_differ = hasattr(self, "_state") and (X is None or self._state.outdated)
        if may_differ and self._state.adopt(self.get_params()):
            self.__dict__.pop("labels_", None)
        if X is None:
            self._model()
            return self
        if hasattr(self, "_state"):
            self._state.add(self._matrix(X), sample_weight)
            self.__dict__.pop("labels_", None)
            return self
        x, features = self._as_table(X), self._note_features(X)
        settings = as_settings(self.get_params(), x, None)
        state = State(settings, started(settings, x), 0, 0.0)
        state.add(x, sample_weight)
        self._replace_fit({**features, "_state": state})
        return self

    def set_params(self, **parameters: Any) -> Self:
        """They apply from the next `fit` or `partial_fit`. So a stream can try several heads."""
        super().set_params(**parameters)
        if hasattr(self, "_state"):
            self._state.outdated = True
        return self

    def predict_proba(self, X: ArrayLike) -> Array:
        """A mixture's posterior. Other heads give a softmax of the distances that they label by."""
        return self._probabilities(X)

    @property
    def summary_(self) -> Summary:
        """The leaves, for `insert` and `merge`."""
        if is_sparse(self._fitted().leaves().offsets):
            raise AttributeError("summary_ needs dense rows. See microcluster_centers_.")
        return resized(self._fitted().leaves(), self.effective_max_leaves_)

    @property
    def cluster_centers_(self) -> Array:
        """After a projection, the means of the clusters' leaves."""
        return self._fitted().leaves().origin + self._state.clusters().centres

    @property
    def components_(self) -> Array:
        """The projection's directions or parts: rows of length 1, in falling energy."""
        return self._projection("components_").basis.T

    @property
    def reconstruction_err_(self) -> float:
        """What the projection loses of the leaves' weighted means, in relative Frobenius norm."""
        return float(self._projection("reconstruction_err_").error)

    @property
    def microcluster_centers_(self) -> Array:
        return self._fitted().leaves().centers

    @property
    def microcluster_weights_(self) -> Array:
        return self._fitted().leaves().weights

    @property
    def microcluster_radii_(self) -> Array:
        return self._fitted().leaves().radii

    @property
    def microcluster_labels_(self) -> Array:
        return self._fitted().clusters().labels * 1

    @property
    def microcluster_proba_(self) -> Array:
        """For mixtures: each leaf's responsibilities, which allow for its scatter."""
        model: Any = self._model()[1]
        if not hasattr(model, "leaf_logits"):
            raise AttributeError("microcluster_proba_ needs a mixture, such as method='gmm'.")
        return posterior(model.leaf_logits(densified(self._state.seen_leaves())), axis=0)[0].T

    @property
    def n_leaves_(self) -> int:
        return int(self._fitted().leaves().n_leaves)

    @property
    def n_rebuilds_(self) -> int:
        """How often leaves were merged to fit the budget."""
        return int(self._fitted().leaves().rebuilds)

    @property
    def threshold_(self) -> float:
        """`threshold`, or the widest gap between leaves that were merged."""
        return float(self._fitted().leaves().threshold)

    @property
    def effective_max_leaves_(self) -> int:
        return self._fitted().settings.capacity

    @property
    def n_clusters_(self) -> int:
        return self._n_features_out

    @property
    def n_iter_(self) -> int:
        return self._fitted().fit().steps

    @property
    def cluster_sizes_(self) -> Array:
        """The weight of each cluster's leaves."""
        return self._fitted().clusters().sizes * 1

    @property
    def cluster_radii_(self) -> Array:
        """The root mean square distance from the rows of those leaves to the cluster's centre."""
        return self._fitted().clusters().radii * 1

    @property
    def inertia_(self) -> float:
        """The sum of those squared distances. `score` has that of given rows under "kmeans"."""
        scatters = self._fitted().clusters().scatters
        return float(namespace(scatters).sum(scatters))

    def _projection(self, attribute: str) -> Svd:
        if (projection := self._fitted().fit().projection) is None:
            raise AttributeError(f"{attribute} needs a projection, such as projection='svd'.")
        return projection

    def _as_model_takes(self, rows: Rows) -> Rows:
        return self._fitted().fit().taking(rows, self._state.settings)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _fitted(self) -> State:
        self._check_fitted()
        return self._state

    def _prepared(self, x: Array) -> tuple[Array, Array | None]:
        return self._fitted().settings.prepared(x)

    def _model(self) -> tuple[Array, Model]:
        return self._fitted().leaves().origin, self._state.fit().model

    def _saved(self) -> tuple[dict[str, Any], dict[str, Array]]:
        return saved(self._fitted())

    def _restore(self, facts: dict[str, Any], arrays: dict[str, Array]) -> None:
        self._state = restored(facts, arrays, type(self)().get_params())
        self.n_features_in_ = arrays["origin"].shape[0]
