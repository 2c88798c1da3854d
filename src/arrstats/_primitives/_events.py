"""Samples of 0 and 1."""

from math import nan

from arrstats._core._arrays import widest_float
from arrstats._core._libraries import is_traced, namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._samples import fields_of


def as_events(x: Array, name: str) -> Arrays:
    """Masks of the ones, the zeros and other numbers, which raise unless `x` is traced."""
    ones, zeros = x == 1, x == 0
    others = (x == x) ^ (ones | zeros)
    if not is_traced(x) and namespace(x).any(others):
        raise ValueError(f"{name} must hold only 0, 1 and gaps, got {float(x[others][0])}.")
    return ones, zeros, others


def count_table(samples: Arrays, least: int, names: tuple[str, str] = ("x", "y")) -> Arrays:
    """The numbers of the pairs 11, 10, 01 and 00 in each row of the batch, as wide floats."""
    (x1, x0, x_bad), (y1, y0, y_bad) = map(as_events, samples, names)
    return counts_of([x1 & y1, x1 & y0, x0 & y1, x0 & y0], x_bad | y_bad, least)


def counts_of(masks: list[Array], bad: Array, least: int) -> Arrays:
    """The sizes of disjoint ``(outer, n, inner)`` masks. NaN with a bad value or too few."""
    xp = namespace(bad)
    counts = xp.reshape(xp.stack([_trues(mask) for mask in masks], axis=-1), (-1, len(masks)))
    usable = xp.sum(counts, axis=1, keepdims=True) >= least
    if is_traced(bad):
        usable = usable & ~xp.reshape(xp.any(bad, axis=1), (-1, 1))
    return fields_of(xp.where(usable, xp.astype(counts, widest_float(bad)), nan))


def _trues(mask: Array) -> Array:
    xp, alone = namespace(mask), mask.shape[0] * mask.shape[2] == 1
    return xp.asarray(xp.count_nonzero(mask, axis=None if alone else 1))  # NumPy's fast case
