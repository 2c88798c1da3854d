"""Both sketches' bounds, against sorting."""

import copy
import functools
import pickle
from pathlib import Path

import jax
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import arrstats
from arrstats.sketch import DdSketch, KllSketch

QS = np.linspace(0, 1, 201)
KINDS = {
    "noise": lambda rng, n: rng.normal(size=n),
    "sorted": lambda rng, n: np.arange(n, dtype=float),
    "falling": lambda rng, n: 1e9 / np.arange(1, n + 1),
    "heavy": lambda rng, n: rng.standard_cauchy(n) ** 3,
    "repeated": lambda rng, n: rng.poisson(2, n) - 1.0,
    "periodic": lambda rng, n: np.arange(n) % 1024.0,
}
each_sketch = pytest.mark.parametrize("kind", [KllSketch, DdSketch])
streams = given(
    name=st.sampled_from(list(KINDS)),
    n=st.sampled_from([1, 1023, 1024, 5000, 70_001, 600_000]),
    parts=st.sampled_from([1, 7, 300]),
    seed=st.integers(0, 99),
)


def fed(sketch, *chunks):
    for chunk in chunks:
        sketch.update_many(chunk)
    return sketch


def merged(make, x, parts, as_tree):
    sketches = [fed(make(), part) for part in np.array_split(x, parts)]
    while len(sketches) > 1:
        first = sketches.pop(0 if as_tree else -1)
        first.merge(sketches.pop(0))
        sketches.append(first)
    assert (sketches[0].count, sketches[0].min, sketches[0].max) == (len(x), x.min(), x.max())
    return sketches[0]


def rank_error(sketch, x):
    ordered, found, wanted = np.sort(x), sketch.quantiles(QS), np.floor(QS * (len(x) - 1))
    below, up_to = (np.searchsorted(ordered, found, side) for side in ("left", "right"))
    return np.maximum(below - wanted, wanted - up_to + 1).max() / len(x)


@settings(max_examples=80)
@streams
def test_ranks_are_within_the_bound(name, n, parts, seed):
    x, k = KINDS[name](np.random.default_rng(seed), n), [200, 30, 1000][seed % 3]
    sketch = merged(functools.partial(KllSketch, k, seed), x, parts, seed % 2)
    assert rank_error(sketch, x) < 2 / k
    assert abs(sketch.rank(x[0]) - np.sum(x <= x[0])) < 2 / k * n
    assert (sketch.rank(-np.inf), sketch.rank(np.inf)) == (0, n)
    assert len(sketch._values) < 3 * k + 150


@settings(max_examples=60)
@streams
def test_values_are_within_the_bound(name, n, parts, seed):
    x, alpha = KINDS[name](np.random.default_rng(seed), n), [0.01, 0.3, 1e-4][seed % 3]
    sketch = merged(functools.partial(DdSketch, alpha, 10**6), x, parts, seed % 2)
    assert_allclose(
        sketch.quantiles(QS), np.quantile(x, QS, method="lower"), rtol=alpha * (1 + 1e-9)
    )


def test_folding_keeps_the_bins_far_from_zero():
    x = np.random.default_rng(0).lognormal(0, 5, 20_480) * np.tile([1, -1], 10_240)
    sketch, far = fed(DdSketch(max_bins=400), x), [0.001, 0.01, 0.99, 0.999]
    assert sketch.count == len(x) and len(sketch._keys) == 800
    assert_allclose(sketch.quantiles(far), np.quantile(x, far, method="lower"), rtol=0.01)


@each_sketch
def test_hard_inputs(kind):
    assert fed(kind(), np.repeat([5.0, 4, 0, 50], [6000, 3000, 980, 20])).quantile(
        0.5
    ) == pytest.approx(5, rel=0.01)
    (median,) = {fed(kind(), np.arange(20_000.0) * 7919 % 20_000).quantile(0.5) for _ in range(10)}
    assert median == pytest.approx(9999.5, rel=0.01)
    ends = [-np.inf, -1.7e308, -1e-300, 0, 1e-300, 1.7e308, np.inf]
    assert_allclose(
        fed(kind(), np.repeat(ends, 900)).quantiles((np.arange(7) + 0.5) / 7), ends, rtol=0.01
    )


