"""A shuffle of rows that depends on their values, and not on their order."""

from math import inf

from array_api_compat import device

from arrstats._core._arrays import as_wide
from arrstats._core._dispatch import primitive
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._formulas._hashing import hash_of_value, key_of, mixed
from arrstats._primitives._loops import map_range


@primitive
def hash_order(tables: Arrays, seed: int) -> Array:
    """The int32 order of the rows of one or two tables, side by side. `seed` has 31 bits."""
    xp, n = namespace(tables[0]), tables[0].shape[0]
    p = sum(table.shape[1] for table in tables)
    keys = key_of(xp.asarray, xp.arange(p, dtype=xp.uint32, device=device(tables[0])), seed)

    def of_rows(index: Array) -> Array:
        rows = xp.concat([as_wide(xp.take(table, index, axis=0)) for table in tables], axis=1)
        high, low = _halves(rows)
        hashes = hash_of_value(xp.asarray, high, low, keys)
        return mixed(xp.asarray, xp.sum(hashes, axis=1, dtype=xp.uint32))

    return xp.astype(xp.argsort(map_range(tables, of_rows, n, p), stable=True), xp.int32)


def _halves(x: Array) -> Arrays:
    """The bits of normal float64 values, which the array API cannot view. Zeros for 0 and NaN."""
    xp = namespace(x)
    ordinary = (xp.abs(x) > 0) & (xp.abs(x) < inf)
    size = xp.where(ordinary, xp.abs(x), 1.0)
    exponent = xp.floor(xp.log2(size))
    size = size / 2.0**exponent
    step = xp.astype(size >= 2, x.dtype) - xp.astype(size < 1, x.dtype)  # the logarithm rounds
    digits = (size * xp.where(step == 0, 1.0, 1.25 - 0.75 * step) - 1) * 2**20
    top = xp.floor(digits)
    fields = exponent + step + 1023, top, (digits - top) * 2.0**32, xp.astype(x < 0, x.dtype)
    biased, top, low, sign = (xp.astype(xp.where(ordinary, f, 0.0), xp.uint32) for f in fields)
    return sign << 31 | biased << 20 | top, low
