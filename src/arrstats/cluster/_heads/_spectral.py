"""Spectral clustering (Ng, Jordan and Weiss 2001) of the graph of leaves, on the host."""

import math
from typing import Any

import numpy as np
from scipy.sparse import csr_array, eye_array
from scipy.sparse.csgraph import connected_components

from arrstats._core._types import Arrays
from arrstats._primitives._host import to_host
from arrstats.cluster._geometry import directions_of
from arrstats.cluster._heads._base import Head, Options
from arrstats.cluster._heads._by_leaf import LeafLabels, from_labels, joined_by
from arrstats.cluster._heads._graph import membership, neighbour_graph
from arrstats.cluster._heads._kmeans import Centres, fit_centres
from arrstats.cluster._heads._linkage import merges
from arrstats.cluster._heads._selection import by_widest_ratio
from arrstats.cluster._summary import Summary, as_leaves, as_rows

_DENSE_UP_TO, _SPARE = 200, 4  # leaves; vectors beyond those wanted
_GAIN, _MOST_DEGREE, _TOLERANCE = 12.0, 400, 1e-3
_RESOLVED = 1e-5  # eigenvalues closer to 1 count as equal


def _fit(leaves: Summary, counts: range, options: Options) -> tuple[Any, int]:
    graph, weights = neighbour_graph(leaves, options), to_host(leaves.weights).astype(float)
    number, parts = connected_components(graph, directed=False)
    if number >= counts[-1]:  # the eigenvectors could not tell which parts belong together
        sizes = np.bincount(parts, weights)
        means = membership(parts).T @ (weights[:, None] * to_host(leaves.offsets)) / sizes[:, None]
        pairs = merges(as_leaves(means, sizes))[0]
        return from_labels(leaves, joined_by(pairs[: number - counts[-1]], number)[parts]), 1
    values, vectors = top_eigenvectors(graph, counts[-1] + (len(counts) > 1), options)
    gaps = 1 - values + _RESOLVED
    k = by_widest_ratio(gaps[1:] / gaps[:-1], counts)
    embedded = as_leaves(directions_of(vectors[:, :k]), weights)
    model, _, steps = fit_centres(Centres, embedded, k, options)
    labels = np.unique(model.label(as_rows(embedded)), return_inverse=True)[1]
    return from_labels(leaves, labels), int(steps)


def top_eigenvectors(graph: csr_array, k: int, options: Options) -> Arrays:
    """Of the normalised affinities, from the highest value down.

    A block of vectors is filtered by Chebyshev polynomials. Lanczos' method, with its one vector,
    would miss some of the nearly equal values that well separated clusters have.
    """
    count, degrees = graph.shape[0], graph.sum(axis=1)
    scales = 1 / np.sqrt(np.where(degrees > 0, degrees, 1.0))
    matrix = csr_array(graph * scales * scales[:, None])
    if count <= max(_DENSE_UP_TO, 4 * k):
        values, vectors = np.linalg.eigh(matrix.toarray())
        return values[::-1][:k], vectors[:, ::-1][:, :k]
    block, cut = np.random.default_rng(options.seed).normal(size=(count, k + _SPARE)), 0.5
    for _ in range(options.max_iter):
        # This maps the unwanted values, from -1 to the cut, to where the polynomials stay small.
        doubled = (4 * matrix + 2 * (1 - cut) * eye_array(count, format="csr")) / (1 + cut)
        before, block = block, 0.5 * (doubled @ block)
        for _ in range(min(int(_GAIN / math.acosh((3 - cut) / (1 + cut))), _MOST_DEGREE)):
            before, block = block, doubled @ block - before
        block = np.linalg.qr(block)[0]
        image = matrix @ block
        values, rotation = (v[..., ::-1] for v in np.linalg.eigh(block.T @ image))
        block, cut = block @ rotation, float(np.clip(values[-1], 0, 1 - _RESOLVED))
        if np.linalg.norm((image @ rotation - block * values)[:, :k]) < _TOLERANCE * (1 - cut):
            break
    return values[:k], block[:, :k]


HEAD = Head(_fit, LeafLabels, fewest=2)
