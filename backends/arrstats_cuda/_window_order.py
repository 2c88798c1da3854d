"""Order statistics and MAD outliers: choose how windows are kept sorted."""

from typing import Any

from arrstats._core._types import Array, Arrays
from arrstats._primitives._formulas import Values
from arrstats._primitives._formulas._order import OrderStatistic
from arrstats_cuda import _sorted_runs, _wavelet_tiles

# Bytes of window up to which each thread keeps its own sorted copy.
_ORDER_IN_RUNS, _OUTLIERS_IN_RUNS = 256, 384


def window_order(
    gpu: Any,
    series: Arrays,
    window: int,
    min_count: int,
    statistic: OrderStatistic,
    parameters: Values,
) -> Array:
    method = _sorted_runs if window * series[0].itemsize <= _ORDER_IN_RUNS else _wavelet_tiles
    return method.launch(gpu, series[0], window, min_count, statistic, parameters)


def window_outliers(
    gpu: Any, series: Arrays, window: int, min_count: int, factors: Values
) -> Array:
    method = _sorted_runs if window * series[0].itemsize <= _OUTLIERS_IN_RUNS else _wavelet_tiles
    return method.launch(gpu, series[0], window, min_count, method.outliers, factors)
