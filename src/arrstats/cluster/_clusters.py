"""The clusters of a summary's leaves."""

from typing import NamedTuple

from arrstats._core._libraries import namespace
from arrstats._core._types import Array
from arrstats._primitives._formulas._guards import root
from arrstats._primitives._formulas._metrics import share
from arrstats.cluster._summary import Summary


class Clusters(NamedTuple):
    leaves: Summary
    labels: Array
    """Of the leaves."""
    centres: Array
    """Less the summary's origin."""
    sizes: Array
    scatters: Array
    """About the centres."""

    @property
    def radii(self) -> Array:
        xp = namespace(self.sizes)
        return root(xp, share(xp, self.scatters, self.sizes))
