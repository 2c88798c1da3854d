"""Many experiments at once."""

from math import nan
from typing import NamedTuple

import numpy as np
from array_api_compat import device

from arrstats._core._arrays import (
    as_floating_pair,
    as_wide,
    check_broadcast,
    check_same_library,
    index_dtype,
    is_foreign_array,
)
from arrstats._core._checks import as_axis, as_probability, check_flag
from arrstats._core._libraries import namespace
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._loops import staged
from arrstats._primitives._pvalues import at_most_one
from arrstats._primitives._samples import along_rows, as_result, from_rows
from arrstats._primitives._sorting import places_in, running_extreme
from arrstats._primitives._special import constant
from arrstats._primitives._wealth import log_wealth
from arrstats.sequential._bets import Bet, choose_bet, on_grid
from arrstats.sequential._outcomes import (
    Decision,
    Hypothesis,
    check_hypothesis,
    oriented,
    shares_of_alpha,
)
from arrstats.sequential._scores import as_levels, bad_pairs, spoilt_from


class SequentialResult(NamedTuple):
    decision: Array
    """The integer of a `Decision`."""
    time: Array
    """The pairs used until the decision, or without one in all."""
    log_e_value: Array
    p_value: Array
    """With `log_e_value`, after each pair: shaped like the scores, and not cut at the decision."""


@supports(kernel=log_wealth, grad=False)
def sequential_test(
    x: ArrayLike,
    y: ArrayLike,
    *,
    alternative: Hypothesis = Hypothesis.P0LessThanP1,
    alpha: float = 0.05,
    bet: str = "mixture",
    c: ArrayLike | None = None,
    mirrored: bool = False,
    inference_mode: str = "comparison",
    where: ArrayLike | None = None,
    axis: int = 0,
) -> SequentialResult:
    """`ContinuousNsmTest` on whole streams, for each of a batch.

    Under a trace, a score that is NaN or out of range makes its experiment's paths NaN from there
    on, and ends its chance of a decision.

    Parameters
    ----------
    x, y : array_like
        Paired scores from 0 to 1, of one shape.
    mirrored : bool, default: False
        Run both directions, and give the larger of their e-values. With equal means, the default
        `inference_mode` then names some winner up to ``2 * alpha`` of the time.
    where : array_like, optional
        A mask that broadcasts to the scores. The other pairs are skipped, and may hold anything.
    axis : int, default: 0
        The axis of time.
    alternative, alpha, bet, c, inference_mode
        See `arrstats.sequential`.

    Examples
    --------
    >>> result = sequential.sequential_test([0.2] * 30, [0.9] * 30)
    >>> print(sequential.Decision(result.decision), result.time)
    Decision.AcceptAlternative 8
    """
    check_hypothesis(alternative)
    check_flag(mirrored, "mirrored")
    shares, alpha = shares_of_alpha(inference_mode), as_probability(alpha, "alpha")
    if shares > 1 and not mirrored:
        raise ValueError(f"inference_mode={inference_mode!r} needs mirrored=True.")
    chosen = choose_bet(bet, on_grid(None if c is None else as_levels(c)))
    x, y = as_floating_pair(x, y)
    if chosen.levels and x.dtype == namespace(x).float32:
        chosen = chosen.in_float32()
    axis, used = as_axis(axis, x.ndim), True if where is None else _as_mask(where, x)
    bad = bad_pairs((x, y), "xy", used)
    x, y = oriented(alternative, x, y)
    masks = [mask for mask in (used, bad) if mask is not True and mask is not None]
    options = where is not None, bad is not None, axis, chosen, alpha, shares if mirrored else 0
    return SequentialResult(*staged((x, y, *masks), _test, *options))


def _as_mask(where: ArrayLike, x: Array) -> Array:
    xp = namespace(x)
    if is_foreign_array(where, "where"):
        check_same_library(x, where, "where")
    else:
        where = xp.asarray(np.asarray(where), device=device(x))
    if where.dtype != xp.bool:
        raise TypeError(f"where must hold True and False, got dtype {where.dtype}.")
    if check_broadcast("", x=x.shape, where=where.shape) != x.shape:
        raise ValueError(f"where must broadcast to shape {x.shape}, got shape {where.shape}.")
    return xp.broadcast_to(where, x.shape)


def _test(
    arrays: Arrays, masked: bool, unchecked: bool, axis: int, bet: Bet, alpha: float, shares: int
) -> Arrays:
    """`shares` is 0 for one direction."""
    like, xp = arrays[0], namespace(arrays[0])
    batch, n = like.shape[:axis] + like.shape[axis + 1 :], like.shape[axis]
    if like.size == 0:
        times = xp.zeros(batch, dtype=index_dtype(like), device=device(like))
        return times + Decision.FailToDecide.value, times, xp.zeros_like(like), xp.ones_like(like)
    x, y, *masks = (along_rows(v, axis) for v in arrays)
    x, y = as_wide(x), as_wide(y)
    if masked or unchecked:
        kept = masks[0] & ~masks[-1] if masked and unchecked else masks[0] if masked else ~masks[0]
        x, y = xp.where(kept, x, nan), xp.where(kept, y, nan)
    paths = [_path(bet, *pair) for pair in [(x, y), (y, x)][: 1 + bool(shares)]]
    log_e = xp.maximum(*paths) if shares else paths[0]
    p = at_most_one(max(shares, 1) * xp.exp(-xp.maximum(running_extreme((log_e,), "maximum"), 0.0)))
    if unchecked:
        log_e, p = (xp.where(spoilt_from(masks[-1]), nan, v) for v in (log_e, p))
    crossed = p <= alpha
    place, found = (
        xp.argmax(xp.astype(crossed, xp.int8), axis=1, keepdims=True),
        xp.any(crossed, axis=1),
    )
    stated = (
        xp.take_along_axis(paths[0], place, axis=1) == xp.take_along_axis(log_e, place, axis=1)
    )[:, 0]
    decision = xp.where(found, xp.astype(stated, place.dtype), Decision.FailToDecide.value)
    time = xp.where(found, place[:, 0] + 1, n)
    if masked:
        time = xp.count_nonzero(masks[0] & (places_in(p) < time[:, None]), axis=1)
    scalars = (as_result(xp.reshape(v, batch), v.dtype) for v in (decision, time))
    return *scalars, from_rows(log_e, like, axis), from_rows(p, like, axis)


def _path(bet: Bet, x: Array, y: Array) -> Array:
    xp, start = namespace(x), constant(bet.start(), x)
    tables = (
        constant(t, x) if t.dtype == float else xp.asarray(t, device=device(x))
        for t in bet.tables()
    )
    return log_wealth(
        (x, y, xp.broadcast_to(start, (x.shape[0], start.shape[1])), *tables), bet.rule
    )[0]
