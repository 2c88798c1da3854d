"""Correlations, effect sizes and measures of agreement.

`alternative`, `axis` and `nan_policy` are as in `arrstats.inference`. Of paired samples, "omit"
leaves out each pair with a gap. For a correlation, "less" says that it is negative.
"""

from arrstats.association._agreement import cohen_kappa, concordance_ratio, symmetry_index
from arrstats.association._binary import cohen_h, d_prime, phi, relative_risk, youden_j
from arrstats.association._correlation import pearson, spearman
from arrstats.association._effects import cohen_d, eta_squared
from arrstats.association._kendall import kendall
from arrstats.association._matrices import collinear, cov

__all__ = [
    "cohen_d",
    "cohen_h",
    "cohen_kappa",
    "collinear",
    "concordance_ratio",
    "cov",
    "d_prime",
    "eta_squared",
    "kendall",
    "pearson",
    "phi",
    "relative_risk",
    "spearman",
    "symmetry_index",
    "youden_j",
]
