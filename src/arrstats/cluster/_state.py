"""What a fitted `Betula` holds. The leaves and the model are made when first asked for."""

import math
import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from arrstats._core._checks import as_integer
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, ArrayLike
from arrstats._primitives._loops import outside_any_trace
from arrstats._primitives._routing import Rows
from arrstats.cluster._heads import HEADS
from arrstats.cluster._heads._base import check_shapes
from arrstats.cluster._input import as_weights
from arrstats.cluster._refining import may_hide_something, refined, swept
from arrstats.cluster._settings import Settings, as_settings
from arrstats.cluster._stream import Stream
from arrstats.cluster._summary import Summary, blank, compacted


@dataclass
class State:
    settings: Settings
    stream: Stream
    rows: int
    observations: float
    """The rows, faded as their weights are."""
    steps: int = 0
    outdated: bool = False
    """Whether the estimator's parameters have been set since `settings` were taken."""
    _leaves: Summary | None = None
    _model: Any = None

    def add(self, x: Array, sample_weight: ArrayLike | None) -> None:
        settings, stream = self.settings, self.stream
        like = stream.summary.weights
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
        self.stream, self.rows, self._leaves, self._model = stream, self.rows + count, None, None

    def adopt(self, parameters: dict[str, Any]) -> bool:
        """Go on under these parameters, and say whether they differ."""
        old = self.settings
        changed = [name for name, value in parameters.items() if value != old.given[name]]
        for name in set(changed) & {"feature", "max_leaves", "memory_budget_mb", "normalize"}:
            raise ValueError(
                f"{name} cannot change within a stream. Call fit, or start a new Betula."
            )
        if changed:
            self.settings = as_settings(
                parameters, self.stream.summary.origin[None, :], None, old.capacity
            )
            self.stream = replace(self.stream, rules=self.settings.rules, room=0)
            self._leaves = self._model = None
        self.outdated = False
        return bool(changed)

    def leaves(self) -> Summary:
        if self._leaves is None:
            self._leaves = outside_any_trace(
                self.stream.summary, lambda: compacted(self.stream.current())
            )
        return self._leaves

    def model(self) -> Any:
        if self._model is None:
            self._model, self.steps = outside_any_trace(self.leaves(), self._fit_head)
        return self._model

    @np.errstate(all="ignore")
    def refine(self, rows: Rows) -> None:
        model, settings, leaves = self.model(), self.settings, self.leaves()
        if not hasattr(model, "sweep"):
            return
        if isinstance(settings.refine, int):
            for _ in range(settings.refine):
                model = swept(model, rows)[0]
        elif may_hide_something(leaves, model):
            model = refined(model, leaves, rows, settings.options)
        self._model = model

    def _fit_head(self) -> tuple[Any, int]:
        settings, leaves = self.settings, self.leaves()
        head, count, wanted = HEADS[settings.method], int(leaves.n_leaves), settings.n_clusters
        settings.check_enough(self.rows)
        if count == 0:
            raise ValueError("There are no rows to cluster: all were left out, or have no weight.")
        # Weights that sum to less than the rows are shares, not counts.
        row_weight = min(
            float(namespace(leaves.weights).sum(leaves.weights)) / self.observations, 1.0
        )
        options = settings.options._replace(row_weight=row_weight)
        if head.fewest is None:
            return head.fit(leaves, range(0), options)
        if wanted > count:
            warnings.warn(
                f"The rows form only {count} distinct leaves, too few for {wanted} clusters.",
                ConvergenceWarning,
                stacklevel=2,
            )
        # With a leaf for each cluster, every criterion would be perfect.
        most = (
            min(wanted, count)
            if wanted
            else min(settings.most_clusters, count if self.rows > 2 * count else max(count // 2, 1))
        )
        with np.errstate(all="ignore"):
            model, steps = head.fit(
                leaves, range(most if wanted else min(head.fewest, most), most + 1), options
            )
        if not wanted and model.centres.shape[0] == settings.most_clusters:
            warnings.warn(
                f"The best number is the most that was tried, {most}. Raise auto_k_max.",
                stacklevel=2,
            )
        return model, steps

    def saved(self) -> tuple[dict[str, Any], dict[str, Array]]:
        stream = self.stream
        facts = {
            "settings": self.settings.given,
            "capacity": self.settings.capacity,
            "rows": self.rows,
            "observations": self.observations,
            "seen": stream.seen,
            "fading": stream.fading,
            "steps": self.steps,
        }
        arrays = stream.summary._asdict()
        if stream.chunks:
            arrays["waiting_rows"], arrays["waiting_weights"] = stream.waiting_rows()
        if self._model is not None:
            arrays |= {f"model_{name}": value for name, value in self._model._asdict().items()}
        return facts, arrays

    @classmethod
    def restored(cls, facts: dict[str, Any], arrays: dict[str, Array]) -> "State":
        summary = Summary(
            *(arrays.get(name) if name == "factors" else arrays[name] for name in Summary._fields)
        )
        (count, p), fading = summary.offsets.shape, float(facts["fading"])
        settings = as_settings(
            facts["settings"],
            summary.origin[None, :],
            None,
            as_integer(facts["capacity"], "capacity", count),
        )
        check_like(summary, blank(summary.origin, p, count, settings.feature))
        stream = Stream(
            summary, settings.rules, settings.capacity, int(facts["seen"]), fading=fading
        )
        if "waiting_rows" in arrays:
            rows, weights = arrays["waiting_rows"], arrays["waiting_weights"]
            if rows.shape != (len(weights), p) or weights.ndim != 1:
                raise ValueError("its waiting rows have the wrong shape")
            stream.chunks, stream.waiting = [(rows, weights, fading)], len(rows)
        state = cls(
            settings,
            stream,
            int(facts["rows"]),
            float(facts["observations"]),
            int(facts["steps"]),
            outdated=True,
        )
        if "model_centres" in arrays:
            kind: Any = HEADS[settings.method].model
            state._model = kind(*(arrays[f"model_{name}"] for name in kind._fields))
            check_shapes(state._model, p)
        return state


def check_like(summary: Summary, expected: Summary) -> None:
    for name, value, other in zip(Summary._fields, summary, expected, strict=True):
        if getattr(value, "shape", None) != getattr(other, "shape", None):
            raise ValueError(f"its {name} have the wrong shape")
