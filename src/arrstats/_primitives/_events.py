"""Samples of 0 and 1."""

from collections.abc import Callable, Sequence
from math import nan
from typing import Any

import numpy as np

from arrstats._core._arrays import as_wide, index_dtype
from arrstats._core._dispatch import primitive
from arrstats._core._libraries import is_traced, namespace
from arrstats._core._types import Array, ArrayLike, Arrays, DType
from arrstats._primitives._formulas._events import FIELDS, event_kinds, is_other
from arrstats._primitives._loops import staged
from arrstats._primitives._samples import fields_of, over_arrays, over_samples


def check_events(x: Array, name: str) -> None:
    """A trace cannot raise, so its caller has to give NaN."""
    if not is_traced(x) and namespace(x).any(others := is_other(x)):
        raise ValueError(f"{name} must hold only 0, 1 and gaps, got {float(x[others][0])}.")


def over_events[T](
    compute: Callable[..., T],
    named: dict[str, ArrayLike],
    axis: int,
    nan_policy: str,
    *options: Any,
    paired: bool = True,
) -> T:
    """As `over_samples`. Integers and masks are counted as they are, which saves their copies."""
    if all(type(x) is np.ndarray and x.dtype in (np.int64, np.bool) for x in named.values()):
        return over_arrays(compute, named, axis, nan_policy, 1, options, paired, True, np.float64)
    return over_samples(
        compute, named, axis, nan_policy, 1, *options, paired=paired, checks_values=True
    )


@primitive
def count_events(samples: Arrays, dtype: DType) -> Array:
    """The `event_kinds` of two ``(outer, n, inner)`` samples, counted along the middle axis."""
    xp = namespace(samples[0])
    counts = [xp.count_nonzero(kind, axis=1) for kind in event_kinds(*samples)]
    return xp.astype(xp.stack(counts, axis=1), dtype)


def count_table(samples: Arrays, least: int, names: Sequence[str] = "xy") -> Arrays:
    """The numbers of the pairs 11, 10, 01 and 00 in each row of the batch, as wide floats."""
    xp, like = namespace(samples[0]), samples[0]
    counts = xp.reshape(staged(samples, count_events, index_dtype(like)).mT, (-1, FIELDS))
    a, b, c, d, others = fields_of(counts)
    if is_traced(others) or (xp.any(others > 0) if others.ndim else others > 0):
        for x, name in zip(samples, names, strict=True):
            check_events(x, name)
    usable = (a + b + c + d >= least) & (others == 0)
    return fields_of(xp.where(usable[..., None], as_wide(counts), nan))[:4]
