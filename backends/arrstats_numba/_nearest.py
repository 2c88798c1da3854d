"""Nearest neighbours: choose between a tree and a screen by products."""

from arrstats._core._types import DType, Shape
from arrstats._primitives._formulas._metrics import Metric, add_square
from arrstats._primitives._pair_reductions import nearest
from arrstats_numba import _nearest_in_tree, _nearest_screened
from arrstats_numba._lanes import LANES
from arrstats_numba._launch import Plan, cpu_kernel


@cpu_kernel(nearest, batched=False)
def plan(shapes: tuple[Shape, ...], dtype: DType, metric: Metric, result: DType, k: int) -> Plan:
    m, p = shapes[-1]
    tree_prunes = p < LANES or m >> p >= 64
    method = _nearest_screened if metric.add is add_square and not tree_prunes else _nearest_in_tree
    return method.plan(shapes, metric, result, k)
