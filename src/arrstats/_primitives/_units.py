"""Units for devices without float64, where the powers of ordinary data would overflow."""

from math import inf

import numpy as np
from array_api_compat import device

from arrstats._core._libraries import namespace
from arrstats._core._types import Array

LEAST_UNIT, _GREATEST_UNIT = -120, 120  # as powers of two that float32 can hold and invert
_POWERS = np.ldexp(1.0, np.arange(LEAST_UNIT, _GREATEST_UNIT + 1))


def unit_of(x: Array) -> Array:
    """A power of two near each magnitude, so that scaling by it is exact. Least if not finite."""
    xp = namespace(x)
    powers = xp.asarray(_POWERS, dtype=x.dtype, device=device(x))
    magnitude = xp.where(xp.abs(x) < inf, xp.abs(x), 0.0)
    index = xp.astype(
        xp.clip(xp.log2(magnitude), LEAST_UNIT, _GREATEST_UNIT) - LEAST_UNIT, xp.int32
    )
    return xp.reshape(xp.take(powers, xp.reshape(index, (-1,))), x.shape)
