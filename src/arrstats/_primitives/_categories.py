"""Samples of labels of any kind, numbered together and counted."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from array_api_compat import device

from arrstats._core._arrays import check_same_library, is_foreign_array, widest_float
from arrstats._core._checks import as_integer
from arrstats._core._labels import MISSING, as_host_labels
from arrstats._core._libraries import is_traced, namespace
from arrstats._core._types import Array, ArrayLike, Arrays, DType, Shape
from arrstats._primitives._codes import group_codes
from arrstats._primitives._formulas._order import sortable
from arrstats._primitives._groups import tabulate
from arrstats._primitives._samples import Counts, as_rows, check_nan_policy, over_arrays
from arrstats._primitives._sorting import search_rows, sorted_samples

FEW_CATEGORIES = 64  # among which unused ones cost little


def over_labels[T](
    compute: Callable[..., T],
    named: dict[str, ArrayLike],
    axis: int,
    nan_policy: str,
    n_clusters: int | None,
    *options: Any,
    paired: bool = False,
) -> T:
    """As `over_samples`, but run ``compute(codes, count, least, *options)``.

    Each sample's codes are a matrix with a row for each of the batch. Within a row, equal labels
    have equal codes below `count`, and gaps are `MISSING`. If paired, so are their partners.
    """
    codes, count, dtype = number_together(named, n_clusters)
    if count is not None:
        check_nan_policy(nan_policy, codes, lambda x: x == MISSING)
    options = compute, count, paired, *options
    results: T = over_arrays(_of_codes, codes, axis, nan_policy, 1, options, paired, False, dtype)
    return results


def number_together(
    named: dict[str, ArrayLike], n_clusters: int | None
) -> tuple[dict[str, Array], int | None, DType]:
    """Codes in the shapes of the labels, their number, and the dtype for results.

    Traced labels without `n_clusters` stay as they are, and have no number.
    """
    if n_clusters is not None:
        n_clusters = as_integer(n_clusters, "n_clusters", 1)
    if count := _count_if_codes(named.values(), n_clusters or FEW_CATEGORIES):
        return named, count, widest_float(next(iter(named.values())))
    if any(is_foreign_array(x, name) for name, x in named.items()):
        arrays = [x if is_foreign_array(x, name) else np.asarray(x) for name, x in named.items()]
        for name, x in zip(named, arrays, strict=True):
            check_same_library(arrays[0], x, name, next(iter(named)))
        joined = namespace(arrays[0]).concat([namespace(x).reshape(x, (-1,)) for x in arrays])
    else:
        arrays, joined = _join_on_host(named)
    xp, dtype = (
        namespace(arrays[0]),
        dtype_for(np.asarray(joined) if isinstance(joined, np.ndarray) else joined),
    )
    if is_traced(joined) and n_clusters is None:
        return dict(zip(named, arrays, strict=True)), None, dtype
    codes, count = group_codes(joined, " and ".join(named), n_clusters, arrays[0])
    split, start = {}, 0
    for name, x in zip(named, arrays, strict=True):
        split[name], start = xp.reshape(codes[start : start + x.size], x.shape), start + x.size
    return split, max(count, 1), dtype


def dtype_for(labels: Array) -> DType:
    """Of a statistic of labels."""
    return labels.dtype if labels.dtype == namespace(labels).float32 else widest_float(labels)


def count_in_rows(codes: Arrays, shape: Shape) -> Array:
    """`tabulate` each row of one or two matrices."""
    xp, (first, *other), rows = namespace(codes[0]), codes, codes[0].shape[0]
    if rows > 1:
        starts = shape[0] * xp.arange(rows, device=device(first))[:, None]
        first = xp.where(first >= 0, first + starts, MISSING)
    flat = tuple(xp.reshape(x, (-1,)) for x in (first, *other))
    return xp.reshape(tabulate(flat, (rows * shape[0], *shape[1:])), (rows, *shape))


def _count_if_codes(labels: Iterable[ArrayLike], most: int) -> int:
    """The number of codes if the labels are such already, and else 0."""
    count, dtypes = 0, set()
    for x in labels:
        if type(x) is not np.ndarray or x.dtype not in (np.int32, np.int64) or x.size == 0:
            return 0
        count = max(count, int(x.view(f"u{x.itemsize}").max()) + 1)  # a negative one is huge
        dtypes.add(x.dtype)
    return count if count <= most and len(dtypes) == 1 else 0


def _join_on_host(named: dict[str, ArrayLike]) -> tuple[list[Array], Array]:
    if all(type(x) is np.ndarray and x.dtype.kind in "biuf" for x in named.values()):
        return list(named.values()), np.concatenate(list(named.values()), axis=None)
    arrays, gaps = zip(*map(as_host_labels, named.values(), named), strict=True)
    kinds = {"number" if x.dtype.kind in "biuf" else x.dtype.kind for x in arrays}
    # NumPy would spell a number as text, and so make 1 equal "1".
    joined = np.concatenate(arrays, axis=None, dtype=object if len(kinds) > 1 else None)
    missing = np.concatenate(gaps, axis=None)
    return list(arrays), np.ma.array(joined, mask=missing) if missing.any() else joined


def _of_codes(
    samples: Arrays,
    least: Counts,
    compute: Callable[..., Any],
    count: int | None,
    paired: bool,
    *options: Any,
) -> Any:
    xp, codes = namespace(samples[0]), [as_rows(x) for x in samples]
    length = sum(x.shape[1] for x in codes)
    if count is not None and is_traced(codes[0]):  # a label out of range spoils its row
        spoilt = xp.any(xp.concat(codes, axis=1) == count, axis=1, keepdims=True)
        codes = [xp.where(spoilt, MISSING, x) for x in codes]
    if count is None or (count > length and codes[0].shape[0] > 1):
        codes, count = _number_within_rows(codes, count), length
    if paired and least[0] < codes[0].shape[1]:
        complete = xp.all(xp.stack(codes) >= 0, axis=0)
        codes = [xp.where(complete, x, MISSING) for x in codes]
    return compute(tuple(codes), count, least, *options)


def _number_within_rows(rows: list[Array], count: int | None) -> list[Array]:
    """By their places in the sorted row, which needs no count of the distinct labels."""
    xp, pooled = namespace(rows[0]), namespace(rows[0]).concat(rows, axis=1)
    if xp.isdtype(pooled.dtype, "real floating"):
        ordered = sortable(xp, sorted_samples(pooled[..., None]))
    else:
        ordered = xp.sort(pooled, axis=1, stable=False)
    return [
        xp.where(x == x if count is None else x >= 0, search_rows((ordered, x), "left"), MISSING)
        for x in rows
    ]
