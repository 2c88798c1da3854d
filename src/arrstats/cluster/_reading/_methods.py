"""The methods by which a `Betula` is read. They check arguments and forward."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from arrstats._core._arrays import index_dtype
from arrstats._core._checks import as_integer, as_positive, as_real, check_choice
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, ArrayLike
from arrstats._primitives._host import to_host
from arrstats._primitives._loops import needed, take_rows
from arrstats._primitives._routing import Rows
from arrstats.cluster._choosing._gap import estimate_for
from arrstats.cluster._estimator import Clusterer, labels_of
from arrstats.cluster._fitting import densified, on_the_host
from arrstats.cluster._heads._reachability import reachability_tree
from arrstats.cluster._input import all_rows, as_weights, beside, check_enough_rows
from arrstats.cluster._reading import _reports
from arrstats.cluster._reading._coreset import Coreset, coreset
from arrstats.cluster._reading._discrepancy import discrepancy
from arrstats.cluster._reading._duplicates import homes_of, similar_pairs, tight_groups
from arrstats.cluster._reading._mapper import Mapper
from arrstats.cluster._reading._nerve import MapperGraph
from arrstats.cluster._reading._optics import ReachabilityPlot, plot_of
from arrstats.cluster._reading._outliers import outlier_scores
from arrstats.cluster._reading._picking import farthest_first, highest, most_central, squares_from
from arrstats.cluster._reading._transport import between_summaries
from arrstats.cluster._reading._validity import validity
from arrstats.cluster._state import State
from arrstats.cluster._summary import Summary


class Readable(Clusterer):
    def outlier_scores(self, X: ArrayLike, metric: str | None = None) -> Array:
        """Each row's distance from its cluster's centre, over the cluster's spread.

        It is about 1 for a usual row, infinite for noise, and NaN for a row that is left out.
        "radius" divides by the root mean square radius. "mahalanobis" allows for the cluster's
        shape, and is the default except for sparse rows or over 1,024 features.
        """
        return outlier_scores(*self._labelled(X), self._fitted(), metric)

    def find_outliers(self, X: ArrayLike, top_k: int = 100, metric: str | None = None) -> Array:
        """The places of the rows with the highest `outlier_scores`, highest first."""
        top_k = as_integer(top_k, "top_k", 0)
        scores = self.outlier_scores(X, metric)
        return beside(highest(scores, top_k), scores)

    def assignment_confidence(self, X: ArrayLike) -> Array:
        """Each row's greatest `predict_proba`."""
        return self._probabilities(X, greatest=True)

    def active_learning_batch(
        self, X: ArrayLike, n: int = 100, strategy: str = "uncertain"
    ) -> Array:
        """The places of the `n` rows of least confidence, or for "outlier" of highest score."""
        check_choice(strategy, "strategy", ["uncertain", "outlier"])
        n = as_integer(n, "n", 0)
        scores = self.outlier_scores(X) if strategy == "outlier" else -self.assignment_confidence(X)
        return beside(highest(scores, n), scores)

    def representatives(
        self, X: ArrayLike, cluster_id: int, method: str = "medoid", k: int = 5
    ) -> Array:
        """The places of up to `k` of a cluster's rows.

        "medoid" takes the nearest to its centre, "boundary" the farthest, "outlier" those of
        highest score, and "diverse" each next the farthest from all before.
        """
        check_choice(method, "method", ["medoid", "boundary", "outlier", "diverse"])
        cluster, k = self._cluster_number(cluster_id), as_integer(k, "k", 1)
        rows, labels = self._labelled(X)
        members = np.flatnonzero(to_host(labels) == cluster)
        if len(members):
            places = beside(members, rows.x)
            rows, centre = (
                rows.take(places),
                beside(self._fitted().clusters().centres[cluster, :], rows.x),
            )
            if method == "diverse":
                picks = farthest_first(rows, centre, k)
            elif method == "outlier":
                picks = highest(
                    outlier_scores(rows, take_rows(labels, places), self._fitted(), None), k
                )
            else:
                picks = highest(squares_from(rows, centre) * (-1 if method == "medoid" else 1), k)
            members = members[picks]
        return beside(members, rows.x)

    def sample_representatives(self, X: ArrayLike, k: int = 5) -> dict[int, Array]:
        """For each cluster, the places of up to `k` of its rows that are nearest to its centre."""
        k, (rows, labels) = as_integer(k, "k", 1), self._labelled(X)
        picks = most_central(rows, labels, beside(self._fitted().clusters().centres, rows.x), k)
        return {cluster: beside(places, rows.x) for cluster, places in enumerate(picks)}

    def assign_microclusters(self, X: ArrayLike) -> Array:
        """The index of each row's nearest leaf, or -1 for a row that is left out."""
        rows = self._plain_rows(X)
        return namespace(rows.x).astype(
            homes_of(rows, self._fitted().leaves()), index_dtype(rows.x)
        )

    def find_near_duplicates(self, X: ArrayLike, radius: float) -> list[Array]:
        """Groups of two or more rows within twice `radius` of one leaf that is no wider."""
        radius, rows = as_real(radius, "radius", 0), self._plain_rows(X)
        return [beside(g, rows.x) for g in tight_groups(rows, self._fitted().leaves(), radius)]

    def near_duplicate_pairs(
        self, X: ArrayLike, threshold: float = 0.9, *, neighbors: int = 0
    ) -> Array:
        """Rows of a cosine of at least `threshold` and two places i < j, best first, in NumPy.

        Only rows of one leaf, or of a leaf and its `neighbors` nearest, are compared.
        """
        threshold, neighbors = (
            as_real(threshold, "threshold", -1, 1),
            as_integer(neighbors, "neighbors", 0),
        )
        return similar_pairs(self._plain_rows(X), self._fitted().leaves(), threshold, neighbors)

    def summary(self) -> dict[str, Any]:
        """The numbers of rows, leaves and clusters, and their mean radii."""
        return _reports.summary(self._fitted().clusters(), self._fitted().rows)

    def diagnostics(self) -> dict[str, Any]:
        """The compression, and percentiles of the leaves' radii and of the clusters' weights."""
        return _reports.diagnostics(self._fitted().clusters(), self._fitted().rows)

    def tree_report(self, X: ArrayLike | None = None, **estimate_options: Any) -> dict[str, Any]:
        """How the budget of leaves was spent, with a `diagnosis` in words of what went wrong.

        With rows it also has the suggestions of `estimate_threshold`, which takes the options.
        """
        state, estimate = self._fitted(), None
        if X is not None:
            estimate = estimate_for(self._counted_rows(X), **estimate_options)
        elif estimate_options:
            raise TypeError(f"tree_report takes {', '.join(estimate_options)} only with X.")
        return _reports.tree_report(state.leaves(), state.settings.capacity, estimate)

    def validity(self) -> dict[str, float]:
        """Calinski-Harabasz, Davies-Bouldin on root mean square radii, and two silhouettes.

        They score the leaves' labels without noise, and are NaN for fewer than two clusters.
        """
        return validity(self._fitted().clusters(), self._fitted().options().row_weight)

    def cluster_profile(self, cluster_id: int) -> dict[str, Any]:
        """A cluster's size, radius and centre, and the three nearest clusters, fit for JSON."""
        return _reports.profile(self._fitted().clusters(), self._cluster_number(cluster_id))

    def snapshot(self) -> dict[str, Any]:
        """The clusters' centres, sizes and radii, fit for JSON."""
        return _reports.snapshot(self._fitted().clusters())

    @staticmethod
    def compare_snapshots(before: dict[str, Any], after: dict[str, Any]) -> dict[str, Any]:
        """Each later cluster's shift from the nearest earlier one, and their weights' ratio."""
        return _reports.compared(before, after)

    def summary_mmd(self, X: ArrayLike, *, bandwidth: float | None = None) -> float:
        """The maximum mean discrepancy between the leaves and rows, under a Gaussian kernel.

        The default bandwidth is the median distance among at most 4,096 of the rows. Time grows
        with the square of all.
        """
        rows = self._counted_rows(X)
        return discrepancy(beside(densified(self._fitted().leaves()), rows.x), rows, bandwidth)

    def summary_w2(self, other: "Readable") -> float:
        """`mixture_w2` between the leaves of two models, each leaf as a round Gaussian."""
        if not isinstance(other, Readable):
            raise TypeError(f"other must be a Betula, got {type(other).__name__}.")
        return between_summaries(self._host_leaves(), other._host_leaves())

    def export_coreset(
        self, size: int | None = None, k: int | None = None, seed: int | None = None
    ) -> Coreset:
        """All leaves, or `size` draws that keep the cost of any `k` centres unbiased.

        `k` and `seed` default to the model's.
        """
        state = self._fitted()
        size, k = (
            None if v is None else as_integer(v, n, 1) for v, n in ((size, "size"), (k, "k"))
        )
        if size and not k:
            k = state.settings.n_clusters or max(self._n_features_out, 1)
        seed = state.settings.rules.seed if seed is None else as_integer(seed, "seed", 0)
        return coreset(densified(state.leaves()), size, k, seed)

    def mapper(
        self,
        lens: str = "density",
        resolution: int = 10,
        gain: float = 0.3,
        link_scale: float = 4.0,
        min_node_mass: float = 0.0,
        density_k: int = 5,
        coordinate: int = 0,
        link: str = "centroid",
    ) -> MapperGraph:
        """The shape of the leaves as a graph, with its branches, loops and bridges.

        Parameters
        ----------
        lens : {"density", "radius", "l2norm", "coordinate", "eccentricity"}, default: "density"
            A number for each leaf: one over its mean distance to `density_k` neighbours, its
            radius, its length, its `coordinate`, or its mean distance to all others.
        resolution, gain : int and float, defaults: 10, 0.3
            The bins that cover the lens, and the share of each that overlaps the next.
        link_scale : float, default: 4
            Within a bin, leaves are linked up to this many times the median gap between neighbours.
        min_node_mass : float, default: 0
            Lighter nodes are dropped.
        link : {"centroid", "bhattacharyya"}, default: "centroid"
            The gap between leaves: that of their means, or one that allows for their radii.
        """
        options = lens, gain, link_scale, min_node_mass, density_k, coordinate, link
        return Mapper(self._host_leaves(), *options).graph(resolution)

    def mapper_stability(
        self, resolutions: Iterable[int] | None = None, **options: Any
    ) -> list[dict[str, int]]:
        """The counts of `mapper`'s features at each resolution, by default 4, 6 and so on to 28."""
        mapper = Mapper(self._host_leaves(), **options)
        return mapper.stability(range(4, 30, 2) if resolutions is None else resolutions)

    def reachability(
        self, min_samples: float | None = None, graph_degree: int | None = None
    ) -> ReachabilityPlot:
        """The OPTICS plot of the tree that the density heads cut. The defaults are the model's."""
        state = self._fitted()
        options = state.settings.options
        if min_samples is not None:
            options = options._replace(min_samples=as_positive(min_samples, "min_samples"))
        if graph_degree is not None:
            options = options._replace(graph_degree=as_integer(graph_degree, "graph_degree", 0))
        return plot_of(
            reachability_tree(
                densified(state.seen_leaves()), options, state.settings.head.neighbourhood
            )
        )

    def _fitted(self) -> State:
        raise NotImplementedError

    def _plain_rows(self, X: ArrayLike) -> Rows:
        """Beside the leaves, whatever the head takes."""
        origin = self._fitted().leaves().origin
        x, usable = self._prepared(self._matrix(X))
        return all_rows(x, as_weights(None, x, usable), beside(origin, x))

    def _counted_rows(self, X: ArrayLike) -> Rows:
        rows = self._plain_rows(X)
        rows = rows.take(needed(rows.weights > 0))
        check_enough_rows(0, rows.index.shape[0])
        return rows

    def _labelled(self, X: ArrayLike) -> tuple[Rows, Array]:
        rows = self._plain_rows(X)
        return rows, labels_of(beside(self._model()[1], rows.x), self._as_model_takes(rows))

    def _host_leaves(self) -> Summary:
        return on_the_host(densified(self._fitted().leaves()))

    def _cluster_number(self, cluster_id: int) -> int:
        if as_integer(cluster_id, "cluster_id", 0) >= (k := self._n_features_out):
            raise ValueError(
                f"cluster_id must be below {k}, the number of clusters, got {cluster_id}."
            )
        return int(cluster_id)
