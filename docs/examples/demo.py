"""Window features of a membrane potential, on NumPy and under `jax.jit`, and their clusters."""

import sys
from time import perf_counter

import jax
import numpy as np
from matplotlib import cbook
from matplotlib.figure import Figure

import arrstats
from arrstats import cluster, sliding

WINDOW = 301


def features(x):
    return {
        "mean": sliding.mean(x, WINDOW),
        "median": sliding.median(x, WINDOW),
        "std": sliding.std(x, WINDOW),
        "skew": sliding.skew(x, WINDOW),
        "mad_outliers": sliding.mad_outliers(x, WINDOW),
    }


def timed(label, function, x):
    seconds = []
    for _ in range(20):
        start = perf_counter()
        result = jax.block_until_ready(function(x))
        seconds.append(perf_counter() - start)
    print(f"{label:<8} first call {seconds[0]:5.2f} s, then {min(seconds) * 1e3:5.2f} ms")
    return result


def states(result):
    """Cluster the windows by their features. Those that are not yet full get -1."""
    table = np.stack([result[name] for name in ("mean", "std", "skew")], axis=1)
    model = cluster.Betula(3, nan_policy="omit").fit(table / np.nanstd(table, axis=0))
    print(f"{model.n_clusters_} states, from a summary of {model.n_leaves_:,} leaves")
    return model.labels_


def plot(x, result, labels, path):
    figure = Figure(figsize=(11, 9), layout="constrained")
    top, *others, bottom = figure.subplots(5, sharex=True)
    top.plot(x, color="0.7", linewidth=0.5, label="recording")
    for name in "mean", "median":
        top.plot(result[name], label=name)
    top.set(title=f"Trailing windows of {WINDOW} samples", ylabel="membrane potential")
    top.legend(loc="upper left")
    for axes, name in zip(others, ["std", "skew", "mad_outliers"], strict=True):
        axes.plot(result[name], linewidth=0.8)
        axes.set_ylabel(name)
    for state in range(labels.max() + 1):
        bottom.plot(np.where(labels == state, x, np.nan), linewidth=0.6, label=f"state {state}")
    bottom.set(xlabel="sample", ylabel="clustered")
    bottom.legend(loc="upper left")
    figure.savefig(path, dpi=110)


def main(path="demo.png"):
    arrstats.show_backends()
    x = np.fromfile(cbook.get_sample_data("membrane.dat", asfileobj=False), np.float32)
    print(f"\nFive features of {len(x):,} samples. Kernels compile once and are cached on disk.")
    result = timed("NumPy", features, x)
    under_jit = timed("jax.jit", jax.jit(features), jax.numpy.asarray(x))
    difference = max(np.nanmax(abs(result[name] - np.asarray(under_jit[name]))) for name in result)
    print(f"Largest difference between them: {difference:g}")
    plot(x, result, states(result), path)
    print(f"Saved {path}")


if __name__ == "__main__":
    main(*sys.argv[1:])
