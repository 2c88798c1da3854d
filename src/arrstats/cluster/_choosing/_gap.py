"""The gap statistic (Tibshirani, Walther and Hastie 2001), and a radius from it (Lorbeer 2018)."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import pdist
from tqdm.auto import tqdm

from arrstats._core._checks import as_integer
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._formulas._metrics import share
from arrstats._primitives._hash_order import hash_order
from arrstats._primitives._host import to_host
from arrstats._primitives._loops import take_rows
from arrstats._primitives._routing import Rows
from arrstats.cluster._building import build
from arrstats.cluster._heads._base import Options
from arrstats.cluster._heads._kmeans import best_centres, plain_kmeans, settled
from arrstats.cluster._input import all_rows, beside, some_places
from arrstats.cluster._lloyd import seeded
from arrstats.cluster._rules import as_rules
from arrstats.cluster._summary import Summary, as_leaves, blank

_SAMPLE_LEAVES, _SWEEPS = 200, 20
_MOST_RATIO, _LEAST_SEPARATION = 2.0, 1.5


@dataclass(frozen=True, eq=False)
class GapCurve:
    k: int
    """The least number whose gap is within a standard error of the greatest."""
    ks: Array
    gaps: Array
    standard_errors: Array


@dataclass(frozen=True)
class ThresholdEstimate:
    threshold: float
    """The clusters' median root mean square radius. Its square suits ``absorb="radius"``."""
    n_clusters: int
    radius_ratio: float
    """The greatest radius over the least."""
    separation: float
    """The least distance between two centres, over the sum of their radii."""
    assumptions: list[str]
    """Those that the rows break."""


def gap_curve(
    leaves: Summary,
    box: Arrays,
    n: int,
    summarise: Callable[[Array], Summary],
    k_max: int,
    n_refs: int,
    seed: int,
    progress: bool = False,
) -> GapCurve:
    """`leaves` summarise `n` rows within `box`, and `summarise` does the same for a reference."""
    k_max, n_refs = as_integer(k_max, "k_max", 1), as_integer(n_refs, "n_refs", 2)
    # With a cluster for each row, a reference would have no scatter either.
    ks = np.arange(1, min(k_max, leaves.weights.shape[0], max(n - 1, 1)) + 1)
    (low, high), rng, logs = box, np.random.default_rng(seed), []
    if (low == high).all():
        return GapCurve(1, ks, np.zeros(1), np.zeros(1))
    for _ in tqdm(range(n_refs), unit="reference", disable=not progress):
        reference = beside(rng.random((n, len(low))) * (high - low), leaves.weights)
        logs.append(_log_scatters(summarise(reference), ks, seed, 2))
    gaps = np.mean(logs, axis=0) - _log_scatters(leaves, ks, seed, None)
    errors = np.std(logs, axis=0) * math.sqrt(1 + 1 / n_refs)
    return GapCurve(
        int(ks[np.argmax(gaps >= gaps.max() - errors[gaps.argmax()])]), ks, gaps, errors
    )


def box_of(rows: Rows) -> Arrays:
    """On the host."""
    xp, n = namespace(rows.x), rows.index.shape[0]
    block, ends = max((1 << 20) // rows.x.shape[1], 1), []
    for start in range(0, n, block):
        values = rows._replace(index=rows.index[start : min(start + block, n)]).values()
        ends += [to_host(xp.min(values, axis=0)), to_host(xp.max(values, axis=0))]
    return np.min(ends, axis=0), np.max(ends, axis=0)


def estimate_for(
    rows: Rows, *, k_max: int = 10, n_refs: int = 10, sample_size: int = 1000, seed: int = 0
) -> ThresholdEstimate:
    rules = as_rules(rows.x.shape[1], seed=seed)
    places = some_places(rows.index.shape[0], as_integer(sample_size, "sample_size", 2), rules.seed)
    x = to_host(rows.take(beside(places, rows.x)).values()).astype(float)

    def as_plain_rows(x: Array) -> Rows:
        return all_rows(x, np.ones(len(x)), np.zeros(x.shape[1]))

    def summarise(x: Array) -> Summary:
        return build(blank(x, x.shape[1], 1, "spherical"), as_plain_rows(x), rules, _SAMPLE_LEAVES)

    x = x[hash_order((x,), rules.seed)]
    k = gap_curve(
        summarise(x), box_of(as_plain_rows(x)), len(x), summarise, k_max, n_refs, rules.seed
    ).k
    centres, squares, labels = plain_kmeans(as_leaves(x, np.ones(len(x))), k, rules.seed)
    radii = np.sqrt(share(np, np.bincount(labels, squares, k), np.bincount(labels, minlength=k)))
    a, b = np.triu_indices(k, 1)
    separation = float(share(np, pdist(centres), radii[a] + radii[b]).min(initial=math.inf))
    ratio = float(share(np, radii.max(), radii.min())) or 1.0
    broken = {
        "The rows show no clusters, so the estimate is the radius of them all.": k == 1,
        f"There may be more clusters than k_max={k_max}.": k == k_max,
        f"The clusters' radii are not alike: one is {ratio:.3g} times another.": ratio
        > _MOST_RATIO,
        f"The clusters are not well apart: two centres are {separation:.3g} times their summed "
        "radii apart.": separation < _LEAST_SEPARATION,
    }
    assumptions = [text for text, applies in broken.items() if applies]
    return ThresholdEstimate(float(np.median(radii)), k, ratio, separation, assumptions)


@np.errstate(all="ignore")
def _log_scatters(leaves: Summary, ks: Array, seed: int, restarts: int | None) -> Array:
    """Uniform references have many optima that are as good, and need few restarts."""
    options = Options(restarts, _SWEEPS, seed, None, None)
    count = leaves.weights.shape[0]
    if restarts is None:
        return np.log([float(best_centres(leaves, k, options)[1][0]) for k in ks.tolist()])
    xp = namespace(leaves.weights)
    weights = xp.broadcast_to(leaves.weights, (restarts, count))
    # The first k centres of k-means++ are a start for k clusters.
    starts = take_rows(
        leaves.offsets, seeded(leaves.offsets, weights, len(ks), np.random.default_rng(seed))
    )
    return np.log(
        [float(xp.min(settled(leaves, starts[:, :k, :], _SWEEPS)[1])) for k in ks.tolist()]
    )
