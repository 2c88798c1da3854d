"""A way to call each function, and data for it."""

from typing import NamedTuple

import numpy as np

from arrstats import sliding
from tests.sliding.oracles import expected

PAIRED = {"pearson", "spearman", "kendall", "relative_risk", "eta_squared"}


class Case(NamedTuple):
    name: str
    args: tuple = ()

    def __call__(self, *series_and_window, **options):
        if self.name == "eta_squared":
            options["n_clusters"] = 3
        return getattr(sliding, self.name)(*series_and_window, *self.args, **options)

    def expected(self, series, window, **options):
        return expected(self.name, series, window, *self.args, **options)

    def data(self, shape, gaps=0.0, seed=0):
        """Values with ties, which float32 holds exactly."""
        rng = np.random.default_rng(seed)
        series = np.round(rng.normal(size=(2, *np.atleast_1d(shape))) * 64) / 64
        series[1] += series[0]
        if self.name == "relative_risk":
            series = (series > 0.3).astype(float)
        if self.name == "eta_squared":
            series[1] = np.digitize(series[1], [-0.5, 0.5])
        series[rng.random(series.shape) < gaps] = np.nan
        return list(series[: 1 + (self.name in PAIRED)])


CASES = [Case(name, (0.3,) if name == "quantile" else ()) for name in sliding.__all__]


def name_of(case):
    return case.name
