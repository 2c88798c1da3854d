"""The density ``exp(-rate * s) * s ** (a - 1) * (1 - s) ** (b - 1)`` on 0 to 1.

Its integral is Kummer's function, or for a = b a Bessel function. Those underflow in many
dimensions, and not every array library has them, so it is summed in logarithms, about its mode.
"""

import numpy as np

from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._loops import repeat_until
from arrstats._primitives._mixtures import posterior
from arrstats._primitives._special import constant

_NODES, _STEP = np.linspace(-5.5, 5.5, 181, retstep=True)
_STRETCHED, _LOG_STEPS = np.sinh(_NODES), np.log(_STEP * np.cosh(_NODES))
_FAR = 80.0  # an exponent that counts for nothing; beyond it underflow would be slow
_NEWTON_STEPS, _SETTLED = 12, 1e-5  # each squares the error


def tilted_beta(a: Array | float, b: Array | float, rate: Array) -> Arrays:
    """The logarithm of the integral, the mean, and the variance over the squared mean."""
    xp = namespace(rate)
    a, b, rate = ((v + xp.zeros_like(rate))[..., None] for v in (a, b, rate))
    width = xp.hypot(rate - a + b, 2 * xp.sqrt(a * b))
    mode = 2 * a / (rate + a + b + width)  # in the logit of s, on which the nodes lie
    scale = 1 / xp.sqrt(mode * (1 - mode) * width)
    logits = xp.log(mode / (1 - mode)) + scale * constant(_STRETCHED, rate)
    softening = xp.log1p(xp.exp(-xp.clip(xp.abs(logits), None, _FAR)))
    below, above = (xp.clip(v, None, 0) - softening for v in (logits, -logits))
    s = xp.exp(xp.clip(below, -_FAR, None))
    logs = a * below + b * above - rate * s + constant(_LOG_STEPS, rate)
    shares, integral = posterior(
        xp.maximum(logs, xp.max(logs, axis=-1, keepdims=True) - _FAR), axis=-1
    )
    mean = xp.vecdot(shares, s)
    variation = xp.vecdot(shares * (s / mean[..., None] - 1), s / mean[..., None] - 1)
    return (integral + xp.log(scale))[..., 0], mean, variation


def rate_for(a: float, b: float, mean: Array) -> Array:
    """The likeliest rate that is not negative. Its mean's inverse is nearly linear in it."""
    xp = namespace(mean)
    mean = xp.clip(mean, None, a / (a + b))

    def step(state: Arrays) -> tuple[Arrays, Array]:
        _, found, variation = tilted_beta(a, b, state[0])
        rate = xp.clip(state[0] + (1 / mean - 1 / found) / variation, 0, None)
        return (rate,), ~xp.any(xp.abs(found / mean - 1) > _SETTLED)

    return repeat_until((xp.clip(a / mean - b / (1 - mean), 0, None),), step, _NEWTON_STEPS)[0]
