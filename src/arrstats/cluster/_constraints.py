"""k-means under pairs of rows that must, or cannot, share a cluster (Wagstaff et al. 2001).

Constrained rows never hide in leaves: each group of linked rows is a point of its own, beside a
sample of the free rows. That is clustered on the host.
"""

from collections.abc import Iterator, Set
from math import inf
from typing import NamedTuple

import numpy as np
from array_api_compat import device
from scipy.sparse import coo_array

from arrstats._core._arrays import is_foreign_array
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, ArrayLike
from arrstats._primitives._distances import squares_between
from arrstats._primitives._host import to_host
from arrstats._primitives._pooling import SQUARES, pooled
from arrstats._primitives._routing import Rows
from arrstats.cluster._colouring import coloured
from arrstats.cluster._estimator import labels_of
from arrstats.cluster._geometry import EUCLID
from arrstats.cluster._heads._base import Options
from arrstats.cluster._heads._by_leaf import joined_by
from arrstats.cluster._heads._graph import membership
from arrstats.cluster._heads._kmeans import Centres, restarted
from arrstats.cluster._input import beside
from arrstats.cluster._refining import sample_for
from arrstats.cluster._summary import Summary, as_leaves, as_rows

_RESTARTS, _TOLERANCE = 4, 1e-4


class Links(NamedTuple):
    rows: Array
    """Those that are in some pair."""
    groups: Array
    """The group of each."""
    apart: Array
    """The pairs of `cannot_link`, as places in `rows`."""


def as_links(
    must_link: ArrayLike | None, cannot_link: ArrayLike | None, n: int, usable: Array | None
) -> Links | None:
    together, apart = _as_pairs(must_link, "must_link", n), _as_pairs(cannot_link, "cannot_link", n)
    rows, places = np.unique(np.r_[together, apart], return_inverse=True)
    if len(rows) == 0:
        return None
    if usable is not None and not (kept := to_host(usable)[rows]).all():
        raise ValueError(
            f"Row {rows[~kept][0]} is in a constraint, but is left out for what it holds."
        )
    links = Links(rows, joined_by(places[: len(together)], len(rows)), places[len(together) :])
    if pair := _first_within(links, links.groups):
        cause = (
            "a row with itself"
            if pair[0] == pair[1]
            else "two rows that must_link joins, directly or through others"
        )
        raise ValueError(f"The constraints contradict each other: cannot_link has {pair}, {cause}.")
    return links


def _as_pairs(pairs: ArrayLike | None, name: str, n: int) -> Array:
    if pairs is not None and is_foreign_array(pairs, name):
        pairs = to_host(pairs)
    found = np.asarray(
        [] if pairs is None else list(pairs) if isinstance(pairs, Set | Iterator) else pairs
    )
    if found.size == 0:
        return np.zeros((0, 2), int)
    if found.ndim != 2 or found.shape[1] != 2:
        raise ValueError(
            f"{name} must be pairs of row numbers, shaped (m, 2), got shape {found.shape}."
        )
    if found.dtype.kind not in "iuf":
        raise TypeError(f"{name} must hold row numbers, got dtype {found.dtype}.")
    if (wrong := ~((found >= 0) & (found < n) & (found == np.floor(found)))).any():
        raise ValueError(
            f"{name} must hold whole row numbers from 0 to {n - 1}, got {found[wrong][0]}."
        )
    return found.astype(int)


def _first_within(links: Links, labels: Array) -> tuple[int, ...]:
    """A pair of `cannot_link` that has one label, or nothing."""
    return tuple(links.rows[links.apart[np.equal(*labels[links.apart].T)][:1]].ravel().tolist())


def constrained(
    model: Centres, leaves: Summary, rows: Rows, every: Rows, links: Links, options: Options
) -> tuple[Centres, Array]:
    """From an unconstrained model: a better one, and a label for `every` row of the table."""
    xp, index = namespace(rows.x), to_host(rows.index)
    linked = np.isin(index, links.rows)
    places = (
        np.flatnonzero(linked)[np.argsort(index[linked])],
        np.flatnonzero(~linked & (to_host(rows.weights) > 0)),
    )
    own, free = (rows.take(beside(some, rows.x)) for some in places)
    model, chosen = _best_restart(model, sample_for(model, leaves, free)[0], own, links, options)
    labels = np.array(to_host(labels_of(model, every)))
    labels[links.rows] = chosen
    return model, xp.asarray(labels, device=device(rows.x))


def _best_restart(
    model: Centres, free: Rows, linked: Rows, links: Links, options: Options
) -> tuple[Centres, Array]:
    """The first starts from `model`. Also its label for each of the linked rows."""
    count, k = links.groups.max() + 1, model.centres.shape[0]
    values, weights = (
        np.concat([to_host(a) for a in pair]).astype(float)
        for pair in ((linked.values(), free.values()), (linked.weights, free.weights))
    )
    own = np.maximum(weights[: len(links.rows)], 1e-12 * weights.max())  # each needs a place
    sizes = np.bincount(links.groups, own)
    means = membership(links.groups).T @ (own[:, None] * values[: len(own)]) / sizes[:, None]
    points, weights = np.r_[means, values[len(own) :]], np.r_[sizes, weights[len(own) :]]
    leaves, pairs = as_leaves(points, weights), links.groups[links.apart]
    graph = coo_array(
        (np.ones(2 * len(pairs)), np.r_[pairs, pairs[:, ::-1]].T), shape=(count, count)
    ).tocsr()

    def settled_from(centres: Array, labels: Array | None) -> tuple[float, Array, Array]:
        inertia = inf
        for _ in range(options.max_iter):
            labels = coloured(
                graph, sizes[:, None] * squares_between(means, centres), labels, options.seed
            )
            if pair := _first_within(links, labels[links.groups]):
                raise ValueError(
                    f"No way was found to meet cannot_link with {k} clusters: the pair {pair} "
                    "remains in one. Raise n_clusters, or drop some pairs."
                )
            codes = np.r_[labels, EUCLID.cheapest(as_rows(leaves), centres)[1][count:]]
            totals, sums, squares = pooled(as_rows(leaves), codes, centres, SQUARES)
            shifts = sums / np.where(totals > 0, totals, 1.0)[:, None]
            before, inertia, centres = (
                inertia,
                float(np.sum(squares - sums * shifts)),
                centres + shifts,
            )
            if before - inertia <= _TOLERANCE * inertia:
                break
        assert labels is not None
        return inertia, centres, labels

    runs = [settled_from(to_host(model.centres).astype(float), None)]
    if others := (options.n_init or _RESTARTS) - 1:
        runs += [
            settled_from(start, runs[0][2]) for start in restarted(leaves, k, options, others)[0]
        ]
    inertia, centres, labels = min(runs, key=lambda run: run[0])
    variance = np.asarray(max(inertia, 0) / (points.shape[1] * weights.sum()))
    return beside(Centres(centres, variance), model.centres), labels[links.groups]
