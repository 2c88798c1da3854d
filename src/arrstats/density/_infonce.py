"""The y-aware contrastive loss."""

from math import inf
from typing import Any

import numpy as np
from array_api_compat import device

from arrstats._core._arrays import (
    as_floating_together,
    as_parameter,
    as_wide,
    check_same_library,
    require,
)
from arrstats._core._checks import check_choice
from arrstats._core._libraries import namespace
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._distances import distance_matrix
from arrstats._primitives._formulas._guards import greatest, root
from arrstats._primitives._formulas._kernels import KERNELS
from arrstats._primitives._linalg import matrix_product
from arrstats._primitives._loops import staged
from arrstats.density._bandwidth import fit_bandwidth
from arrstats.density._metric import KernelMetric
from arrstats.density._weights import as_samples, weigh


@supports(kernel=distance_matrix)
def y_aware_infonce(
    z1: ArrayLike,
    z2: ArrayLike,
    labels: ArrayLike | None = None,
    kernel: str = "gaussian",
    bandwidth: Any = 1.0,
    temperature: Any = 0.1,
    convention: str = "row",
) -> Array:
    """InfoNCE in which samples count as positives as far as their labels are close.

    Parameters
    ----------
    z1, z2 : array_like
        The embeddings ``(n, p)`` of two views of the same samples.
    labels : array_like, optional
        ``(n,)`` or ``(n, d)``. Without them, only a sample's other view is a positive (NT-Xent).
    kernel, bandwidth
        Weigh the labels, as in `kernel_weights`. `bandwidth` may be a fitted `KernelMetric`,
        which brings its own kernel.
    temperature : float, default: 0.1
        Divides the cosine similarities. It may be traced.
    convention : {"row", "nidl"}, default: "row"
        With labels, "nidl" divides a weight by its column's sum rather than its row's, and
        doubles the loss, as that library does.

    Examples
    --------
    >>> density.y_aware_infonce([[1, 0], [0, 1]], [[1, 0], [0, 1]], temperature=1).round(4)
    np.float64(0.5514)
    """
    z1, z2 = as_floating_together(z1=z1, z2=z2)
    if z1.shape != z2.shape or z1.ndim != 2 or 0 in z1.shape:
        raise ValueError(f"z1 and z2 must have one shape (n, p), got {z1.shape} and {z2.shape}.")
    check_choice(kernel, "kernel", KERNELS)
    check_choice(convention, "convention", ["row", "nidl"])
    xp, n = namespace(z1), z1.shape[0]
    heat = xp.reshape(as_parameter(temperature, "temperature", (), z1), (1, 1))
    heat = require((heat > 0) & (heat < inf), heat, "temperature must be finite and greater than 0")
    if labels is None:
        if not isinstance(bandwidth, KernelMetric):  # a mistake shows before the first labels do
            features = (*np.shape(bandwidth), 1)[0]
            fit_bandwidth(bandwidth, xp.ones((1, features), dtype=z1.dtype, device=device(z1)))
        weights = xp.eye(n, dtype=z1.dtype, device=device(z1))
    else:
        weights = _label_weights(labels, z1, kernel, bandwidth)
    return staged((z1, z2, weights, heat), _loss, convention == "nidl" and labels is not None)


def _label_weights(labels: ArrayLike, z: Array, kernel: str, bandwidth: Any) -> Array:
    (y,) = as_samples(labels=labels)
    check_same_library(z, y, "labels", "z1")
    if y.shape[:-1] != z.shape[:1]:
        raise ValueError(f"labels must have a row for each of {z.shape[0]} samples, got {y.shape}.")
    if not isinstance(bandwidth, KernelMetric):
        return weigh((y,), kernel, fit_bandwidth(bandwidth, y), False)
    if kernel not in ("gaussian", bandwidth.kernel):
        raise ValueError(f"kernel={kernel!r} differs from the KernelMetric's {bandwidth.kernel!r}.")
    return weigh((y,), bandwidth.kernel, bandwidth._bandwidth_for(y), False)


def _loss(arrays: Arrays, as_nidl: bool) -> Array:
    xp, dtype = namespace(arrays[0]), arrays[0].dtype
    z1, z2, weights, temperature = (as_wide(a) for a in arrays)
    z = xp.concat([z1, z2])
    z = z / greatest(xp, root(xp, xp.sum(z * z, axis=1, keepdims=True)), 1e-12)
    itself = xp.eye(z.shape[0], dtype=xp.bool, device=device(z))
    logits = matrix_product((z / temperature, z.T))
    logits = logits - xp.max(xp.where(itself, -inf, logits), axis=1, keepdims=True)
    log_total = xp.log(xp.sum(xp.exp(xp.where(itself, -inf, logits)), axis=1, keepdims=True))
    weights = xp.where(itself, 0.0, xp.tile(weights, (2, 2)))
    shares = weights / xp.sum(weights, axis=0 if as_nidl else 1, keepdims=True)
    loss = xp.sum(shares * (log_total - logits)) / (z1.shape[0] if as_nidl else z.shape[0])
    return xp.astype(xp.asarray(loss), dtype)
