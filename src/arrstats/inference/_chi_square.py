"""Pearson's chi-squared tests of labels."""

from math import nan

from arrstats._core._arrays import as_wide
from arrstats._core._checks import check_choice
from arrstats._core._libraries import is_traced, namespace
from arrstats._core._memory import check_fits
from arrstats._core._results import ResultWithDf
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._categories import FEW_CATEGORIES, count_in_rows, over_labels
from arrstats._primitives._groups import count_codes
from arrstats._primitives._loops import room_for
from arrstats._primitives._samples import Counts
from arrstats._primitives._special import chi2_tail

_KINDS = "homogeneity", "goodness_of_fit", "independence"


@supports(kernel=count_codes, grad=False)
def chi_square(
    x: ArrayLike,
    y: ArrayLike,
    *,
    kind: str = "homogeneity",
    n_clusters: int | None = None,
    axis: int = 0,
    nan_policy: str = "propagate",
) -> ResultWithDf:
    """Compare two samples of categories. With one category, the p-value is 1.

    Parameters
    ----------
    x, y : array_like
        A label of any kind for each observation, not counts.
    kind : {"homogeneity", "goodness_of_fit", "independence"}, default: "homogeneity"
        Whether two samples share their proportions; whether `x` has those of `y`, taken as exact,
        which is wrong if `y` is a sample too; or whether paired labels are unrelated. The first and
        the last have Yates' correction at one degree of freedom.
    n_clusters : int, optional
        Says that labels are 0 to ``n_clusters - 1``. `jax.jit` needs it for "independence".
    axis, nan_policy
        See `arrstats.inference`.

    Examples
    --------
    >>> statistic, p, df = inference.chi_square(list("aaaaaabbcc"), list("aabbbbbccc"))
    >>> print(statistic.round(4), p.round(4), df)
    3.4857 0.175 2.0
    """
    check_choice(kind, "kind", _KINDS)
    paired = kind == "independence"
    if paired and n_clusters is None and (is_traced(x) or is_traced(y)):
        raise TypeError("Under a trace, kind='independence' needs n_clusters.")
    return over_labels(_test, {"x": x, "y": y}, axis, nan_policy, n_clusters, kind, paired=paired)


def _test(codes: Arrays, count: int, least: Counts, kind: str) -> ResultWithDf:
    xp = namespace(codes[0])
    if kind == "independence":
        x_count, y_count = (_used(v, count) for v in codes)
        check_fits((codes[0].shape[0], x_count, y_count), codes[0], "Merge rare categories.")
        table = as_wide(counts := count_in_rows(codes, (x_count, y_count)))
        usable = xp.sum(counts, axis=(1, 2)) >= least[0]
    else:
        table = as_wide(counts := xp.stack([count_in_rows((v,), (count,)) for v in codes], axis=1))
        sizes = xp.sum(counts, axis=2)
        usable = (sizes[:, 0] >= least[0]) & (sizes[:, 1] >= least[1])
    across, down = xp.sum(table, axis=2, keepdims=True), xp.sum(table, axis=1, keepdims=True)
    df = xp.sum(xp.sign(down), axis=2, keepdims=True) - 1
    if kind == "goodness_of_fit":
        expected = table[:, 1:, :] * across[:, :1, :] / across[:, 1:, :]
        excess = xp.abs(table[:, :1, :] - expected)
    else:
        df = df * (xp.sum(xp.sign(across), axis=1, keepdims=True) - 1)
        expected = across * down / xp.sum(across, axis=1, keepdims=True)
        excess = xp.abs(table - expected) - 0.5 * xp.astype(df == 1, df.dtype)
    statistic = xp.sum(xp.where(excess > 0, excess * excess / expected, 0.0), axis=(1, 2))
    statistic, df = (xp.where(usable, v, nan) for v in (statistic, df[:, 0, 0]))
    return ResultWithDf(statistic, chi2_tail(statistic, xp.maximum(df, 1.0)), df)


def _used(codes: Array, count: int) -> int:
    return count if count <= FEW_CATEGORIES else room_for(namespace(codes).max(codes) + 1, count)
