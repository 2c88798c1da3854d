"""The heads that label leaves: linkages, graphs and densities."""

import itertools

import igraph
import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, sparse
from scipy.cluster import hierarchy
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn import datasets
from sklearn.metrics import calinski_harabasz_score

from arrstats import cluster
from arrstats.cluster import Betula
from arrstats.cluster._heads._base import Options
from arrstats.cluster._heads._graph import _points, neighbour_graph
from arrstats.cluster._heads._leiden import communities
from arrstats.cluster._heads._linkage import MEANS, ROWS, merges
from arrstats.cluster._heads._reachability import reachability_tree
from arrstats.cluster._heads._spectral import top_eigenvectors
from arrstats.cluster._summary import as_leaves
from arrstats.validity import adjusted_rand
from tests.cluster.data import assert_beats_kmeans, blobs, median_rand

OPTIONS = Options(None, 100, 0, None, None)
LINKAGES = {
    "average": (ROWS, False),
    "weighted": (ROWS, True),
    "centroid": (MEANS, False),
    "median": (MEANS, True),
}


def rings(seed):
    return datasets.make_circles(6000, noise=0.03, factor=0.4, random_state=seed)


def giant_and_dwarfs():
    centres = [[0, 0], [11, 0], [0, 11]]
    return datasets.make_blobs(
        [30_000, 40, 40], centers=centres, cluster_std=[1, 0.2, 0.2], random_state=0
    )


@pytest.mark.parametrize("method", LINKAGES)
def test_linkages_are_scipys(method):
    x, squared = blobs(300, 3, 6, 2)[0], LINKAGES[method][0] == ROWS
    desired = hierarchy.linkage(pdist(x, "sqeuclidean" if squared else "euclidean"), method)
    heights = merges(as_leaves(x, np.ones(300)), *LINKAGES[method])[1]
    assert_allclose(heights, desired[:, 2] ** (1 if squared else 2))
    desired[:, 2] = np.arange(299)  # some heights fall, so cuts go by the order of merges
    cuts = [hierarchy.fcluster(desired, k, "maxclust") for k in range(2, 21)]
    assert adjusted_rand(cuts[5], cluster.fit_predict(x, 7, method=method)) == 1
    best = max(cuts, key=lambda labels: calinski_harabasz_score(x, labels))
    assert adjusted_rand(best, cluster.fit_predict(x, 0, method=method)) == 1


def test_average_linkage_of_leaves_is_that_of_their_rows():
    x = blobs(2000, 2, 2)[0]
    before, model = (Betula(1, max_leaves=2, leaf_refit=r).fit(x) for r in (0, 1))
    own = before.assign_microclusters(x)
    assert_allclose(
        merges(model.summary_, ROWS)[1], cdist(x[own == 0], x[own == 1], "sqeuclidean").mean()
    )


@pytest.mark.parametrize("method", [*LINKAGES, "dc-center"])
def test_small_clusters_beside_a_large_one(method):
    assert_beats_kmeans(*giant_and_dwarfs(), 0.99, method=method, max_leaves=300, min_samples=10)


@pytest.mark.parametrize("method", ["spectral", "leiden", "leiden-cpm", "dc-center", "dc-median"])
@pytest.mark.parametrize("k", [2, 0])
def test_rings(method, k):
    assert_beats_kmeans(*rings(0), 0.99, n_clusters=k, method=method, max_leaves=600)


def test_labels_are_those_of_the_nearest_leaves():
    x = blobs(20_000, 3, 5, 1.5)[0]
    model = Betula(5, method="ward", max_leaves=400).fit(x)
    assert_array_equal(
        model.labels_,
        model.microcluster_labels_[cdist(x, model.microcluster_centers_).argmin(axis=1)],
    )
    with jax.enable_x64():
        assert_array_equal(jax.jit(model.predict)(x), model.labels_)


def test_spectral_on_noisy_moons():
    def moons(seed):
        return datasets.make_moons(20_000, noise=0.08, random_state=seed)

    assert median_rand(moons, n_clusters=2, method="spectral") > 0.95


def test_spectral_vectors_are_scipys():
    x = blobs(900, 2, 5, 1.2)[0]
    distances = cdist(x, x)
    ranks, scales = distances.argsort(axis=1).argsort(axis=1), np.sort(distances, axis=1)[:, 7]
    near = (ranks >= 1) & (ranks <= 10)
    affinities = (near | near.T) * np.exp(-(distances**2) / np.outer(scales, scales))
    graph = neighbour_graph(as_leaves(x, np.ones(900)), OPTIONS)
    assert_allclose(graph.toarray(), affinities, atol=1e-12)
    degrees = affinities.sum(axis=1)
    desired = linalg.eigh(
        affinities / np.sqrt(np.outer(degrees, degrees)), subset_by_index=(895, 899)
    )
    values, vectors = top_eigenvectors(graph, 5, OPTIONS)
    assert_allclose(values[::-1], desired[0], atol=1e-7)
    assert linalg.subspace_angles(vectors, desired[1]).max() < 1e-2


