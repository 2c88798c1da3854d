"""The modes of the blurred leaves that outlast the most blurring (Leung, Zhang and Xu 2000)."""

import functools
import math
from collections.abc import Callable, Iterator
from math import inf
from typing import Any

import numpy as np

from arrstats._core._types import Array, Arrays
from arrstats._primitives._distances import squares_between
from arrstats._primitives._formulas._metrics import SQEUCLIDEAN
from arrstats._primitives._host import to_host
from arrstats._primitives._loops import map_range
from arrstats._primitives._mixtures import posterior
from arrstats._primitives._pair_reductions import nearest
from arrstats.cluster._heads._base import Head, Options
from arrstats.cluster._heads._by_leaf import LeafLabels, from_labels, joined_by
from arrstats.cluster._heads._selection import most_stable
from arrstats.cluster._summary import Summary

_LASTING = 3  # steps, which make a partition real
_STILL, _SAME = 0.01, 0.25  # in bandwidths
_SADDLE, _NEIGHBOURS = 0.8, 4
_ALONG = np.linspace(0.2, 0.8, 4)[:, None]  # where a saddle is sought between two modes


def _fit(leaves: Summary, counts: range, options: Options) -> tuple[Any, int]:
    means, weights, radii = (
        to_host(a).astype(float) for a in (leaves.offsets, leaves.weights, leaves.radii)
    )
    partitions = _ever_coarser(means, weights, radii**2 / means.shape[1], options.max_iter)
    step, labels = most_stable(partitions, weights, _LASTING, lambda length, _: length)
    return from_labels(leaves, labels), step + 1


def _ever_coarser(means: Array, weights: Array, variances: Array, limit: int) -> Iterator[Array]:
    """Each bandwidth starts from the modes of the last, so there are ever fewer to move."""
    gaps = _neighbours(means, _NEIGHBOURS)[0][:, -1]
    modes, labels = means.copy(), np.arange(len(means))
    bandwidth = 0.7 * math.sqrt((np.median(gaps) or gaps.max()) / max(means.shape[1], 2))
    while len(modes) > 1 and bandwidth:
        climb = functools.partial(_climb, means, weights, variances + bandwidth**2)
        moving = np.ones(len(modes), bool)
        for _ in range(limit):
            moved = climb(modes[moving])[0]
            steps, modes[moving] = np.linalg.norm(moved - modes[moving], axis=1), moved
            moving[moving] = steps > _STILL * bandwidth
            squares, others = _neighbours(modes, _NEIGHBOURS)
            close = np.nonzero(squares < (_SAME * bandwidth) ** 2)
            groups = joined_by(np.c_[close[0], others[close]], len(modes))
            firsts = np.unique(groups, return_index=True)[1]
            modes, moving, labels = modes[firsts], moving[firsts], groups[labels]
            if not moving.any():
                break
        if 2 * len(modes) <= len(means):  # that each leaf is a mode lasts long, and means nothing
            yield _over_saddles(modes, climb)[labels]
        merging = len(modes) < 0.9 * len(means)  # which with more features is over sooner
        bandwidth *= 2 ** (1 / max(4, 2 * math.sqrt(means.shape[1]) * merging))
    yield 0 * labels


def _climb(means: Array, weights: Array, variances: Array, points: Array) -> Arrays:
    """Each point after a step of mean shift, and the log-density before, up to a constant."""
    heights = np.log(weights) - 0.5 * means.shape[1] * np.log(variances)

    def of_points(index: Array) -> Arrays:
        logits = heights - squares_between(points[index], means) * (0.5 / variances)
        # Far terms count for nothing, and their exponentials would be slow to underflow.
        shares, densities = posterior(
            np.maximum(logits, logits.max(axis=1, keepdims=True) - 60), axis=1
        )
        shares /= variances
        return shares @ means / shares.sum(axis=1, keepdims=True), densities[:, 0]

    found: Arrays = map_range((means,), of_points, len(points), len(means), 16)
    return found


def _over_saddles(modes: Array, climb: Callable[[Array], Arrays]) -> Array:
    """A mode joins the higher neighbour with the highest saddle, if that is nearly its peak."""
    peaks, others = climb(modes)[1], _neighbours(modes, _NEIGHBOURS)[1]
    low, which = np.nonzero(peaks[others] > peaks[:, None])
    saddles = np.full(others.shape, -inf)
    if len(low):
        paths = modes[low, None] + _ALONG * (modes[others[low, which]] - modes[low])[:, None]
        saddles[low, which] = (
            climb(paths.reshape(-1, modes.shape[1]))[1].reshape(len(low), -1).min(axis=1)
        )
    (joining,) = np.nonzero(saddles.max(axis=1) > peaks + math.log(_SADDLE))
    return joined_by(np.c_[joining, others[joining, saddles[joining].argmax(axis=1)]], len(modes))


def _neighbours(points: Array, k: int) -> Arrays:
    found: Arrays = nearest((points,), SQEUCLIDEAN, points.dtype, min(k + 1, len(points)))
    return found


HEAD = Head(_fit, LeafLabels, fewest=None)
