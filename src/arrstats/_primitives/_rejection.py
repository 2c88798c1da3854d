"""When the scores rule each of several means out."""

from arrstats._core._dispatch import primitive
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._formulas._bets import (
    excess_gain,
)
from arrstats._primitives._loops import map_range
from arrstats._primitives._sorting import places_in


@primitive
def rejection_times(arrays: Arrays, cap: float, threshold: float) -> Array:
    """For matrices ``(scores, stakes, means)``, the int32 count of scores before a mean falls.

    A mean falls once a bet on each score's excess over it has a log wealth of `threshold`.
    """
    (scores, stakes, means), xp = arrays, namespace(arrays[0])
    n, flat = scores.shape[1], xp.reshape(means, (-1,))

    def of_block(index: Array) -> Array:
        z, stake = (xp.take(v, index // means.shape[1], axis=0) for v in (scores, stakes))
        gains = xp.log1p(excess_gain(xp, z, stake, xp.take(flat, index)[:, None], cap))
        fallen = xp.cumulative_sum(gains, axis=1) >= threshold
        return xp.min(xp.where(fallen, places_in(z), n), axis=1)

    return xp.reshape(
        xp.astype(map_range(arrays, of_block, flat.shape[0], n), xp.int32), means.shape
    )