def test_spectral_joins_the_nearest_of_too_many_parts():
    x, truth = datasets.make_blobs(
        400, centers=[[0], [10], [100], [110]], cluster_std=0.5, random_state=0
    )
    assert adjusted_rand(truth // 2, cluster.fit_predict(x, 2, method="spectral")) == 1


@pytest.mark.parametrize("method", ["leiden", "dc-median", "scale-space"])
def test_many_close_clusters(method):
    x, truth = blobs(8000, 10, 12, 3)
    assert adjusted_rand(truth, cluster.fit_predict(x, 12, method=method, max_leaves=800)) > 0.85


def test_a_few_detached_leaves_are_not_the_most_stable_communities():
    x, truth = datasets.load_digits(return_X_y=True)
    assert adjusted_rand(truth, cluster.fit_predict(x, method="leiden")) > 0.8


@pytest.mark.parametrize("method", ["leiden", "leiden-cpm"])
def test_leiden_finds_its_own_resolution(method):
    assert median_rand(lambda seed: blobs(5000, 4, 3, seed=seed), method=method) > 0.979 - 0.02


@pytest.mark.parametrize(
    ("method", "resolution"), [("leiden", 1), ("leiden", 4), ("leiden-cpm", 0.01)]
)
def test_leiden_is_as_good_as_igraphs(method, resolution):
    x = blobs(1200, 3, 4, 2)[0]
    matrix = neighbour_graph(as_leaves(x, np.ones(1200)), OPTIONS).toarray()
    graph, potts = (
        igraph.Graph.Weighted_Adjacency(matrix.tolist(), "undirected"),
        method == "leiden-cpm",
    )
    degrees = matrix.sum(axis=1)
    gains = matrix - resolution * (1 if potts else np.outer(degrees, degrees) / degrees.sum())

    def quality(labels):
        return gains[np.equal.outer(labels, labels)].sum()

    found = [
        cluster.fit_predict(x, method=method, resolution=resolution, n_iterations=n)
        for n in (1, 2, -1)
    ]
    desired = graph.community_leiden(
        "CPM" if potts else "modularity", "weight", resolution, n_iterations=-1
    )
    assert (
        quality(found[0])
        <= quality(found[1])
        <= quality(found[2])
        > 0.99 * quality(desired.membership)
    )
    assert (
        connected_components(matrix * np.equal.outer(found[0], found[0]))[0] == found[0].max() + 1
    )


def test_potts_has_no_resolution_limit_on_a_ring_of_cliques():
    truth = np.arange(200) // 5
    matrix = np.equal.outer(truth, truth) - np.eye(200)
    matrix[np.arange(4, 200, 5), np.arange(5, 205, 5) % 200] = 1
    graph = sparse.csr_array(np.maximum(matrix, matrix.T))
    assert_array_equal(
        communities(graph, np.ones(200), 0.5, np.arange(200), np.random.default_rng(0)), truth
    )


def test_shapes_of_leaves_add_to_their_distances():
    leaves = Betula(1, "full", max_leaves=6).fit(blobs(3000, 4, 6)[0] @ np.tri(4))._state.leaves()
    a, b = covariances = leaves.scatter[:2] / leaves.weights[:2, None, None]
    ridge = np.eye(4) * np.mean(np.trace(leaves.scatter, axis1=1, axis2=2) / leaves.weights) / 400
    angles = linalg.subspace_angles(*np.linalg.eigh(covariances)[1][..., -2:])
    desired = 3 * np.sum((linalg.logm(a + ridge) - linalg.logm(b + ridge)) ** 2) + 5 * np.sum(
        np.sin(angles) ** 2
    )
    points = _points(leaves, OPTIONS._replace(covariance_weight=3, tangent_weight=5))
    assert_allclose(
        pdist(points[:2], "sqeuclidean") - pdist(leaves.offsets[:2], "sqeuclidean"), desired
    )


@pytest.mark.parametrize("seed", range(5))
def test_density_connectivity_optima_are_the_exhaustive_ones(seed):
    x, weights = blobs(12, 2, 3, 3, seed)[0], np.random.default_rng(seed).integers(1, 9, 12)
    minimax = squareform(hierarchy.cophenet(hierarchy.linkage(x, "single")))
    for method, total in (
        ("dc-center", lambda d, w: d.max(axis=-1)),
        ("dc-median", lambda d, w: d @ w),
    ):
        best = min(
            total(minimax[list(c)].min(axis=0), weights)
            for c in itertools.combinations(range(12), 4)
        )
        labels = Betula(4, method=method, min_samples=1).fit(x, sample_weight=weights).labels_
        costs = [
            total(minimax[np.ix_(own, own)], weights[own]).min()
            for own in np.eye(4, dtype=bool)[labels].T
        ]
        assert_allclose(total(np.array(costs), np.ones(4)), best)


@pytest.mark.parametrize(("degree", "excess"), [(0, 1e-12), (299, 1e-12), (10, 0.1)])
def test_the_tree_on_a_neighbour_graph(degree, excess):
    x = blobs(300, 2, 3, 0.7, seed=1)[0]
    cores = np.sort(cdist(x, x), axis=1)[:, 4]
    desired = minimum_spanning_tree(np.maximum(cdist(x, x), np.maximum.outer(cores, cores))).sum()
    tree = reachability_tree(
        as_leaves(x, np.ones(300)), OPTIONS._replace(min_samples=5, graph_degree=degree)
    )
    assert len(tree.pairs) == 299 and -1e-12 < tree.lengths.sum() / desired - 1 < excess


@pytest.mark.parametrize("d", [1, 2, 8])
def test_scale_space_finds_the_modes_that_last(d):
    centres = 9 * (np.eye(4, d) if d > 2 else np.outer([0, 1, 2.2, 3.3], np.ones(d) / np.sqrt(d)))
    x, truth = datasets.make_blobs([9000, 400, 3000, 400], centers=centres, random_state=0)
    assert adjusted_rand(truth, cluster.fit_predict(x, method="scale-space", max_leaves=300)) > 0.99
    assert not cluster.fit_predict(x[truth == 0], method="scale-space", max_leaves=300).any()


def test_scale_space_keeps_small_modes_that_kmeans_gives_up():
    centres = [[0, 0], [9, 0], [0, 9]]
    x, truth = datasets.make_blobs([20_000, 100, 100], centers=centres, random_state=0)
    assert_beats_kmeans(x, truth, 0.98, method="scale-space", max_leaves=300)
