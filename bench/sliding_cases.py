"""The inputs that sliding statistics are timed on."""

import itertools
import zlib
from typing import NamedTuple

import numpy as np

from arrstats import sliding

# One above a multiple of 4, so that filters which do not interpolate give exact quartiles.
WINDOWS = 5, 33, 301, 1001, 10_001
PAIRED = {"pearson", "spearman", "kendall", "relative_risk", "eta_squared"}
GROUPS = 3
OPTIONS = {"quantile": {"q": 0.25}, "eta_squared": {"n_clusters": GROUPS}}
GROW_WITH_THE_WINDOW = {"spearman", "kendall", "dominant_frequencies"}


class Case(NamedTuple):
    function: str
    shape: tuple[int, ...]
    order: str
    window: int
    dtype: str = "float32"
    gaps: bool = False
    drift: bool = False

    def __str__(self):
        layout = "x".join(map(str, self.shape)) + self.order * (len(self.shape) > 1)
        data = "gaps" if self.gaps else "full", "walk" if self.drift else "noise"
        return " ".join([self.function, layout, f"w={self.window}", self.dtype, *data])

    @property
    def min_count(self):
        # pandas has no kurtosis of fewer than 4 samples.
        return max(self.window // 2 + 1, 4) if self.gaps else self.window

    def series(self, xp, seed):
        rng = xp.random.default_rng(seed)

        def draw(is_second):
            x = rng.standard_normal(self.shape, dtype=self.dtype)
            if self.function == "relative_risk":
                x = (x > 0).astype(self.dtype)
            elif self.function == "eta_squared" and is_second:
                x = xp.floor(abs(x) * 100) % GROUPS
            elif self.drift:
                x = xp.cumsum(x, axis=0) / 10
            if self.gaps and not is_second:
                x[rng.random(self.shape, dtype="float32") < 0.05] = np.nan
            return xp.asarray(x, order=self.order)

        return [draw(bool(k)) for k in range(1 + (self.function in PAIRED))]

    def bound(self, **more):
        """Our function, of the series alone."""
        function = getattr(sliding, self.function)
        options = OPTIONS.get(self.function, {}) | more
        if self.gaps:
            options["min_count"] = self.min_count
        return lambda *series: function(*series, self.window, **options)


def cases(layouts, windows, most_steps, seed):
    """Each function, layout and window. Dtypes, gaps and drift take turns, in a seeded order."""
    for function in sliding.__all__:
        kinds = list(itertools.product(["float64", "float32"], [False, True], [False, True]))
        np.random.default_rng([seed, zlib.crc32(function.encode())]).shuffle(kinds)
        grid = itertools.product(layouts, windows)
        for ((shape, order), window), kind in zip(grid, itertools.cycle(kinds)):
            steps = np.prod(shape) * window * (function in GROW_WITH_THE_WINDOW)
            if window < shape[0] and steps <= most_steps:
                yield Case(function, shape, order, window, *kind)
