"""What a fitted `Betula` holds. The leaves and the model are made when first asked for."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from arrstats._core._libraries import is_sparse, namespace
from arrstats._core._memory import check_fits
from arrstats._core._types import Array, ArrayLike
from arrstats._primitives._host import to_host
from arrstats._primitives._loops import outside_any_trace, take_rows
from arrstats._primitives._routing import Rows
from arrstats._primitives._sparse import SparseTable
from arrstats.cluster._building import build
from arrstats.cluster._clusters import Clusters, clusters_of
from arrstats.cluster._constraints import Links, constrained
from arrstats.cluster._domains import DIRECTIONS
from arrstats.cluster._estimator import labels_of
from arrstats.cluster._fitting import Fit, fitted, refined_as_asked
from arrstats.cluster._heads._base import Options
from arrstats.cluster._heads._by_leaf import cluster_means
from arrstats.cluster._input import as_weights, beside, check_not_traced, possible_clusters
from arrstats.cluster._settings import Settings, as_settings
from arrstats.cluster._sparse_leaves import SparseStream, insert_sparse, sparse_blank
from arrstats.cluster._stream import Stream
from arrstats.cluster._summary import Summary, as_rows, blank, compacted


@dataclass
class State:
    settings: Settings
    stream: Stream
    rows: int
    observations: float
    """The rows, faded as their weights are."""
    outdated: bool = False
    """Whether the estimator's parameters have been set since `settings` were taken."""
    _leaves: Summary | None = None
    known_fit: Fit | None = None
    _derived: tuple[Fit, dict[Any, Any]] | None = None

    def add(self, x: Array, sample_weight: ArrayLike | None) -> None:
        settings, stream = self.settings, self.stream
        like = stream.summary.weights
        if is_sparse(stream.summary.offsets) != is_sparse(x):
            x = _in_other_form(x)
        if type(x) is not np.ndarray or type(like) is not np.ndarray or like.itemsize < 8:
            stream = stream.beside(x)
        x, usable = settings.prepared(x)
        weights, count = None, x.shape[0]
        if sample_weight is not None or usable is not None or settings.half_life is not None:
            weights = as_weights(sample_weight, x, usable)
            count, weights = int(namespace(x).count_nonzero(weights)), settings.aged(weights) * 1
        fading = settings.fading(x.shape[0])
        stream.add(x, weights, fading)
        self.observations *= math.exp(fading)
        self.observations += settings.observations(count, x.shape[0])
        self.stream, self.rows, self._leaves, self.known_fit = stream, self.rows + count, None, None

    def adopt(self, parameters: dict[str, Any]) -> bool:
        """Go on under these parameters, and say whether they differ."""
        old = self.settings
        changed = [name for name, value in parameters.items() if value != old.given[name]]
        for name in set(changed) & {"feature", "max_leaves", "memory_budget_mb", "normalize"}:
            raise ValueError(
                f"{name} cannot change within a stream. Call fit, or start a new Betula."
            )
        if changed:
            new = as_settings(parameters, self.stream.summary.offsets, None, old.capacity)
            for user, domain in new.domains().items():
                if domain not in old.domains().values() and not (domain is DIRECTIONS and old.unit):
                    raise ValueError(
                        f"{user} cannot start within a stream, as it needs {domain.rule}."
                    )
            if old.unit and not new.unit:
                raise ValueError(
                    f"method={new.method!r} cannot follow {old.method!r}, which scaled the rows."
                )
            self.settings, self.stream = new, replace(self.stream, rules=new.rules, room=0)
            self._leaves = self.known_fit = None
        self.outdated = False
        return bool(changed)

    def leaves(self) -> Summary:
        if self._leaves is None:
            self._leaves = outside_any_trace(self.stream.summary, self._current)
        return self._leaves

    def fit(self) -> Fit:
        if self.known_fit is None:
            self.known_fit = outside_any_trace(self.leaves(), self._fit_head)
        return self.known_fit

    def seen_leaves(self) -> Summary:
        """As the head takes them."""
        if self.settings.projection == "none" and not is_sparse(self.leaves().offsets):
            return self.leaves()
        return self.fit().seeing(self.leaves(), self.settings)

    def clusters(self) -> Clusters:
        return self.derived(State._clusters)

    def derived[T](self, function: Callable[["State"], T]) -> T:
        """Of the leaves and the model, and kept until they change."""
        fit = self.fit()
        if self._derived is None or self._derived[0] is not fit:
            self._derived = fit, {}
        known = self._derived[1]
        if function not in known:
            known[function] = outside_any_trace(self.leaves(), lambda: function(self))
        return known[function]  # type: ignore[no-any-return]

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_derived": None}

    def finish(self, rows: Rows, every: Rows, omits: bool, links: Links | None) -> Array:
        """Fit with the rows at hand, and label `every` row of their table."""
        settings, leaves = self.settings, self.leaves()
        rows = rows._replace(origin=leaves.origin)
        fit, options = self._fit_head(rows, lifts=links is None), self.options()
        rows = fit.taking(rows, settings)
        every = every._replace(x=rows.x, origin=rows.origin)
        leaves = fit.seeing(leaves, settings)
        model = refined_as_asked(fit.model, leaves, rows, settings, options)
        if links is None:
            labels = labels_of(model, every, omits)
        else:
            # Even copies of one row may have to part, so every cluster needs a centre.
            copies = np.arange(settings.n_clusters) % model.centres.shape[0]
            model = model.around(take_rows(model.centres, beside(copies, model.centres)))
            model, labels = constrained(model, leaves, rows, every, links, options)
        self.known_fit = fit._replace(model=model)
        return labels

    def _clusters(self) -> Clusters:
        """After a projection, the centres are the means of the clusters' leaves."""
        (model, projection, _), leaves = self.fit(), self.leaves()
        labels, centres = labels_of(model, as_rows(self.seen_leaves())), model.centres
        if projection is not None:
            centres = cluster_means(leaves, labels, centres.shape[0])
        return clusters_of(leaves, labels, centres)

    def _current(self) -> Summary:
        s, settings = compacted(self.stream.current()), self.settings
        if is_sparse(s.offsets) or not (settings.head.absolute or settings.domains()):
            return s
        return s._replace(offsets=s.centers, origin=0 * s.origin)

    def options(self) -> Options:
        """Weights that sum to less than the rows are shares, not counts."""
        total = float(to_host(self.leaves().weights).sum())
        return self.settings.options._replace(row_weight=min(total / self.observations, 1.0))

    def _fit_head(self, rows: Rows | None = None, lifts: bool = True) -> Fit:
        settings, leaves = self.settings, self.leaves()
        head, count, wanted = settings.head, int(leaves.n_leaves), settings.n_clusters
        settings.check_enough(self.rows if count else 0)
        if wanted and head.takes_number:
            fewest = most = possible_clusters(wanted, count)
        else:  # with a leaf for each cluster, every criterion would be perfect
            most = min(
                wanted or settings.most_clusters,
                count if self.rows > 2 * count else max(count // 2, 1),
            )
            fewest = min(head.fewest or 1, most)
        fit = fitted(settings, leaves, range(fewest, most + 1), self.options(), rows, lifts)
        if head.fewest and not wanted and fit.model.centres.shape[0] == settings.most_clusters:
            warnings.warn(
                f"The best number is the most that was tried, {most}. Raise auto_k_max.",
                stacklevel=2,
            )
        return fit


def started(
    settings: Settings, x: Array, rows: Rows | None = None, advance: Callable[[int], object] = int
) -> Stream:
    """A stream for tables like `x`, which begins with these rows of it."""
    rules, capacity, sparse = settings.rules, settings.capacity, is_sparse(x)
    s, seen = sparse_blank(x.shape[1]) if sparse else blank(x, x.shape[1], 1, settings.feature), 0
    if rows is not None:
        passes = settings.shards, settings.leaf_refit, advance
        s = (insert_sparse if sparse else build)(s, rows, rules, capacity, *passes)
        seen = int(namespace(x).count_nonzero(rows.weights))
    return (SparseStream if sparse else Stream)(s, rules, capacity, seen)


def _in_other_form(x: Array) -> Array:
    """The first chunk decides whether a stream's leaves are sparse."""
    if not is_sparse(x):
        check_not_traced(x, "partial_fit")
        return SparseTable(to_host(x))
    check_fits(x.shape, x.data, "This stream began with dense rows. Pass smaller chunks.")
    return x.toarray()
