"""Reports on the leaves and the clusters, as dictionaries of plain Python values."""

import math
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from arrstats._core._types import Array
from arrstats._primitives._host import to_host
from arrstats.cluster._choosing._gap import ThresholdEstimate
from arrstats.cluster._clusters import Clusters
from arrstats.cluster._summary import Summary

_HEAVY, _WIDE = 0.5, 0.5  # of all weight; of the median radius


def summary(c: Clusters, rows: int) -> dict[str, Any]:
    radii = to_host(c.leaf_radii)
    return {
        "n_samples": rows,
        "n_microclusters": len(radii),
        "mean_microcluster_radius": float(radii.sum()) / len(radii),
        "n_clusters": c.sizes.shape[0],
        "largest_cluster_size": max(to_host(c.sizes).tolist(), default=0.0),
        "mean_cluster_radius": _mean_radius(c),
    }


def diagnostics(c: Clusters, rows: int) -> dict[str, Any]:
    radii, sizes = to_host(c.leaf_radii), to_host(c.sizes)
    return {
        "n_samples": rows,
        "n_microclusters": len(radii),
        "compression_ratio": rows / len(radii),
        "n_rebuilds": int(c.leaves.rebuilds),
        "threshold": float(c.leaves.threshold),
        **{f"microcluster_radius_p{q}": r for q, r in _percentiles(radii, 50, 90, 99).items()},
        "n_clusters": len(sizes),
        **{
            f"cluster_mass_{name}": mass
            for name, mass in zip(
                ("min", "median", "max"), _percentiles(sizes, 0, 50, 100).values(), strict=True
            )
        },
        "mean_cluster_radius": _mean_radius(c),
    }


def tree_report(
    leaves: Summary, capacity: int, estimate: ThresholdEstimate | None
) -> dict[str, Any]:
    weights, radii = to_host(leaves.weights), to_host(leaves.radii)
    heaviest, usual = weights.argmax(), _percentiles(radii[radii > 0], 50)[50]
    mass = float(weights[heaviest] / weights.sum())
    width = float(radii[heaviest] / usual) if radii[heaviest] else 0.0
    report: dict[str, Any] = {
        "n_leaves": len(weights),
        "max_leaves": capacity,
        "fill": len(weights) / capacity,
        "threshold": float(leaves.threshold),
        "heaviest_leaf_mass_fraction": mass,
        "heaviest_leaf_width": width,
        "leaf_mass_quantiles": _percentiles(weights, 50, 90, 99, 100),
        "diagnosis": [],
    }
    if mass >= _HEAVY and width >= _WIDE:
        report["diagnosis"].append(
            f"One leaf holds {mass:.0%} of the weight and is no point, so any structure within it "
            "is lost. Raise max_leaves, lower threshold, or set balance."
        )
    if estimate:
        report["suggested_threshold"] = estimate.threshold
        report["suggested_n_clusters"] = estimate.n_clusters
        report["diagnosis"] += estimate.assumptions
        if (wide := float(weights @ (radii > 1.5 * estimate.threshold) / weights.sum())) > 0.1:
            report["diagnosis"].append(
                f"{wide:.0%} of the weight is in leaves wider than a cluster, whose radius is "
                f"about {estimate.threshold:.3g}. Raise max_leaves, or lower threshold."
            )
    return report


def profile(c: Clusters, cluster: int) -> dict[str, Any]:
    centres = to_host(c.centres)
    distances = np.linalg.vector_norm(centres - centres[cluster], axis=1)
    others = [j for j in np.argsort(distances, stable=True)[:4].tolist() if j != cluster][:3]
    return {
        "cluster_id": cluster,
        "size": float(c.sizes[cluster]),
        "radius": float(c.radii[cluster]),
        "center": (to_host(c.leaves.origin) + centres[cluster]).tolist(),
        "nearest_clusters": [{"cluster_id": j, "distance": float(distances[j])} for j in others],
    }


def snapshot(c: Clusters) -> dict[str, Any]:
    return {
        "n_clusters": c.sizes.shape[0],
        "n_microclusters": c.labels.shape[0],
        "centers": to_host(c.leaves.origin + c.centres).tolist(),
        "sizes": to_host(c.sizes).tolist(),
        "radii": to_host(c.radii).tolist(),
    }


def compared(before: dict[str, Any], after: dict[str, Any]) -> dict[str, Any]:
    old, new = _centres_in(before, "before"), _centres_in(after, "after")
    if old.shape[1] != new.shape[1]:
        raise ValueError(
            f"The snapshots must have the same features, got {old.shape[1]} and {new.shape[1]}."
        )
    distances = cdist(new, old)
    matches = [
        {
            "after": j,
            "before": i,
            "centroid_shift": shift,
            "centroid_shift_radii": _ratio(shift, after["radii"][j], 0.0),
            "mass_ratio": _ratio(after["sizes"][j], before["sizes"][i], 1.0),
        }
        for j, (i, shift) in enumerate(
            zip(distances.argmin(axis=1).tolist(), distances.min(axis=1).tolist(), strict=True)
        )
    ]
    return {
        "n_clusters_before": len(old),
        "n_clusters_after": len(new),
        "matches": matches,
        "max_centroid_shift_radii": max(match["centroid_shift_radii"] for match in matches),
    }


def _centres_in(snapshot: Any, name: str) -> Array:
    if not isinstance(snapshot, dict) or not {"centers", "sizes", "radii"} <= snapshot.keys():
        raise TypeError(f"{name} must be a dictionary from snapshot().")
    centres = np.asarray(snapshot["centers"], dtype=float)
    if centres.ndim != 2 or not len(centres) == len(snapshot["sizes"]) == len(snapshot["radii"]):
        raise ValueError(f"{name} must hold one or more clusters, each with a size and a radius.")
    return centres


def _ratio(part: float, whole: float, of_zeros: float) -> float:
    return part / whole if whole else math.inf if part else of_zeros


def _mean_radius(c: Clusters) -> float:
    return _ratio(sum(to_host(c.radii).tolist()), c.sizes.shape[0], 0.0)


def _percentiles(values: Array, *percents: int) -> dict[int, float]:
    """NumPy's, at a fifth of the cost of its call. They are 0 without values."""
    ordered = np.sort(values) if len(values) else np.zeros(1)
    found = np.interp(
        [q / 100 * (len(ordered) - 1) for q in percents], np.arange(len(ordered)), ordered
    )
    return dict(zip(percents, found.tolist(), strict=True))
