"""The one place that handles the axis, batch, gaps and dtype of a statistic of whole samples."""

from collections.abc import Callable, Sequence
from math import nan, prod
from typing import Any

import numpy as np
from array_api_compat import device

from arrstats._core._arrays import as_floating_together, is_column_major
from arrstats._core._checks import as_axis, check_choice
from arrstats._core._libraries import is_traced, namespace
from arrstats._core._types import Array, ArrayLike, Arrays, DType, Shape
from arrstats._primitives._loops import staged

Counts = tuple[int, ...]


def as_groups(samples: Sequence[ArrayLike]) -> dict[str, ArrayLike]:
    if len(samples) < 2:
        raise ValueError(
            f"There must be at least 2 samples, got {len(samples)}. Pass each as its own argument."
        )
    return {f"sample {k}": x for k, x in enumerate(samples, 1)}


def over_samples[T](
    compute: Callable[..., T],
    named: dict[str, ArrayLike],
    axis: int,
    nan_policy: str,
    fewest: int,
    *options: Any,
    paired: bool = False,
    checks_values: bool = False,
) -> T:
    """Check the common arguments, and run ``compute(samples, least, *options)``.

    Each sample is a non-empty ``(outer, n, inner)`` array, which holds ``outer * inner`` rows of
    the batch. A row must come out NaN if a sample has fewer valid values than its entry of `least`.
    `compute` returns an array or a named tuple of them, each with the rows on its first axis, or
    a scalar for one row. Options must be hashable. With `checks_values`, `compute` sees the values
    that its caller knows, so that it can raise.
    """
    samples = as_floating_together(**named)
    return over_arrays(
        compute,
        dict(zip(named, samples, strict=True)),
        axis,
        nan_policy,
        fewest,
        options,
        paired,
        checks_values,
        samples[0].dtype,
    )


def over_arrays[T](
    compute: Callable[..., T],
    named: dict[str, Array],
    axis: int,
    nan_policy: str,
    fewest: int,
    options: tuple[Any, ...],
    paired: bool,
    checks_values: bool,
    dtype: DType,
) -> T:
    """As `over_samples`, for arrays of any dtype. Floating results get `dtype`."""
    samples = tuple(named.values())
    axis = as_axis(axis, max([x.ndim for x in samples]))
    sizes, batch = _sizes_and_batch(named, axis, fewest, paired)
    check_nan_policy(nan_policy, named)
    least = (fewest,) * len(sizes) if nan_policy == "omit" else sizes
    static = compute, axis, batch, least, options, dtype
    direct = checks_values or type(samples[0]) is np.ndarray
    results: T = _run(samples, *static) if direct else staged(samples, _run, *static)
    return results


def check_nan_policy(
    nan_policy: str, named: dict[str, Array], is_gap: Callable[[Array], Array] = lambda x: x != x
) -> None:
    check_choice(nan_policy, "nan_policy", ("propagate", "omit", "raise"))
    for name, x in named.items() if nan_policy == "raise" else ():
        if not is_traced(gaps := is_gap(x)) and namespace(x).any(gaps):
            raise ValueError(f"{name} must have no missing values with nan_policy='raise'.")


def check_rows(x: Array, fewest: int) -> None:
    if x.shape[0] < fewest:
        raise ValueError(f"x must have at least {fewest} rows, got {x.shape[0]}.")


def fields_of(table: Array) -> Arrays:
    """The columns of a matrix. Those of one row are scalars, on which NumPy is ten times faster."""
    rows = 0 if table.shape[0] == 1 else slice(None)
    return tuple([table[rows, k] for k in range(table.shape[1])])


def as_rows(x: Array) -> Array:
    """An ``(outer, n, inner)`` sample as a matrix, with a row for each of the batch."""
    xp = namespace(x)
    return x[..., 0] if x.shape[2] == 1 else xp.reshape(x.mT, (-1, x.shape[1]))


def as_field(values: Array) -> Array:
    """An ``(outer, inner)`` array, or a vector of rows, as `fields_of` would give it."""
    return fields_of(namespace(values).reshape(values, (-1, 1)))[0]


def as_result(values: Array, dtype: DType) -> Array:
    """In `dtype`, and a scalar if the library has those and there is no batch."""
    values = namespace(values).astype(values, dtype)
    return values if values.ndim else values[()]


