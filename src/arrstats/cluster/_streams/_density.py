"""What `DenStream` and `DbStream` share."""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from arrstats._core._checks import as_integer, as_positive, as_real
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats.cluster._estimator import Clusterer
from arrstats.cluster._heads._by_leaf import LeafLabels, from_labels
from arrstats.cluster._input import (
    beside,
    check_enough_rows,
    from_anywhere,
    nothing_like,
    usable_rows,
)
from arrstats.cluster._streams._adwin import Window
from arrstats.cluster._streams._base import Streaming
from arrstats.cluster._streams._micro import Clock, Micros
from arrstats.cluster._streams._scales import FIRST_ROWS, decay_for, neighbourhood, total_weight
from arrstats.cluster._summary import Summary, as_leaves


class Rule(NamedTuple):
    radius: float
    clock: Clock
    limits: tuple[float, float]
    """The model's own two parameters."""
    reach: float
    """How far a row may be from the micro-cluster that labels it."""


class View(NamedTuple):
    """The stream with its waiting rows."""

    rule: Rule
    micros: Micros


class DensityStream(Clusterer, Streaming):
    """Rows wait until there are `FIRST_ROWS`, or a query, since each call of a loop has a cost."""

    _RADIUS: ClassVar[str]
    _waiting: list[Array]
    _count: int
    _view: View | None
    _settled: bool
    """Whether the view is final: before that, more rows would change its rule."""
    _labelled: tuple[Array, LeafLabels] | None

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Stream the rows into a new model, and set `labels_` by the clusters at the end."""
        new = self._fresh(X).partial_fit(X)
        self._replace_fit(vars(new) | {"labels_": new.predict(X)})
        return self

    def partial_fit(self, X: ArrayLike, y: object = None) -> Self:
        """Take the next rows, each a tick of time. Clusters are formed when next needed."""
        if not hasattr(self, "n_features_in_"):
            self._replace_fit(self._fresh(X).partial_fit(X).__dict__)
            return self
        x = self._chunk(X)
        rows = from_anywhere(x, "X")
        if (usable := usable_rows(rows, self._given["nan_policy"])) is not None:
            rows = rows[usable]
        if self._count + len(rows) < FIRST_ROWS:
            self._waiting.append(rows.astype(float))
            self._count += len(rows)
            self._view = self._view if self._settled else None
        else:
            self._view, self._settled = self._advanced(rows), True
            self._waiting, self._count = [], 0
        self._labelled, self._like = None, nothing_like(x)
        self.__dict__.pop("labels_", None)
        return self

    def cluster(self) -> Self:
        """Form the clusters now."""
        self._model()
        return self

    @property
    def drift_(self) -> dict[str, Any]:
        """ADWIN's report on each row's distance to its nearest micro-cluster, in radii.

        It has the number of `alarms`, the rows up to the `last_alarm`, and the mean `distance`
        over the `window` of rows since. It never changes the model.
        """
        return self._current().micros.window.report()

    @property
    def radius_(self) -> float:
        return self._current().rule.radius

    @property
    def reach_(self) -> float:
        """A row that is farther than this from every micro-cluster is noise."""
        return self._current().rule.reach

    @property
    def decay_(self) -> float:
        return self._current().rule.clock.decay

    @property
    def microcluster_centers_(self) -> Array:
        return beside(self._leaves()[0].centers, self._like)

    @property
    def microcluster_weights_(self) -> Array:
        return beside(self._leaves()[0].weights, self._like)

    @property
    def microcluster_radii_(self) -> Array:
        return beside(self._leaves()[0].radii, self._like)

    @property
    def microcluster_labels_(self) -> Array:
        return beside(self._model()[1].labels[: self.n_microclusters_], self._like)

    @property
    def cluster_centers_(self) -> Array:
        return beside(super().cluster_centers_, self._like)

    @property
    def n_microclusters_(self) -> int:
        return len(self._leaves()[0].weights)

    @property
    def n_clusters_(self) -> int:
        return self._n_features_out

    def _begin(self, given: dict[str, Any], p: int) -> None:
        for name in self._RADIUS, "decay":
            if given[name] is not None:
                as_real(as_positive(given[name], name), name, 0, 1e150)
        _, name, least = self._checked(given)
        if given["decay"] is not None and (total := total_weight(given["decay"])) <= max(
            least, 1 + 1e-9
        ):
            raise ValueError(
                f"With decay={given['decay']} all rows together weigh {total:.3g}, so no "
                f"cluster can form at {name}={least:g}. Lower decay, or leave it out."
            )
        self._view, self._settled, self._labelled = None, False, None
        self._waiting, self._count = [], 0

    def _advanced(self, rows: Array) -> View:
        """With the waiting rows, and then these."""
        waiting = np.concat([rows[:0], *self._waiting], dtype=float)
        if self._settled and self._view:
            rule, micros = self._view
        else:
            rule, micros = (
                self._rule(np.concat([waiting, rows[: FIRST_ROWS - len(waiting)]])),
                Micros.empty(rows.shape[1]),
            )
        for x in waiting, rows:
            micros = micros.after(x, self._absorb, rule.radius, *rule.clock, *rule.limits)
        return View(rule, micros)

    def _rule(self, first: Array) -> Rule:
        radius, decay = self._given[self._RADIUS], self._given["decay"]
        limits, _, least = self._checked(self._given)
        check_enough_rows(0, len(first))
        dense, unit = self._density(least)
        decay = decay or decay_for(first, radius and radius / unit, dense)
        dimension = None
        if radius is None:
            radius, dimension = neighbourhood(first, decay, dense)
            radius *= unit
        if radius == 0 and len(first) == FIRST_ROWS:
            raise ValueError(
                f"The first {FIRST_ROWS} rows are all equal, so they show no scale. "
                f"Pass {self._RADIUS}."
            )
        radius = float(radius) or 1.0
        clock = self._clock(float(decay), limits)
        return Rule(radius, clock, limits, radius * self._reach(dimension))

    def _current(self) -> View:
        self._check_fitted()
        if self._view is None or (self._settled and self._waiting):
            self._view = self._advanced(np.zeros((0, self.n_features_in_)))
            if self._settled:
                self._waiting, self._count = [], 0
        return self._view

    def _prepared(self, x: Array) -> tuple[Array, Array | None]:
        return x, usable_rows(x, self._given["nan_policy"])

    def _model(self) -> tuple[Array, LeafLabels]:
        rule = self._current().rule
        if self._labelled is None:
            leaves, shared = self._leaves()
            if len(leaves.weights):
                parts, dense = self._connected(leaves, shared)
                labels = np.full(len(parts), -1)
                labels[dense] = np.unique(parts[dense], return_inverse=True)[1]
            else:  # a search needs something to find
                leaves, labels = as_leaves(0 * leaves.origin[None], np.ones(1)), np.full(1, -1)
            self._labelled = (
                leaves.origin,
                from_labels(leaves, labels, np.full(len(labels), rule.reach)),
            )
        return self._labelled

    def _saved(self) -> tuple[dict[str, Any], dict[str, Array]]:
        self._check_fitted()
        facts: dict[str, Any] = {"settings": self._given}
        arrays = {"waiting": np.concat([np.zeros((0, self.n_features_in_)), *self._waiting])}
        if self._settled and self._view:
            rule, (centres, ledger, links, time, window) = self._view
            facts |= {
                "radius": rule.radius,
                "reach": rule.reach,
                "decay": rule.clock.decay,
                "time": time,
            }
            arrays |= {"centres": centres, "ledger": ledger, "links": links, **window._asdict()}
        return facts, arrays

    def _restore(self, facts: dict[str, Any], arrays: dict[str, Array]) -> None:
        _, p = arrays["waiting"].shape
        self._start(facts["settings"], p)
        self._waiting, self._count = [arrays["waiting"].astype(float)], len(arrays["waiting"])
        if "time" in facts:
            tables = (arrays[name].astype(float) for name in ("centres", "ledger", "links"))
            centres, ledger, links = tables
            micros = Micros(
                centres.reshape(len(ledger), p),
                ledger,
                links,
                as_integer(facts["time"], "time", 0),
                Window(*(arrays[name] for name in Window._fields)),
            )
            micros.check()
            limits = self._checked(self._given)[0]
            clock = self._clock(as_positive(facts["decay"], "decay"), limits)
            radius, reach = (as_positive(facts[name], name) for name in ("radius", "reach"))
            self._view, self._settled = View(Rule(radius, clock, limits, reach), micros), True

    @staticmethod
    def _checked(given: dict[str, Any]) -> tuple[tuple[float, float], str, float]:
        """The rule's limits, and the name and value of the least weight of a cluster."""
        raise NotImplementedError

    @staticmethod
    def _density(least: float) -> tuple[float, float]:
        """The weight of a dense neighbourhood, and the default radius in units of that one's."""
        raise NotImplementedError

    @staticmethod
    def _clock(decay: float, limits: tuple[float, float]) -> Clock:
        raise NotImplementedError

    @staticmethod
    def _reach(dimension: float | None) -> float:
        """In radii. The rows' local dimension is known only if the radius came from them."""
        return 1.0

    _absorb: ClassVar[Callable[..., Any]]

    def _leaves(self) -> tuple[Summary, Array]:
        """The micro-clusters that may join clusters, and the weights of the links."""
        rule, micros = self._current()
        return micros.faded(rule.clock)

    def _connected(self, leaves: Summary, shared: Array) -> Arrays:
        """Each leaf's component, and whether that is no noise."""
        raise NotImplementedError
