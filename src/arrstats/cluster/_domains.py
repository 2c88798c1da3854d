"""Where the rows of a head, a projection or a divergence must lie."""

from collections.abc import Callable
from typing import NamedTuple

from arrstats._core._arrays import as_wide
from arrstats._core._libraries import is_traced, namespace
from arrstats._core._types import Array
from arrstats._primitives._loops import map_range, take_rows
from arrstats._primitives._sparse import any_in_row
from arrstats.cluster._geometry import lorentz_squares


class Domain(NamedTuple):
    rule: str
    """It follows "needs"."""
    holds: Callable[[Array], Array]
    """Whether each row of a table lies there."""


def within(
    domain: Domain, user: str, x: Array, usable: Array | None, omit: bool = False
) -> Array | None:
    """The usable rows. One outside is an error, but with `omit` or under a trace it is left out."""
    xp, inside = namespace(x), domain.holds(x)
    outside = ~inside if usable is None else usable & ~inside
    if not is_traced(outside) and not xp.any(outside):
        return usable
    if omit or is_traced(outside):
        return inside if usable is None else usable & inside
    raise ValueError(
        f"{user} needs {domain.rule}. Row {int(xp.nonzero(outside)[0][0])} is the first that fails."
    )


def every_value(rule: str, test: Callable[[Array], Array]) -> Domain:
    return Domain(rule, lambda x: ~any_in_row(x, lambda values: ~test(values)))


def _on_hyperboloid(x: Array) -> Array:
    xp = namespace(x)

    def holds(places: Array) -> Array:
        some = as_wide(take_rows(x, places))
        return (some[:, 0] > 0) & (xp.abs(lorentz_squares(some) - 1) <= 1e-3 * some[:, 0] ** 2)

    return map_range((x,), holds, *x.shape)


DIRECTIONS = Domain(
    "a direction in each row, which a row of zeros lacks; nan_policy='omit' leaves those out",
    lambda x: any_in_row(x, lambda values: values != 0),
)
HYPERBOLOID = Domain(
    "rows on the hyperboloid, with x[0] = sqrt(1 + sum(x[1:] ** 2))", _on_hyperboloid
)
NOT_NEGATIVE = every_value("values that are not negative", lambda values: values >= 0)
