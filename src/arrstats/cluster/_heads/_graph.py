"""The graph of neighbouring leaves, with self-tuning affinities (Zelnik-Manor and Perona 2004)."""

import numpy as np
from array_api_compat import device
from scipy.sparse import csr_array

from arrstats._core._libraries import namespace
from arrstats._core._types import Array
from arrstats._primitives._formulas._metrics import SQEUCLIDEAN, share
from arrstats._primitives._host import to_host
from arrstats._primitives._linalg import matrix_product
from arrstats._primitives._pair_reductions import nearest
from arrstats.cluster._heads._base import Options
from arrstats.cluster._heads._covariances import covariances_of
from arrstats.cluster._summary import Summary

_NEIGHBOURS, _SCALE_FROM = 10, 7
_FAINTEST = 30.0  # in the exponent, so that a far leaf still belongs to its neighbours
_RIDGE = 1e-2  # of the mean variance within leaves, which makes each covariance regular


def neighbour_graph(leaves: Summary, options: Options) -> csr_array:
    """Symmetric, and on the host. An edge counts for each pair of rows, in average leaves."""
    points, weights = _points(leaves, options), to_host(leaves.weights).astype(float)
    count, width = len(weights), min(_NEIGHBOURS + 1, len(weights))
    squares, others = map(to_host, nearest((points,), SQEUCLIDEAN, points.dtype, width))
    scales, weights = (
        np.sqrt(squares[:, min(_SCALE_FROM, width - 1)].astype(float)),
        weights / weights.mean(),
    )
    affinities = np.exp(
        -np.minimum(share(np, squares, scales[:, None] * scales[others]), _FAINTEST)
    )
    affinities *= weights[:, None] * weights[others] * (others != np.arange(count)[:, None])
    graph = csr_array(
        (affinities.ravel(), others.ravel(), np.arange(count + 1) * width), (count, count)
    )
    return graph.maximum(graph.T)


def membership(labels: Array) -> csr_array:
    """A row for each leaf, with a 1 in the column of its cluster."""
    return csr_array((np.ones(len(labels)), labels, np.arange(len(labels) + 1)))


def _points(leaves: Summary, options: Options) -> Array:
    """The means, and beside them the shapes of the leaves as far as those count."""
    xp, (count, p) = namespace(leaves.weights), leaves.offsets.shape
    if not options.covariance_weight and not options.tangent_weight:
        return leaves.offsets
    values, vectors = xp.linalg.eigh(covariances_of(leaves))
    ridge = xp.where(xp.mean(values) > 0, _RIDGE * xp.mean(values), 1.0)
    tangent = (xp.arange(p, device=device(values)) >= p - options.tangent_rank) & (
        values > 1e-6 * ridge
    )
    spectra = (
        (options.covariance_weight, xp.log1p(xp.clip(values, 0, None) / ridge)),
        (options.tangent_weight / 2, xp.astype(tangent, values.dtype)),
    )
    shapes = [
        weight**0.5
        * xp.reshape(matrix_product((vectors * spectrum[:, None, :], vectors.mT)), (count, -1))
        for weight, spectrum in spectra
        if weight
    ]
    return xp.concat([leaves.offsets, *shapes], axis=1)
