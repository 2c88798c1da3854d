"""Sweeps over the rows themselves, for what the leaves are too coarse to show."""

from typing import Any

import numpy as np
from array_api_compat import device

from arrstats._core._libraries import is_sparse, namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._distances import squares_between
from arrstats._primitives._groups import reduce_groups, tabulate
from arrstats._primitives._loops import staged, take_rows
from arrstats._primitives._pooling import MEANS, SQUARES, pooled
from arrstats._primitives._routing import Rows
from arrstats.cluster._heads._base import Options, Refinable, least_gain
from arrstats.cluster._heads._gaussian_diagonal import DiagonalMixture
from arrstats.cluster._heads._kmeans import HEAD as KMEANS
from arrstats.cluster._heads._kmeans import Centres
from arrstats.cluster._lloyd import converged
from arrstats.cluster._summary import Summary, as_rows, traces

_FINE, _FEW, _RADII = 0.02, 0.005, 2  # shares of the scatter and of the weight; a leaf's reach
_ENOUGH = 20  # rows of a cluster, in a sample
_MOSTLY_NOISE, _RESTARTS, _STILL = 0.95, 3, 3e-3
_SAMPLE, _ROWS_FOR_PARAMETER, _TOLERANCE = 1 << 14, 8, 1e-4


def _may_hide_something(leaves: Summary, model: Any) -> bool:
    """Whether leaves lack the scatter that the model needs, or may straddle its boundaries."""
    xp, scatter = namespace(leaves.weights), traces(leaves)
    if not model.starts_from_kmeans:
        return bool(xp.any(scatter > 0))
    squares = squares_between(model.centres, leaves.offsets)
    own, least = xp.argmin(squares, axis=0), xp.min(squares, axis=0)
    if xp.sum(scatter) <= _FINE * xp.vecdot(least, leaves.weights):
        return False
    if (model.slanted and leaves.scatter.ndim < 3) or (
        isinstance(model, DiagonalMixture) and leaves.scatter.ndim < 2
    ):
        return True
    apart = xp.take(squares_between(model.centres, model.centres), own, axis=1)
    # The distance to a boundary is the difference of squares over twice that of the centres.
    near = (apart > 0) & (squares - least < 2 * xp.sqrt(apart) * _RADII * leaves.radii)
    return bool(
        xp.sum(xp.where(xp.any(near, axis=0), leaves.weights, 0.0)) > _FEW * xp.sum(leaves.weights)
    )


def swept(model: Any, rows: Rows) -> tuple[Any, float]:
    better, likelihood = staged((rows.x, rows, model), _sweep)
    return better, float(likelihood)


def refined(model: Refinable, leaves: Summary, rows: Rows, options: Options) -> Refinable:
    """Sweep a sample until it settles, and if that gains more than chance would, all rows once."""
    n, limit = rows.index.shape[0], options.max_iter
    if is_sparse(leaves.offsets):  # the model has too many parameters for any sample
        return _settled(model, rows, limit)[0]
    if not _may_hide_something(leaves, model):
        return model
    sample, step = sample_for(model, leaves, rows)
    better, first = swept(model, sample)
    if model.starts_from_kmeans:
        better, last = _best_of_starts(better, leaves, sample, options)
    else:
        better, last = _settled(better, sample, limit)
    if step == 1:
        return better
    return swept(better, rows)[0] if last - first > model.size() * step / n else model


