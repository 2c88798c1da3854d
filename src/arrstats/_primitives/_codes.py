"""Number labels, without sorting them where they are small integers already."""

from numbers import Real

import numpy as np

from arrstats._core._arrays import check_same_library, is_foreign_array
from arrstats._core._labels import MISSING, as_codes
from arrstats._core._libraries import is_traced, namespace
from arrstats._core._types import Array, ArrayLike
from arrstats._primitives._groups import of_own_group, tabulate

_GAPS_COST_LITTLE = 32  # groups


def group_codes(
    labels: ArrayLike, name: str, n_clusters: int | None, x: Array, noise: object = None
) -> tuple[Array, int]:
    """A vector of labels as by `as_codes`, except that codes may be int64 and a few unused."""
    if not is_foreign_array(labels, name) and _holds_integers(labels):
        labels = np.asarray(labels)
    if not isinstance(noise, Real | str | None):
        raise TypeError(f"noise must be one label or None, got {noise!r}.")
    found = _from_integers(labels, name, x, noise) if n_clusters is None else None
    codes, count = found or as_codes(labels, name, n_clusters, x, noise)
    if codes.ndim != 1:
        raise ValueError(f"{name} must be one-dimensional, got shape {codes.shape}.")
    return codes, count


def codes_of_rows(
    labels: ArrayLike, name: str, n_clusters: int | None, x: Array, noise: object
) -> tuple[Array, int]:
    """As `group_codes`, of one label for each row of `x`. The count is at least 1."""
    codes, count = group_codes(labels, name, n_clusters, x, noise)
    if codes.shape[0] != x.shape[0]:
        raise ValueError(
            f"{name} must have one label for each of the {x.shape[0]} rows, got {codes.shape[0]}."
        )
    return codes, max(count, 1)


def _holds_integers(labels: ArrayLike) -> bool:
    """Whether `labels` is a column without a mask, as of pandas."""
    dtype = getattr(labels, "dtype", None)
    return isinstance(dtype, np.dtype) and dtype.kind == "i" and not hasattr(labels, "filled")


def _from_integers(labels: Array, name: str, x: Array, noise: object) -> tuple[Array, int] | None:
    if type(labels) is not np.ndarray and (not is_foreign_array(labels, name) or is_traced(labels)):
        return None
    xp = namespace(labels)
    if labels.dtype not in (xp.int32, xp.int64) or labels.ndim != 1 or labels.shape[0] == 0:
        return None
    check_same_library(x, labels, name)
    low, high = int(xp.min(labels)), int(xp.max(labels))
    first = low + int(noise == low)
    if not 0 <= high - first < labels.shape[0] or noise not in (None, low, MISSING):
        return None
    if noise == MISSING and first <= MISSING <= high:
        return None
    codes, count = labels - first if first else labels, high - first + 1
    if count > _GAPS_COST_LITTLE:
        used = tabulate((codes,), (count,)) > 0
        if not xp.all(used):
            numbers = xp.cumulative_sum(xp.astype(used, xp.int32), dtype=xp.int32)
            return of_own_group(numbers - 1, codes, MISSING), int(numbers[-1])
    return codes, count
