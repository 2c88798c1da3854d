"""CuPy's special functions. Its F distribution rounds small statistics away, and is not used."""

from importlib import import_module
from typing import Any

from arrstats._primitives._special import chi2_tails, normal_quantile, normal_tail


def _special() -> Any:
    return import_module("cupyx.scipy.special")


normal_tail.register("cupy")(lambda arrays: _special().ndtr(-arrays[0]))
normal_quantile.register("cupy")(lambda arrays: _special().ndtri(arrays[0]))
chi2_tails.register("cupy")(lambda vectors: _special().chdtrc(vectors[1], vectors[0]))
