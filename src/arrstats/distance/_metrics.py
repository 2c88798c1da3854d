"""Metrics by name. Each is a formula, applied to rows that may be transformed first."""

from math import inf, nan

from arrstats._core._arrays import as_parameter, as_wide, require, widest_float
from arrstats._core._checks import check_choice
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._distances import paired_distances
from arrstats._primitives._formulas import _metrics as formulas
from arrstats._primitives._formulas._guards import ratio, root
from arrstats._primitives._formulas._metrics import Metric
from arrstats._primitives._linalg import finite_bounds, without_offset
from arrstats._primitives._loops import staged
from arrstats.distance._whitening import whitened

_OF_TRUTH_VALUES = {
    "jaccard": formulas.TANIMOTO,
    "sokal_michener": formulas.MEAN_SQUARE,
    "rogers_tanimoto": formulas.ROGERS_TANIMOTO,
    "sokal_sneath": formulas.SOKAL_SNEATH,
    "yule": formulas.YULE,
}
METRICS = {
    "euclidean": formulas.EUCLIDEAN,
    "sqeuclidean": formulas.SQEUCLIDEAN,
    "manhattan": formulas.MANHATTAN,
    "chebyshev": formulas.CHEBYSHEV,
    "cosine": formulas.COSINE,
    "mahalanobis": formulas.EUCLIDEAN,
    "bray_curtis": formulas.BRAY_CURTIS,
    "gower": formulas.MANHATTAN,
    "wave_hedges": formulas.WAVE_HEDGES,
    "kumar_hassebrook": formulas.TANIMOTO,
    "google": formulas.GOOGLE,
    "hamming": formulas.HAMMING,
    **_OF_TRUTH_VALUES,
}


def prepare(
    tables: Arrays,
    metric: str,
    weights: ArrayLike | None,
    covariance: ArrayLike | None,
    ranges: ArrayLike | None,
) -> tuple[Arrays, Metric]:
    """Check a metric's options for one table or two. Return x, y, any weights, and the formula."""
    check_choice(metric, "metric", METRICS)
    xp, p = namespace(tables[0]), tables[0].shape[1]
    if p != tables[-1].shape[1] or p == 0:
        got = " and ".join(str(table.shape[1]) for table in tables)
        raise ValueError(f"x and y must have the same number of features, at least 1, got {got}.")
    for name, value, applies in (
        ("weights", weights, metric != "mahalanobis"),
        ("covariance", covariance, metric == "mahalanobis"),
        ("ranges", ranges, metric == "gower"),
    ):
        if value is not None and not applies:
            raise ValueError(f"{name} cannot be used with metric={metric!r}.")
    if weights is not None:
        weights = _per_feature(weights, "weights", tables[0])
        weights = require(xp.any(weights > 0), weights, "weights must not all be 0")
    if weights is not None or metric in ("mahalanobis", "gower"):
        tables = tuple(as_wide(x) for x in tables)

    if metric in _OF_TRUTH_VALUES:
        tables = tuple(xp.abs(xp.sign(x)) for x in tables)
    elif metric in ("wave_hedges", "google"):
        rule = f"metric={metric!r} needs values of 0 or more"
        tables = tuple(require(~(x < 0), x, rule) for x in tables)
    elif metric == "chebyshev" and weights is not None:
        weights = xp.sign(weights)  # as in SciPy, they only choose features
    elif metric == "cosine":
        more, weights = () if weights is None else (weights,), None
        tables = tuple(staged((x, *more), _directions) if x.shape[0] else x for x in tables)
    elif metric == "mahalanobis":
        tables = whitened(tables, covariance)
    elif metric == "gower":
        weights = _gower_weights(tables, weights, ranges)
    rest = () if weights is None else (weights[None, :],)
    return (tables[0], tables[-1], *rest), METRICS[metric]


def prepare_rows(x: Array, metric: str) -> tuple[Array, Metric]:
    """One table and a formula without weights, whose distances are those of a named metric."""
    (x, _, *weights), formula = prepare((x,), metric, None, None, None)
    if weights:  # Gower's, which multiply gaps
        x = without_offset(x) * weights[0]
    return x, formula


def _per_feature(values: ArrayLike, name: str, x: Array) -> Array:
    values = as_parameter(values, name, (x.shape[1],), x)
    return require((values >= 0) & (values < inf), values, f"{name} must be finite and 0 or more")


def _directions(arrays: Arrays) -> Array:
    """Rows of length 1, or NaN where a row has no length. Weights may follow the rows."""
    xp = namespace(arrays[0])
    x = arrays[0] * root(xp, arrays[1]) if len(arrays) > 1 else arrays[0]
    rows = x[None, ...]
    origin = xp.zeros_like(rows[:, :1, :])
    lengths = paired_distances((rows, origin), formulas.EUCLIDEAN, widest_float(x))[0, ...]
    return x / xp.where(lengths > 0, lengths, nan)


def _gower_weights(tables: Arrays, weights: Array | None, ranges: ArrayLike | None) -> Array:
    xp = namespace(tables[0])
    if ranges is not None:
        spans = _per_feature(ranges, "ranges", tables[0])
    elif (rows := xp.concat(tables)).shape[0]:
        lowest, highest = finite_bounds(rows)
        spans = (highest - lowest)[0, :]
    else:
        spans = xp.sum(rows, axis=0)
    weights = xp.ones_like(spans) if weights is None else weights
    scaled = ratio(xp, weights / xp.sum(weights), spans)
    return xp.where(xp.isnan(spans), nan, xp.where(spans > 0, scaled, 0.0))
