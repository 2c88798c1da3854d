"""How far apart two samples' distributions are.

The binned divergences put both samples in one set of bins, which are closed on the left. No
observation is discarded, and bins that are empty in both samples play no part.

Parameters
----------
x, y : array_like
    Two samples, of any lengths. `x` is the reference.
bins : int, str or array_like, optional
    The number of bins, by default Sturges' for the pooled sample. One of NumPy's rules, such as
    "fd", selects ``binning="width"``. So do increasing edges, as in `numpy.histogram`; the values
    beyond them form one more bin on each side.
binning : str or None, default: "auto"
    "pooled" puts the edges at quantiles of both samples together, and "quantile" at those of `x`.
    The outer bins are then unbounded, and the values on a repeated edge form a bin of their own.
    "width" cuts the range of the finite values evenly, so that one far value can hide a difference.
    "category" has a bin for each distinct label. None takes `x` and `y` as counts or probabilities.
    "auto" follows `bins`, and is otherwise "quantile" for `psi` and "pooled" for the others.
axis, nan_policy
    See `arrstats.inference`.
"""

from arrstats.divergence._binned import hellinger, jensen_shannon, kl, psi, total_variation
from arrstats.divergence._transport import circular_wasserstein, wasserstein

__all__ = [
    "circular_wasserstein",
    "hellinger",
    "jensen_shannon",
    "kl",
    "psi",
    "total_variation",
    "wasserstein",
]
