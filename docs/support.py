"""Print support.md from the functions' own declarations."""

import arrstats
from arrstats._core._support import DECLARED
from arrstats_cuda._registry import LAUNCHERS
from arrstats_numba._launch import PLANNERS

for name in arrstats.__all__:  # topics load when they are first named
    getattr(arrstats, name)

print("""# Support

Every function takes NumPy, JAX and CuPy arrays, and any other array that follows the array API.
Where there is no kernel, it runs its array-API reference on the array's own device. So does JAX
under `grad`, on a mesh, on a GPU or TPU, and on a version or system that the
[bridge](extending.md#the-jax-bridge) is not tested on.

Only `cluster.kmeans_1d`, `mixture_w2`, `KPrototypes`, the [stream models](streams.md),
`near_duplicate_pairs` and the classes of `sequential` move their input to the host. The linkage,
graph and density heads and a model's [reports](reading.md) move the leaves. Constraints and
`estimate_threshold` move a sample of the rows, and `consensus` their labels. SciPy's sparse rows
are there already. Tables that depend on sizes alone, and a seed's random numbers, are made there.

`python docs/support.py` prints this page, and the tests check each entry.

| Function | NumPy, JAX on a CPU | CuPy | `jit`, `vmap` | `grad` |
| --- | --- | --- | --- | --- |""")
rows = []
for function, support in DECLARED.items():
    routes = [
        "kernel" if support.kernel in known else "reference" for known in (PLANNERS, LAUNCHERS)
    ]
    transforms = ["yes" if works else "no" for works in (support.jit, support.grad)]
    name = f"`{function.__module__.split('.')[1]}.{function.__name__}`"
    rows.append(f"| {' | '.join([name, *routes, *transforms])} |")
print(*sorted(rows), sep="\n")
print("""
"No" under `grad` marks counts, ranks and sets, which are constant between their jumps, and the
results of searches. `hbos` and the divergences cannot be traced with a rule for
their bins that reads the values.
A fitted estimator's
`predict`, `predict_proba`, `transform`, `score`, `outlier_scores` and `assignment_confidence` work
under `jit`, except those of `KPrototypes`.
On CuPy, the references over ranks and bins use a kernel for their searches.
`dominant_frequencies` has its kernel for `k=1`, no taper and windows of up to 16,384 samples.""")
