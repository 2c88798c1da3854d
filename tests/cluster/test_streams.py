"""DenStream, DbStream and WindowStream, against their definitions."""

import itertools
import math
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from sklearn import datasets
from sklearn.cluster import KMeans
from sklearn.exceptions import NotFittedError

from arrstats.cluster import DbStream, DenStream, WindowStream
from arrstats.cluster._streams._adwin import Window
from arrstats.validity import adjusted_rand
from tests.cluster.data import blobs

X, TRUTH = blobs(5000, 4, 3, seed=1)
TIMES = np.arange(len(X)) / 500
each_model = pytest.mark.parametrize("kind", [DenStream, DbStream])


def state_of(model):
    names = "centers", "weights", "radii", "labels"
    return [getattr(model, f"microcluster_{name}_").tolist() for name in names], model.drift_


def sorted_micros(centres, *values):
    return np.column_stack([centres, *values])[np.argsort(np.asarray(centres)[:, 0])]


def plain_denstream(x, eps, decay, beta, mu):
    """Each micro-cluster is the list of its rows. Return the potential ones' moments."""
    period, potential, outliers = math.ceil(math.log2(beta * mu / (beta * mu - 1)) / decay), [], []

    def moments(members, now):
        weights = 2.0 ** (-decay * (now - np.array(members)))
        mean = np.average(x[members], axis=0, weights=weights)
        return (
            mean,
            weights.sum(),
            np.average(((x[members] - mean) ** 2).sum(1), weights=weights) ** 0.5,
        )

    def expected(age):
        return (2 ** (-decay * (age + period)) - 1) / (2 ** (-decay * period) - 1)

    for now, row in enumerate(x):
        for kind in filter(None, [potential, outliers]):
            near = min(kind, key=lambda m: ((moments(m, now)[0] - row) ** 2).sum())
            if moments([*near, now], now)[2] <= eps:
                near.append(now)
                if kind is outliers and moments(near, now)[1] >= beta * mu:
                    outliers.remove(near)
                    potential.append(near)
                break
        else:
            outliers.append([now])
        if (now + 1) % period == 0:
            potential = [m for m in potential if moments(m, now)[1] >= beta * mu]
            outliers = [m for m in outliers if moments(m, now)[1] >= expected(now - m[0]) - 1e-9]
    return sorted_micros(*zip(*(moments(m, len(x) - 1) for m in potential), strict=True))


@pytest.mark.parametrize(("d", "eps"), [(3, 1.0), (30, 5.2)])
def test_denstream_row_by_row(d, eps):
    x = blobs(400, d, 3)[0]
    model = DenStream(eps, 0.01, 0.3, 8).fit(x)
    centres, weights = model.microcluster_centers_, model.microcluster_weights_
    assert_allclose(
        sorted_micros(centres, weights, model.microcluster_radii_),
        plain_denstream(x, eps, 0.01, 0.3, 8),
    )
    parts = connected_components(cdist(centres, centres) <= 2 * eps)[1]
    dense, labels = np.bincount(parts, weights)[parts] >= 8, model.microcluster_labels_
    assert_array_equal(labels >= 0, dense)
    assert adjusted_rand(parts[dense], labels[dense]) == 1
    apart = cdist(x, centres)
    assert_array_equal(
        model.labels_, np.where(apart.min(1) <= 2 * eps, labels[apart.argmin(1)], -1)
    )


def test_dbstream_row_by_row():
    x, r, decay, alpha, least = blobs(1500, 2, 3)[0], 0.9, 0.004, 0.4, 3
    centres, weights, shared = {}, {}, {}
    for now, row in enumerate(x):
        weights, shared = ({key: w * 2**-decay for key, w in d.items()} for d in (weights, shared))
        near = [m for m in centres if math.dist(centres[m], row) <= r]
        if not near:
            centres[now], weights[now] = row, 1
        moved = {m: centres[m] + (row - centres[m]) / (weights[m] + 1) for m in near}
        held = set()
        for pair in itertools.combinations(near, 2):
            shared[pair] = shared.get(pair, 0) + 1
            held |= set(pair) if math.dist(moved[pair[0]], moved[pair[1]]) < r else set()
        for m in near:
            centres[m], weights[m] = centres[m] if m in held else moved[m], weights[m] + 1
        if (now + 1) % 250 == 0:
            centres = {m: centre for m, centre in centres.items() if weights[m] >= 0.5}
            shared = {pair: w for pair, w in shared.items() if w >= alpha / 2}
    model = DbStream(r, decay, alpha, least).fit(x)
    assert_allclose(model.microcluster_centers_, list(centres.values()))
    assert_allclose(model.microcluster_weights_, [weights[m] for m in centres])
    strong = [m for m in centres if weights[m] >= least]
    links = [[shared.get((a, b), 0) >= alpha * least for b in strong] for a in strong]
    labels = model.microcluster_labels_
    assert adjusted_rand(connected_components(np.array(links))[1], labels[labels >= 0]) == 1
    apart = cdist(x, model.microcluster_centers_)
    assert_array_equal(model.labels_, np.where(apart.min(1) <= r, labels[apart.argmin(1)], -1))


