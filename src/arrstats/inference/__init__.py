"""Hypothesis tests. Each returns a named tuple that starts with `statistic` and `pvalue`.

Parameters
----------
x, y, *samples : array_like
    Real values. Their other axes are a batch, and broadcast; a vector lies along `axis`.
alternative : {"two-sided", "less", "greater"}, default: "two-sided"
    As in SciPy. "less" says that `x` tends to lie below `y`, unless a test states otherwise.
axis : int, default: 0
    The axis of the observations.
nan_policy : {"propagate", "omit", "raise"}, default: "propagate"
    Whether a gap makes its own result NaN, is left out, or raises. A trace cannot raise, and
    propagates. A result that is left with too few observations is NaN.
method : {"auto", "exact", "asymptotic"}, default: "auto"
    How a rank test finds its p-value. "auto" chooses as SciPy does, for each column of a batch on
    its own, and the field `exact` tells which it took.
"""

from arrstats.inference._adjust import adjust_pvalues
from arrstats.inference._binary import cochran_q, mcnemar
from arrstats.inference._chi_square import chi_square
from arrstats.inference._chow import chow
from arrstats.inference._grubbs import grubbs
from arrstats.inference._ks import ks
from arrstats.inference._mann_whitney import mann_whitney
from arrstats.inference._means import anova, ttest
from arrstats.inference._ranks import brunner_munzel, kruskal
from arrstats.inference._shapiro import shapiro
from arrstats.inference._spreads import bartlett, hartley, levene
from arrstats.inference._tukey import tukey_hsd
from arrstats.inference._wilcoxon import wilcoxon

__all__ = [
    "adjust_pvalues",
    "anova",
    "bartlett",
    "brunner_munzel",
    "chi_square",
    "chow",
    "cochran_q",
    "grubbs",
    "hartley",
    "kruskal",
    "ks",
    "levene",
    "mann_whitney",
    "mcnemar",
    "shapiro",
    "ttest",
    "tukey_hsd",
    "wilcoxon",
]
