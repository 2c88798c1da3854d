"""What all statistics of whole samples share: values on every route, axes, gaps and errors."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from arrstats import association, divergence, inference
from tests.samples import CASES

each_case = pytest.mark.parametrize("case", CASES, ids=str)


@each_case
@pytest.mark.parametrize("n", [4, 7, 40, 330])
def test_equal_to_the_oracle(case, n):
    if case.function is divergence.circular_wasserstein:
        n = min(n, 90)  # the oracle is quadratic
    samples = case.data(n, 6, gaps=0.1)
    for options in [{"alternative": a} for a in ("less", "greater") if case.sided] + [{}]:
        desired = case.expected(samples, "omit", **options)
        actual = case(*samples, nan_policy="omit", **options)
        assert_allclose(actual, desired, rtol=case.rtol, atol=1e-12)
        gaps = np.isnan(np.concat(samples)).any(axis=0)
        assert_allclose(case(*samples, **options), np.where(gaps, np.nan, actual), atol=1e-15)
        alone = case(*(x[:, 0] for x in samples), **options)
        assert all(type(field) is np.float64 for field in alone)
        assert_allclose(alone, np.array(actual)[:, 0], atol=1e-15)


@each_case
def test_every_route(xp, case):
    samples = [xp.rounded(x) for x in case.data(14, 8, gaps=0.2)]
    samples[0][:, 7] = np.nan
    nan_policy = "propagate" if xp.library == "jax" and xp.kernels and not xp.jit else "omit"
    actual = xp.score(case, *samples, nan_policy=nan_policy)
    rtol = max(case.rtol, xp.rtol)
    assert_allclose(actual, case.expected(samples, nan_policy), rtol=rtol, atol=xp.rtol / 10)


@each_case
def test_axes_layouts_and_containers(case):
    samples = case.data(9, 6)
    desired = np.array(case(*samples))
    for change, axis in [
        (np.asfortranarray, 0),
        (np.transpose, 1),
        (lambda x: x.T.copy(), -1),
        (lambda x: np.repeat(x, 2, axis=0)[::2].astype(">f8"), 0),
        (pd.DataFrame, 0),
        (np.ndarray.tolist, 0),
    ]:
        assert_allclose(case(*map(change, samples), axis=axis), desired, atol=1e-15)
    cubes = [x.reshape(-1, 2, 3).swapaxes(0, 1) for x in samples]
    assert_allclose(case(*cubes, axis=1), desired.reshape(-1, 2, 3), atol=1e-15)
    assert np.shape(case(*(x[:, :0] for x in samples))) == (len(desired), 0)
    assert_allclose(case(*(x[:, :1] for x in samples)), desired[:, :1], atol=1e-15)
    assert_allclose(case(*(x[:, 1].astype(int) for x in samples)), desired[:, 1], atol=1e-15)
    if case.samples > 1:
        assert_allclose(
            np.array(case(samples[0][:, 2], *samples[1:]))[:, 2], desired[:, 2], atol=1e-15
        )


@each_case
def test_errors(case):
    samples = case.data(9, 3, gaps=0.5)
    with pytest.raises(ValueError, match="no missing values with nan_policy='raise'"):
        case(*samples, nan_policy="raise")
    assert_array_equal(
        case(*(x[:, 0] for x in samples), nan_policy="raise"), case(*(x[:, 0] for x in samples))
    )
    with pytest.raises(ValueError, match="nan_policy must be one of"):
        case(*samples, nan_policy="skip")
    with pytest.raises(ValueError, match="axis must be below 2"):
        case(*samples, axis=2)
    with pytest.raises(ValueError, match=f"must have at least {case.fewest} observation"):
        case(*(x[: case.fewest - 1] for x in samples))
    if case.sided:
        with pytest.raises(ValueError, match="alternative must be one of"):
            case(*samples, alternative="two_sided")
    if case.paired:
        with pytest.raises(ValueError, match="must have one length, got 9 and 8"):
            case(samples[0], samples[1][1:])
    if case.values == "binary":
        with pytest.raises(ValueError, match="must hold only 0, 1 and gaps, got 2"):
            case(samples[0], samples[1] * 2)
    if case.samples > 1:
        with pytest.raises(ValueError, match="must broadcast"):
            case(samples[0][:, :2], *samples[1:])


SCALE_FREE = [
    *(c for c in CASES if c.function in (inference.ttest, inference.anova, inference.levene)),
    *(c for c in CASES if c.function in (inference.bartlett, inference.grubbs, inference.shapiro)),
    *(c for c in CASES if c.function in (association.pearson, association.cohen_d)),
]


@pytest.mark.parametrize("case", SCALE_FREE, ids=str)
def test_offsets_and_units_change_nothing(xp, case):
    level = 2.0**40 if xp.dtype is np.float64 else 2.0**15
    plain = [np.round(16 * x[:, :1]) / 16 for x in case.data(14, 8)]
    samples = [np.tile(np.hstack([x, x + level, x * 2.0**90, x * 2.0**-90]), 2) for x in plain]
    nan_policy = "propagate" if xp.library == "jax" and xp.kernels and not xp.jit else "omit"
    desired = np.tile(case.expected(plain), 8)
    assert_allclose(
        xp.score(case, *samples, nan_policy=nan_policy), desired, rtol=max(case.rtol, xp.rtol)
    )
