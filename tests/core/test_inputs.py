"""Data as users hold it gives the same result as a clean array."""

from decimal import Decimal

import jax.numpy as jnp
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from arrstats import sliding

WHOLE = [3, 1, 4, 1, 5, 9, 2, 6]
GAPPY = [3, 1, None, 1, 5, 9, 2, 6]


def read_only(values):
    array = np.array(values, float)
    array.flags.writeable = False
    return array


def unaligned(values):
    return np.frombuffer(b"\0" + np.array(values, float).tobytes(), offset=1)


@pytest.mark.parametrize(
    "hold",
    [
        list,
        tuple,
        pd.Series,
        pl.Series,
        read_only,
        unaligned,
        lambda v: np.array(v, np.uint8),
        lambda v: np.array(v, ">f8"),
        lambda v: np.array(v[::-1], float)[::-1],
        lambda v: np.repeat(np.array(v, float), 3)[::3],
        lambda v: [Decimal(x) for x in v],
    ],
)
def test_containers(hold):
    result = sliding.mean(hold(WHOLE), 3)
    assert type(result) is np.ndarray
    assert_array_equal(result, sliding.mean(np.array(WHOLE, float), 3), strict=True)


@pytest.mark.parametrize(
    "x",
    [
        GAPPY,
        pd.Series(GAPPY, dtype="Int64"),
        pd.Series(GAPPY, dtype="Float64"),
        pd.Series([3, 1, pd.NA, 1, 5, 9, 2, 6], dtype=object),
        pl.Series(GAPPY),
        np.ma.masked_equal(WHOLE, 4),
    ],
)
def test_missing_entries_are_gaps(x):
    assert_array_equal(
        sliding.sum(x, 3, min_count=2), sliding.sum(np.array(GAPPY, float), 3, min_count=2)
    )


@pytest.mark.parametrize("frame", [lambda d: pd.DataFrame(d).convert_dtypes(), pl.DataFrame])
def test_frames(frame):
    columns = {"a": WHOLE, "b": GAPPY, "c": [v > 2 for v in WHOLE]}
    clean = np.array(list(columns.values()), float).T
    assert_array_equal(sliding.max(frame(columns), 2), sliding.max(clean, 2))


@pytest.mark.parametrize(
    ("x", "dtype"),
    [
        (np.ones(4, np.float16), np.float32),
        (np.ones(4, ">f4"), np.float32),
        (np.ones(4, jnp.bfloat16), np.float32),
        (np.ones(4, bool), np.float64),
    ],
)
@pytest.mark.parametrize("in_jax", [False, True])
def test_result_dtypes(x, dtype, in_jax):
    result = sliding.sum(jnp.asarray(x.astype(x.dtype.newbyteorder("="))) if in_jax else x, 2)
    assert (result.dtype, result[-1]) == (np.float32 if in_jax else dtype, 2)


def test_mixed_precisions_give_the_wider():
    assert sliding.pearson(np.float32(WHOLE), np.float64(WHOLE), 3).dtype == np.float64


@pytest.mark.parametrize(
    "labels",
    [
        ["a", "a", "b", None, "b", "c", "a", "c"],
        ["a", "a", "b", np.nan, "b", "c", "a", "c"],
        pd.Series(["a", "a", "b", None, "b", "c", "a", "c"], dtype="category"),
        pl.Series(["a", "a", "b", None, "b", "c", "a", "c"]),
        [-5, -5, 1e9, np.nan, 1e9, 0.5, -5, 0.5],
    ],
)
def test_labels_of_any_kind(labels):
    codes = [0, 0, 1, np.nan, 1, 2, 0, 2]
    desired = sliding.eta_squared(WHOLE, codes, 5, min_count=3, n_clusters=3)
    assert sliding.eta_squared(WHOLE, labels, 5, min_count=3) == pytest.approx(desired, nan_ok=True)


@pytest.mark.parametrize(
    ("x", "error", "message"),
    [
        (["1", "2"], TypeError, "x must hold real numbers, got dtype <U1"),
        (pd.DataFrame({"a": [1.0], "b": ["text"]}), TypeError, "real numbers, got a str"),
        (np.ones(3, complex), TypeError, "real numbers, got dtype complex128"),
        (np.arange(3).astype("M8[s]"), TypeError, "real numbers, got dtype datetime64"),
        ([[1, 2], [3]], ValueError, "x must be rectangular"),
        (3.0, ValueError, "at least one dimension, got a scalar"),
    ],
)
def test_other_data_is_refused(x, error, message):
    with pytest.raises(error, match=message):
        sliding.mean(x, 1)


def test_array_libraries_do_not_mix():
    with pytest.raises(TypeError, match="one array library, got numpy and jax"):
        sliding.pearson(np.ones(3), jnp.ones(3), 2)
