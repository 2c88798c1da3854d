"""Chow's test for a break in a regression."""

from math import nan, prod

import numpy as np
from array_api_compat import device

from arrstats._core._arrays import as_floating_together, as_table, as_wide
from arrstats._core._checks import as_integer
from arrstats._core._libraries import namespace
from arrstats._core._results import Result
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._linalg import matrix_product
from arrstats._primitives._loops import staged
from arrstats._primitives._samples import as_result, check_nan_policy, check_rows
from arrstats._primitives._special import f_tail


@supports(kernel=None)
def chow(x: ArrayLike, y: ArrayLike, split: int, *, nan_policy: str = "propagate") -> Result:
    """The F test that one linear model holds before and after a given row.

    Degrees of freedom count the coefficients that the rows determine, so collinear regressors do no
    harm. A model that fits exactly gives NaN.

    Parameters
    ----------
    x : array_like
        ``(n, p)`` regressors, or `n` values of one. An intercept is added.
    y : array_like
        ``(n, ...)`` responses. Further axes are a batch.
    split : int
        The first row of the second part. Each part needs ``p + 1`` rows, and one of them more.
    nan_policy : {"propagate", "omit", "raise"}, default: "propagate"
        "omit" leaves out each row with a gap.

    Examples
    --------
    >>> print(inference.chow(range(8), [0, 1.1, 1.9, 3, 3, 2.1, 0.9, 0], 4).pvalue < 0.001)
    True
    """
    x, y = as_floating_together(x=x, y=y)
    x, split = as_table(x), as_integer(split, "split", 0)
    n, q = x.shape[0], x.shape[1] + 1
    if y.shape[:1] != (n,):
        raise ValueError(f"y must have a value for each of the {n} rows of x, got shape {y.shape}.")
    check_rows(x, 2 * q + 1)
    if not q <= split <= n - q:
        raise ValueError(
            f"split must be from {q} to {n - q}, to fit {q} coefficients, got {split}."
        )
    check_nan_policy(nan_policy, {"x": x, "y": y})
    return Result(*staged((x, y), _test, split, nan_policy == "omit"))


@np.errstate(all="ignore")
def _test(arrays: Arrays, split: int, omit: bool) -> Result:
    x, y = arrays
    xp, n = namespace(x), x.shape[0]
    design, responses = as_wide(x.T)[None, ...], as_wide(xp.reshape(y, (n, prod(y.shape[1:]))).T)
    # Responses with their own gaps need their own decompositions.
    responses = responses[:, None, :] if omit else responses[None, ...]
    kept = xp.all(xp.isfinite(design), axis=1, keepdims=True)
    usable = xp.all(kept | xp.any(xp.isnan(design), axis=1) if omit else kept)
    if omit:
        kept = kept & (responses == responses)
    places = xp.arange(n, device=device(x))
    parts = xp.stack([places >= 0, places < split, places >= split])[:, None, None, :]
    residuals, ranks, floor = _residuals(design, responses, kept & parts)
    whole, apart, floor = residuals[0, ...], residuals[1, ...] + residuals[2, ...], floor[0, ...]
    rank, ranks = ranks[0, ...], ranks[1, ...] + ranks[2, ...]
    # The gain is the distance between the two fits, which spares it a cancellation.
    gain, rest = (xp.sum(v * v, axis=2) for v in (whole - apart, apart))
    gain, rest = xp.where(gain + rest < floor, 0.0, gain), xp.where(rest < floor, 0.0, rest)
    above, below = ranks - rank, xp.sum(xp.astype(kept, rest.dtype), axis=2) - ranks
    f = xp.where(usable & (above > 0) & (below > 0), (gain / above) / (rest / below), nan)
    return Result(
        *(as_result(xp.reshape(v, y.shape[1:]), y.dtype) for v in (f, f_tail(f, above, below)))
    )


def _residuals(design: Array, responses: Array, kept: Array) -> Arrays:
    """Along the last axis: residuals, the model's rank, and the squares that rounding explains."""
    xp, rounding = namespace(design), 16 * namespace(design).finfo(design.dtype).eps
    count = xp.sum(xp.astype(kept, design.dtype), axis=-1, keepdims=True)

    def centred(rows: Array) -> Array:
        for _ in range(2):  # the second time takes out the first one's error
            rows = xp.where(kept, rows, 0.0)
            rows = rows - xp.sum(rows, axis=-1, keepdims=True) / xp.maximum(count, 1.0)
        return xp.where(kept, rows, 0.0)

    design, responses = centred(design), centred(responses)
    sizes = xp.max(xp.abs(design), axis=-1, keepdims=True)
    basis, strengths, _ = xp.linalg.svd(
        (design / xp.where(sizes > 0, sizes, 1.0)).mT, full_matrices=False
    )
    real = xp.astype(strengths > 16 * rounding * strengths[..., :1], design.dtype)
    fit = matrix_product((matrix_product((responses, basis)) * real[..., None, :], basis.mT))
    rank = xp.sum(real, axis=-1, keepdims=True) + xp.sign(count[..., 0])
    return responses - fit, rank, rounding**2 * xp.sum(responses * responses, axis=-1)
