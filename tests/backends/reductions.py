"""Random calls of the primitives over pairs and groups, whose kernels must match the references."""

import numpy as np
from numpy.testing import assert_allclose

import arrstats
from arrstats._primitives._formulas._metrics import BRAY_CURTIS, EUCLIDEAN
from arrstats._primitives._groups import count_codes, group_moments
from arrstats._primitives._pair_reductions import distance_histograms, group_distances, nearest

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


def check(run, calls):
    """``run(primitive, arrays, *static)`` must give what the reference gives."""
    for primitive, arrays, *static in calls:
        with arrstats.config(kernels=False):
            desired = primitive(arrays, *static)
        actual = run(primitive, arrays, *static)
        if primitive is nearest:  # ties come in any order, so check where the indices lead
            (actual, indices), desired = actual, desired[0]
            name = next(name for name, metric in METRICS.items() if metric is static[0])
            with arrstats.config(kernels=False):
                x, y = (a.astype(float) for a in (arrays[0][:, None], arrays[-1][indices]))
                found = arrstats.distance.paired(x, y, name)
            assert_allclose(found[desired < np.inf], desired[desired < np.inf], rtol=1e-12)
            assert all(len(set(i[d < np.inf])) == sum(d < np.inf) for i, d in zip(indices, actual))  # noqa: B905
        assert_allclose(actual, desired, rtol=1e-11, atol=1e-12, err_msg=primitive.name)


def check_pairs(run, *problem):
    check(run, pair_calls(*problem))


def check_groups(run, *problem):
    check(run, group_calls(*problem))
