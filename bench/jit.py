"""A call under `jax.jit` on a CPU, against the same call on NumPy arrays."""

import jax
import numpy as np

from bench.report import Row
from bench.timing import OVERHEAD, SMALL, agree, best_time


def under_jit(
    name, group, function, inputs, result, with_numpy, tiny, agree=agree, read=np.asarray
):
    with (
        jax.enable_x64(np.float64 in (result.dtype, inputs[0].dtype)),
        jax.default_device(jax.devices("cpu")[0]),
    ):
        arrays, jitted = [jax.numpy.asarray(x) for x in inputs], jax.jit(function)
        same = agree(*(np.atleast_1d(x)[:30_000] for x in (read(jitted(*arrays)), result)))
        ours = best_time(lambda: jax.block_until_ready(jitted(*arrays)))
        if not tiny or with_numpy >= SMALL:
            allowed = 1.3 * with_numpy
            return Row(f"jit {name}", f"jit {group}", ours, "our numpy", with_numpy, allowed, same)
        empty = jax.jit(lambda *arrays: arrays[0])
        idle = best_time(lambda: jax.block_until_ready(empty(*arrays)), 0.01)
    return Row(f"jit {name}", "jit, tiny inputs", ours, "empty jit", idle, idle + OVERHEAD, same)
