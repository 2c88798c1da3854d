"""Sliding statistics on a GPU: the kernels against plain CuPy and against a copy."""

import os
import warnings

import cupy
import numpy as np
from cupy.lib.stride_tricks import sliding_window_view
from cupyx.scipy import ndimage

import arrstats
from bench.report import Row
from bench.sliding_cases import Case, cases
from bench.timing import OVERHEAD, SMALL, Peer, agree, best_time, fastest

LAYOUTS = [((1 << 26,), "C"), ((700_000, 96), "C")]
WINDOWS = 5, 33, 301, 10_001
# The other functions run the same kernels with another last step.
STREAMING = {"mean", "min", "std", "skew", "pearson"}
TIMED = STREAMING | {"median", "mad_outliers", "spearman", "kendall"}


def run(pattern, seed):
    warnings.filterwarnings("error", "numba.cuda cannot be used")
    huge = [Case("mean", (1 << 29,), "C", window) for window in WINDOWS]
    others = [*cases(LAYOUTS, WINDOWS, 1e11, seed), *cases([((1000,), "C")], [33], np.inf, seed)]
    others += [Case(name, (1 << 20,), "C", 10_001) for name in ("spearman", "kendall")]
    for case in huge + others:
        if case.function in TIMED and pattern.search(str(case)):
            yield from compare(case, case.series(cupy, seed), with_peers=case not in huge)
            cupy.get_default_memory_pool().free_all_blocks()
    for name in "mean", "std", "median", "kendall":
        case = Case(name, (1 << 22,), "C", 301)
        if pattern.search(str(case)):
            yield under_jit(case, case.series(cupy, seed))


def finish(result):
    cupy.cuda.get_current_stream().synchronize()
    return result


def compare(case, series, with_peers):
    function = case.bound()
    ours = best_time(lambda: finish(function(*series)), 0.03)
    if case.function in STREAMING and series[0].size > 1e6:
        copy = best_time(lambda: finish(series[0].copy()), 0.01) * (len(series) + 1) / 2
        yield Row(f"cupy {case}", f"copy bandwidth, {case.function}", ours, "copy", copy, 2 * copy)
    if with_peers:
        peer, theirs, rows = fastest(peers(case), series, case.window, 0.25, finish)
        checked = min(rows, case.window + 2000)
        values = peer.run(*(x[:checked].astype(float) for x in series))[case.window - checked :]
        yield Row(
            f"cupy {case}",
            "cupy, 1000 samples" if case.shape == (1000,) else f"cupy {case.function}",
            ours,
            peer.name + "~" * (rows < case.shape[0]),
            theirs,
            theirs + OVERHEAD if theirs < SMALL else theirs / 2,
            agree(*map(cupy.asnumpy, (function(*series)[case.window : checked], values))),
        )


def peers(case):
    w, name = case.window, case.function

    def reference(*series):
        with arrstats.config(kernels=False):
            return case.bound()(*series)

    def sums(x):
        running = cupy.cumsum(x, axis=0, dtype=float)
        return running[w:] - running[:-w]

    def from_running_sums(x, y=None):
        n = w
        if case.gaps:
            valid = ~cupy.isnan(x)
            n = sums(valid)
            n = cupy.where(n < case.min_count, np.nan, n)
            x, y = (v if v is None else cupy.where(valid, v, 0) for v in (x, y))
        mean = sums(x) / n
        if name == "mean":
            return mean
        m2 = sums(x * x) / n - mean**2
        if name == "std":
            return cupy.sqrt(m2 * (n / (n - 1)))
        if name == "skew":
            return (sums(x * x * x) / n - mean * (3 * m2 + mean**2)) / m2**1.5
        other = sums(y) / n
        return (sums(x * y) / n - mean * other) / cupy.sqrt(m2 * (sums(y * y) / n - other**2))

    def filtered(x):
        if name == "median":
            more = x.ndim - 1
            return ndimage.median_filter(x, (w,) + (1,) * more, origin=(w // 2,) + (0,) * more)
        kind = "uniform" if name == "mean" else "minimum"
        return getattr(ndimage, f"{kind}_filter1d")(x, w, axis=0, origin=w // 2)

    def over_view(x):
        windows = sliding_window_view(x, w, axis=0)[1:]
        if not case.gaps:
            return getattr(cupy, name)(windows, axis=-1)
        too_few = sums(~cupy.isnan(x)) < case.min_count
        return cupy.where(too_few, np.nan, getattr(cupy, f"nan{name}")(windows, axis=-1))

    if name in STREAMING - {"min"}:
        yield Peer("cumsum", from_running_sums)
    if name in ("mean", "min", "median") and not case.gaps and w < 1000:
        yield Peer("ndimage", filtered)
    yield Peer("reference", reference)
    if name in ("mean", "min") and w < 1000:
        yield Peer("view", over_view, skips_unfilled=True)


def under_jit(case, series):
    """JAX runs the reference on a GPU. It has no target; the kernel is there for scale."""
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    import jax

    function, arrays = case.bound(), [jax.numpy.asarray(cupy.asnumpy(x)) for x in series]
    if arrays[0].device.platform != "gpu":
        raise RuntimeError("JAX has no GPU.")
    jitted = jax.jit(function)
    ours = best_time(lambda: jitted(*arrays).block_until_ready())
    kernel = best_time(lambda: finish(function(*series)))
    same = agree(np.asarray(jitted(*arrays)), cupy.asnumpy(function(*series)))
    return Row(f"jit {case}", f"jit {case.function}", ours, "our cupy", kernel, np.inf, same)