def enough(values: Array, count: Array, least: int) -> Array:
    return namespace(values).where(count >= least, values, nan)


def _sizes_and_batch(
    named: dict[str, Array], axis: int, fewest: int, paired: bool
) -> tuple[Counts, Shape]:
    sizes, batches = [], set()
    ndim = max([x.ndim for x in named.values()])
    for name, x in named.items():
        if x.ndim not in (1, ndim):
            rule = f"a vector or have {ndim} dimensions" if ndim > 1 else "a vector"
            raise ValueError(f"{name} must be {rule}, got shape {x.shape}.")
        own = axis if x.ndim > 1 else 0
        sizes.append(x.shape[own])
        batches.add(x.shape[:own] + x.shape[own + 1 :])
        if sizes[-1] < fewest:
            raise ValueError(
                f"{name} must have at least {fewest} observation{'s' * (fewest > 1)} along "
                f"axis {own}, got {sizes[-1]}."
            )
    if paired and min(sizes) < max(sizes):
        raise ValueError(
            f"{' and '.join(named)} are paired and must have one length, "
            f"got {' and '.join(map(str, sizes))}."
        )
    try:
        return tuple(sizes), batches.pop() if len(batches) == 1 else np.broadcast_shapes(*batches)
    except ValueError:
        shapes = " and ".join(str(x.shape) for x in named.values())
        raise ValueError(
            f"The samples must broadcast apart from axis {axis}, got shapes {shapes}."
        ) from None


@np.errstate(all="ignore")  # NaN and infinity are results here
def _run(
    samples: Arrays,
    compute: Callable[..., Any],
    axis: int,
    batch: Shape,
    least: Counts,
    options: tuple[Any, ...],
    dtype: DType,
) -> Any:
    folded = _fold(samples, axis, batch) if batch else tuple([x[None, :, None] for x in samples])
    results = compute(folded, least, *options)
    if isinstance(results, tuple):
        return type(results)(*[_unfold(field, batch, dtype) for field in results])
    return _unfold(results, batch, dtype)


def _fold(samples: Arrays, axis: int, batch: Shape) -> Arrays:
    xp, folded = namespace(samples[0]), []
    transpose = len(batch) == 1 and all(x.ndim == 1 or is_column_major(x) for x in samples)
    for x in samples:
        if x.ndim == 1:
            x = xp.reshape(x, (1,) * axis + x.shape + (1,) * (len(batch) - axis))
        n = x.shape[axis]
        if x.shape[:axis] + x.shape[axis + 1 :] != batch:
            x = xp.broadcast_to(x, (*batch[:axis], n, *batch[axis:]))
        if 0 in batch:  # one row stands in, to give the results their shapes
            folded.append(xp.zeros((1, n, 1), dtype=x.dtype, device=device(x)))
        elif transpose:  # which needs no copy
            folded.append(x.T[None, ...] if axis else x.T[..., None])
        else:
            folded.append(xp.reshape(x, (prod(batch[:axis]), n, prod(batch[axis:]))))
    return tuple(folded)


def _unfold(field: Array, batch: Shape, dtype: DType) -> Array:
    if type(field) is np.float64 and not batch:  # the usual case, in which microseconds count
        return field if dtype == np.float64 else np.float32(field)
    xp = namespace(field)
    if field.dtype != dtype and field.dtype in (xp.float32, xp.float64):
        field = xp.astype(field, dtype)
    if not batch:
        return field[0, ...][()] if field.ndim else field[()]
    shape = batch + field.shape[1:]
    return xp.reshape(field[None, ...][:0, ...] if 0 in batch else field, shape)


def along_rows(x: Array, axis: int) -> Array:
    """A matrix with the series along `axis` in its rows."""
    xp = namespace(x)
    if x.ndim == 1:
        return x[None, :]
    return xp.reshape(
        xp.moveaxis(x, axis, -1), (prod(x.shape[:axis] + x.shape[axis + 1 :]), x.shape[axis])
    )


def from_rows(rows: Array, like: Array, axis: int) -> Array:
    """Undo `along_rows`, in the dtype of `like`. The rows may have changed their length."""
    xp, shape = namespace(rows), (*like.shape[:axis], *like.shape[axis + 1 :], rows.shape[1])
    return xp.moveaxis(xp.reshape(xp.astype(rows, like.dtype, copy=False), shape), -1, axis)
