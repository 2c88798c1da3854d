"""Random calls of the primitives over pairs and groups, whose kernels must match the references."""

import numpy as np
from numpy.testing import assert_allclose

import arrstats
from arrstats._primitives._factoring import descend_coordinates
from arrstats._primitives._formulas._metrics import (
    BRAY_CURTIS,
    EUCLIDEAN,
    NEGATIVE_PRODUCT,
    SQEUCLIDEAN,
)
from arrstats._primitives._groups import count_codes, group_moments
from arrstats._primitives._hash_order import hash_order
from arrstats._primitives._mixtures import mixture_moments
from arrstats._primitives._pair_reductions import distance_histograms, group_distances, nearest
from arrstats._primitives._pooling import pool_rows
from arrstats._primitives._routing import route_rows, row_squares
from arrstats._primitives._sample_moments import sample_moments

WIDE = np.dtype(np.float64)
METRICS = {"euclidean": EUCLIDEAN, "bray_curtis": BRAY_CURTIS}
KINDS = [("euclidean", np.float32), ("bray_curtis", np.float64)]


def rows_and_codes(n, p, count, dtype):
    """With copies, and codes below the valid ones and, if n is odd, above them."""
    rng = np.random.default_rng(n + p)
    x = rng.uniform(1, 2, (n, p)).astype(dtype)
    x[::7] = x[0]
    return x, rng.integers(-1, count + n % 2, n)


def pair_calls(n, p, count, name, dtype):
    (x, codes), metric = rows_and_codes(n, p, count, dtype), METRICS[name]
    order = np.argsort(codes)[n // 9 :]
    grouped = x, order, codes[order].astype(np.int32)
    yield group_distances, grouped, metric, WIDE, count, True
    yield group_distances, (*grouped, order[::3]), metric, WIDE, count, False
    if name == "euclidean":
        ranges = np.sqrt(p) * np.array([[0.3, 0.37], [0.35, 0.6]])
        yield distance_histograms, (*grouped, ranges), metric, WIDE, count, 5
    gappy = np.where(codes[:, None] == 0, np.nan, x).astype(dtype)
    yield nearest, (gappy,), metric, WIDE, min(n, 6)
    yield nearest, (x[::2] + dtype(0.25), gappy), metric, WIDE, min(n, 2)


def group_calls(n, p, count, dtype):
    x, codes = rows_and_codes(n, p, count, dtype)
    yield count_codes, (codes,), (count,), np.dtype(np.int64)
    yield count_codes, (codes, codes[::-1].astype(np.int32)), (count, 2), np.dtype(np.int64)
    centres = np.random.default_rng(0).uniform(0, 0.4, (2, count, p))
    yield group_moments, (x, codes, *centres), WIDE


def cluster_calls(n, p, count, dtype):
    (x, codes), rng = rows_and_codes(n, p, count, dtype), np.random.default_rng(0)
    rows = x, rng.permutation(n).astype(np.int32), rng.integers(3, size=n) / 2, rng.random(p) / 9
    points, scales = rng.uniform(1, 2, (count, p)), rng.uniform(0.5, 1, count)
    biases, codes = np.where(np.arange(count) == 1, np.inf, scales / 9), codes.astype(np.int32)
    plain = *rows[:2], rows[3], points, scales, biases
    members = rng.integers(count, size=2 * count).astype(np.int32)
    starts = np.sort(rng.integers(2 * count, size=count + 1)).astype(np.int32)
    lists = codes, members, starts, np.argsort(codes, stable=True).astype(np.int32)
    for more, rough in ((), False), ((points,), False), (lists, False), ((), True), (lists, True):
        yield route_rows, plain + more, SQEUCLIDEAN, WIDE, rough
    yield route_rows, plain + lists, NEGATIVE_PRODUCT, WIDE, False
    for more in (), (points,):
        yield row_squares, plain[:4] + more, WIDE
    for order in range(3 if p < 20 else 2):
        yield pool_rows, (*rows, codes, points - 1), WIDE, order


def mixture_calls(n, p, dtype):
    (x, _), rng = rows_and_codes(n, p, 1, dtype), np.random.default_rng(0)
    rows = x, rng.permutation(n).astype(np.int32), rng.integers(3, size=n) / 2, rng.random(p) / 9
    mixtures = *rng.uniform(1, 2, (2, 2, 3, p)), rng.normal(size=(2, 3))
    for variances in (), (rng.random((n, p)),):
        yield mixture_moments, (*rows, *mixtures, *variances), WIDE
    factor = rng.random((5, min(p, 9))) * (np.arange(min(p, 9)) != 2)
    yield descend_coordinates, (*rng.random((2, n, min(p, 9))), factor.T @ factor), 3
    yield hash_order, (np.round(x - 1.5, 1), rng.normal(size=(n, 1)) * 1e9), 7


def check(run, calls):
    """``run(primitive, arrays, *static)`` must give what the reference gives."""
    for primitive, arrays, *static in calls:
        with arrstats.config(kernels=False):
            desired = primitive(arrays, *static)
        actual = run(primitive, arrays, *static)
        if primitive is group_distances:  # a row in no group has no defined results
            queries = np.isin(
                arrays[3 if len(arrays) > 3 else 1],
                arrays[1][(arrays[2] >= 0) & (arrays[2] < static[2])],
            )
            actual, desired = actual[..., queries], desired[..., queries]
        if primitive is nearest:  # ties come in any order, so check where the indices lead
            (actual, indices), desired = actual, desired[0]
            name = next(name for name, metric in METRICS.items() if metric is static[0])
            with arrstats.config(kernels=False):
                x, y = (a.astype(float) for a in (arrays[0][:, None], arrays[-1][indices]))
                found = arrstats.distance.paired(x, y, name)
            assert_allclose(found[desired < np.inf], desired[desired < np.inf], rtol=1e-12)
            assert all(len(set(i[d < np.inf])) == sum(d < np.inf) for i, d in zip(indices, actual))  # noqa: B905
        if primitive is route_rows and static[-1]:  # a rough choice need only cost about the least
            assert_allclose(actual[0], desired[0], rtol=1e-4)
            assert np.mean(actual[1] == desired[1]) > 0.99
            continue
        if primitive is sample_moments:  # only the sum of the anchor and the offset is defined
            actual, desired = (
                np.c_[t[:, 0], t[:, 1] + t[:, 2], t[:, 3]] for t in (actual, desired)
            )
        for pair in (
            zip(actual, desired, strict=True) if type(actual) is tuple else [(actual, desired)]
        ):
            assert_allclose(*pair, rtol=1e-11, atol=1e-11, err_msg=primitive.name)


def check_pairs(run, *problem):
    check(run, pair_calls(*problem))


def check_groups(run, *problem):
    check(run, group_calls(*problem))
