"""Indices that compare a clustering with known classes. Each sums terms that cannot cancel."""

from arrstats._core._arrays import as_wide
from arrstats._core._checks import check_choice
from arrstats._core._libraries import namespace
from arrstats._core._support import supports
from arrstats._core._types import Array, ArrayLike, Arrays
from arrstats._primitives._formulas._guards import greatest, root
from arrstats._primitives._formulas._metrics import share
from arrstats._primitives._groups import count_codes, reduce_groups
from arrstats.validity._chance import expected_surprises, surprise
from arrstats.validity._contingency import Table, compare

_AVERAGES = "arithmetic", "geometric", "min", "max"


@supports(kernel=count_codes, grad=False)
def adjusted_rand(truth: ArrayLike, labels: ArrayLike, *, n_clusters: int | None = None) -> Array:
    """The share of pairs of rows on which two labellings agree, scaled so that chance gives 0.

    Examples
    --------
    >>> validity.adjusted_rand([0, 0, 0, 1, 1, 1], list("aabbcc")).round(4)
    np.float64(0.2424)
    """
    return compare(_adjusted_rand, truth, labels, n_clusters)


@supports(kernel=count_codes, grad=False)
def adjusted_mutual_info(
    truth: ArrayLike,
    labels: ArrayLike,
    *,
    average_method: str = "arithmetic",
    n_clusters: int | None = None,
) -> Array:
    """Mutual information, scaled so that chance gives 0 and the mean of the two entropies 1.

    `average_method` is that mean: "arithmetic", "geometric", "min" or "max".
    """
    check_choice(average_method, "average_method", _AVERAGES)
    return compare(_adjusted_mutual_info, truth, labels, n_clusters, average_method)


@supports(kernel=count_codes, grad=False)
def fowlkes_mallows(truth: ArrayLike, labels: ArrayLike, *, n_clusters: int | None = None) -> Array:
    """The geometric mean of precision and recall, over pairs of rows that share a label."""
    return compare(_fowlkes_mallows, truth, labels, n_clusters)


@supports(kernel=count_codes, grad=False)
def purity(truth: ArrayLike, labels: ArrayLike, *, n_clusters: int | None = None) -> Array:
    """The share of rows that are of their cluster's commonest class."""
    return compare(_purity, truth, labels, n_clusters)


def _pairs(table: Table) -> Arrays:
    """Pairs for each row: together in both, in the truth alone, the labels alone, and neither."""
    xp, cells, (a, b) = namespace(table.cells), table.cells, table.margins()
    n = xp.sum(cells)
    others = cells - 1, a - cells, b - cells, (n - a) - (b - cells)
    return tuple(xp.sum(as_wide(cells) * as_wide(count)) / as_wide(n) for count in others)


def _adjusted_rand(table: Table) -> Array:
    both, first, second, neither = _pairs(table)
    scale = (both + first) * (first + neither) + (both + second) * (second + neither)
    value = 2 * (both * neither - first * second) / scale
    return namespace(both).where(first + second == 0, 1.0, value)


def _fowlkes_mallows(table: Table) -> Array:
    xp, (both, first, second, _) = namespace(table.cells), _pairs(table)
    value = share(xp, both, root(xp, (both + first) * (both + second)))
    return xp.where(first + second == 0, 1.0, value)


def _purity(table: Table) -> Array:
    xp, cells = namespace(table.cells), as_wide(table.cells)
    commonest = reduce_groups((cells, table.columns), table.column_sums.shape[0], "maximum")
    return xp.sum(greatest(xp, commonest, 0.0)) / xp.sum(cells)


def _adjusted_mutual_info(table: Table, average: str) -> Array:
    xp, n = namespace(table.cells), namespace(table.cells).sum(table.cells)
    of_truth, of_labels = (xp.sum(surprise(s, n)) for s in (table.row_sums, table.column_sums))

    def shortfall(given_truth: Array, given_labels: Array) -> Array:
        """Of the mutual information, from the mean entropy."""
        if average == "arithmetic":
            return 0.5 * (given_truth + given_labels)
        if average == "max":
            return xp.maximum(given_truth, given_labels)
        low, high = xp.minimum(of_truth, of_labels), xp.maximum(of_truth, of_labels)
        above_low = root(xp, low) * (root(xp, high) - root(xp, low)) * (average == "geometric")
        return xp.minimum(given_truth, given_labels) + above_low

    given = [xp.sum(surprise(table.cells, sums)) for sums in table.margins()]
    expected = expected_surprises(table.row_sums, table.column_sums, table.length)
    by_chance = shortfall(expected[0], expected[1])
    # One cluster, or a cluster for each row, gives the same table in every shuffling.
    fixed = (of_truth * of_labels == 0) | (expected[0] * expected[1] == 0)
    value = xp.where(fixed, 0.0, 1 - shortfall(*given) / by_chance)
    return xp.where(given[0] + given[1] == 0, 1.0, value)
