"""Add rows, or other leaves, to the leaves that they were sent to."""

from math import inf

from array_api_compat import device

from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._formulas._guards import root
from arrstats._primitives._formulas._metrics import share
from arrstats._primitives._groups import reduce_groups
from arrstats._primitives._loops import needed, take_rows
from arrstats._primitives._pooling import PRODUCTS, SQUARES, pooled
from arrstats._primitives._routing import Rows
from arrstats.cluster._sketching import sketched
from arrstats.cluster._summary import Summary, as_rows, diagonals, scaled, taken


def add_rows(s: Summary, rows: Rows, codes: Array) -> Summary:
    """Deviations are taken from a leaf's old mean, which for a new leaf is one of its rows."""
    xp = namespace(codes)
    gained, sums, squares = pooled(
        rows, codes, s.offsets, PRODUCTS if s.scatter.ndim == 3 else SQUARES
    )
    weights, remainders = _exact_sum(s.weights, gained, s.remainders)
    shifts = sums / xp.where(weights > 0, weights, 1.0)[:, None]
    if s.scatter.ndim == 3:
        scatter = s.scatter + (squares - sums[:, :, None] * shifts[:, None, :])
        scatter = 0.5 * (scatter + scatter.mT)
    else:
        added = squares - sums * shifts
        scatter = xp.clip(
            s.scatter + (added if s.scatter.ndim == 2 else xp.sum(added, axis=1)), 0, inf
        )
    offsets, factors = s.offsets + shifts, s.factors
    if factors is not None:

        def deviations(places: Array) -> Array:
            some, own = rows.take(places), take_rows(codes, places)
            return xp.sqrt(some.weights)[..., None] * (
                some.values() - take_rows(offsets, xp.clip(own, 0, None))
            )

        moved = (xp.sqrt(s.weights)[:, None] * shifts)[:, None, :]
        factors = sketched(factors, xp.where(rows.weights > 0, codes, -1), deviations, moved)
    return s._replace(
        weights=weights, remainders=remainders, offsets=offsets, scatter=scatter, factors=factors
    )


def move_leaves(s: Summary, targets: Array) -> Summary:
    """Merge each leaf whose target is not negative into that, which must stay and be no lighter."""
    xp, count = namespace(targets), targets.shape[0]
    places = needed(targets >= 0)
    movers, codes = taken(s, places), xp.take(targets, places)
    stayers = scaled(s, xp.astype(targets < 0, s.weights.dtype))
    merged = add_rows(stayers, as_rows(movers), codes)
    # Sums of multiples of 4,096, and of the rest, are exact for whole weights in float32 too.
    coarse = xp.floor(movers.weights / 4096) * 4096
    weights, remainders = stayers.weights, stayers.remainders
    for terms in coarse, movers.weights - coarse, movers.remainders:
        weights, remainders = _exact_sum(
            weights, reduce_groups((terms, codes), count, "add"), remainders
        )
    factors = merged.factors
    if movers.factors is not None:
        _, height, p = movers.factors.shape
        flat = xp.reshape(movers.factors, (-1, p))
        factors = sketched(
            factors, xp.repeat(codes, height), lambda places: take_rows(flat, places)
        )
    scatter = merged.scatter + reduce_groups((movers.scatter, codes), count, "add")
    return merged._replace(weights=weights, remainders=remainders, scatter=scatter, factors=factors)


def _exact_sum(a: Array, b: Array, remainder: Array) -> Arrays:
    """The sum of all three, as a rounded value and what that lacks."""
    total = a + b
    part = total - a
    remainder = remainder + ((a - (total - part)) + (b - part))
    rounded = total + remainder
    return rounded, remainder - (rounded - total)


def clipped(s: Summary, rows: Rows, codes: Array, huber_k: float | None) -> Rows:
    """Pull rows to within `huber_k` deviations of their leaf's mean, once it weighs 5 or more."""
    if huber_k is None:
        return rows
    xp = namespace(codes)
    reach = huber_k * root(xp, share(xp, diagonals(s), s.weights[:, None]))
    reach = take_rows(xp.where((reach > 0) & (s.weights[:, None] >= 5), reach, inf), codes)
    means = take_rows(s.offsets, codes)
    index = xp.arange(codes.shape[0], dtype=xp.int32, device=device(codes))
    return Rows(
        xp.clip(rows.values(), means - reach, means + reach),
        index,
        rows.weights,
        xp.zeros_like(rows.origin),
    )
