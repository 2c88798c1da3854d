"""The edges of `describe`. `test_samples.py` has its ordinary values."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from arrstats import describe


def test_geometric_mean():
    assert describe.geometric_mean([10] * 400) == pytest.approx(10, rel=1e-14)
    assert_allclose(describe.geometric_mean([[0, -1, np.inf], [2, -4, 3]]), [0, np.nan, np.inf])


def test_top_share():
    assert describe.top_share(["a", "b", "a"], 5) == 1
    own_labels = np.array([[1, 2.5], [1, 3.5], [7, 4.5], [8, 4.5], [9, 4.5]]) + np.array([0, 100])
    assert_allclose(describe.top_share(own_labels, 1), [0.4, 0.6])
    with pytest.raises(ValueError, match="n must be at least 1"):
        describe.top_share([1], 0)


def test_count_in_ranges(xp):
    x = xp.rounded(np.round(np.random.default_rng(0).normal(size=(3, 2, 50)), 1))
    x[0, 0, :3] = np.nan, np.inf, -np.inf
    ranges = [(-0.3, 0.1), (0.1, 0.1), (0, np.inf), (-np.inf, np.inf)]
    desired = np.stack([((x >= low) & (x <= high)).sum(axis=-1) for low, high in ranges], axis=-1)
    assert_array_equal(xp.on_host(describe.count_in_ranges(xp.asarray(x), ranges)), desired)
    assert_array_equal(describe.count_in_ranges(x.swapaxes(1, 2), ranges, axis=1), desired)


@pytest.mark.parametrize(
    ("ranges", "message"), [([1, 2], r"shape \(k, 2\)"), ([(2, 1)], "at most its high")]
)
def test_bad_ranges(ranges, message):
    with pytest.raises(ValueError, match=message):
        describe.count_in_ranges([[1]], ranges)
