"""The search back in time for a window whose mean differs."""

from math import nan

from arrstats._core._arrays import index_dtype
from arrstats._core._dispatch import primitive
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._formulas._student import differs
from arrstats._primitives._loops import delayed, scan, take_rows
from arrstats._primitives._sample_moments import Moments, in_common_unit


@primitive
def first_difference(arrays: Arrays, lags: range) -> Array:
    """The least lag at which a window `differs`, or NaN.

    The arrays are the four `Moments` of the windows, with a series in each row, and the critical
    value for each total count of two windows, which must not rise.
    """
    *fields, critical = arrays
    xp, now = namespace(critical), Moments(*fields)

    def try_lag(state: Arrays, lag: int) -> tuple[Arrays, None]:
        then = Moments(*(delayed((field,), lag, nan) for field in now))
        (x, y), _ = in_common_unit([now, then])
        count = x.count + y.count
        limit = take_rows(critical, xp.astype(xp.where(count > 0, count, 0.0), index_dtype(count)))
        return (xp.where(differs(xp, x, y, limit), xp.zeros_like(count) + lag, state[0]),), None

    return scan((xp.full_like(now.count, nan),), try_lag, list(reversed(lags)))[0][0]
