"""Outlier scores: one for each row, and larger where it is more unusual.

Parameters
----------
x : array_like
    ``(n, p)`` real values, or `n` values of one feature. A row with a NaN takes no part, and
    scores NaN. Infinities are refused.
groups : array_like, optional
    A label of any kind for each row. Each group is scored on its own. Rows labelled -1, or not at
    all, get the largest score found.
normalize : bool, default: False
    Rescale the scores to run from 0 to 1 within each group. If all are equal they become 0.
n_clusters : int, optional
    Says that groups are 0 to ``n_clusters - 1``, besides -1. `jax.jit` needs it with `groups`.
"""

from arrstats.outliers._envelope import elliptic_envelope
from arrstats.outliers._hbos import hbos
from arrstats.outliers._isolation import isolation_forest
from arrstats.outliers._lof import lof
from arrstats.outliers._mad import mad_rule

__all__ = ["elliptic_envelope", "hbos", "isolation_forest", "lof", "mad_rule"]
