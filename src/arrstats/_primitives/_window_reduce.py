"""Window statistics that follow from a mergeable summary."""

from collections.abc import Iterator
from functools import partial
from math import inf
from typing import Any

from arrstats._core._arrays import as_wide
from arrstats._core._dispatch import primitive
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays, Namespace
from arrstats._primitives._formulas import Values
from arrstats._primitives._formulas._summary import Reduction, Summary
from arrstats._primitives._loops import delayed, scan
from arrstats._primitives._units import LEAST_UNIT, unit_of
from arrstats._primitives._windows import finished


@primitive
def window_reduce(
    series: Arrays, window: int, min_count: int, reduction: Reduction, parameters: Values
) -> Array:
    """A reduction of each window, in O(n log window): two windows make one of twice the size."""
    xp, summary = namespace(series[0]), reduction.summary
    samples = tuple(as_wide(x) for x in series)
    # Without float64, powers of ordinary data overflow. So each summary has its own units.
    narrow = samples[0].dtype == xp.float32 and summary.degrees
    units = _units(xp, samples) if narrow else ()
    empty = tuple(xp.full_like(samples[0], field) for field in summary.empty)
    single = summary.push(xp, empty, _in_units(samples, units)) + units
    fields = len(empty)

    def grow(current: Values, item: tuple[Any, Any]) -> tuple[Values, None]:
        size, doubles = item
        if isinstance(doubles, bool):
            earlier = current if doubles else single
        else:
            earlier = tuple(map(partial(xp.where, doubles), current, single))
        return _join(xp, summary, current, earlier, size), None

    grown, _ = scan(single, grow, list(_growth(window)))
    state, units = grown[:fields], grown[fields:]
    result = reduction.finish(xp, state, _in_units(samples, units), parameters)
    for _ in range(reduction.degree if narrow else 0):
        result = result * units[0]
    return finished(result, series, window, min_count)


def _growth(window: int) -> Iterator[tuple[int, bool]]:
    """Sizes on the way from 1 to `window`, and whether each is doubled or else gains a sample."""
    if window > 1:
        previous = window - 1 if window % 2 else window // 2
        yield from _growth(previous)
        yield previous, window % 2 == 0


def _join(xp: Namespace, summary: Summary, recent: Values, earlier: Values, steps: Any) -> Values:
    """Merge each summary with the one that ends `steps` samples earlier. Units follow fields."""
    fields = len(summary.empty)
    a, a_units = recent[:fields], recent[fields:]
    b = tuple(delayed((f,), steps, e) for f, e in zip(earlier, summary.empty, strict=False))
    b_units = tuple(delayed((unit,), steps, 2.0**LEAST_UNIT) for unit in earlier[fields:])
    units = tuple(map(xp.maximum, a_units, b_units))
    for degrees, unit, a_unit, b_unit in zip(summary.degrees, units, a_units, b_units):  # noqa: B905
        a, b = _rescale(a, degrees, a_unit / unit), _rescale(b, degrees, b_unit / unit)
    return summary.settle(xp, summary.merge(xp, a, b)) + units


def _units(xp: Namespace, samples: Values) -> Values:
    usable = (xp.abs(samples[0]) < inf) & (xp.abs(samples[-1]) < inf)
    return tuple(unit_of(xp.where(usable, x, 0.0)) for x in samples)


def _in_units(samples: Values, units: Values) -> Values:
    return (
        tuple(x * (1 / unit) for x, unit in zip(samples, units, strict=True)) if units else samples
    )


def _rescale(state: Values, degrees: tuple[int, ...], factor: Array) -> Values:
    return tuple(f * factor**k if k else f for f, k in zip(state, degrees, strict=True))
