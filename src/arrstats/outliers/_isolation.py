"""The isolation forest (Liu, Ting and Zhou 2008)."""

import numpy as np
from array_api_compat import device

from arrstats._core._arrays import widest_float
from arrstats._core._checks import as_integer
from arrstats._core._libraries import namespace
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike
from arrstats._primitives._isolation import isolation_depths
from arrstats.outliers._scoring import as_request, real_rows

_MOST_NODES = 1 << 24


@supports(kernel=isolation_depths, grad=False)
def isolation_forest(
    x: ArrayLike,
    *,
    n_trees: int = 100,
    max_samples: int = 256,
    seed: int = 0,
    groups: ArrayLike | None = None,
    normalize: bool = False,
    n_clusters: int | None = None,
) -> Array:
    """How few random cuts set a row apart, from 0 to 1. Ordinary rows score about 0.5 or less.

    Parameters
    ----------
    n_trees : int, default: 100
        The number of trees.
    max_samples : int, default: 256
        The rows that each tree is grown from, or all if there are fewer.
    seed : int, default: 0
        Fixes the samples and the cuts.
    x, groups, normalize, n_clusters
        See `arrstats.outliers`.

    Examples
    --------
    >>> outliers.isolation_forest([1, 2, 3, 4, 20]).argmax()
    np.int64(4)
    """
    request = as_request(x, groups, normalize, n_clusters)
    n_trees, seed = as_integer(n_trees, "n_trees", 1), as_integer(seed, "seed", 0)
    size = min(as_integer(max_samples, "max_samples", 2), max(request.x.shape[0], 2))
    if n_trees * size > _MOST_NODES:
        raise ValueError(
            f"n_trees times max_samples must be at most {_MOST_NODES:,}, got {n_trees * size:,}."
        )
    return request.score(_isolate, n_trees, size, seed)


def _isolate(rows: Array, trees: int, most: int, seed: int) -> Array:
    xp, dtype = namespace(rows), widest_float(rows)
    most = min(most, max(rows.shape[0], 2))
    width = 1 << (most - 1).bit_length()
    # A node's draws do not depend on the width, so a group scores as it would on its own.
    draws = np.random.default_rng(seed).random((width, 3, trees), np.float32).T.copy()
    leaf = np.arange(width + 1.0)
    unbuilt = 2 * (np.log(np.maximum(leaf - 1, 1)) + np.euler_gamma - 1 + 1 / np.maximum(leaf, 1))
    unbuilt[:3] = 0, 0, 1
    draws, unbuilt = (xp.asarray(a, dtype=dtype, device=device(rows)) for a in (draws, unbuilt))
    count = real_rows(rows)[1]
    size = xp.where(count < most, count, most)
    powers = xp.asarray(
        [1 << k for k in range(width.bit_length())], dtype=xp.int32, device=device(rows)
    )
    sizes = xp.stack([count, size, xp.min(xp.where(powers >= size, powers, width))])
    depths = isolation_depths((rows, sizes, draws, unbuilt), dtype)
    return 2.0 ** -xp.where(size > 1, depths / xp.take(unbuilt, sizes[1:2]), 1.0)