@each_model
@pytest.mark.parametrize(
    "make",
    [
        lambda seed: blobs(5000, 4, 3, seed=seed),
        lambda seed: blobs(3000, 40, 5, seed=seed),
        lambda seed: datasets.make_moons(4000, noise=0.05, random_state=seed),
    ],
)
def test_defaults_find_clusters(kind, make):
    scores = [adjusted_rand(truth, kind().fit_predict(x)) for x, truth in map(make, range(3))]
    assert np.median(scores) > 0.958


def test_a_heavy_least_weight_keeps_clusters_apart():
    x, truth = blobs(50_000, 5, 4)
    assert adjusted_rand(truth, DenStream(mu=3000).fit_predict(x)) > 0.95


@each_model
def test_units_offsets_and_containers_do_not_matter(kind):
    labels = kind().fit_predict(X)
    for other in X * 2.0**-40, X + 1e6, pd.DataFrame(X), np.asfortranarray(X), X.tolist():
        assert_array_equal(kind().fit_predict(other), labels)


@each_model
def test_chunks_queries_and_saving_do_not_matter(kind, tmp_path):
    model = kind()
    for number, chunk in enumerate(np.split(X, [1, 2, 40, 700, 999, 1001, 1500, 1501, 3333])):
        model.partial_fit(chunk).predict(X[:5])
        if number % 2:
            model = pickle.loads(pickle.dumps(model))
        else:
            model.save(tmp_path / "model")
            model = kind.load(tmp_path / "model")
    assert state_of(model) == state_of(kind().fit(X))


@each_model
def test_a_stored_stream_resumes(kind):
    stored = kind.load(Path(__file__).with_name(f"format_1_{kind.__name__}.npz"))
    assert adjusted_rand(TRUTH, stored.predict(X)) > 0.95
    assert adjusted_rand(TRUTH, stored.partial_fit(X[1500:]).predict(X)) > 0.95


@each_model
def test_drift_is_reported_and_the_past_fades(kind):
    x = blobs(20_000, 4, 3, seed=1)[0]
    model = kind().partial_fit(x[:10_000])
    warming = model.drift_["alarms"]
    assert model.partial_fit(x[10_000:]).drift_["alarms"] <= warming + 1
    assert model.drift_["window"] > 5000 and 0.3 < model.drift_["distance"] < 2
    assert 20_000 < model.partial_fit(X[:200] + 50).drift_["last_alarm"] <= 20_200
    assert model.drift_["window"] < 500
    for _ in range(3):
        model.partial_fit(X + 50)
    assert (model.predict(X) == -1).all() and adjusted_rand(TRUTH, model.predict(X + 50)) > 0.95


def test_adwin_keeps_steady_values_and_drops_changed_ones():
    values = np.random.default_rng(0).exponential(size=200_000)
    steady = Window.empty().after(values, 0)
    assert steady.report() == {
        "alarms": 0,
        "last_alarm": None,
        "distance": pytest.approx(values.mean()),
        "window": 200_000,
    }
    report = steady.after(values[:2000] + 0.5, 200_000).report()
    assert (
        report["alarms"] and 1000 < report["window"] < 2500 and abs(report["distance"] - 1.5) < 0.1
    )


@each_model
def test_gaps_and_degenerate_rows(kind):
    gappy = np.insert(X, [3, 2000], np.nan, axis=0)
    model = kind(nan_policy="omit").fit(gappy)
    assert state_of(model) == state_of(kind().fit(X)) and model.labels_[3] == -1
    assert kind().fit_predict(np.tile([[0.0], [1]], (900, 1)))[:2].tolist() == [0, 1]
    assert kind().fit_predict([[1.0]]).tolist() == [-1]
    with pytest.raises(ValueError, match="all equal"):
        kind().fit(np.ones((1000, 2)))


@each_model
def test_errors_leave_a_stream_as_it_was(kind):
    model = kind().partial_fit(X[:1200])
    before = state_of(model)
    for rows, message in (X[:, :2], "features"), (X * np.nan, "NaN"), (X * np.inf, "infinity"):
        with pytest.raises(ValueError, match=message):
            model.partial_fit(rows)
    with pytest.raises(ValueError, match="decay cannot change"):
        model.set_params(decay=0.1).partial_fit(X)
    assert state_of(model) == before


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (DenStream(decay=0.25), "no cluster can form"),
        (DbStream(decay=2), "no cluster can form"),
        (DenStream(beta=0.05), "must exceed 1"),
        (DenStream(eps=-1), "eps must be"),
        (DbStream(alpha=2), "alpha must be"),
    ],
)
def test_impossible_settings(model, message):
    with pytest.raises(ValueError, match=message):
        model.partial_fit(X)
    with pytest.raises(NotFittedError):
        model.predict(X)


