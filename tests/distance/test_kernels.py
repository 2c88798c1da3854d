"""The kernels agree with their references, whatever the shapes."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import arrstats
from arrstats.distance import paired, pairwise
from tests.backends.problems import call
from tests.distance.oracles import rows
from tests.routes import Route

SHAPES = st.tuples(
    st.sampled_from([1, 3, 17, 65, 150, 421]),
    st.sampled_from([None, 1, 8, 33, 300]),
    st.sampled_from([1, 2, 9, 24, 70, 600]),
)
KINDS = [("euclidean", np.float32, False), ("yule", np.float64, True)]
each_kind = pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind[0])


def check(run, shape, metric, dtype, weighted):
    n, m, p = shape
    tables = [rows(metric, (count, p), count).astype(dtype) for count in (n, m) if count]
    options = {"metric": metric, "weights": np.arange(1, p + 1) if weighted else None}
    pairs = [tables[0], tables[0][::-1] if m is None else tables[1][0]]
    for function, arrays in (pairwise, tables), (paired, pairs):
        with arrstats.config(kernels=False):
            desired = function(*arrays, **options)
        assert_allclose(run(function, arrays, **options), desired, rtol=100 * np.finfo(dtype).eps)


@each_kind
@settings(max_examples=30)
@given(shape=SHAPES)
def test_cpu_kernels(kind, shape):
    check(call, shape, *kind)


@pytest.mark.gpu
@each_kind
@given(shape=SHAPES)
def test_cuda_kernels(kind, shape):
    check(Route("cupy", kind[1]).run, shape, *kind)
