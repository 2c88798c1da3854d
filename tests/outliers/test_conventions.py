"""What all scores share."""

import jax
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from arrstats import outliers
from tests.outliers.test_scores import planted

each_score = pytest.mark.parametrize(
    "score", [outliers.lof, outliers.isolation_forest, outliers.elliptic_envelope, outliers.hbos]
)


@each_score
@pytest.mark.parametrize("traced", [False, True])
def test_groups_gaps_and_noise(score, traced):
    x, groups = (
        planted(2000, 2),
        np.random.default_rng(0).choice([-1, 0, 1, 3], 2000, p=[0.01, 0.8, 0.15, 0.04]),
    )
    x[::97, 1] = np.nan
    desired = np.full(2000, np.nan)
    for group in 0, 1, 3:
        rows = (groups == group) & ~np.isnan(x[:, 1])
        desired[rows] = score(x[rows])
    desired[(groups == -1) & ~np.isnan(x[:, 1])] = np.nanmax(desired)
    with jax.enable_x64():
        call = jax.jit(lambda x, groups: score(x, groups=groups, n_clusters=4))
        assert_allclose(call(x, groups) if traced else score(x, groups=groups), desired, rtol=1e-9)


@each_score
def test_normalize(score):
    x, groups = planted(90, 2), ["a", "b"] * 44 + [None, None]
    raw, scaled = score(x, groups=groups), score(x, groups=groups, normalize=True)
    for rows in slice(0, 88, 2), slice(1, 88, 2):
        assert_allclose(scaled[rows], (raw[rows] - raw[rows].min()) / np.ptp(raw[rows]))
    assert scaled[-1] == 1


def test_normalize_of_equal_scores():
    assert not outliers.hbos(np.ones(4), normalize=True).any()


@each_score
def test_origin_unit_and_container_do_not_matter(score):
    x = np.round(planted(120, 3) * 1000)
    desired = score(x)
    for form in (
        (x + 2**40) * 2.0**-200,
        pd.DataFrame(x.astype(int)),
        x.tolist(),
        np.asfortranarray(x),
    ):
        assert_allclose(score(form), desired, rtol=1e-9)
    assert score(x.astype(np.float32)).dtype == np.float32
    assert score(x[:0]).shape == (0,)
    assert np.isnan(score(x * np.nan)).all()


@each_score
@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        ([1, 2, np.inf], {}, "must not be infinite"),
        ([1, 2, 3], {"groups": [0, 1]}, "one label for each of the 3 rows, got 2"),
        ([1, 2, 3], {"n_clusters": 2}, "n_clusters counts groups"),
        ([1, 2, 3], {"normalize": "yes"}, "normalize must be True or False"),
        (np.ones((2, 2, 2)), {}, "shape \\(rows, features\\)"),
        (np.ones((2, 0)), {}, "at least one feature"),
    ],
)
def test_shared_refusals(score, x, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        score(x, **options)


@pytest.mark.parametrize(
    ("score", "options", "message"),
    [
        (outliers.lof, {"k": 0}, "k must be at least 1"),
        (outliers.lof, {"metric": "l2"}, "metric must be one of"),
        (outliers.isolation_forest, {"n_trees": 10**9}, "n_trees times max_samples"),
        (outliers.isolation_forest, {"seed": -1}, "seed must be at least 0"),
        (outliers.elliptic_envelope, {"support_fraction": 0.3}, "from 0.5 to 1"),
        (outliers.hbos, {"bins": "many"}, "bins must be one of"),
        (outliers.hbos, {"bins": 10**30}, "bins must be at most"),
        (outliers.mad_rule, {"scale": 0}, "scale must be greater than 0"),
    ],
)
def test_own_refusals(score, options, message):
    with pytest.raises(ValueError, match=message):
        score([1, 2, 3], **options)
