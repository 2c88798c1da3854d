"""Every form of the bandwidth H, reduced to what weights need."""

from math import inf
from typing import Any, NamedTuple

import numpy as np
from array_api_compat import device

from arrstats._core._arrays import as_floating, as_parameter, as_wide, require, widest_float
from arrstats._core._checks import check_choice
from arrstats._core._libraries import namespace
from arrstats._core._types import Array
from arrstats._primitives._formulas._guards import ratio, root
from arrstats._primitives._linalg import whitener, without_offset

RULES = {
    "scott": lambda n, d: float(n ** (-1 / (d + 4))),
    "silverman": lambda n, d: float((n * (d + 2) / 4) ** (-1 / (d + 4))),
}


class Bandwidth(NamedTuple):
    whitening: Array
    """A triangular ``(d, d)`` factor of ``inv(H)``, or the ``(..., 1, d)`` diagonal of one."""
    is_diagonal: bool


def fit_bandwidth(bandwidth: Any, x: Array) -> Bandwidth:
    """The bandwidth for finite samples `x`, shaped ``(..., n, d)``."""
    xp, (n, d) = namespace(x), x.shape[-2:]
    if isinstance(bandwidth, str):
        check_choice(bandwidth, "bandwidth", RULES)
        return Bandwidth(_inverse_deviations(x) / RULES[bandwidth](n, d), True)
    if type(bandwidth) in (int, float) and 0 < bandwidth < inf:  # needs no check on the device
        return Bandwidth(
            xp.full((1, d), bandwidth**-0.5, dtype=widest_float(x), device=device(x)), True
        )
    shape = np.shape(as_floating(bandwidth, "bandwidth"))
    if shape not in ((), (d,), (d, d)):
        forms = f"a rule, a number, {d} numbers or a {d} x {d} matrix"
        raise ValueError(f"bandwidth must be {forms}, got shape {shape}.")
    h = as_parameter(bandwidth, "bandwidth", shape, x)
    if len(shape) == 2:
        return Bandwidth(whitener(h, "bandwidth must be symmetric and positive definite"), False)
    h = xp.broadcast_to(h, (1, d))
    h = require((h > 0) & (h < inf), h, "bandwidth must be finite and greater than 0")
    return Bandwidth(1 / xp.sqrt(h), True)


def _inverse_deviations(x: Array) -> Array:
    """One over each column's standard deviation, or 0 for a constant column."""
    xp = namespace(x)
    x = without_offset(as_wide(x))
    extent = xp.max(xp.abs(x), axis=-2, keepdims=True)
    x = x / xp.where(extent > 0, extent, 1.0)  # so that squares cannot overflow
    deviation = extent * root(
        xp, xp.var(x, axis=-2, correction=min(x.shape[-2] - 1, 1), keepdims=True)
    )
    return xp.where(deviation == 0, 0.0, ratio(xp, 1.0, deviation))