def test_streams_on_each_route(xp):
    x = xp.asarray(X[:1500])
    for model in DenStream().fit(x), DbStream().fit(x):
        assert type(model.labels_) is type(model.microcluster_centers_) is type(x)
        assert adjusted_rand(TRUTH[:1500], xp.score(model.predict, X[:1500])) > 0.95
    window = WindowStream().partial_fit(x, xp.asarray(TIMES[:1500]))
    assert_allclose(xp.on_host(window.window_moments(0, 9)["mean"]), X[:1000].mean(0), rtol=1e-5)


def answers(window):
    found = (
        window.frame_spans(),
        window.window_moments(0, 99).values(),
        window.cluster_window(0, 99, 3),
    )
    return [np.asarray(value).tolist() for part in found for value in part]


@pytest.mark.parametrize("options", [{}, {"capacity": 4}, {"capacity": 1}, {"threshold": 1.0}])
def test_windows_hold_the_moments_of_their_frames(options):
    x, weights = X + TIMES[:, None] + 1e6, np.random.default_rng(0).random(len(X))
    window = WindowStream(**options).partial_fit(x, TIMES, sample_weight=weights)
    assert (
        window.n_frames_ == min(9, window.capacity)
        and window.window_moments(9.5, 10)["weight"] == 0
    )
    spans = np.array(window.close_frame().frame_spans())
    assert_allclose(spans[:, 2].sum(), weights.sum())
    for t0, t1 in (2.5, 3.2), (8, 8), (-np.inf, np.inf):
        touched = spans[(spans[:, 0] <= t1) & (spans[:, 1] >= t0)]
        inside = (touched[0, 0] <= TIMES) & (touched[-1, 1] >= TIMES)
        mean, found = (
            np.average(x[inside], axis=0, weights=weights[inside]),
            window.window_moments(t0, t1),
        )
        assert_allclose(found["mean"], mean, rtol=1e-13)
        assert_allclose(found["ssd"], weights[inside] @ ((x[inside] - mean) ** 2).sum(1), rtol=1e-9)


def test_a_window_clusters_as_its_rows_do():
    window = WindowStream().partial_fit(X, TIMES)
    centres, weights, inertia = window.cluster_window(2, 4.5, 3)
    desired = KMeans(3, n_init=5, random_state=0).fit(X[1000:2500])
    assert_allclose(sorted_micros(centres), sorted_micros(desired.cluster_centers_), atol=0.02)
    assert_allclose([weights.sum(), inertia], [1500, desired.inertia_], rtol=1e-3)
    assert window.cluster_window(2, 2, 201) is None and window.cluster_window(50, 60, 1) is None


def test_window_chunks_queries_and_saving_do_not_matter(tmp_path):
    window = WindowStream(capacity=4)
    for number, rows in enumerate(np.split(np.arange(len(X)), [1, 499, 500, 1700, 2600, 3999])):
        window.partial_fit(
            X[rows], TIMES[rows] if len(rows) > 1 else TIMES[rows[0]]
        ).cluster_window(0, 9, 2)
        window.save(tmp_path / "window")
        window = (
            pickle.loads(pickle.dumps(window))
            if number % 2
            else WindowStream.load(tmp_path / "window")
        )
    assert answers(window) == answers(WindowStream(capacity=4).partial_fit(X, TIMES))


def test_a_stored_window_resumes():
    stored = WindowStream.load(Path(__file__).with_name("format_1_WindowStream.npz"))
    found = stored.partial_fit(X[1700:], TIMES[1700:]).close_frame().window_moments(0, 99)
    assert_allclose([found["weight"], found["ssd"]], [len(X), len(X) * X.var(0).sum()])


def test_late_rows_and_bad_times():
    window = WindowStream().partial_fit([[1], [2], [3], [4], [5]], [0, 5, 4.5, 5.5, 6])
    assert window.frame_spans() == [(0, 0, 1), (4.5, 5.5, 3)]
    for t, message in ([7, 3], "go back"), ([7, np.nan], "finite"), ([7], "one for each"):
        with pytest.raises(ValueError, match=message):
            window.partial_fit([[1], [2]], t)
    assert (
        WindowStream().partial_fit(np.ones((9, 2)), 0).close_frame().cluster_window(0, 1, 2) is None
    )
    with pytest.raises(ValueError, match="too many frames"):
        WindowStream(1e-320).partial_fit(X, TIMES)
    with pytest.raises(ValueError, match="t0 must not exceed"):
        window.window_moments(2, 1)
    with pytest.raises(ValueError, match="frame_width"):
        WindowStream(0).partial_fit(X, 0)
    assert window.close_frame().frame_spans()[2:] == [(6, 6, 1)]
