"""Statistics of trailing windows.

Output ``t`` uses samples ``t - window + 1`` to ``t`` and nothing else. Results are shaped like
the input, in its array type and on its device. Every function takes these arguments:

window : int, float or a sequence of them
    Samples in a window, or seconds if `rate` is given. A sequence adds a last axis.
axis : int, default: 0
    The axis to slide along. Other axes are a batch.
min_count : int, optional
    Fewest valid samples for which a window has a value. The default is the whole window, so
    that any gap gives NaN. Functions of two inputs count complete pairs.
rate : float, optional
    Samples per second. A window then has ``round(window * rate)`` samples.
"""

from arrstats.sliding._correlation import autocorrelation, kendall, pearson, spearman
from arrstats.sliding._effects import eta_squared, relative_risk
from arrstats.sliding._extremes import chebyshev_diameter, max, min
from arrstats.sliding._moments import kurtosis, mean, skew, std, sum, var, zscore
from arrstats.sliding._order import iqr, mad_outliers, median, quantile
from arrstats.sliding._spectrum import dominant_frequencies

__all__ = [
    "autocorrelation",
    "chebyshev_diameter",
    "dominant_frequencies",
    "eta_squared",
    "iqr",
    "kendall",
    "kurtosis",
    "mad_outliers",
    "max",
    "mean",
    "median",
    "min",
    "pearson",
    "quantile",
    "relative_risk",
    "skew",
    "spearman",
    "std",
    "sum",
    "var",
    "zscore",
]
