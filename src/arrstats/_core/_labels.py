"""Turn labels of any kind into the codes 0 to k-1."""

import numpy as np
from array_api_compat import device

from arrstats._core._arrays import as_numpy, check_same_library, is_foreign_array
from arrstats._core._checks import as_integer
from arrstats._core._libraries import is_traced, namespace
from arrstats._core._types import Array, ArrayLike

MISSING = -1


def as_codes(
    labels: ArrayLike, name: str, n_clusters: int | None, x: Array, noise: object = None
) -> tuple[Array, int]:
    """Return int32 codes on the device of `x`, and their number.

    A label that is missing or equals `noise` gets the code `MISSING`.
    With `n_clusters`, labels are codes already. Under a trace, one that is out of range gets
    the code `n_clusters`, for which the caller gives NaN.
    """
    if is_foreign_array(labels, name):
        check_same_library(x, labels, name)
        missing = labels != labels
    else:
        numpy_numbers = isinstance(labels, np.ndarray) and labels.dtype.kind in "biuf"
        if numpy_numbers:  # only NumPy can hold other labels, so those may come with any `x`
            check_same_library(x, np.asarray(labels), name)
        labels, missing = as_host_labels(labels, name)
    if noise is not None:
        missing = missing | _equal(labels, missing, noise)
    if n_clusters is None:
        codes, count = _number(labels, missing, name)
    else:
        count = as_integer(n_clusters, "n_clusters", 1)
        codes = _check_codes(labels, missing, name, count)
    codes = namespace(codes).where(missing, MISSING, codes)
    return namespace(x).asarray(codes, device=device(x)), count


def as_host_labels(labels: ArrayLike, name: str) -> tuple[Array, Array]:
    """Labels as a NumPy array, and a mask of the missing ones."""
    array, missing = as_numpy(labels, name)
    if array.dtype.kind == "U" and not isinstance(labels, np.ndarray):
        # NumPy spells a NaN among strings as "nan".
        array, missing = as_numpy(np.asarray(labels, dtype=object), name)
    if array.dtype != object:
        missing = array != array if missing is None else missing | (array != array)
    return array, missing


def _equal(labels: Array, missing: Array, label: object) -> Array:
    xp = namespace(labels)
    if xp is np:
        return (
            np.where(missing, None, labels) == label if labels.dtype == object else labels == label
        )
    kinds = "signed integer", "real floating"
    if isinstance(label, str) or (label == MISSING and not xp.isdtype(labels.dtype, kinds)):
        return missing
    return labels == label


def _number(labels: Array, missing: Array, name: str) -> tuple[Array, int]:
    if is_traced(labels):
        raise TypeError(
            f"{name} cannot be numbered under a trace. Pass n_clusters, with labels from 0 to "
            "n_clusters - 1."
        )
    xp = namespace(labels)
    if xp is np and labels.dtype == object:  # mixed types need not be sortable
        numbers = {label: code for code, label in enumerate(dict.fromkeys(labels[~missing]))}
        codes = np.zeros(labels.shape, np.int32)
        codes[~missing] = [numbers[label] for label in labels[~missing]]
        return codes, len(numbers)
    if labels.dtype == xp.bool:
        return xp.astype(labels, xp.int32), 2
    distinct = xp.sort(xp.unique_values(labels[~missing]))
    codes = xp.reshape(xp.searchsorted(distinct, xp.reshape(labels, (-1,))), labels.shape)
    return xp.astype(codes, xp.int32), distinct.shape[0]


def _check_codes(labels: Array, missing: Array, name: str, count: int) -> Array:
    xp = namespace(labels)
    rule = f"With n_clusters={count}, {name} must be integers from 0 to {count - 1}"
    if xp is np and labels.dtype == object:
        labels = np.asarray(np.where(missing, 0, labels).tolist())
    if not xp.isdtype(labels.dtype, ("bool", "integral", "real floating")):
        raise TypeError(f"{rule}, got dtype {labels.dtype}.")
    values = xp.astype(labels, xp.float32) if labels.dtype == xp.bool else labels
    valid = (values >= 0) & (values < count) & (values == xp.floor(values))
    if not is_traced(valid) and not xp.all(valid | missing):
        raise ValueError(f"{rule}, got {float(values[~(valid | missing)][0]):g}.")
    return xp.where(valid, xp.astype(xp.where(valid, values, 0), xp.int32), count)
