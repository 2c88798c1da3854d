"""Moments of whole samples, and searches in their sorted rows."""

from collections.abc import Callable
from math import nan
from typing import Any

import numpy as np

from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays, DType
from arrstats._primitives._formulas._comoments import PAIRS, correlation_fields
from arrstats._primitives._formulas._moments import SPREAD, moment_fields
from arrstats._primitives._formulas._order import bisect_by
from arrstats._primitives._formulas._summary import Summary
from arrstats_cuda import _xp as xp
from arrstats_cuda._blocks import one_each, own_number
from arrstats_cuda._casts import float64
from arrstats_cuda._compile import inlined
from arrstats_cuda._states import reader, write

_PUSHED, _MERGED = 64, 32  # samples, and then summaries, for each thread


def sample_moments(gpu: Any, samples: Arrays, least: int, dtype: DType) -> Array:
    return _summarise(gpu, samples, least, dtype, SPREAD, moment_fields)


def sample_correlation(gpu: Any, samples: Arrays, least: int, dtype: DType) -> Array:
    return _summarise(gpu, samples, least, dtype, PAIRS, correlation_fields)


def _summarise(
    gpu: Any, samples: Arrays, least: int, dtype: DType, summary: Summary, fields: Any
) -> Array:
    (outer, n, inner), arrays, build, share = samples[0].shape, samples, build_pushes, _PUSHED
    while n > 1 or build is build_pushes:
        runs = -(-n // share)
        count, variant = outer * runs * inner, (summary, arrays[0].dtype)
        states = gpu.empty((len(summary.empty), count), np.float64)
        gpu.launch(build, variant, one_each(gpu, count), arrays, states, (count, runs, n, inner))
        n, arrays, build, share = runs, (states,), build_merges, _MERGED
    library = namespace(states)
    with np.errstate(all="ignore"):
        table = library.stack(fields(library, tuple(states)), axis=1)
    return library.where(table[:, :1] >= least, table, nan).astype(dtype, copy=False)


def build_pushes(summary: Summary, dtype: DType) -> Callable[..., None]:
    empty, push, settle = summary.empty, summary.push, summary.settle

    def push_samples(samples: Arrays, states: Array, sizes: tuple[int, ...]) -> None:
        (count, runs, n, inner), own = sizes, own_number()
        if own < count:
            state = empty
            for at in _share(own, runs, n, inner):
                state = push(xp, state, (float64(samples[0][at]), float64(samples[-1][at])))
            write(states, own, count, settle(xp, state))

    return push_samples


def build_merges(summary: Summary, dtype: DType) -> Callable[..., None]:
    empty, merge, settle = summary.empty, summary.merge, summary.settle
    read = reader(len(empty))

    def merge_states(earlier: Arrays, states: Array, sizes: tuple[int, ...]) -> None:
        (count, runs, n, inner), own = sizes, own_number()
        if own < count:
            state = empty
            for at in _share(own, runs, n, inner):
                state = merge(xp, state, read(earlier[0], at, count // runs * n))
            write(states, own, count, settle(xp, state))

    return merge_states


@inlined
def _share(own: int, runs: int, n: int, inner: int) -> range:
    """A thread takes every `runs`-th item of its sample, so that neighbours read side by side."""
    row = own // (runs * inner)
    return range(own + row * (n - runs) * inner, (row + 1) * n * inner, runs * inner)


def search_rows(gpu: Any, arrays: Arrays, side: str) -> Array:
    ordered, values = arrays
    if len(ordered) == 1 or values.size == 0:  # which CuPy does as well
        return NotImplemented
    out, sizes = gpu.empty(values.shape, np.int64), (values.size, ordered.shape[1], values.shape[1])
    variant = side == "right", ordered.dtype, values.dtype
    gpu.launch(build_search, variant, one_each(gpu, out.size), ordered, values, out, sizes)
    return out


def build_search(inclusive: bool, *dtypes: DType) -> Callable[..., None]:
    def search(ordered: Array, values: Array, out: Array, sizes: tuple[int, ...]) -> None:
        (count, n, width), own = sizes, own_number()
        if own < count:
            out[own] = bisect_by(_read, ordered, own // width * n, n, values[own], inclusive)

    return search


@inlined
def _read(array: Array, index: int) -> Any:
    return array[index]
