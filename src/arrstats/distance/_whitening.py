"""Rows in coordinates in which Mahalanobis distances are Euclidean."""

from math import inf, nan

from arrstats._core._arrays import as_parameter
from arrstats._core._libraries import namespace
from arrstats._core._types import ArrayLike, Arrays
from arrstats._primitives._formulas._guards import ratio
from arrstats._primitives._linalg import matrix_product, whitener, without_offset


def whitened(tables: Arrays, covariance: ArrayLike | None) -> Arrays:
    """Whiten by `covariance`, or else by that of the tables' complete rows."""
    xp = namespace(tables[0])
    rows = xp.concat(tables)
    n, p = rows.shape
    if n == 0:
        return tables
    complete = xp.all(xp.abs(rows) < inf, axis=1, keepdims=True)
    count = xp.sum(xp.astype(complete, rows.dtype))
    rows = xp.where(complete, without_offset(xp.where(complete, rows, nan)), 0.0)
    if covariance is None:
        extent = xp.max(xp.abs(rows), axis=0)
        rows = rows / xp.where(extent > 0, extent, 1.0)  # so that squares cannot overflow
        centred = xp.where(complete, rows - ratio(xp, xp.sum(rows, axis=0), count), 0.0)
        covariance = ratio(xp, matrix_product((centred.T, centred)), count - 1)
        rule = (
            "The covariance of the rows is singular: a feature is constant or a combination of "
            f"others, or there are no more complete rows than the {p} features"
        )
    else:
        covariance = as_parameter(covariance, "covariance", (p, p), rows)
        rule = "covariance must be symmetric and positive definite"
    rows = xp.where(complete, matrix_product((rows, whitener(covariance, rule))), nan)
    split = tables[0].shape[0]
    return (rows[:split, :], rows[split:, :])[: len(tables)]
