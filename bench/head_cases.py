"""Rows drawn from each head's own model: the rows, their clusters, and the head's options."""

import numpy as np
from scipy import signal, sparse
from sklearn import datasets
from sklearn.preprocessing import normalize


def blobs(n, rng, d=10, k=8):
    return datasets.make_blobs(n, d, centers=k, random_state=rng.integers(2**31))


def moons(n, rng):
    return datasets.make_moons(n, noise=0.06, random_state=rng.integers(2**31))


def directions(n, rng, d=32, k=8):
    truth = rng.integers(k, size=n)
    return normalize(0.6 * rng.normal(size=(k, d))[truth] + rng.normal(size=(n, d))), truth


def axes(n, rng, d=10, k=5):
    truth = rng.integers(k, size=n)
    x = normalize(rng.normal(size=(k, d)))[truth] + 0.15 * rng.normal(size=(n, d))
    return normalize(x) * rng.choice([-1, 1], size=(n, 1)), truth


def on_hyperboloid(spatial):
    return np.c_[np.sqrt(1 + (spatial**2).sum(axis=1)), spatial]


def boosted(x, target):
    """Move the hyperboloid's apex to `target`, which has one row or one for each."""
    along = (x[:, 1:] * target[:, 1:]).sum(axis=1, keepdims=True)
    return on_hyperboloid(x[:, 1:] + target[:, 1:] * (x[:, :1] + along / (1 + target[:, :1])))


def hyperbolic(n, rng, d=4, k=6):
    truth = rng.integers(k, size=n)
    centres = normalize(rng.normal(size=(k, d))) * np.sinh(np.linspace(0.5, 5, k))[:, None]
    x = on_hyperboloid(0.2 * rng.normal(size=(n, d)))
    return boosted(x, on_hyperboloid(centres)[truth]), truth


def planes(n, rng, d=32, k=5):
    truth, loadings = rng.integers(k, size=n), rng.normal(size=(k, 2, d))
    x = 0.5 * rng.normal(size=(k, d))[truth] + 0.5 * rng.normal(size=(n, d))
    return x + np.einsum("nr,nrd->nd", rng.normal(size=(n, 2)), loadings[truth]), truth


def signals(n, rng, d=64):
    truth, filters = rng.integers(3, size=n), ([1, -0.8, 0], [1, 0.6, 0], [1, -0.5, 0.7])
    x = rng.normal(size=(n, d + 50))
    for label, taps in enumerate(filters):
        x[truth == label] = signal.lfilter([1], taps, x[truth == label])
    return x[:, 50:].copy(), truth


def counts(n, rng, d=12, k=6):
    truth = rng.integers(k, size=n)
    return rng.gamma(8, np.exp(rng.normal(size=(k, d)))[truth]), truth


def shares(n, rng):
    x, truth = counts(n, rng)
    return x / (x + 8), truth


def topics(n, rng, d=4000, k=8, own=30, stray=10):
    """Unit rows of term counts, most of them from the block of their topic."""
    truth, block = rng.integers(k, size=n), d // k
    terms = rng.integers(d, size=(n, own + stray), dtype=np.int32)
    terms[:, :own] = terms[:, :own] % block + block * truth[:, None].astype(np.int32)
    starts = np.arange(n + 1, dtype=np.int32) * (own + stray)
    x = sparse.csr_array((np.ones(terms.size), terms.ravel(), starts), shape=(n, d))
    x.sum_duplicates()
    return normalize(x, copy=False), truth


def dense_topics(n, rng):
    x, truth = topics(n, rng, d=200)
    return x.toarray(), truth


MODELS = {
    **dict.fromkeys(["kmeans", "xmeans", "kmedoids", "fuzzy-cmeans", "gmm", "gmm-full"], blobs),
    **dict.fromkeys(["spherical-kmeans", "vmf"], directions),
    "watson": axes,
    "hyperbolic": hyperbolic,
    **dict.fromkeys(["mppca", "mfa"], planes),
    **dict.fromkeys(["gmm-toeplitz", "gmm-toeplitz-full", "gmm-toeplitz-gs"], signals),
    **dict.fromkeys(["ward", "average", "weighted", "centroid", "median"], blobs),
    **dict.fromkeys(["spectral", "hdbscan", "dc-median"], moons),
    **dict.fromkeys(["leiden", "leiden-cpm", "dc-center", "scale-space"], blobs),
}
