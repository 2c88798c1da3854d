"""What a head takes and gives. All coordinates are relative to the summary's origin."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from arrstats._core._types import Array
from arrstats._primitives._routing import Rows
from arrstats.cluster._domains import Domain
from arrstats.cluster._summary import Summary


class Options(NamedTuple):
    n_init: int | None
    max_iter: int
    seed: int
    min_samples: float | None
    min_cluster_size: float | None
    graph_degree: int = 0
    rank: int = 2
    fuzzifier: float = 2.0
    resolution: float | None = None
    n_iterations: int = 1
    covariance_weight: float = 0.0
    tangent_weight: float = 0.0
    tangent_rank: int = 2
    row_weight: float = 1.0
    """The weight that counts as one observation."""


class Model(Protocol):
    """A named tuple of arrays, which is all that is saved."""

    @property
    def centres(self) -> Array: ...

    @staticmethod
    def axes() -> tuple[str, ...]:
        """A letter for each axis of each array. p stands for the features."""

    def label(self, rows: Rows) -> Array:
        """An int32 cluster for each row, or -1 for noise."""

    def logits(self, rows: Rows) -> Array:
        """``(k, rows)``, of which `label` is the argmax and `predict_proba` the softmax."""

    def score(self, rows: Rows) -> Array:
        """Higher is better."""


class Refinable(Model, Protocol):
    starts_from_kmeans: bool
    """Whether clusters lie around their centres in the usual sense. Only then is there `around`."""
    slanted: bool
    """Whether it learns from the scatter between features."""

    def sweep(self, rows: Rows) -> tuple["Refinable", Array]:
        """A better model of the rows, and this one's log-likelihood for each unit of weight."""

    def around(self, centres: Array) -> "Refinable":
        """A model to start again from."""

    def size(self) -> int:
        """The number of free parameters."""


class Head(NamedTuple):
    fit: Callable[[Summary, range, Options], tuple[Any, int]]
    """From leaves that are all in use: the best model of so many clusters, and its steps."""
    model: type
    fewest: int | None = 1
    """The least number of clusters that it tries by itself. None if it takes no such number."""
    capped: bool = False
    """Whether `n_clusters` is only the most that it may find."""
    domain: Domain | None = None
    sweeps: bool = False
    """Whether the model is `Refinable`."""
    reads_columns: bool = False
    """Whether the features have roles of their own, so that no projection may mix them."""
    share_of_rows: float = 0.0
    """Of the weight. It goes to single rows, if there are any, as leaves blur what it seeks."""
    neighbourhood: int = 10
    """The average leaves that a default `min_samples` weighs."""

    @property
    def takes_number(self) -> bool:
        """Whether it finds exactly `n_clusters`."""
        return self.fewest is not None and not self.capped

    @property
    def absolute(self) -> bool:
        """Whether its leaves and rows must have the origin 0."""
        return self.domain is not None or self.reads_columns


def least_gain(model: Refinable, rows: Any) -> Any:
    """The log-likelihood for each row that is worth a step: little beside what chance would fit."""
    return 0.005 * model.size() / rows


def check_shapes(model: Any, p: int) -> None:
    """Kernels trust shapes, so those from a file are checked."""
    lengths = {"p": p}
    for name, axes, array in zip(model._fields, model.axes(), model, strict=True):
        expected = tuple(map(lengths.setdefault, axes, array.shape))
        if array.ndim != len(axes) or array.shape != expected or array.dtype.kind not in "fi":
            raise ValueError(f"its {name} have the wrong shape or type")
