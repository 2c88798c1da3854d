"""Clustered rows, and the passes over them that indices share."""

from collections.abc import Callable
from functools import cached_property
from math import inf, nan
from typing import Any, NamedTuple

import numpy as np
from array_api_compat import device

from arrstats._core._arrays import as_floating, as_table, as_wide, widest_float
from arrstats._core._libraries import is_traced, namespace
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._codes import codes_of_rows
from arrstats._primitives._formulas._guards import greatest
from arrstats._primitives._groups import group_moments, order_by_code, tabulate
from arrstats._primitives._loops import either, needed, staged
from arrstats._primitives._units import unit_of


class Clusters(NamedTuple):
    """The rows and their moments by cluster, in `unit`. A cluster may have no rows."""

    x: Array
    codes: Array
    unit: Array
    sizes: Array
    centres: Array
    offsets: Array
    """What the centres lack of the means, for rounding."""
    squares: Array
    """The sums of squared deviations, by feature."""
    lengths: Array
    """The sums of distances to the centroid."""


class Partition:
    """What is derived from `Clusters`. Further passes run once, when an index first asks."""

    def __init__(self, clusters: Clusters, wants_extremes: bool = False) -> None:
        self.clusters, self.wants_extremes = clusters, wants_extremes
        self.x, self.codes, self.unit = clusters[:3]
        self.xp = xp = namespace(self.x)
        self.count, self.p = clusters.centres.shape
        self.dtype = clusters.centres.dtype
        self.sizes, self.present = xp.astype(clusters.sizes, self.dtype), clusters.sizes > 0
        self.divisors = greatest(xp, self.sizes, 1.0)
        self.n, self.k = xp.sum(self.sizes), xp.sum(xp.astype(self.present, self.dtype))
        self.scatters = xp.sum(clusters.squares, axis=1)
        self.within = xp.sum(self.scatters)
        self.numbers = xp.arange(self.count, dtype=self.codes.dtype, device=device(self.x))
        # A point among the rows, which `centroids`, `mean` and `rows` are measured from.
        self.origin = xp.take(clusters.centres, xp.argmax(self.sizes, keepdims=True), axis=0)
        moved = clusters.centres - self.origin + clusters.offsets
        self.centroids = xp.where(self.present[:, None], moved, 0.0)
        self.mean = xp.sum(self.centroids * (self.sizes / self.n)[:, None], axis=0)
        self.between = xp.sum((self.centroids - self.mean) ** 2 * self.sizes[:, None])
        self._shared: dict[Any, Any] = {}

    def shared(self, function: Callable[..., Any], *options: Any) -> Any:
        """``function(self, *options)``, which is only called the first time."""
        key = function, *options
        if key not in self._shared:
            self._shared[key] = function(self, *options)
        return self._shared[key]

    @cached_property
    def sorted(self) -> Arrays:
        """The indices of the rows by cluster, and their codes."""
        xp, kept = self.xp, needed(self.codes >= 0)
        order = xp.take(kept, order_by_code((xp.take(self.codes, kept),), self.count))
        return order, xp.astype(xp.take(self.codes, order), xp.int32)

    def rows(self, index: Array) -> Arrays:
        """Some rows, their codes and their clusters' centroids. Noise lies at the origin."""
        xp, codes = self.xp, self.xp.take(self.codes, index)
        rows = as_wide(xp.take(self.x, index, axis=0)) - self.origin
        own = xp.take(self.centroids, xp.where(codes < 0, 0, codes), axis=0)
        return xp.where(codes[:, None] < 0, 0.0, rows), codes, own


type Index = Callable[..., Array]
"""``index(partition, *options)``."""


def as_clusters(
    x: ArrayLike,
    labels: ArrayLike,
    noise: object,
    n_clusters: int | None,
    name: str = "labels",
    fewest: int = 2,
) -> Clusters:
    x = as_table(as_floating(x))
    if 0 in x.shape:
        raise ValueError(f"x must have rows and features, got shape {x.shape}.")
    codes, count = codes_of_rows(labels, name, n_clusters, x, noise)
    xp, (rescaled, *moments) = namespace(x), staged((x, codes), _summarise, count)
    clusters = Clusters(x if rescaled is None else rescaled, codes, *moments)
    if not is_traced(clusters.squares):
        n, k = int(xp.sum(clusters.sizes)), int(xp.count_nonzero(clusters.sizes))
        if not fewest <= k < n:
            raise ValueError(
                f"{name} must form at least {fewest} clusters, and fewer than there are rows, "
                f"got {k} for {n} rows."
            )
        if not xp.all(clusters.squares < inf):
            raise ValueError(
                "x must be finite, and its squares too. To leave rows out, give them a label of "
                "their own and pass that as noise."
            )
    return clusters


def evaluate(clusters: Clusters, indices: tuple[tuple[Any, ...], ...], extremes: bool) -> Arrays:
    """Each ``(index, *options)``. `extremes` is whether any of them needs those of distances."""
    results: Arrays = staged(clusters, _evaluate, indices, extremes)
    return results


def _evaluate(clusters: Clusters, indices: tuple[tuple[Any, ...], ...], extremes: bool) -> Arrays:
    with np.errstate(all="ignore"):
        c = Partition(clusters, extremes)
        xp = c.xp
        results = [index(c, *options) for index, *options in indices]
        if is_traced(c.within):
            valid = (c.k >= 2) & (c.k < c.n) & (c.within < inf)
            results = [xp.where(valid, result, nan) for result in results]
        return tuple(
            xp.astype(xp.asarray(result), c.x.dtype)[(...,) * result.ndim] for result in results
        )


def _summarise(arrays: Arrays, count: int) -> tuple[Array | None, ...]:
    """The rows if they had to be rescaled, and the rest of `Clusters` after the codes."""
    x, codes = arrays
    xp, p, dtype = namespace(x), x.shape[1], widest_float(x)
    unit, rescaled = xp.ones((), dtype=dtype, device=device(x)), None
    if dtype == xp.float32:
        x = xp.where(codes[:, None] >= 0, x, 0.0)
        unit = unit_of(xp.max(xp.abs(x)))
        x = rescaled = x * (1 / unit)
    sizes = tabulate((codes,), (count + 1,))
    sizes, out_of_range = sizes[:-1], sizes[-1] > 0  # only a trace lets such labels through
    divisors = greatest(xp, xp.astype(sizes, dtype), 1.0)[:, None]
    zeros = xp.zeros((count, p), dtype=dtype, device=device(x))
    with np.errstate(all="ignore"):
        centres = group_moments((x, codes, zeros, zeros), dtype)[:, :p] / divisors
        # Without this XLA would fuse the division into some of its uses, and round it differently.
        centres = xp.maximum(centres, xp.full_like(centres, xp.finfo(dtype).min))
        first = group_moments((x, codes, centres, zeros), dtype)
        offsets = first[:, :p] / divisors
        # Only far from the origin is a centre's rounding worth a third pass.
        matters = offsets**2 * divisors > xp.finfo(dtype).eps ** 1.4 * first[:, p:-1]
    sums = either(
        (xp.any(matters),),
        lambda: group_moments((x, codes, centres, offsets), dtype),
        lambda: first,
    )
    return (
        rescaled,
        unit,
        sizes,
        centres,
        offsets,
        xp.where(out_of_range, nan, sums[:, p:-1]),
        sums[:, -1],
    )
