"""Stationary covariances that fit second moments ``(..., p, p)`` of windows of a signal."""

import math
from typing import Any

import numpy as np
from array_api_compat import device

from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._linalg import matrix_product
from arrstats._primitives._loops import scan

_SWEEPS = 3  # over the reflection coefficients


def lag_sums(moments: Array) -> Array:
    """``(..., p + 1, p)``: at ``[t, lag]``, the sum of the first t entries of that diagonal."""
    xp, (*batch, p, _) = namespace(moments), moments.shape
    flat = xp.concat(
        [xp.reshape(moments, (*batch, p * p)), xp.zeros_like(moments[..., 0])], axis=-1
    )
    place = xp.arange(p, device=device(moments))
    skewed = xp.reshape(flat, (*batch, p, p + 1))[..., :p]
    return xp.cumulative_sum(
        xp.where(place + place[:, None] < p, skewed, 0.0), axis=-2, include_initial=True
    )


def toeplitz_of(moments: Array) -> Array:
    """From the biased autocovariance, which keeps it positive definite."""
    p = moments.shape[-1]
    return _at(lag_sums(moments)[..., -1, :] / p, abs(np.subtract.outer(range(p), range(p))))


def autoregressive(moments: Array, windows: Array, most: int, exact: bool) -> Array:
    """Of the order up to `most` that BIC picks: by Yule and Walker, or `exact` likelihood."""
    xp, p, sums = namespace(moments), moments.shape[-1], lag_sums(moments)
    q = min(most, p // 2)
    reflections, errors = _levinson(sums[..., -1, : q + 1] / p)
    place, values = xp.arange(q + 1, device=device(sums)), xp.clip(windows * p, 2, None)[..., None]
    order = xp.argmin(
        values * xp.log(errors) + xp.astype(place, sums.dtype) * xp.log(values),
        axis=-1,
        keepdims=True,
    )
    reflections = xp.where(place <= order, reflections, 0.0)
    variance = xp.take_along_axis(errors, order, axis=-1)[..., None]
    if exact:
        i, j = np.indices((q + 1, q + 1))
        flat = xp.reshape(sums, (*sums.shape[:-2], -1))
        form = _at(flat, (p - np.maximum(i, j)) * p + abs(i - j)) - _at(
            flat, np.minimum(i, j) * p + abs(i - j)
        )
        reflections = _ascended(reflections, form, place <= order, p)
    taps = _taps(reflections)
    if exact:
        variance = _product(taps, form, taps)[..., None, None] / p
    # The precision, by Gohberg and Semencul's formula.
    taps, lags = (
        xp.concat([taps, xp.zeros_like(taps[..., :1])], axis=-1),
        np.subtract.outer(range(p), range(p)),
    )
    a, b = (_at(taps, np.where((lags >= 0) & (v <= q), v, q + 1)) for v in (lags, p - lags))
    return variance * xp.linalg.inv(matrix_product((a, a.mT)) - matrix_product((b, b.mT)))


def _levinson(autocovariance: Array) -> Arrays:
    """By order, from 0: the reflection coefficient and the variance of the prediction error."""
    xp, length = namespace(autocovariance), autocovariance.shape[-1]
    place = xp.arange(length, device=device(autocovariance))

    def extend(state: Arrays, order: Any) -> tuple[Arrays, None]:
        taps, reflections, errors = state
        mirrored = _mirrored(taps, order)
        reflection = -xp.vecdot(mirrored, autocovariance)[..., None] / errors[..., -1:]
        return (
            taps + reflection * mirrored,
            xp.where(place == order, reflection, reflections),
            xp.where(place >= order, errors * (1 - reflection**2), errors),
        ), None

    zeros = xp.zeros_like(autocovariance)
    start = xp.where(place == 0, 1.0, zeros), zeros, zeros + autocovariance[..., :1]
    return tuple(scan(start, extend, list(range(1, length)))[0][1:])


def _taps(reflections: Array) -> Array:
    """The filter that gives the prediction errors."""
    xp, length = namespace(reflections), reflections.shape[-1]

    def extend(state: Arrays, order: Any) -> tuple[Arrays, None]:
        return (state[0] + reflections[..., order][..., None] * _mirrored(state[0], order),), None

    start = xp.where(
        xp.arange(length, device=device(reflections)) == 0, 1.0, xp.zeros_like(reflections)
    )
    return scan((start,), extend, list(range(1, length)))[0][0]


def _ascended(reflections: Array, form: Array, free: Array, p: int) -> Array:
    """Maximise ``sum(order * log(1 - reflection ** 2)) - p * log(taps @ form @ taps)`` in turns.

    The taps are linear in one coefficient, so its best value is the middle root of a cubic.
    """
    xp, length = namespace(form), reflections.shape[-1]
    place = xp.arange(length, device=device(form))

    def improve(state: Arrays, order: Any) -> tuple[Arrays, None]:
        u, v = xp.unstack(
            _taps(xp.stack([xp.where(place == order, end, state[0]) for end in (0.0, 1.0)]))
        )
        s0, s1, s2 = _product(u, form, u), _product(u, form, v - u), _product(v - u, form, v - u)
        b, c, d = (
            term / ((order - p) * s2)
            for term in ((2 * order - p) * s1, p * s2 + order * s0, p * s1)
        )
        radius = xp.sqrt(b * b / 9 - c / 3)
        angle = xp.acos(xp.clip((b * c / 6 - b**3 / 27 - d / 2) / radius**3, -1, 1))
        root = (2 * radius * xp.cos((angle - math.tau) / 3) - b / 3)[..., None]
        return (xp.where((place == order) & free & (xp.abs(root) < 1), root, state[0]),), None

    return scan((reflections,), improve, list(range(1, length)) * _SWEEPS)[0][0]


def _mirrored(taps: Array, order: Any) -> Array:
    """Taps of a lower order, reversed within this one."""
    xp, length = namespace(taps), taps.shape[-1]
    return xp.take(taps, (order - xp.arange(length, device=device(taps))) % length, axis=-1)


def _product(left: Array, form: Array, right: Array) -> Array:
    xp = namespace(form)
    return xp.vecdot(left, xp.vecdot(form, right[..., None, :]))


def _at(values: Array, index: Array) -> Array:
    """``values[..., index]``, for a matrix of indices from the host."""
    xp = namespace(values)
    found = xp.take(values, xp.asarray(index.ravel(), device=device(values)), axis=-1)
    return xp.reshape(found, (*values.shape[:-1], *index.shape))
