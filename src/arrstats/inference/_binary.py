"""Tests of paired outcomes that are 0 or 1."""

from math import nan, prod

from arrstats._core._arrays import as_floating, widest_float
from arrstats._core._checks import check_flag
from arrstats._core._libraries import is_traced, namespace
from arrstats._core._results import Result
from arrstats._core._support import supports
from arrstats._core._types import ArrayLike, Arrays
from arrstats._primitives._categories import over_labels
from arrstats._primitives._events import check_events, count_events, count_table, over_events
from arrstats._primitives._formulas._events import is_other
from arrstats._primitives._linalg import as_columns
from arrstats._primitives._pvalues import at_most_one, chi2_pvalue
from arrstats._primitives._samples import (
    Counts,
    as_result,
    check_nan_policy,
    check_rows,
)
from arrstats._primitives._special import f_tail


@supports(kernel=count_events, grad=False)
def mcnemar(
    x: ArrayLike,
    y: ArrayLike,
    *,
    truth: ArrayLike | None = None,
    exact: bool = False,
    correction: bool = True,
    axis: int = 0,
    nan_policy: str = "propagate",
) -> Result:
    """McNemar's test that the two kinds of discordant pair are equally likely.

    As many of one kind as of the other gives a p-value of 1, as in R.

    Parameters
    ----------
    x, y : array_like
        Paired outcomes, as 0 and 1.
    truth : array_like, optional
        Makes `x` and `y` predictions of these labels, of any kind, whose errors are compared.
    exact : bool, default: False
        Use the binomial test. The statistic is then the smaller count.
    correction : bool, default: True
        Correct the chi-squared statistic for continuity. The exact test has none to turn off.
    axis, nan_policy
        See `arrstats.inference`.

    Examples
    --------
    >>> print(*inference.mcnemar([1, 1, 1, 1, 1, 0], [0, 0, 0, 0, 0, 0], exact=True))
    0.0 0.0625
    """
    check_flag(exact, "exact")
    check_flag(correction, "correction")
    options = bool(exact), bool(correction)
    if truth is not None:
        named = {"x": x, "y": y, "truth": truth}
        return over_labels(_of_predictions, named, axis, nan_policy, None, *options, paired=True)
    named = {"x": x, "y": y}
    return over_events(_mcnemar, named, axis, nan_policy, *options)


@supports(kernel=None, grad=False)
def cochran_q(x: ArrayLike, *, nan_policy: str = "propagate") -> Result:
    """Cochran's test that several treatments succeed equally often on the same subjects.

    Equal totals give a statistic of 0 and a p-value of 1.

    Parameters
    ----------
    x : array_like
        0 and 1, shaped ``(subjects, treatments, ...)``. Further axes are a batch.
    nan_policy : {"propagate", "omit", "raise"}, default: "propagate"
        "omit" leaves out each subject with a gap.

    Examples
    --------
    >>> print(inference.cochran_q([[1, 1, 0], [1, 0, 0], [1, 1, 0], [1, 0, 1]]).statistic)
    3.5
    """
    x = as_floating(x)
    if x.ndim < 2 or x.shape[1] < 2:
        raise ValueError(
            f"x must have a column for each of 2 or more treatments, got shape {x.shape}."
        )
    check_rows(x, 1)
    check_nan_policy(nan_policy, {"x": x})
    xp, k, dtype = namespace(x), x.shape[1], widest_float(x)
    check_events(x, "x")
    ones, zeros = x == 1, x == 0
    # With the subjects last, no sum runs along a short stretch of memory.
    flat, shape = (x.shape[0], prod(x.shape[1:])), (*x.shape[1:], x.shape[0])
    ones, valid = (xp.reshape(as_columns(xp.reshape(v, flat)), shape) for v in (ones, ones | zeros))
    complete = xp.all(valid, axis=0)
    totals, successes = (xp.count_nonzero(ones & complete, axis=a) for a in (-1, 0))
    totals = xp.astype(totals - totals[:1, ...], dtype)
    excess = xp.sum((totals - xp.mean(totals, axis=0)) ** 2, axis=0)
    mixed = xp.sum(xp.astype(successes * (k - successes), dtype), axis=-1)
    usable = (xp.any if nan_policy == "omit" else xp.all)(complete, axis=-1)
    if is_traced(x):
        usable = usable & ~xp.any(is_other(x), axis=(0, 1))
    q = xp.where(usable, k * (k - 1) * excess / xp.maximum(mixed, 1.0), nan)
    return Result(*(as_result(v, x.dtype) for v in (q, chi2_pvalue(q, k - 1))))


def _of_predictions(codes: Arrays, count: int, least: Counts, *options: bool) -> Result:
    x, y, truth = (v[..., None] for v in codes)
    xp, valid = namespace(x), (x >= 0) & (y >= 0) & (truth >= 0)
    right = tuple(xp.where(valid, xp.astype(v == truth, xp.float32), nan) for v in (x, y))
    return _mcnemar(right, least, *options)


def _mcnemar(samples: Arrays, least: Counts, exact: bool, correction: bool) -> Result:
    xp, (_, b, c, _) = namespace(samples[0]), count_table(samples, least[0])
    if exact:  # a binomial tail is one of F
        fewer, more = xp.minimum(b, c), xp.maximum(xp.maximum(b, c), 1.0)
        return Result(fewer, at_most_one(2 * f_tail(more / (fewer + 1), 2 * fewer + 2, 2 * more)))
    statistic = xp.maximum(xp.abs(b - c) - float(correction), 0.0) ** 2 / xp.maximum(b + c, 1.0)
    return Result(statistic, chi2_pvalue(statistic, 1))
