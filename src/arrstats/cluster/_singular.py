"""The top singular directions of a weighted table, dense or sparse (Halko et al. 2011)."""

import numpy as np
from array_api_compat import device

from arrstats._core._libraries import is_sparse, namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._factoring import table_times
from arrstats._primitives._linalg import matrix_product
from arrstats._primitives._sparse import SparseTable, transposed
from arrstats._primitives._special import constant

_SPARE, _ITERATIONS = 10, 4
_ROUGH_ITERATIONS = 5  # a sample of sparse rows is mostly noise


def top_directions(
    table: Array, weights: Array, count: int, centred: bool, seed: int, rough: bool = False
) -> Arrays:
    """The rows' mean, or zeros, and up to `count` orthonormal directions about that, in columns.

    `rough` ones only span about the same space, and are quicker to find.
    """
    xp, (n, p), columns = namespace(weights), table.shape, transposed(table)
    if is_sparse(table):  # unused columns must cost nothing
        used = np.flatnonzero(np.diff(columns.indptr))
        if count <= len(used) < p // 2:
            mean, basis = np.zeros(p), np.zeros((p, min(count, n)))
            narrow = transposed(SparseTable(columns[used]))
            mean[used], basis[used] = top_directions(narrow, weights, count, centred, seed, rough)
            return mean, basis
    mean = table_times(columns, (weights / xp.sum(weights))[:, None])[:, 0] * float(centred)
    if not is_sparse(table):
        columns = columns - mean[:, None]
    roots, width = xp.sqrt(weights)[:, None], min(count + _SPARE * (not rough), n, p)

    def spanned(left: Array) -> Array:
        left = roots * left
        product = table_times(columns, left)
        if is_sparse(table) and centred:
            product -= mean[:, None] * left.sum(axis=0)
        return product

    right = spanned(constant(np.random.default_rng(seed).random((n, width)) - 0.5, weights))
    for _ in range(_ROUGH_ITERATIONS if rough else _ITERATIONS - 1):
        right = spanned(_spread_out(roots * table_times(table, right, mean)))
    if rough:
        return mean, _spread_out(_spread_out(right))
    right = spanned(xp.linalg.qr(roots * table_times(table, right, mean))[0])
    return mean, xp.linalg.svd(right, full_matrices=False)[0][:, : min(count, width)]


def _spread_out(block: Array) -> Array:
    """Columns with the same span that are nearly orthonormal, for a tenth of the time of a QR."""
    xp, width = namespace(block), block.shape[1]
    block = block * (
        1 / xp.clip(xp.max(xp.abs(block[:, 0])), xp.finfo(block.dtype).smallest_normal, None)
    )
    gram = matrix_product((block.T, block))
    lengths = xp.sqrt(xp.linalg.diagonal(gram))
    lengths = xp.where(lengths > 0, lengths, 1.0)
    ridge = (
        16
        * width
        * xp.finfo(block.dtype).eps
        * xp.eye(width, dtype=block.dtype, device=device(block))
    )
    factor = xp.linalg.cholesky(gram / lengths / lengths[:, None] + ridge)
    return matrix_product((block, (xp.linalg.inv(factor) / lengths).T))
