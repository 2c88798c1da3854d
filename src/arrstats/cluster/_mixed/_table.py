"""A table of mixed columns, as three blocks on the host."""

import itertools
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse

from arrstats._core._checks import as_integer
from arrstats._core._labels import as_host_labels
from arrstats._core._types import Array, ArrayLike
from arrstats.cluster._input import as_matrix, from_anywhere, unit_rows, usable_rows


class Layout(NamedTuple):
    numeric: list[int]
    categorical: list[int]
    directional: list[int]
    categories: list[list[Any]]
    """The sorted values of each categorical column."""


class Blocks(NamedTuple):
    """Rows, or prototypes."""

    numbers: Array
    codes: Array
    """Places among the categories, or -1 for a value that is not one."""
    directions: Array
    """Of length 1 or 0."""

    def take(self, places: Array | slice) -> "Blocks":
        return Blocks(*(block[places] for block in self))


def as_mixed_table(x: ArrayLike) -> Any:
    """A frame, or a NumPy matrix of any dtype."""
    table = X = from_anywhere(x, "X")
    if not hasattr(X, "columns") and not isinstance(X, np.ndarray) and not issparse(X):
        table = np.asarray(X, dtype=object)
    if issparse(table) or len(table.shape) != 2 or 0 in table.shape:
        return as_matrix(X)  # for its errors
    return np.asarray(table) if isinstance(table, np.matrix) else table


def layout_of(table: Any, categorical: Any, directional: Any) -> Layout:
    p, directional = table.shape[1], _places(table, directional, "directional")
    if categorical is None:
        categorical = [j for j in range(p) if j not in directional and _names(_column(table, j))]
    else:
        categorical = _places(table, categorical, "categorical")
    if len({*categorical, *directional}) < len(categorical) + len(directional):
        raise ValueError(
            f"A column may be listed once, got categorical={categorical} and "
            f"directional={directional}."
        )
    if len(directional) == 1:
        raise ValueError(
            "directional needs two columns or more. For an angle, pass its cosine and sine."
        )
    numeric, categories = sorted(set(range(p)) - {*categorical, *directional}), []
    for j in categorical:
        values, missing = as_host_labels(_column(table, j), "X")
        found = set(values[~missing].tolist())
        categories.append(sorted(found, key=lambda value: (isinstance(value, str), value)))
    return Layout(numeric, categorical, directional, categories)


def blocks_of(table: Any, layout: Layout, nan_policy: str) -> tuple[Blocks, Array | None]:
    """Also the mask of the complete rows, if any has a gap. Those hold zeros for numbers."""
    n, reals = table.shape[0], layout.numeric + layout.directional
    x, codes = np.zeros((n, len(reals) + 1)), np.empty((n, len(layout.categorical)), np.int32, "F")
    for place, j in enumerate(reals):
        x[:, place] = _as_numbers(_column(table, j), j)
    for place, (j, known) in enumerate(zip(layout.categorical, layout.categories, strict=True)):
        values, missing = as_host_labels(_column(table, j), "X")
        lookup = dict(zip(known, itertools.count()))
        codes[:, place] = np.fromiter(
            map(lookup.get, values.tolist(), itertools.repeat(-1)), np.int32, n
        )
        x[missing, -1] = np.nan
    if (usable := usable_rows(x, nan_policy)) is not None:
        x[~usable] = 0
    numbers, directions, _ = (a.copy() for a in np.split(x, [len(layout.numeric), -1], axis=1))
    return Blocks(numbers, codes, unit_rows(directions) if directions.size else directions), usable


def _column(table: Any, j: int) -> Any:
    if isinstance(table, np.ndarray):
        return table[:, j]
    return table.iloc[:, j] if hasattr(table, "iloc") else table[table.columns[j]]


def _names(column: Any) -> bool:
    """Whether its values name things: text, truth values or a frame's categories."""
    if str(column.dtype).lower().startswith(("categor", "enum")):
        return True
    values = np.asarray(column)
    if values.dtype == object:
        return any(issubclass(kind, str | bool | np.bool_) for kind in set(map(type, values)))
    return values.dtype.kind in "bUST"


def _as_numbers(column: Any, j: int) -> Array:
    values, missing = as_host_labels(column, "X")
    if values.dtype.kind in "cmM":
        raise ValueError(
            f"Complex data not supported, nor dates: column {j} has dtype {values.dtype}."
        )
    numbers = np.full(len(values), np.nan)
    try:
        numbers[~missing] = values[~missing].astype(float)
    except ValueError as error:
        raise ValueError(
            f"Column {j} must hold numbers, or be listed in categorical: {error}"
        ) from error
    return numbers


def _places(table: Any, columns: Any, name: str) -> list[int]:
    """From places, or from the names of a frame's columns."""
    names, places = list(getattr(table, "columns", ())), []
    for column in np.atleast_1d(np.asarray(columns, dtype=object)).tolist():
        if isinstance(column, str) and column in names:
            places.append(names.index(column))
        elif isinstance(column, str) or as_integer(column, name, 0) >= table.shape[1]:
            raise ValueError(
                f"{name} lists {column!r}, which is none of the {table.shape[1]} columns."
            )
        else:
            places.append(int(column))
    return places
