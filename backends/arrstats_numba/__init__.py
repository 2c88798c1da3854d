"""CPU kernels, written with numba. Importing this package registers them for NumPy arrays."""

import numba

from arrstats_numba import (  # noqa: F401
    _delay_neighbours,
    _distance_histograms,
    _distances,
    _events,
    _extreme_tables,
    _factoring,
    _group_distances,
    _groups,
    _hash_order,
    _histogram,
    _inversions,
    _isolation,
    _lags,
    _lattice,
    _loops,
    _mixtures,
    _nearest,
    _pooling,
    _rejection,
    _routing,
    _row_squares,
    _sample_moments,
    _selection,
    _sorted_statistics,
    _sorting,
    _spanning_tree,
    _special,
    _wealth,
    _window_order,
    _window_peak,
    _window_ranks,
    _window_reduce,
    _window_sorted,
)
from arrstats_numba._pool import thread_limit


def route() -> str:
    return f"numba {numba.__version__} kernels on up to {thread_limit()} threads"
