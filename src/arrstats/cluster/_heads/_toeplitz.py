"""Mixtures of stationary signals. A row is a window; a component has one level for all samples."""

from typing import NamedTuple, Self

from array_api_compat import device

from arrstats._core._libraries import namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._special import constant
from arrstats.cluster._geometry import EUCLID
from arrstats.cluster._heads._autoregression import autoregressive, toeplitz_of
from arrstats.cluster._heads._base import Options
from arrstats.cluster._heads._covariances import as_diagonal, covariances_of, has_matrices
from arrstats.cluster._heads._gaussian_full import Full
from arrstats.cluster._heads._kmeans import restarted, settled
from arrstats.cluster._heads._mixture import RESTARTS, even, fit_from, mixture_head
from arrstats.cluster._summary import Summary, as_leaves, as_rows

_FLOOR, _LEAST_FLOOR = 1e-6, 1e-12  # of a component's variance, and of that of all
_LAGS, _LLOYD_SWEEPS = 8, 10  # for the starts


class _Signals(NamedTuple):
    proportions: Array
    centres: Array
    covariances: Array
    floor: Array
    row_weight: Array


class ToeplitzMixture(_Signals, Full):
    """Every lag has a covariance of its own."""

    shared, starts_from_kmeans = ("floor", "row_weight"), False
    order, exact = 0, False

    @staticmethod
    def axes() -> tuple[str, ...]:
        return "k", "kp", "kpp", "", ""

    def size(self) -> int:
        k, p = self.centres.shape
        return int(k * (3 + (min(self.order, p // 2) or p - 1)) - 1)

    def maximised(self, sizes: Array, *sums: Array) -> Self:
        xp, means = namespace(sizes), sums[0] / sizes[..., None]
        shift = xp.mean(means, axis=-1, keepdims=True)
        moments = sums[1] / sizes[..., None, None]
        moments = moments - shift[..., None] * (means[..., None] + (means - shift)[..., None, :])
        floor = self.floor + _FLOOR * xp.mean(xp.linalg.diagonal(moments), axis=-1, keepdims=True)
        moments = moments + as_diagonal(floor * xp.ones_like(means))
        if self.order:
            covariances = autoregressive(moments, sizes / self.row_weight, self.order, self.exact)
        else:
            covariances = toeplitz_of(moments)
        return self._replace(centres=self.centres + shift, covariances=covariances)


class AutoregressiveMixture(ToeplitzMixture):
    order = 10


class ExactAutoregressiveMixture(ToeplitzMixture):
    order, exact = 16, True


def _fit(kind: type[ToeplitzMixture], leaves: Summary, k: int, options: Options) -> Arrays:
    """Starts are k-means clusters of the leaves' levels, powers and first autocorrelations."""
    xp, restarts, p = namespace(leaves.weights), options.n_init or RESTARTS, leaves.offsets.shape[1]
    levels = xp.mean(leaves.offsets, axis=1, keepdims=True)
    deviations = leaves.offsets - levels
    lags = [
        xp.vecdot(deviations[:, lag:], deviations[:, : p - lag]) for lag in range(min(_LAGS, p))
    ]
    lags[0] = lags[0] + leaves.radii**2
    if has_matrices(leaves):
        within = covariances_of(leaves)
        lags[1:] = [v + xp.linalg.trace(within, offset=lag) for lag, v in enumerate(lags[1:], 1)]
    variance = xp.mean(lags[0]) / p + xp.var(levels)
    variance = xp.where(variance > 0, variance, 1.0)
    powers = lags[0][:, None] + _LEAST_FLOOR * variance
    traits = [
        levels / xp.sqrt(xp.mean(powers) / p),
        0.5 * xp.log(powers),
        xp.stack(lags[1:], axis=1) / powers,
    ]
    described = as_leaves(xp.concat(traits, axis=1), leaves.weights)
    centres = settled(described, restarted(described, k, options, restarts)[0], _LLOYD_SWEEPS)[0]
    codes = xp.stack([EUCLID.cheapest(as_rows(described), c)[1] for c in xp.unstack(centres)])
    flat = xp.mean(levels) + xp.zeros((restarts, k, p), dtype=levels.dtype, device=device(levels))
    white = as_diagonal(variance + 0 * flat)
    start = kind(
        even(flat), flat, white, _LEAST_FLOOR * variance, constant(options.row_weight, flat)
    )
    return fit_from(
        start.from_sums(*start.moments_given(codes, as_rows(leaves), leaves)[:-1]), leaves, options
    )


# A leaf averages windows of any phase, which erases their correlations.
DENSE, AUTOREGRESSIVE, EXACT = (
    mixture_head(_fit, kind, reads_columns=True, share_of_rows=1.0)
    for kind in (ToeplitzMixture, AutoregressiveMixture, ExactAutoregressiveMixture)
)
