"""Mapper (Singh, Mémoli and Carlsson 2007) of the leaves, on the host."""

import itertools
from collections.abc import Iterable
from math import inf
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, triu

from arrstats._core._checks import as_integer, as_positive, as_real, check_choice
from arrstats._core._types import Array, Arrays
from arrstats._primitives._distances import distances_between
from arrstats._primitives._formulas._metrics import SQEUCLIDEAN
from arrstats._primitives._host import on_host
from arrstats._primitives._loops import map_range
from arrstats._primitives._pair_reductions import nearest
from arrstats._primitives._pooling import SQUARES, pooled
from arrstats._primitives._spanning_tree import spanning_tree
from arrstats.cluster._heads._by_leaf import joined_by
from arrstats.cluster._reading._nerve import MapperGraph, bars_of, branch_points_of, bridges_of
from arrstats.cluster._summary import Summary, as_rows, diagonals

_LENSES = "density", "radius", "l2norm", "coordinate", "eccentricity"
_MOST_BINS, _FLOOR = 10_000, 1e-12  # the floor of a variance, relative to that of all leaves


class Nerve(NamedTuple):
    members: csr_array
    """For each node, ones at its leaves."""
    bins: Array
    pairs: Array
    shared: Array


class Mapper:
    """What does not depend on the resolution."""

    def __init__(
        self,
        leaves: Summary,
        lens: str = "density",
        gain: float = 0.3,
        link_scale: float = 4.0,
        min_node_mass: float = 0.0,
        density_k: int = 5,
        coordinate: int = 0,
        link: str = "centroid",
    ) -> None:
        check_choice(lens, "lens", _LENSES)
        check_choice(link, "link", ["centroid", "bhattacharyya"])
        if as_real(gain, "gain", 0) >= 1:
            raise ValueError(f"gain must be below 1, got {gain}.")
        if as_integer(coordinate, "coordinate", 0) >= (p := leaves.offsets.shape[1]):
            raise ValueError(
                f"coordinate must be below {p}, the number of features, got {coordinate}."
            )
        self.leaves, self.gain, self.scale = (
            leaves,
            float(gain),
            as_positive(link_scale, "link_scale"),
        )
        self.least_mass = as_real(min_node_mass, "min_node_mass", 0)
        self.values = _lens(leaves, lens, as_integer(density_k, "density_k", 1), coordinate)
        spread = leaves.offsets.var(axis=0) + diagonals(leaves).sum(axis=0) / leaves.weights.sum()
        self.floors = _FLOOR * np.where(spread > 0, spread, spread.mean() or 1.0)
        self.variances = None if link == "centroid" else leaves.radii**2 / p + self.floors.mean()

    def graph(self, resolution: int) -> MapperGraph:
        (members, bins, pairs, shared), s = self._nerve(resolution), self.leaves
        mass, nodes = members @ s.weights, np.repeat(np.arange(len(bins)), np.diff(members.indptr))
        lens = members @ (s.weights * self.values) / mass
        means = members @ (s.weights[:, None] * s.offsets) / mass[:, None]
        scatters = members @ diagonals(s)
        if len(bins):
            scatters += pooled(as_rows(s).take(members.indices), nodes, means, SQUARES)[2]
        (a, b), variances = pairs.T, scatters / mass[:, None] + self.floors
        overlap = np.exp(
            -_bhattacharyya((means[a] - means[b]) ** 2, variances[a], variances[b], 1).sum(axis=1)
        )
        leaves = members.indices.astype(np.intp)
        return MapperGraph(
            [leaves[i:j] for i, j in itertools.pairwise(members.indptr.tolist())],
            mass,
            bins,
            lens,
            s.origin + means,
            np.c_[pairs, shared],
            overlap,
            branch_points_of(pairs),
            bridges_of(pairs, len(bins)),
            bars_of(pairs, np.zeros(len(bins)), 1 - overlap),
            bars_of(pairs, lens, np.maximum(lens[a], lens[b])),
        )

    def stability(self, resolutions: Iterable[int]) -> list[dict[str, int]]:
        found = []
        for resolution in resolutions:
            _, bins, pairs, _ = self._nerve(resolution)
            components = len(np.unique(joined_by(pairs, len(bins))))
            found.append(
                {
                    "resolution": int(resolution),
                    "n_nodes": len(bins),
                    "n_edges": len(pairs),
                    "n_branch_points": len(branch_points_of(pairs)),
                    "n_bridges": len(bridges_of(pairs, len(bins))),
                    "n_components": components,
                    "n_loops": len(pairs) - len(bins) + components,
                }
            )
        return found

    def _nerve(self, resolution: int) -> Nerve:
        if as_integer(resolution, "resolution", 1) > _MOST_BINS:
            raise ValueError(f"resolution must be at most {_MOST_BINS:,}, got {resolution}.")
        low, span = self.values.min(), np.ptp(self.values)
        places = (self.values - low) / (span or 1.0) * resolution
        leaves, nodes = [], []
        bins: list[int] = []
        for number in range(resolution if span else 1):
            inside = np.flatnonzero(abs(places - (number + 0.5)) <= 0.5 / (1 - self.gain))
            parts = self._linked(inside)
            leaves.append(inside)
            nodes.append(len(bins) + parts)
            bins += [number] * (parts.max(initial=-1) + 1)
        ends = np.concat(nodes), np.concat(leaves)
        members = csr_array((np.ones(len(ends[0]), np.int64), ends), shape=(len(bins), len(places)))
        kept = np.flatnonzero(members @ self.leaves.weights >= self.least_mass)
        members = members[kept]
        shared = triu(members @ members.T, 1, "csr").sorted_indices().tocoo()
        return Nerve(
            members,
            np.asarray(bins)[kept],
            np.column_stack(shared.coords).astype(np.int64),
            shared.data,
        )

    def _linked(self, inside: Array) -> Array:
        """Single linkage, cut at a multiple of the median gap to the nearest neighbour."""
        if len(inside) < 2:
            return np.zeros(len(inside), np.int64)
        points = self.leaves.offsets[inside]
        if self.variances is None:
            lengths, parents = spanning_tree((points, np.zeros(len(points))), points.dtype)
        else:
            lengths, parents = _tree_by_overlap(points, self.variances[inside])
        gaps = lengths.copy()
        np.minimum.at(gaps, parents, lengths)
        linked = np.flatnonzero(lengths <= self.scale * np.median(gaps))
        return joined_by(np.column_stack([linked, parents[linked]]), len(inside))