def _best_of_starts(
    model: Refinable, leaves: Summary, rows: Rows, options: Options
) -> tuple[Refinable, float]:
    xp, k, limit = namespace(rows.x), model.centres.shape[0], options.max_iter
    if not isinstance(model, Centres):
        # On coarse leaves a mixture may fit how wide they are, instead of where. k-means cannot.
        rival = KMEANS.fit(leaves, range(k, k + 1), options)[0]
        table = tabulate(tuple(m.label(as_rows(leaves)) for m in (model, rival)), (k, k))
        if xp.count_nonzero(table) > k or not xp.all(
            xp.any(table > 0, axis=0) & xp.any(table > 0, axis=1)
        ):
            tried = (
                swept(start, rows) for start in (model, swept(model.around(rival.centres), rows)[0])
            )
            model = max(tried, key=lambda found: found[1])[0]
    found = _settled(model, rows, limit)
    total, sums, squares = pooled(
        as_rows(leaves), 0 * as_rows(leaves).index, 0 * leaves.offsets[:1, :], SQUARES
    )
    variance = (xp.sum(squares - sums**2 / total) + xp.sum(traces(leaves))) / total[0]
    # Where clusters explain little of the variance, each leaf mixes several, and may mislead.
    if staged((rows.x, rows, found[0].centres), _unexplained) > _MOSTLY_NOISE * variance:
        centres = staged((rows.x, rows, found[0].centres), _restarted, limit, options.seed)
        found = max(found, _settled(model.around(centres), rows, limit), key=lambda pair: pair[1])
    return found


def sample_for(model: Refinable, leaves: Summary, rows: Rows) -> tuple[Rows, int]:
    """Every so many rows, and all of any cluster that those would miss, and so give up.

    The sample weighs as much as all rows. Its step is returned too.
    """
    xp, k, n = namespace(rows.x), model.centres.shape[0], rows.index.shape[0]
    step = max(n // max(_SAMPLE, _ROWS_FOR_PARAMETER * model.size()), 1)
    if step == 1:
        return rows, 1
    weights = rows.weights[::step]
    sizes = reduce_groups((leaves.weights, model.label(as_rows(leaves))), k, "add")
    scarce = sizes * xp.astype(xp.count_nonzero(weights), sizes.dtype) < _ENOUGH * xp.sum(sizes)
    if not xp.any(scarce):
        return rows._replace(index=rows.index[::step], weights=step * weights), step
    regular = xp.arange(n, device=device(rows.x)) % step == 0
    factors = xp.where(
        xp.take(scarce, model.label(rows)), 1.0, step * xp.astype(regular, sizes.dtype)
    )
    return rows._replace(weights=rows.weights * factors).take(xp.nonzero(factors)[0]), step


def _settled(model: Refinable, rows: Rows, limit: int) -> tuple[Refinable, float]:
    """Also the log-likelihood of the step before. A step that is seen to lose is taken back."""
    better, last = swept(model, rows)
    for _ in range(limit - 1):
        following, likelihood = swept(better, rows)
        if not likelihood >= last:
            return model, last
        model, better, gain, last = better, following, likelihood - last, likelihood
        if not gain > max(_TOLERANCE, least_gain(model, rows.index.shape[0])):
            break
    return better, last


def _unexplained(arrays: Arrays) -> Array:
    """The variance about the means of the centres' clusters."""
    _, rows, centres = arrays
    return converged(rows, centres[None, ...], 1, lambda inertia: inertia)[1][0] / namespace(
        centres
    ).sum(rows.weights)


def _restarted(arrays: Arrays, limit: int, seed: int) -> Array:
    """The best k-means centres from these, and from the means of arbitrary parts of the rows.

    Where noise dwarfs the gaps between clusters, such means are far better starts than single rows.
    """
    _, rows, centres = arrays
    xp, (k, p) = namespace(centres), centres.shape
    parts = np.random.default_rng(seed).integers(
        k, size=(_RESTARTS, rows.index.shape[0]), dtype=np.int32
    )
    starts = [centres]
    for codes in xp.unstack(xp.asarray(parts, device=device(centres))):
        sizes, sums, _ = pooled(rows, codes, xp.zeros_like(centres), MEANS)
        starts.append(sums / xp.where(sizes > 0, sizes, 1.0)[:, None])
    values = xp.sum(rows.weights) * p
    found, inertia, _ = converged(
        rows, xp.stack(starts), limit, lambda inertia: _STILL * inertia / values
    )
    return take_rows(found, xp.argmin(inertia, keepdims=True))[0, ...]


def _sweep(arrays: Arrays) -> tuple[Any, Array]:
    _, rows, model = arrays
    return model.sweep(rows)  # type: ignore[no-any-return]
