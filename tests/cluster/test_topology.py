"""Mapper graphs and reachability plots."""

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, stats
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist, squareform
from sklearn.cluster import DBSCAN, OPTICS

from arrstats.cluster import Betula
from arrstats.validity import adjusted_rand
from tests.cluster.data import blobs

X = blobs(3000, 3, 3, seed=1)[0]


@pytest.fixture(scope="module")
def model():
    return Betula(3, method="kmeans", max_leaves=150).fit(X)


def test_a_circle_has_a_loop_and_a_fork_a_branch_point():
    rng = np.random.default_rng(0)
    turns, arms = np.exp(2j * np.pi * rng.random(9000)), rng.choice([-1, 1 + 1j, 1 - 1j], 9000)
    for points, loops, branches in (turns, 1, 0), (arms * rng.random(9000), 0, 1):
        x = np.c_[points.real, points.imag] + rng.normal(0, 0.02, (9000, 2))
        model = Betula(1, method="kmeans", max_leaves=300).fit(x)
        for row in model.mapper_stability([5, 8, 11], lens="coordinate"):
            assert (row["n_components"], row["n_loops"], row["n_branch_points"]) == (
                1,
                loops,
                branches,
            )


@pytest.mark.parametrize("link", ["centroid", "bhattacharyya"])
@pytest.mark.parametrize("lens", ["density", "radius", "l2norm", "coordinate", "eccentricity"])
def test_nodes_are_single_linkage_within_bins(model, lens, link):
    centres, weights, radii = (
        model.microcluster_centers_,
        model.microcluster_weights_,
        model.microcluster_radii_,
    )
    apart = cdist(centres, centres)
    values = {
        "density": 1 / np.sort(apart)[:, 1:4].mean(1),
        "radius": radii,
        "l2norm": np.linalg.norm(centres, axis=1),
        "coordinate": centres[:, 1],
        "eccentricity": apart.sum(1) / (len(apart) - 1),
    }[lens]
    if link == "bhattacharyya":
        v = radii**2 / 3 + 1e-12 * X.var(0).mean()
        apart = apart**2 / (4 * (v + v[:, None])) + 1.5 * np.log(
            (v + v[:, None]) / 2 / np.sqrt(v * v[:, None])
        )
    graph, desired = model.mapper(lens, 6, 0.4, 1.7, 20, 3, 1, link), []
    for number in range(6):
        middle = values.min() + np.ptp(values) * (number + 0.5) / 6
        inside = np.flatnonzero(abs(values - middle) <= np.ptp(values) / 12 / 0.6)
        parts, among = np.zeros(len(inside)), apart[inside][:, inside]
        if len(inside) > 1:
            cut = 1.7 * np.median(np.sort(among)[:, 1])
            parts = fcluster(linkage(squareform(among, checks=False)), cut, "distance")
        desired += [(number, inside[parts == part].tolist()) for part in set(parts)]
    found = [
        (n, members.tolist()) for n, members in zip(graph.node_bin, graph.node_members, strict=True)
    ]
    assert sorted(found) == sorted(node for node in desired if weights[node[1]].sum() >= 20)
    for field, of_leaves in (graph.node_lens, values), (graph.node_centroids, centres):
        assert_allclose(
            field, [np.average(of_leaves[m], 0, weights[m]) for m in graph.node_members]
        )


@pytest.mark.parametrize(
    "options", [{}, {"gain": 0.6, "link_scale": 1.2}, {"gain": 0}, {"min_node_mass": 1e9}], ids=str
)
def test_topology_is_networkxs(model, options):
    graph = model.mapper(**options)
    members, net = list(map(set, graph.node_members)), graph.to_networkx()
    shared = [
        [a, b, len(p & q)]
        for a, p in enumerate(members)
        for b, q in enumerate(members)
        if a < b and p & q
    ]
    assert graph.edges.tolist() == shared
    assert [net.edges[a, b]["weight"] for a, b, _ in shared] == [count for *_, count in shared]
    assert [net.nodes[node]["mass"] for node in net] == graph.node_mass.tolist()
    assert graph.branch_points.tolist() == [node for node, degree in net.degree if degree >= 3]
    assert graph.edges[graph.bridges, :2].tolist() == sorted(map(sorted, nx.bridges(net)))
    (row,) = model.mapper_stability([10], **options)
    assert (row["n_components"], row["n_loops"]) == (
        nx.number_connected_components(net),
        len(nx.cycle_basis(net)),
    )
    lens = graph.node_lens
    for name, births, times in (
        ("overlap", 0 * lens, 1 - graph.edge_overlap),
        ("lens", lens, lens[graph.edges[:, :2]].max(1)),
    ):
        bars = graph.persistence(name)
        assert len(bars) - len(graph.persistence(name, finite_only=True)) == row["n_components"]
        for level in np.unique(times)[::5]:  # the bars alive then are the components' eldest nodes
            then = nx.Graph(graph.edges[times <= level, :2].tolist())
            then.add_nodes_from(np.flatnonzero(births <= level))
            eldest = sorted(births[list(part)].min() for part in nx.connected_components(then))
            assert sorted(bars[(bars[:, 0] <= level) & (bars[:, 1] > level), 0]) == eldest


def test_overlap_is_the_bhattacharyya_coefficient():
    model = Betula(1).fit(np.random.default_rng(0).random((200, 1)))
    graph = model.mapper("coordinate", 2, link_scale=99)
    a, b = (stats.norm(*stats.norm.fit(model.microcluster_centers_[m])) for m in graph.node_members)
    assert_allclose(
        graph.edge_overlap, integrate.quad(lambda t: (a.pdf(t) * b.pdf(t)) ** 0.5, -2, 3)[0]
    )


def test_one_leaf():
    model = Betula(1).fit([[1, 2]])
    assert model.mapper().n_nodes == 1 and model.reachability().labels_at(1).tolist() == [0]


def test_reachability_of_single_rows():
    model = Betula(1).fit(X[:400])
    x, plot = model.microcluster_centers_, model.reachability(6)
    cores = OPTICS(min_samples=6).fit(x).core_distances_
    assert_allclose(plot.core_distances, cores)
    mutual = np.maximum(cdist(x, x), np.maximum(cores, cores[:, None]))[plot.order][:, plot.order]
    assert_allclose(plot.reachability[1:], [mutual[:n, n:].min() for n in range(1, 400)])
    assert_allclose(plot.reachability[1:], [mutual[:n, n].min() for n in range(1, 400)])
    for eps in 0.6, 0.9, 30:
        dbscan, labels = DBSCAN(eps, min_samples=6).fit(x), plot.labels_at(eps)
        assert_array_equal(np.flatnonzero(labels >= 0), dbscan.core_sample_indices_)
        assert adjusted_rand(dbscan.labels_[labels >= 0], labels[labels >= 0]) == 1


@pytest.mark.parametrize(
    "options",
    [
        {"method": "hdbscan"},
        {"method": "dc-center"},
        {"method": "dc-center", "graph_degree": 5, "min_samples": 20},
    ],
    ids=str,
)
def test_a_cut_is_the_density_heads(options):
    model = Betula(3, max_leaves=200, **options).fit(X)
    plot = model.reachability()
    labels = plot.labels_at(np.sort(plot.reachability)[-4])
    assert (labels >= 0).all() and adjusted_rand(model.microcluster_labels_, labels) == 1
