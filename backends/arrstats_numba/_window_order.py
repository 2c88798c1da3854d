"""Order statistics and MAD outliers: choose how windows are kept sorted."""

from arrstats._core._types import DType, Shape
from arrstats._primitives._formulas import Values
from arrstats._primitives._formulas._order import OrderStatistic
from arrstats._primitives._window_order import window_order
from arrstats._primitives._window_outliers import window_outliers
from arrstats_numba import _ranked_tiles, _sorted_lanes
from arrstats_numba._launch import Plan, cpu_kernel

# The longest windows for which sorting in lanes is the faster method.
_ORDER_IN_LANES, _OUTLIERS_IN_LANES = 160, 1500


@cpu_kernel(window_order)
def plan_order(
    shapes: tuple[Shape, ...],
    dtype: DType,
    window: int,
    min_count: int,
    statistic: OrderStatistic,
    parameters: Values,
) -> Plan:
    method = _sorted_lanes if window <= _ORDER_IN_LANES else _ranked_tiles
    return method.plan(shapes[0], window, min_count, statistic, parameters)


@cpu_kernel(window_outliers)
def plan_outliers(
    shapes: tuple[Shape, ...], dtype: DType, window: int, min_count: int, factors: Values
) -> Plan:
    method = _sorted_lanes if window <= _OUTLIERS_IN_LANES else _ranked_tiles
    return method.plan(shapes[0], window, min_count, method.outliers, factors)
