"""`angle` and `jaccard_sets`."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from arrstats.distance import angle, jaccard_sets


@pytest.mark.parametrize("unit", [1, 2.0**-90, 2.0**90])
def test_angle(xp, unit):
    a, b = xp.rounded(np.random.default_rng(0).normal(size=(2, 50, 2))).astype(float)
    desired = np.angle((b @ [1, 1j]) / (a @ [1, 1j])) % (2 * np.pi)
    assert_allclose(xp.run(angle, [a * unit, [0, 0], b * unit]), desired, atol=xp.rtol)


def test_angle_at_the_edges(xp):
    ends = [[3, 0], [1, -1e-30], [-1, 0], [0, 0], [np.nan, 1], [2, 1]]
    result = xp.run(angle, [[1, 0], [0, 0], ends], degrees=True)
    assert_allclose(result, [0, 0, 180, np.nan, np.nan, 26.565051177], rtol=xp.rtol)


def test_angle_needs_points_in_the_plane():
    with pytest.raises(ValueError, match=r"vertex must have x and y .* shape \(3,\)"):
        angle([1, 0], [0, 0, 0], [0, 1])
    with pytest.raises(ValueError, match="a and vertex and b must broadcast"):
        angle(np.ones((3, 2)), [0, 0], np.ones((4, 2)))


@pytest.mark.parametrize(
    ("x", "y", "desired"),
    [
        ([1, 2, 2, 3, np.nan], [[2, 3], [4, np.nan]], 0.5),
        ([0.0], [-0.0], 0),
        ([], [], 0),
        ([], [1], 1),
    ],
)
def test_jaccard_sets(xp, x, y, desired):
    assert_array_equal(xp.run(jaccard_sets, [x, y]), desired)


@pytest.mark.parametrize(
    ("x", "y", "desired"),
    [
        (np.array([2**60, 2**60 + 1]), np.uint64([2**60]), 0.5),
        (pd.Series(["a", None, "b"]), {"b"}, 0.5),
        ([1, 2], ["1", "2"], 1),
        ([True, False], [1.0, 0.0], 0),
    ],
)
def test_jaccard_sets_of_any_values(x, y, desired):
    assert jaccard_sets(x, y) == desired
