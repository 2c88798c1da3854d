"""The BETULA estimator."""

import math
from typing import Any, Self

from tqdm.auto import tqdm

from arrstats._core._arrays import index_dtype
from arrstats._core._libraries import namespace
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._formulas._guards import root
from arrstats._primitives._formulas._metrics import share
from arrstats._primitives._loops import staged
from arrstats._primitives._mixtures import posterior
from arrstats._primitives._routing import route_rows
from arrstats.cluster._building import build, refitted, shuffled
from arrstats.cluster._estimator import Clusterer, in_blocks, labels_of
from arrstats.cluster._heads._base import Model
from arrstats.cluster._heads._by_leaf import cluster_moments, nearest_leaves
from arrstats.cluster._input import all_rows, as_matrix, as_weights, beside, check_not_traced
from arrstats.cluster._settings import as_settings
from arrstats.cluster._state import State
from arrstats.cluster._stream import Stream
from arrstats.cluster._summary import Summary, as_rows, blank, compacted, resized


class Betula(Clusterer):
    """Cluster any number of rows through a summary of at most `max_leaves` small clusters.

    Parameters
    ----------
    n_clusters : int, default: 8
        0 chooses it, up to `auto_k_max`. "hdbscan" always finds its own.
    feature : {"spherical", "diagonal", "full", "fd"}, default: "diagonal"
        What a leaf keeps of its scatter: the trace, the variances, the matrix, or a sketch of that.
    method : {"kmeans", "gmm", "gmm-full", "ward", "hdbscan"}, default: "gmm"
        The head, which clusters the leaves.
    threshold : float or "auto", default: 0
        The most that `absorb` may give for a row to join a leaf. It holds until the leaves outgrow
        `max_leaves`. With 0 or "auto" the leaves take the size that fills the budget.
    branching, leaf_cap, route_beam : int, defaults: 32, 32, 1
        The index of the leaves: its fan-out, the leaves to a cell, and how many cells' worth of
        neighbours a row also sees. Larger cells or beams route more exactly, and more slowly.
    max_leaves : int or float, default: 2000
        The budget. Below 1 it is a share of the rows of `fit`.
    max_iter : int, default: 100
        The most steps of Lloyd's iteration or of EM.
    n_init : int, optional
        Restarts. The default is 8 for "kmeans" and 4 for mixtures.
    min_samples, min_cluster_size : float, optional
        For "hdbscan", in weight. The first defaults to "auto": ten average leaves, and at most a
        tenth of all. The second defaults to the greater of that and `min_samples`.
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
    refine : int or "auto", default: "auto"
        Sweeps over the rows of `fit`, for "kmeans" and mixtures. "auto" sweeps where it gains.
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
        self.__dict__.update({name: value for name, value in locals().items() if name != "self"})

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Summarise and cluster the rows, and set `labels_`."""
        x, features = as_matrix(X), self._note_features(X)
        check_not_traced(x, "fit")
        settings = as_settings(self.get_params(), x, x.shape[0])
        x, usable = settings.prepared(x)
        xp, weights = namespace(x), settings.aged(as_weights(sample_weight, x, usable))
        n = int(xp.count_nonzero(weights))
        if n == 0:
            raise ValueError(
                "There are no rows to fit: every sample weight is zero, or every row has a NaN."
            )
        settings.check_enough(n)
        empty = blank(x, x.shape[1], 1, settings.feature)
        rows = given = all_rows(x, weights, empty.origin)
        if self.canonical_order:
            weighted = (
                sample_weight is not None or usable is not None or settings.half_life is not None
            )
            rows = shuffled(given, weighted, settings.rules.seed)
        with tqdm(total=x.shape[0], unit="row", disable=not self.progress) as bar:
            summary = compacted(
                build(empty, rows, settings.rules, settings.capacity, settings.shards, bar.update)
            )
            rows, given = (some._replace(origin=summary.origin) for some in (rows, given))
            for _ in range(settings.leaf_refit):
                summary = refitted(summary, rows)
            state = State(
                settings,
                Stream(summary, settings.rules, settings.capacity, n),
                n,
                settings.observations(n, x.shape[0]),
            )
            state.refine(rows)
            labels = labels_of(
                state.model(),
                given._replace(weights=as_weights(None, x, usable)),
                usable is not None,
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
        x, features = as_matrix(X), self._note_features(X)
        settings = as_settings(self.get_params(), x, None)
        stream = Stream(
            blank(x, x.shape[1], 1, settings.feature), settings.rules, settings.capacity
        )
        state = State(settings, stream, 0, 0.0)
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
        rows, model = self._query(X)
        return staged((rows.x, rows, model), _probabilities)

    def assign_microclusters(self, X: ArrayLike) -> Array:
        """The index of each row's nearest leaf, or -1 for a row that is left out."""
        leaves = self._fitted().leaves()
        x, usable = self._prepared(self._matrix(X))
        xp, origin = namespace(x), beside(leaves.origin, x)
        found = nearest_leaves(
            all_rows(x, as_weights(None, x, None), origin), beside(leaves.offsets, x)
        )[1]
        return xp.astype(found if usable is None else xp.where(usable, found, -1), index_dtype(x))

    @property
    def summary_(self) -> Summary:
        """The leaves, for `insert` and `merge`."""
        return resized(self._fitted().leaves(), self.effective_max_leaves_)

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
        return labels_of(self._model()[1], as_rows(self._fitted().leaves()))

    @property
    def microcluster_proba_(self) -> Array:
        """For mixtures: each leaf's responsibilities, which allow for its scatter."""
        model: Any = self._model()[1]
        if not hasattr(model, "leaf_logits"):
            raise AttributeError("microcluster_proba_ needs a mixture, such as method='gmm'.")
        return posterior(model.leaf_logits(self._fitted().leaves()), axis=0)[0].T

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
        self._model()
        return self._state.steps

    @property
    def cluster_sizes_(self) -> Array:
        """The weight of each cluster's leaves."""
        return self._cluster_moments()[0]

    @property
    def cluster_radii_(self) -> Array:
        """The root mean square distance from the rows of those leaves to the cluster's centre."""
        sizes, scatters = self._cluster_moments()
        return root(namespace(sizes), share(namespace(sizes), scatters, sizes))

    @property
    def inertia_(self) -> float:
        """The sum of those squared distances. `score` has that of given rows under "kmeans"."""
        scatters = self._cluster_moments()[1]
        return float(namespace(scatters).sum(scatters))

    def _cluster_moments(self) -> Arrays:
        return cluster_moments(
            self._fitted().leaves(), self.microcluster_labels_, self._model()[1].centres
        )

    def _fitted(self) -> State:
        self._check_fitted()
        return self._state

    def _prepared(self, x: Array) -> tuple[Array, Array | None]:
        return self._fitted().settings.prepared(x)

    def _model(self) -> tuple[Array, Model]:
        return self._fitted().leaves().origin, self._state.model()

    def _saved(self) -> tuple[dict[str, Any], dict[str, Array]]:
        return self._fitted().saved()

    def _restore(self, facts: dict[str, Any], arrays: dict[str, Array]) -> None:
        self._state = State.restored(facts, arrays)
        self.n_features_in_ = arrays["origin"].shape[0]


@supports(kernel=route_rows, jit=False, grad=False)
def fit_predict(
    data: ArrayLike,
    n_clusters: int = 8,
    feature: str = "diagonal",
    method: str = "gmm",
    *ordered: Any,
    sample_weight: ArrayLike | None = None,
    **options: Any,
) -> Array:
    """Cluster the rows of a table, and return a label for each. The options are `Betula`'s.

    Examples
    --------
    >>> labels = cluster.fit_predict([[0], [1], [9], [10]], 2)
    >>> bool(labels[0] == labels[1] != labels[2] == labels[3])
    True
    """
    if len(ordered) > len(_ORDERED):
        raise TypeError(f"fit_predict takes its options after {_ORDERED[-1]} by name.")
    model = Betula(
        n_clusters, feature, method, **dict(zip(_ORDERED, ordered, strict=False)), **options
    )
    return model.fit(data, sample_weight=sample_weight).labels_


_ORDERED = [
    "threshold",
    "branching",
    "leaf_cap",
    "max_leaves",
    "max_iter",
    "n_init",
    "min_samples",
    "min_cluster_size",
    "seed",
    "distance",
    "absorb",
    "chi2_p",
    "chi2_scale",
    "n_shards",
    "normalize",
]


def _probabilities(arrays: Arrays) -> Array:
    _, rows, model = arrays
    return in_blocks(
        lambda some: posterior(model.logits(some), axis=0)[0],
        rows,
        model,
        math.prod(model.centres.shape),
    )
