"""The exact distribution of the two-sample Kolmogorov-Smirnov statistic."""

from math import nan

from array_api_compat import device

from arrstats._core._dispatch import primitive
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._formulas._lattice import reaches, walk
from arrstats._primitives._loops import delayed, scan


@primitive
def lattice_tail(vectors: Arrays, most_x: int, most_y: int, two_sided: bool) -> Array:
    """For ``(bound, nx, ny)``, the chance that the `lead` of x reaches the bound. NaN if that is.

    The chances of first reaching it are added up, so nothing cancels.
    """
    xp = namespace(vectors[0])
    bound, nx, ny = (v[:, None] for v in vectors)
    i = xp.arange(most_x + 1, dtype=bound.dtype, device=device(bound))

    def advance(state: Arrays, d: float) -> tuple[Arrays, None]:
        chances, tail = state
        chances = walk(chances, delayed((chances,), 1, 0.0), i, d, (nx, ny))
        chances = xp.where(d <= nx + ny, chances, 0.0)
        reached = reaches(xp, i, d, (nx, ny), bound, two_sided)
        tail = tail + xp.sum(xp.where(reached, chances, 0.0), axis=1)
        return (xp.where(reached, 0.0, chances), tail), None

    start = xp.astype(i == xp.zeros_like(bound), bound.dtype), xp.zeros_like(vectors[0])
    (_, tail), _ = scan(start, advance, list(map(float, range(1, most_x + most_y + 1))))
    return xp.where(
        vectors[0] > 0, xp.minimum(tail, 1.0), xp.where(vectors[0] == 0, vectors[0] + 1, nan)
    )
