"""From leaves to a model: the projection, the head, and what rows at hand can add."""

from typing import Any, NamedTuple

import numpy as np

from arrstats._core._libraries import is_sparse, namespace
from arrstats._core._memory import check_fits
from arrstats._primitives._loops import needed
from arrstats._primitives._routing import Rows
from arrstats.cluster._domains import DIRECTIONS
from arrstats.cluster._heads._base import Options
from arrstats.cluster._heads._by_leaf import cluster_means
from arrstats.cluster._heads._kmeans import Centres
from arrstats.cluster._input import beside, some_places
from arrstats.cluster._projections import PROJECTIONS, Svd, coded_leaves, coded_rows
from arrstats.cluster._refining import refined, swept
from arrstats.cluster._settings import Settings
from arrstats.cluster._summary import Summary, as_leaves, as_rows, joined, traces

_CODES_FOR_CLUSTER, _SPARE_CODES = 2, 4
_SINGLE_ROWS = 4096  # for a head that has nothing else; fewer where the leaves count too


class Fit(NamedTuple):
    model: Any
    projection: Svd | None
    """If there is one, the model takes codes."""
    steps: int

    def taking(self, rows: Rows, settings: Settings) -> Rows:
        """Rows as the model takes them."""
        if self.projection is None:
            return rows
        return coded_rows(beside(self.projection, rows.x), rows, settings.head.domain is DIRECTIONS)

    def seeing(self, leaves: Summary, settings: Settings) -> Summary:
        """Leaves as the model takes them."""
        if self.projection is not None:
            return coded_leaves(
                beside(self.projection, leaves.weights), leaves, settings.head.domain is DIRECTIONS
            )
        return densified(leaves) if settings.head.reads_columns else leaves


def densified(leaves: Summary) -> Summary:
    if not is_sparse(leaves.offsets):
        return leaves
    check_fits((8, *leaves.offsets.shape), leaves.weights, "Lower max_leaves.")
    return leaves._replace(offsets=leaves.offsets.toarray())


def on_the_host(leaves: Summary) -> Summary:
    return leaves if is_sparse(leaves.offsets) else beside(leaves, np.zeros(0))


@np.errstate(all="ignore")
def fitted(
    settings: Settings,
    leaves: Summary,
    counts: range,
    options: Options,
    rows: Rows | None,
    lifts: bool = True,
) -> Fit:
    """Sparse leaves always go through a projection, unless the head reads their columns.

    If none was asked for, and with `lifts`, k-means' centres then return to the rows' own space.
    """
    head, kind, projection = settings.head, PROJECTIONS[settings.projection], None
    if kind or (is_sparse(leaves.offsets) and not head.reads_columns):
        centred, count = head.domain is not DIRECTIONS, settings.projection_dim
        if kind is None and head.fewest:  # further directions would only fit the leaves' noise
            count = min(count, _CODES_FOR_CLUSTER * counts[-1] + _SPARE_CODES)
        projection = (kind or Svd).fit(
            leaves, count, centred, settings.projection_max_iter, options.seed
        )
    seen = Fit(None, projection, 0).seeing(leaves, settings)
    wants_rows = head.share_of_rows and settings.refine
    if rows is not None and wants_rows and namespace(seen.weights).any(seen.radii > 0):
        seen = _with_rows(seen, rows, head.share_of_rows, options.seed)
    model, steps = head.fit(seen, counts, options)
    unasked = projection is not None and kind is None
    if unasked and lifts and head.sweeps and isinstance(model, Centres):
        means = cluster_means(leaves, model.label(as_rows(seen)), model.centres.shape[0])
        return Fit(model.around(means).sweep(as_rows(leaves))[0], None, steps)
    return Fit(model, projection, steps)


def _with_rows(leaves: Summary, rows: Rows, part: float, seed: int) -> Summary:
    """The leaves, with this part of their weight given to a sample of single rows."""
    xp, rows = namespace(leaves.weights), rows.take(needed(rows.weights > 0))
    places = some_places(rows.index.shape[0], int(_SINGLE_ROWS * part**2), seed)
    rows = rows.take(beside(places, leaves.weights))
    singles = as_leaves(rows.values(), rows.weights)
    if part == 1:
        return singles
    ratio = (1 - part) / part * xp.sum(rows.weights) / xp.sum(leaves.weights)
    rest = as_leaves(leaves.offsets, leaves.weights * ratio)
    return joined(singles, rest._replace(scatter=traces(leaves) * ratio))


@np.errstate(all="ignore")
def refined_as_asked(
    model: Any, leaves: Summary, rows: Rows, settings: Settings, options: Options
) -> Any:
    if not settings.head.sweeps:
        return model
    if isinstance(settings.refine, int):
        for _ in range(settings.refine):
            model = swept(model, rows)[0]
        return model
    return refined(model, leaves, rows, options)