def _lens(leaves: Summary, lens: str, k: int, coordinate: int) -> Array:
    x, count = leaves.offsets, len(leaves.weights)
    if lens == "radius":
        return leaves.radii
    if lens == "l2norm":
        return np.linalg.vector_norm(leaves.centers, axis=1)
    if lens == "coordinate":
        return leaves.centers[:, coordinate]
    if lens == "eccentricity":
        sums = map_range((x,), lambda i: distances_between(x[i], x).sum(axis=1), count, count, 64)
        return sums / max(count - 1, 1)
    gaps = np.sqrt(nearest((x,), SQEUCLIDEAN, x.dtype, min(k + 1, count))[0][:, 1:])
    gaps = gaps.sum(axis=1) / max(gaps.shape[1], 1)
    return 1 / np.maximum(gaps, gaps[gaps > 0].min() if gaps.any() else 1.0)


def _bhattacharyya(squares: Array, a: Array, b: Array, features: int) -> Array:
    """The distance between round Gaussians with these variances in each feature."""
    return squares / (4 * (a + b)) + 0.25 * features * np.log((a + b) / (4 * a) * ((a + b) / b))


@on_host
def _tree_by_overlap(points: Array, variances: Array) -> Arrays:
    """`spanning_tree`, under the Bhattacharyya distance."""
    count, p = points.shape
    lengths, parents, outside = np.full(count, inf), np.zeros(count, np.int64), np.arange(count)
    place = 0
    for left in range(count - 1, 0, -1):
        last = outside[place]
        outside[place], place = outside[left], 0
        for at in range(left):
            leaf, square = outside[at], 0.0
            for j in range(p):
                square += (points[leaf, j] - points[last, j]) ** 2
            if (
                square < 4 * (variances[leaf] + variances[last]) * lengths[leaf]
            ):  # spares a logarithm
                length = _bhattacharyya(square, variances[leaf], variances[last], p)
                if length < lengths[leaf]:
                    lengths[leaf], parents[leaf] = length, last
            place = at if lengths[leaf] < lengths[outside[place]] else place
    return lengths, parents
