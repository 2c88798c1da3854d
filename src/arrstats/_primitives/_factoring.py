"""Products of a table's rows with a matrix, and the steps of non-negative factorisations."""

from math import inf

from array_api_compat import device

from arrstats._core._arrays import as_wide
from arrstats._core._dispatch import primitive
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._linalg import matrix_product
from arrstats._primitives._loops import map_range, scan, take_rows


def table_times(table: Array, matrix: Array, origin: Array | None = None) -> Array:
    """The wide ``(table - origin) @ matrix``."""
    xp = namespace(matrix)
    index = xp.arange(table.shape[0], dtype=xp.int32, device=device(matrix))
    return row_products(
        (table, index, xp.zeros_like(matrix[:, 0]) if origin is None else origin, matrix)
    )


@primitive
def row_products(arrays: Arrays) -> Array:
    """``(x[index] - origin) @ matrix``, of these four."""
    x, index, origin, matrix = arrays

    def of_rows(places: Array) -> Array:
        return matrix_product((as_wide(take_rows(x, take_rows(index, places))) - origin, matrix))

    return map_range(arrays, of_rows, index.shape[0], x.shape[1], 64)


@primitive
def ratio_products(arrays: Arrays) -> Array:
    """``(x / (left @ right.T)) @ right``, of these three. A ratio to 0 counts as 0."""
    x, left, right = arrays
    xp = namespace(left)

    def of_rows(places: Array) -> Array:
        fits = matrix_product((take_rows(left, places), right.T))
        return matrix_product(
            (as_wide(take_rows(x, places)) / xp.where(fits > 0, fits, inf), right)
        )

    return map_range(arrays, of_rows, x.shape[0], x.shape[1], 64)


@primitive
def descend_coordinates(arrays: Arrays, sweeps: int) -> Array:
    """From ``(codes, products, gram)``: lower each row's ``z @ gram @ z / 2 - z @ products``.

    Each coordinate in turn takes its best value that is not negative (Cichocki and Phan 2009).
    """
    codes, products, gram = arrays
    xp, place = namespace(codes), namespace(codes).arange(codes.shape[1], device=device(codes))

    def improve(state: Arrays, j: int) -> tuple[Arrays, None]:
        slope = products[:, j] - matrix_product((state[0], gram[:, j][:, None]))[:, 0]
        best = xp.clip(state[0][:, j] + slope / xp.where(gram[j, j] > 0, gram[j, j], inf), 0, None)
        return (xp.where(place == j, best[:, None], state[0]),), None

    return scan((codes,), improve, list(range(codes.shape[1])) * sweeps)[0][0]
