"""Random problems, on which a kernel must agree with its reference."""

from typing import NamedTuple

import numpy as np
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import arrstats
from tests.sliding.cases import CASES

BY_NAME = {case.name: case for case in CASES}
# Between them, these reach every line of the kernels that both a CPU and a GPU have.
REPRESENTATIVES = "mean", "pearson", "iqr", "mad_outliers", "spearman", "kendall"
TEXTURES = "noise", "ties", "ramp", "wild"


class Problem(NamedTuple):
    shape: tuple[int, int, int]
    window: int
    min_count: int
    texture: str = "wild"
    seed: int = 0

    def series(self, name, dtype):
        rng = np.random.default_rng(self.seed)
        series = BY_NAME[name].data(self.shape, 0.05 * (self.texture == "wild"), self.seed)
        x = series[0]
        if self.texture == "ties":
            x[:] = np.round(x / 2)
        elif self.texture == "ramp":
            x += np.arange(self.shape[1])[:, None]
        elif self.texture == "wild":
            x.flat[rng.integers(x.size, size=3)] = np.inf, -np.inf, 1e6
        return [x.astype(dtype) for x in series]

    def check(self, name, dtype, run):
        """``run(function, series, ...)`` must give what the reference gives."""
        case, series = BY_NAME[name], self.series(name, dtype)
        options = {"axis": 1, "min_count": self.min_count}
        with arrstats.config(kernels=False):
            desired = case(*series, self.window, **options)
        tolerance = 1e-10 if dtype is np.float64 else 1e-6
        actual = run(case, series, self.window, **options)
        assert_allclose(actual, desired, rtol=tolerance, atol=tolerance, err_msg=str(self))


def call(function, series, *args, **options):
    return function(*series, *args, **options)


@st.composite
def problems(draw, name, samples):
    """Any memory layout, with windows on both sides of each kernel's thresholds."""
    window = draw(st.one_of(*(st.integers(low, 4 * low) for low in (1, 5, 20, 80, 320, 1280))))
    window += name == "dominant_frequencies"  # one sample has no frequency
    if name in ("mad_outliers", "spearman", "kendall", "dominant_frequencies"):  # O(n window)
        samples = min(samples, 100 * samples // window)
    outer, inner = draw(st.sampled_from([1, 1, 2, 9])), draw(st.sampled_from([1, 1, 3, 8, 21]))
    n = max(
        1, int(samples // (outer * inner) * draw(st.sampled_from([1, 0.93, 0.31, 0.05, 0.002])))
    )
    min_count = draw(st.sampled_from([1, (window + 1) // 2, window]))
    texture, seed = draw(st.sampled_from(TEXTURES)), draw(st.integers(0, 1000))
    return Problem((outer, n, inner), window, min_count, texture, seed)
