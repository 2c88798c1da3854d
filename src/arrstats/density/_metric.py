"""Kernel weights as a scikit-learn estimator."""

from typing import Any, Self

from array_api_compat import device
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from arrstats._core._arrays import as_parameter
from arrstats._core._checks import check_choice, check_flag
from arrstats._core._libraries import namespace
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._formulas._kernels import KERNELS
from arrstats._primitives._linalg import matrix_product
from arrstats.density._bandwidth import RULES, Bandwidth, fit_bandwidth
from arrstats.density._weights import as_samples, weigh


class KernelMetric(BaseEstimator):  # type: ignore[misc]
    """`kernel_weights` with a bandwidth that is fitted once and then reused.

    Parameters
    ----------
    kernel, bandwidth, normalize
        See `kernel_weights`.

    Attributes
    ----------
    n_, d_ : int
        The number of samples and of features that it was fitted on.
    sqr_bandwidth_, inv_sqr_bandwidth_ : array
        The symmetric square root of H, and its inverse. Both are 0 for a column that is ignored.

    Examples
    --------
    >>> metric = density.KernelMetric("linear", bandwidth=4).fit([0, 1, 4])
    >>> metric.pairwise([1], [0, 1, 4])
    array([[0.5, 1. , 0. ]])
    """

    def __init__(
        self, kernel: str = "gaussian", bandwidth: Any = "scott", normalize: bool = False
    ) -> None:
        self.kernel, self.bandwidth, self.normalize = kernel, bandwidth, normalize

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Fit the bandwidth on samples ``(n, d)``. `y` is there for scikit-learn's pipelines."""
        check_choice(self.kernel, "kernel", KERNELS)
        check_flag(self.normalize, "normalize")
        (x,) = as_samples(X=X)
        if x.ndim != 2:
            raise ValueError(f"X must have shape (samples, features), got shape {x.shape}.")
        fitted = fit_bandwidth(self.bandwidth, x)
        self.sqr_bandwidth_, self.inv_sqr_bandwidth_ = _symmetric_roots(fitted)
        self._fitted, (self.n_, self.d_) = fitted, x.shape
        return self

    def set_bandwidth(self, X: ArrayLike) -> Self:
        """Fit the bandwidth again, on other samples."""
        return self.fit(X)

    def pairwise(self, X: ArrayLike, Y: ArrayLike | None = None) -> Array:
        """The weights between the samples of `X` and those of `Y`, or else of `X` itself."""
        samples = as_samples(X=X) if Y is None else as_samples(X=X, Y=Y)
        return weigh(samples, self.kernel, self._bandwidth_for(samples[0]), self.normalize)

    def fit_pairwise(self, X: ArrayLike) -> Array:
        return self.fit(X).pairwise(X)

    def scotts_factor(self) -> float:
        check_is_fitted(self)
        return RULES["scott"](self.n_, self.d_)

    def silverman_factor(self) -> float:
        check_is_fitted(self)
        return RULES["silverman"](self.n_, self.d_)

    def _bandwidth_for(self, x: Array) -> Bandwidth:
        """The fitted bandwidth beside `x`, so that a fit on NumPy serves every array library."""
        check_is_fitted(self)
        whitening, is_diagonal = self._fitted
        return Bandwidth(as_parameter(whitening, "the fit", whitening.shape, x), is_diagonal)


def _symmetric_roots(bandwidth: Bandwidth) -> Arrays:
    whitening = bandwidth.whitening
    xp, d = namespace(whitening), whitening.shape[-1]
    if bandwidth.is_diagonal:
        identity = xp.eye(d, dtype=whitening.dtype, device=device(whitening))
        return identity / xp.where(whitening > 0, whitening, xp.inf), identity * whitening
    axes, inverse_roots, _ = xp.linalg.svd(whitening)
    return tuple(matrix_product((axes * inverse_roots**power, axes.T)) for power in (-1, 1))
