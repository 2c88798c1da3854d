"""What a fitted `Betula` holds. The leaves and the model are made when first asked for."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from arrstats._core._checks import as_integer
from arrstats._core._libraries import is_sparse, namespace
from arrstats._core._memory import check_fits
from arrstats._core._types import Array, ArrayLike
from arrstats._primitives._host import to_host
from arrstats._primitives._loops import outside_any_trace
from arrstats._primitives._routing import Rows
from arrstats._primitives._sparse import SparseTable
from arrstats.cluster._building import build
from arrstats.cluster._constraints import Links, constrained
from arrstats.cluster._domains import DIRECTIONS
from arrstats.cluster._estimator import labels_of
from arrstats.cluster._fitting import Fit, fitted, refined_as_asked
from arrstats.cluster._heads._base import Options, check_shapes
from arrstats.cluster._input import as_weights, check_not_traced, possible_clusters
from arrstats.cluster._projections import PROJECTIONS, Svd
from arrstats.cluster._settings import Settings, as_settings
from arrstats.cluster._sparse_leaves import SparseStream, insert_sparse, sparse_blank
from arrstats.cluster._stream import Stream
from arrstats.cluster._summary import Summary, blank, compacted, leaf_arrays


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
    _fit: Fit | None = None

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
        self.stream, self.rows, self._leaves, self._fit = stream, self.rows + count, None, None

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
            self._leaves = self._fit = None
        self.outdated = False
        return bool(changed)

    def leaves(self) -> Summary:
        if self._leaves is None:
            self._leaves = outside_any_trace(self.stream.summary, self._current)
        return self._leaves

    def fit(self) -> Fit:
        if self._fit is None:
            self._fit = outside_any_trace(self.leaves(), self._fit_head)
        return self._fit

    def finish(self, rows: Rows, every: Rows, omits: bool, links: Links | None) -> Array:
        """Fit with the rows at hand, and label `every` row of their table."""
        settings, leaves = self.settings, self.leaves()
        fit, options = (
            self._fit_head(rows._replace(origin=leaves.origin), links is None),
            self._options(),
        )
        rows = fit.taking(rows._replace(origin=leaves.origin), settings)
        every = every._replace(x=rows.x, origin=rows.origin)
        leaves = fit.seeing(leaves, settings)
        model = refined_as_asked(fit.model, leaves, rows, settings, options)
        if links is None:
            self._fit = fit._replace(model=model)
            return labels_of(model, every, omits)
        model, labels = constrained(model, leaves, rows, every, links, options)
        self._fit = fit._replace(model=model)
        return labels

    def _current(self) -> Summary:
        s, settings = compacted(self.stream.current()), self.settings
        if is_sparse(s.offsets) or not (settings.head.absolute or settings.domains()):
            return s
        return s._replace(offsets=s.centers, origin=0 * s.origin)

    def _options(self) -> Options:
        """Weights that sum to less than the rows are shares, not counts."""
        total = float(namespace(self.leaves().weights).sum(self.leaves().weights))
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
        fit = fitted(settings, leaves, range(fewest, most + 1), self._options(), rows, lifts)
        if head.fewest and not wanted and fit.model.centres.shape[0] == settings.most_clusters:
            warnings.warn(
                f"The best number is the most that was tried, {most}. Raise auto_k_max.",
                stacklevel=2,
            )
        return fit

    def saved(self) -> tuple[dict[str, Any], dict[str, Array]]:
        stream = self.stream
        facts = {
            "settings": self.settings.given,
            "capacity": self.settings.capacity,
            "rows": self.rows,
            "observations": self.observations,
            "seen": stream.seen,
            "fading": stream.fading,
            "steps": self._fit.steps if self._fit else 0,
        }
        arrays = stream.summary._asdict()
        if stream.chunks:
            arrays["waiting_rows"], arrays["waiting_weights"] = stream.waiting_rows()
        for part in ("model", "projection") if self._fit else ():
            if (fields := getattr(self._fit, part)) is not None:
                arrays |= {f"{part}_{name}": value for name, value in fields._asdict().items()}
        return facts, arrays

    @classmethod
    def restored(
        cls, facts: dict[str, Any], arrays: dict[str, Array], defaults: dict[str, Any]
    ) -> "State":
        """A parameter that is newer than the file has its default."""
        summary = Summary(
            *(arrays.get(name) if name == "factors" else arrays[name] for name in Summary._fields)
        )
        (count, p), fading, sparse = (
            summary.offsets.shape,
            float(facts["fading"]),
            is_sparse(summary.offsets),
        )
        capacity = as_integer(facts["capacity"], "capacity", count)
        settings = as_settings(defaults | facts["settings"], summary.offsets, None, capacity)
        expected = blank(summary.origin, p, 0, "spherical" if sparse else settings.feature)
        check_like(summary, expected, count)
        stream = (SparseStream if sparse else Stream)(
            summary, settings.rules, settings.capacity, int(facts["seen"]), fading=fading
        )
        if "waiting_rows" in arrays:
            rows, weights = arrays["waiting_rows"], arrays["waiting_weights"]
            if rows.shape != (len(weights), p) or weights.ndim != 1 or is_sparse(rows) != sparse:
                raise ValueError("its waiting rows have the wrong shape")
            stream.chunks, stream.waiting = [(rows, weights, fading)], len(weights)
        state = cls(
            settings, stream, int(facts["rows"]), float(facts["observations"]), outdated=True
        )

        def part(prefix: str, kind: Any, features: int) -> Any:
            found = kind(*(arrays[f"{prefix}_{name}"] for name in kind._fields))
            check_shapes(found, features)
            return found

        if "model_centres" in arrays:
            kind, projection = PROJECTIONS[settings.projection], None
            if kind or "projection_basis" in arrays:
                projection = part("projection", kind or Svd, p)
            model = part(
                "model", settings.head.model, p if projection is None else projection.basis.shape[1]
            )
            state._fit = Fit(model, projection, int(facts["steps"]))
        return state


def started(
    settings: Settings, x: Array, rows: Rows | None = None, advance: Callable[[int], object] = int
) -> Stream:
    """A stream for tables like `x`, which begins with these rows of it."""
    rules, capacity, passes = (
        settings.rules,
        settings.capacity,
        (settings.shards, settings.leaf_refit, advance),
    )
    seen = 0 if rows is None else int(namespace(x).count_nonzero(rows.weights))
    if is_sparse(x):
        s = sparse_blank(x.shape[1])
        return SparseStream(
            s if rows is None else insert_sparse(s, rows, rules, capacity, *passes),
            rules,
            capacity,
            seen,
        )
    s = blank(x, x.shape[1], 1, settings.feature)
    return Stream(
        s if rows is None else build(s, rows, rules, capacity, *passes), rules, capacity, seen
    )


def _in_other_form(x: Array) -> Array:
    """The first chunk decides whether a stream's leaves are sparse."""
    if not is_sparse(x):
        check_not_traced(x, "partial_fit")
        return SparseTable(to_host(x))
    check_fits(x.shape, x.data, "This stream began with dense rows. Pass smaller chunks.")
    return x.toarray()


def check_like(summary: Summary, empty: Summary, count: int) -> None:
    of_leaves = leaf_arrays(empty)
    for name, value, other in zip(Summary._fields, summary, empty, strict=True):
        shape = (
            (count, *of_leaves[name].shape[1:])
            if name in of_leaves
            else getattr(other, "shape", None)
        )
        if getattr(value, "shape", None) != shape:
            raise ValueError(f"its {name} have the wrong shape")
