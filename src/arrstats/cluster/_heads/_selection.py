"""Choose the number of clusters by the Bayesian information criterion."""

import math
from collections.abc import Callable
from typing import Any

from arrstats._core._libraries import namespace
from arrstats._core._types import Arrays
from arrstats._primitives._loops import staged
from arrstats.cluster._heads._base import Options
from arrstats.cluster._summary import Summary


def by_bic(fit: Callable[..., Arrays]) -> Callable[[Summary, range, Options], tuple[Any, int]]:
    """From ``fit(leaves, k, options)``, which gives a model, its log-likelihood and its steps."""

    def choose(leaves: Summary, counts: range, options: Options) -> tuple[Any, int]:
        rows = float(namespace(leaves.weights).sum(leaves.weights)) / options.row_weight
        penalty = 0.5 * math.log(max(rows, 2)) * options.row_weight
        fits = (staged(leaves, fit, k, options) for k in counts)
        model, _, steps = max(fits, key=lambda found: float(found[1]) - penalty * found[0].size())
        return model, int(steps)

    return choose
