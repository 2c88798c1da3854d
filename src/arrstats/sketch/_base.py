"""What the sketches share. Values go in by whole blocks, so their chunking changes nothing."""

import array
import copy
import os
from math import inf, nan
from typing import Any, ClassVar, Self

import numpy as np
from array_api_compat import device

from arrstats._core._arrays import as_floating, require, widest_float
from arrstats._core._checks import as_real
from arrstats._core._libraries import is_traced, namespace
from arrstats._core._saving import load_state, save_state
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._host import to_host

BLOCK = 1024  # values
_INBOX = 64 * BLOCK  # small updates gather, since each reduction has a cost
_DOUBLE = np.dtype(float)


class Sketch:
    """A subclass keeps weighted items, and never changes an array of them in place."""

    _SETTINGS: ClassVar[tuple[str, ...]]
    _ALIKE: ClassVar[tuple[str, ...]]
    """The settings that must agree in a merge."""

    def __init__(self) -> None:
        self._inbox = array.array("d")
        self._waiting = np.zeros(0)  # less than a block
        self._count, self._min, self._max = 0, inf, -inf  # of all but the waiting values

    def update(self, x: float) -> None:
        """Add one value. NaN is skipped."""
        try:
            self._inbox.append(x)
        except (TypeError, ValueError):
            raise TypeError(
                f"x must be one real number, got {x!r}. For several, use update_many."
            ) from None
        if len(self._inbox) >= _INBOX:
            self._settle()

    def update_many(self, data: ArrayLike) -> None:
        """Add all values of an array. Gaps are skipped. Whole blocks are reduced on its device."""
        x = (
            data
            if type(data) is np.ndarray and data.dtype is _DOUBLE
            else as_floating(data, "data")
        )
        if type(x) is np.ndarray and x.size < _INBOX:
            self._inbox.frombytes(x.astype(_DOUBLE, copy=False).tobytes())
            if len(self._inbox) >= _INBOX:
                self._settle()
        elif is_traced(x):
            raise TypeError("update_many changes the sketch, so it cannot be traced.")
        else:
            self._settle()
            self._add(namespace(x).reshape(x, (-1,)))

    def merge(self, other: Self) -> None:
        """Add the values of another sketch, which does not change."""
        if type(other) is not type(self):
            raise TypeError(f"other must be a {type(self).__name__}, got a {type(other).__name__}.")
        for name in self._ALIKE:
            if (ours := getattr(self, name)) != (theirs := getattr(other, name)):
                raise ValueError(f"Merged sketches must have one {name}, got {ours} and {theirs}.")
        self._settle()
        other._settle()
        other = copy.copy(other)  # it may be this one
        self._join(other)
        self._note(other._count, other._min, other._max)
        self._add(other._waiting)

    @property
    def count(self) -> int:
        self._settle()
        return self._count + len(self._waiting)

    @property
    def min(self) -> float:
        return float(self._waiting.min(initial=self._min)) if self.count else nan

    @property
    def max(self) -> float:
        return float(self._waiting.max(initial=self._max)) if self.count else nan

    def quantile(self, q: float) -> float:
        """An estimate of NumPy's ``method="lower"``: exact at 0 and 1, and NaN without values."""
        return float(self.quantiles(as_real(q, "q", 0, 1)))

    def quantiles(self, qs: ArrayLike) -> Array:
        """`quantile` for each, in the shape and array type of `qs`."""
        given = as_floating(qs, "qs")
        q = np.asarray(to_host(given), float)
        require((q >= 0) & (q <= 1), q, "qs must be from 0 to 1")
        found = np.full(q.shape, nan)
        if self.count:
            (values, ranks), low, high = self._ranked(), self.min, self.max
            found = np.clip(
                values[np.searchsorted(ranks, np.floor(q * (self.count - 1)), "right")], low, high
            )
            found = np.where(q == 0, low, np.where(q == 1, high, found))
        return namespace(given).asarray(found, dtype=widest_float(given), device=device(given))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the sketch to one ``.npz`` file, under exactly this name."""
        self._settle()
        facts = {"settings": {name: getattr(self, name) for name in self._SETTINGS}}
        arrays = {"waiting": self._waiting, "ends": np.array([self._min, self._max])}
        save_state(path, type(self).__name__, facts, arrays | self._saved())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        facts, arrays = load_state(path, cls.__name__)
        try:
            sketch = cls(**facts["settings"])
            sketch._restore(arrays)
            sketch._note(int(sketch._items()[1].sum()), *map(float, arrays["ends"]))
            sketch.update_many(arrays["waiting"])
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"{os.fspath(path)} is not a valid {cls.__name__}: {error}") from error
        return sketch

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__ = self.__dict__.copy()
        twin._inbox = twin._inbox[:]
        return twin

    def __getstate__(self) -> dict[str, Any]:
        self._settle()
        return self.__dict__

    def _settle(self) -> None:
        if self._inbox:
            after = copy.copy(self)
            values, after._inbox = np.frombuffer(after._inbox), array.array("d")
            after._add(values)
            self.__dict__.update(after.__dict__)

    def _add(self, x: Array) -> None:
        """Of a vector, when the inbox is empty."""
        xp = namespace(x)
        if xp.any(gaps := xp.isnan(x)):
            x = x[~gaps]
        n, room = x.shape[0], BLOCK - len(self._waiting)
        if n < room:
            self._waiting = np.concat([self._waiting, to_host(x)])
            return
        whole, after = room + (n - room) // BLOCK * BLOCK, copy.copy(self)
        if xp is np and n <= 2 * _INBOX:  # a copy costs less than a second reduction
            room = whole
        first = np.concat([self._waiting, to_host(x[:room])])
        for values in (first, x[room:whole]) if whole > room else (first,):
            xp = namespace(values)
            after._absorb(xp.reshape(values, (-1, BLOCK)))
            after._note(values.shape[0], float(xp.min(values)), float(xp.max(values)))
        after._waiting = np.array(to_host(x[whole:]), float) if whole < n else np.zeros(0)
        self.__dict__.update(after.__dict__)  # in one step, so that a failure changes nothing

    def _note(self, count: int, low: float, high: float) -> None:
        self._count, self._min, self._max = (
            self._count + count,
            min(self._min, low),
            max(self._max, high),
        )

    def _ranked(self) -> Arrays:
        """Ascending values, and the weight up to and including each."""
        self._settle()
        values, weights = self._items()
        values, weights = (
            np.r_[values, self._waiting],
            np.r_[weights, np.ones(len(self._waiting), np.int64)],
        )
        order = np.argsort(values)
        return values[order], np.cumsum(weights[order])

    def _absorb(self, blocks: Array) -> None:
        raise NotImplementedError

    def _join(self, other: Self) -> None:
        raise NotImplementedError

    def _items(self) -> Arrays:
        """Values and their whole weights, which stand for all but the waiting values."""
        raise NotImplementedError

    def _saved(self) -> dict[str, Array]:
        raise NotImplementedError

    def _restore(self, arrays: dict[str, Array]) -> None:
        raise NotImplementedError
