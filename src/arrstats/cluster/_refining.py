"""Sweeps over the rows themselves, for what the leaves are too coarse to show."""

from typing import Any

from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._distances import squares_between
from arrstats._primitives._loops import staged
from arrstats._primitives._routing import Rows
from arrstats.cluster._heads._base import Refinable
from arrstats.cluster._summary import Summary, traces

_FINE, _FEW, _RADII = 0.02, 0.005, 2  # shares of the scatter and of the weight; a leaf's reach
_SAMPLE, _ROWS_FOR_PARAMETER, _TOLERANCE = 1 << 14, 8, 1e-4


def may_hide_something(leaves: Summary, model: Any) -> bool:
    """Whether leaves lack the scatter that the model needs, or may straddle its boundaries."""
    xp, scatter = namespace(leaves.weights), traces(leaves)
    squares = squares_between(model.centres, leaves.offsets)
    own, least = xp.argmin(squares, axis=0), xp.min(squares, axis=0)
    if xp.sum(scatter) <= _FINE * xp.vecdot(least, leaves.weights):
        return False
    if getattr(model, "covariances", leaves.weights).ndim > leaves.scatter.ndim:
        return True
    apart = xp.take(squares_between(model.centres, model.centres), own, axis=1)
    # The distance to a boundary is the difference of squares over twice that of the centres.
    near = (apart > 0) & ((squares - least) ** 2 < 4 * apart * (_RADII * leaves.radii) ** 2)
    return bool(
        xp.sum(xp.where(xp.any(near, axis=0), leaves.weights, 0.0)) > _FEW * xp.sum(leaves.weights)
    )


def swept(model: Any, rows: Rows) -> tuple[Any, float]:
    better, likelihood = staged((rows.x, rows, model), _sweep)
    return better, float(likelihood)


def refined(model: Refinable, rows: Rows, limit: int) -> Refinable:
    """Sweep a sample until it settles, and if that gains more than chance would, all rows once."""
    n = rows.index.shape[0]
    step = max(n // max(_SAMPLE, _ROWS_FOR_PARAMETER * model.size()), 1)
    sample = rows._replace(index=rows.index[::step], weights=rows.weights[::step])
    if not namespace(rows.x).any(sample.weights > 0):
        step, sample = 1, rows
    better, first = swept(model, sample)
    last = first
    for _ in range(limit - 1):
        better, likelihood = swept(better, sample)
        gain, last = likelihood - last, likelihood
        if not gain > _TOLERANCE:
            break
    if step == 1:
        return better
    return swept(better, rows)[0] if last - first > model.size() * step / n else model


def _sweep(arrays: Arrays) -> tuple[Any, Array]:
    _, rows, model = arrays
    return model.sweep(rows)  # type: ignore[no-any-return]
