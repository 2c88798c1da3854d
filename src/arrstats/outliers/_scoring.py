"""What all scores share: gaps, groups and rescaling."""

from collections.abc import Callable
from math import inf, nan
from typing import Any, NamedTuple

import numpy as np

from arrstats._core._arrays import as_floating, as_table
from arrstats._core._checks import check_flag
from arrstats._core._labels import MISSING
from arrstats._core._libraries import is_traced, namespace
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._codes import codes_of_rows
from arrstats._primitives._formulas._metrics import share
from arrstats._primitives._groups import each_group
from arrstats._primitives._loops import staged

type Scorer = Callable[..., Array]
"""``scorer(rows, *options)`` gives wide scores. Rows of NaN may follow the real ones."""


class Request(NamedTuple):
    x: Array
    codes: Array | None
    """None if the rows are complete and form one group."""
    n_groups: int
    normalize: bool

    def score(self, scorer: Scorer, *options: Any, traceable: bool = True) -> Array:
        if self.x.shape[0] == 0:
            return self.x[:, 0]
        run = staged if traceable else staged.reference
        return run(
            (self.x, self.codes), _score, self.n_groups, self.normalize, traceable, scorer, *options
        )


def as_request(
    x: ArrayLike, groups: ArrayLike | None, normalize: bool, n_clusters: int | None
) -> Request:
    x = as_table(as_floating(x))
    xp = namespace(x)
    if x.shape[1] == 0:
        raise ValueError(f"x must have at least one feature, got shape {x.shape}.")
    check_flag(normalize, "normalize")
    codes, count = as_groups(groups, n_clusters, x)
    if not is_traced(x) and xp.all(xp.isfinite(x)):
        return Request(x, codes, count, bool(normalize))
    if not is_traced(x) and xp.any(xp.isinf(x)):
        raise ValueError("x must not be infinite. Make such values NaN to leave their rows out.")
    complete = xp.all(xp.isfinite(x), axis=1)
    codes = xp.zeros_like(complete, dtype=xp.int32) if codes is None else codes
    x = xp.where(complete[:, None], x, nan)
    return Request(x, xp.where(complete, codes, count), count, bool(normalize))


def as_groups(
    groups: ArrayLike | None, n_clusters: int | None, x: Array
) -> tuple[Array | None, int]:
    if groups is not None:
        return codes_of_rows(groups, "groups", n_clusters, x, MISSING)
    if n_clusters is not None:
        raise ValueError("n_clusters counts groups, and needs those too.")
    return None, 1


def real_rows(rows: Array) -> Arrays:
    """Which of a scorer's rows are real, and their number as int32."""
    xp = namespace(rows)
    real = ~xp.isnan(rows[:, 0])
    return real, xp.sum(xp.astype(real, xp.int32), dtype=xp.int32)


def _score(
    arrays: Arrays, count: int, normalize: bool, traceable: bool, scorer: Scorer, *options: Any
) -> Array:
    x, codes = arrays
    xp = namespace(x)

    def of_group(rows: Array) -> Array:
        scores = scorer(rows, *options)
        if not normalize:
            return scores
        known = real_rows(rows)[0] & ~xp.isnan(scores)
        low, high = xp.min(xp.where(known, scores, inf)), xp.max(xp.where(known, scores, -inf))
        return xp.where((scores == high) & (low < high), 1.0, share(xp, scores - low, high - low))

    with np.errstate(all="ignore"):
        if codes is None:
            return xp.astype(of_group(x), x.dtype, copy=False)
        scores = (each_group if traceable else each_group.reference)(arrays, count, of_group, ())
        largest = xp.max(xp.where(xp.isnan(scores), -inf, scores))
        scores = xp.where((codes == MISSING) & (largest > -inf), largest, scores)
        return xp.astype(scores, x.dtype, copy=False)
