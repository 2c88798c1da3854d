"""Summaries of sparse rows. Their leaves are spherical, and have sparse means about the origin 0.

Raw sparse rows are all nearly orthogonal, so they choose their leaves by their codes on the top
singular directions of a sample. The leaves then pool the rows themselves.
"""

from typing import Any

import numpy as np
from scipy.sparse import vstack

from arrstats._core._types import Array, Arrays
from arrstats._primitives._factoring import row_products, table_times
from arrstats._primitives._formulas._metrics import share
from arrstats._primitives._routing import Rows
from arrstats._primitives._sparse import SparseTable, pooled_sparsely
from arrstats.cluster._building import grouped
from arrstats.cluster._input import all_rows, some_places
from arrstats.cluster._rules import Rules
from arrstats.cluster._singular import top_directions
from arrstats.cluster._stream import Stream
from arrstats.cluster._summary import Summary, blank

_CODES, _LEAST_SAMPLE, _SAMPLE_DEPTH = 64, 1 << 13, 32  # the last in non-zeros for each used column
_NOISE = 0.95  # of the least variance of a code
_LEAST_BATCH, _LARGEST_BATCH, _GROWTH = 1 << 14, 1 << 19, 4


def sparse_blank(p: int) -> Summary:
    return blank(np.zeros(0), p, 1, "spherical")._replace(offsets=SparseTable((1, p)))


def insert_sparse(s: Summary, rows: Rows, rules: Rules, capacity: int, *passes: Any) -> Summary:
    """Old leaves count as rows too, so they can merge but not split. `passes` are `grouped`'s."""
    rows, old = rows.take(np.flatnonzero(rows.weights)), np.flatnonzero(s.weights)
    if len(rows.index) == 0 and len(old) == len(s.weights):
        return s
    if len(old):
        x = SparseTable(vstack([s.offsets[old], rows.x[rows.index]]))
        rows = all_rows(x, np.r_[s.weights[old], rows.weights], s.origin)
    elif len(rows.index) == 0:
        return sparse_blank(len(s.origin))
    x, n = rows.x, len(rows.index) - len(old)
    wanted = (
        _SAMPLE_DEPTH
        * _used_columns(x).sum()
        * n
        // max(np.diff(x.indptr)[rows.index[len(old) :]].sum(), 1)
    )
    places = some_places(n, max(wanted, _LEAST_SAMPLE), rules.seed)
    sample = rows.take(np.r_[: len(old), len(old) + places])
    weights = sample.weights.copy()
    weights[len(old) :] *= n / max(len(places), 1)
    mean, basis = _routing_basis(SparseTable(x[sample.index]), weights, rules)
    codes = row_products((x, rows.index, mean, basis))
    of_codes, leaves = grouped(
        all_rows(codes, rows.weights, 0 * basis[0]), rules, capacity, *passes
    )
    del codes
    weights, means, scatter = pooled_sparsely(rows, leaves, leaves.max() + 1)
    scatter += np.bincount(leaves[: len(old)], s.scatter[old], len(weights))
    threshold, rebuilds = (
        np.maximum(s.threshold, of_codes.threshold),
        s.rebuilds + of_codes.rebuilds,
    )
    return Summary(weights, 0 * weights, means, scatter, None, s.origin, threshold, rebuilds)


def _routing_basis(sample: Array, weights: Array, rules: Rules) -> Arrays:
    """Directions that vary little more than the last are mostly noise, and so count for less."""
    mean, basis = top_directions(sample, weights, _CODES, True, rules.seed, rough=True)
    if rules.threshold:  # which is in the rows' own unit
        return mean, basis
    codes = table_times(sample, basis, mean)
    variances, axes = np.linalg.eigh((codes.T * weights) @ codes)
    variances = np.maximum(variances, 0)
    used = _used_columns(sample)
    basis[used] = basis[used] @ (axes * np.sqrt(1 - _NOISE * share(np, variances[0], variances)))
    return mean, basis


def _used_columns(x: Array) -> Array:
    used = np.zeros(x.shape[1], bool)
    used[x.indices] = True
    return used


class SparseStream(Stream):
    """Each batch costs some passes over the leaves' non-zeros, so batches are large."""

    def beside(self, x: Array) -> Stream:
        return self

    def _size(self, s: Summary, seen: int) -> int:
        return min(max(_GROWTH * seen, _LEAST_BATCH), _LARGEST_BATCH)

    def _stacked(self, tables: list[Array]) -> Array:
        return SparseTable(vstack(tables), copy=len(tables) == 1)

    def _insert(self, s: Summary, x: Array, weights: Array) -> Summary:
        return insert_sparse(
            s, all_rows(SparseTable(x), weights, s.origin), self.rules, self.capacity
        )