@each_sketch
def test_chunks_queries_and_threads_change_nothing(kind):
    x = np.random.default_rng(0).normal(size=300_000)
    x[::13] = np.nan
    pieces = fed(kind(), *np.array_split(x[:9000], 77))
    assert pieces.quantile(0.5) == fed(kind(), x[:9000]).quantile(0.5)
    for value in x[9000:12_000]:
        pieces.update(value)
    with arrstats.config(threads=1):
        fed(pieces, x[12_000:100_000], [], x[100_000:])
    assert_array_equal(pieces.quantiles(QS), fed(kind(), x).quantiles(QS))


@each_sketch
def test_every_route(xp, kind):
    x = xp.rounded(np.random.default_rng(0).lognormal(size=9000))
    x[5] = np.nan
    found = fed(kind(), xp.asarray(x)).quantiles(qs := xp.asarray([0, 0.25, 0.5, 1]))
    assert type(found) is type(qs)
    assert_allclose(xp.on_host(found), fed(kind(), x).quantiles([0, 0.25, 0.5, 1]), rtol=1e-6)


@each_sketch
def test_values_as_users_hold_them(kind):
    x = np.random.default_rng(0).integers(-99, 99, 3000)
    gappy = pd.Series([*x, None], dtype="Int64")
    for form in (
        x.tolist(),
        x.astype("f2"),
        x.astype(">i2"),
        x.reshape(3, -1),
        np.repeat(x, 2)[::2],
        gappy,
    ):
        assert_array_equal(fed(kind(), form).quantiles(QS), fed(kind(), x * 1.0).quantiles(QS))
    assert_array_equal(
        fed(kind(), x[:1000]).quantiles(QS), np.quantile(x[:1000], QS, method="lower")
    )


@each_sketch
def test_nothing_and_itself(kind):
    sketch = fed(kind(), [np.nan])
    sketch.merge(kind())
    assert sketch.count == 0 and np.isnan([sketch.min, sketch.max, sketch.quantile(0.5)]).all()
    fed(sketch, np.arange(1800))
    twin = copy.copy(sketch)
    sketch.merge(sketch)
    assert (sketch.count, twin.count) == (3600, 1800)
    assert sketch.quantile(0.5) == pytest.approx(900, rel=0.02)


@each_sketch
def test_a_saved_sketch_goes_on_as_if_unbroken(kind, tmp_path):
    x = np.random.default_rng(0).normal(size=90_000)
    sketch = fed(kind(), x[:30_000])
    sketch.save(tmp_path / "sketch")
    for loaded in kind.load(tmp_path / "sketch"), pickle.loads(pickle.dumps(sketch)):
        assert_array_equal(fed(loaded, x[30_000:]).quantiles(QS), fed(kind(), x).quantiles(QS))
    arrays = dict(np.load(tmp_path / "sketch"))
    np.savez(
        tmp_path / "broken.npz",
        **{name: a[1:] if name in ("values", "keys") else a for name, a in arrays.items()},
    )
    with pytest.raises(ValueError, match="is not a valid"):
        kind.load(tmp_path / "broken.npz")


@each_sketch
def test_format_1(kind):
    sketch = kind.load(Path(__file__).parent / f"format_1_{kind.__name__}.npz")
    assert fed(sketch, np.arange(2100, 4001)).count == 4001
    assert_allclose(sketch.quantiles([0, 0.25, 0.75, 1]), [0, 1000, 3000, 4000], rtol=0.02)


@each_sketch
def test_bad_calls_leave_the_sketch_as_it_was(kind):
    sketch, other = fed(kind(), [1, 2, 3]), KllSketch(50) if kind is KllSketch else DdSketch(0.1)
    for error, message, call in (
        (ValueError, "q must be from 0 to 1", lambda: sketch.quantile(1.5)),
        (ValueError, "qs must be from 0 to 1, got nan", lambda: sketch.quantiles([0.5, np.nan])),
        (TypeError, "real numbers", lambda: sketch.update_many(["a"])),
        (TypeError, "one real number", lambda: sketch.update("4")),
        (TypeError, "use update_many", lambda: sketch.update(np.ones(3))),
        (TypeError, "cannot be traced", lambda: jax.jit(sketch.update_many)(np.ones(3))),
        (TypeError, "other must be a", lambda: sketch.merge([4])),
        (ValueError, "must have one (k|alpha), got", lambda: sketch.merge(other)),
        (ValueError, "(k|alpha) must", lambda: kind(1)),
    ):
        with pytest.raises(error, match=message):
            call()
    assert (sketch.count, sketch.quantile(0.5)) == (3, 2)
