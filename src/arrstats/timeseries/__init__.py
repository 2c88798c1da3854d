"""Is a series more than a linear Gaussian process?

A series that is constant, has a gap or an infinity, or is too short gives NaN, for that series
alone.

Parameters
----------
y : array_like
    Real values. The other axes are a batch.
axis : int, default: 0
    The axis of time.
tau : int or str
    The delay in samples, or a rule of `time_delay`.
theiler_win : number or (str, float)
    Points this close in time are not compared. See `theiler_window`.
rng : int, generator or JAX key
    The source of randomness. Under `jax.jit`, only a key can vary between calls.
"""

from arrstats.timeseries._correlation import autocorrelation
from arrstats.timeseries._delays import embed, theiler_window, time_delay
from arrstats.timeseries._joint import joint_non_gaussianity, joint_non_gaussianity_test
from arrstats.timeseries._mardia import mardia
from arrstats.timeseries._neighbours import false_nearest_neighbors
from arrstats.timeseries._significance import surrogate_test
from arrstats.timeseries._surrogates import surrogates
from arrstats.timeseries._third_moments import tc3, trev

__all__ = [
    "autocorrelation",
    "embed",
    "false_nearest_neighbors",
    "joint_non_gaussianity",
    "joint_non_gaussianity_test",
    "mardia",
    "surrogate_test",
    "surrogates",
    "tc3",
    "theiler_window",
    "time_delay",
    "trev",
]
