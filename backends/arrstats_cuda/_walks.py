"""Loops whose thousands of steps would each take CuPy several launches."""

from collections.abc import Callable
from math import nan
from typing import Any

from arrstats._core._types import Array, Arrays
from arrstats._primitives._formulas import Values
from arrstats._primitives._formulas._lattice import reaches, walk
from arrstats._primitives._formulas._student import differs
from arrstats_cuda import _xp as xp
from arrstats_cuda._blocks import Blocks, one_each, own_number
from arrstats_cuda._casts import float64, int64
from arrstats_cuda._compile import cuda, inlined


def lattice_tail(gpu: Any, vectors: Arrays, most_x: int, most_y: int, two_sided: bool) -> Array:
    rows, threads, dtype = len(vectors[0]), min(gpu.threads, most_x + 1), vectors[0].dtype
    chances, tails = gpu.zeros((rows, 2, most_x + 2), float64), gpu.zeros((rows, threads), float64)
    gpu.launch(
        build_walk,
        (two_sided, dtype),
        Blocks(rows, threads, 1),
        vectors,
        chances,
        tails,
        most_x + 2,
    )
    return tails.sum(axis=1).clip(max=1).astype(dtype, copy=False)


def build_walk(both: bool, dtype: Any) -> Callable[..., None]:
    def walk_lattice(vectors: Arrays, chances: Array, tails: Array, width: int) -> None:
        """A block takes a row, and its threads share each step."""
        row, own, threads = int64(cuda.blockIdx.x), cuda.threadIdx.x, cuda.blockDim.x
        bound, sizes = (
            float64(vectors[0][row]),
            (float64(vectors[1][row]), float64(vectors[2][row])),
        )
        tail = 0.0 if bound > 0 else (own == 0) + bound
        old, new = 2 * row * width + 1, (2 * row + 1) * width + 1
        chances[old] = 1.0
        cuda.syncthreads()
        for d in range(1, int64(sizes[0] + sizes[1]) + 1 if bound > 0 else 0):
            for i in range(own, min(d, int64(sizes[0])) + 1, threads):
                chance = walk(chances[old + i], chances[old + i - 1], float64(i), float64(d), sizes)
                reached = reaches(xp, float64(i), float64(d), sizes, bound, both)
                tail, chances[new + i] = (
                    tail + (chance if reached else 0.0),
                    0.0 if reached else chance,
                )
            old, new = new, old
            cuda.syncthreads()
        tails[row * threads + own] = tail

    return walk_lattice


def first_difference(gpu: Any, arrays: Arrays, lags: range) -> Array:
    out = gpu.empty(arrays[0].shape, arrays[0].dtype)
    scalars = (out.size, out.shape[1]), (lags.start, lags.stop, lags.step)
    gpu.launch(build_search, (out.dtype,), one_each(gpu, out.size), arrays, out, *scalars)
    return out


def build_search(dtype: Any) -> Callable[..., None]:
    def search_back(arrays: Arrays, out: Array, sizes: tuple[int, int], lags: Any) -> None:
        own = own_number()
        if own < sizes[0]:
            x, out[own] = _moments(arrays, own), nan
            for lag in range(
                lags[0], min(lags[1], own % sizes[1] + 1) if x[3] >= 0 else 0, lags[2]
            ):
                y = _moments(arrays, own - lag)
                if y[0] > 0 and differs(xp, x, y, arrays[4][int64(x[0] + y[0])]):
                    out[own] = lag
                    break

    return search_back


@inlined
def _moments(arrays: Arrays, at: int) -> Values:
    a, b, c, d, _ = arrays
    return float64(a[at]), float64(b[at]), float64(c[at]), float64(d[at])
