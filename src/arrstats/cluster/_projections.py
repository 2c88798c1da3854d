"""Maps from rows to a few codes, fitted to the leaves' means. The head then clusters the codes."""

from collections.abc import Callable
from typing import ClassVar, NamedTuple, Self

from arrstats._core._libraries import is_sparse, namespace
from arrstats._core._types import Array, Arrays
from arrstats._primitives._factoring import descend_coordinates, ratio_products, table_times
from arrstats._primitives._formulas._metrics import share
from arrstats._primitives._linalg import matrix_product
from arrstats._primitives._loops import repeat_until, scan
from arrstats._primitives._routing import Rows
from arrstats._primitives._sparse import scaled_rows, squared_lengths, transposed
from arrstats.cluster._domains import NOT_NEGATIVE, Domain
from arrstats.cluster._heads._covariances import has_matrices, off_diagonal_times
from arrstats.cluster._input import unit_rows
from arrstats.cluster._singular import top_directions
from arrstats.cluster._summary import Summary, as_rows, diagonals

_SWEEPS, _STEPS, _WARM_UP = 20, 10, 10  # for a row's codes, by either loss; before the second loss
_DEPENDENT = 1e-12  # the eigenvalue below which unit parts span nothing new
_STILL = 1e-3  # the movement of a unit component at which a factorisation has settled


class _Projection(NamedTuple):
    basis: Array
    """``(p, codes)``, with columns of length 1 in falling energy."""
    mean: Array
    error: Array


class Svd(_Projection):
    domain: ClassVar[Domain | None] = None

    @staticmethod
    def axes() -> tuple[str, ...]:
        return "pr", "p", ""

    @classmethod
    def fit(cls, leaves: Summary, count: int, centred: bool, limit: int, seed: int) -> Self:
        xp, (mean, basis) = (
            namespace(leaves.weights),
            top_directions(leaves.offsets, leaves.weights, count, centred, seed),
        )
        if is_sparse(leaves.offsets):
            total = xp.vecdot(
                leaves.weights, squared_lengths(leaves.offsets) - xp.vecdot(mean, mean)
            )
        else:
            total = xp.vecdot(leaves.weights, squared_lengths(leaves.offsets - mean))
        kept = xp.vecdot(leaves.weights, squared_lengths(table_times(leaves.offsets, basis, mean)))
        return cls(basis, mean, _relative(total - kept, total))

    def codes(self, table: Array, origin: Array) -> Array:
        return table_times(table, self.basis, origin + self.mean)

    def linear(self) -> Array:
        """What takes a small deviation to that of its codes."""
        return self.basis


class Nmf(Svd):
    """Least squares, by coordinate descent on both factors."""

    domain = NOT_NEGATIVE

    @classmethod
    def fit(cls, leaves: Summary, count: int, centred: bool, limit: int, seed: int) -> Self:
        xp, means, weights = namespace(leaves.weights), leaves.offsets, leaves.weights
        mean, basis = top_directions(means, weights, count, False, seed)
        # Each start is the greater side of a singular direction (Boutsidis and Gallopoulos 2008).
        basis = xp.clip(xp.where(xp.sum(basis * xp.abs(basis), axis=0) < 0, -basis, basis), 0, None)
        codes, basis = cls._factored(means, weights, _unit_columns(basis)[0], limit)
        basis = xp.take(
            basis, xp.argsort(-matrix_product((weights[None, :], codes**2))[0, :]), axis=1
        )
        codes = cls(basis, mean, mean).amounts(means)
        excess = matrix_product((codes, _gram(basis))) - 2 * table_times(means, basis)
        total = xp.vecdot(weights, squared_lengths(means))
        return cls(
            basis, mean, _relative(total + xp.vecdot(weights, xp.vecdot(codes, excess)), total)
        )

    @classmethod
    def _factored(cls, means: Array, weights: Array, basis: Array, limit: int) -> Arrays:
        xp, roots = namespace(weights), namespace(weights).sqrt(weights)
        start = xp.zeros_like(roots)[:, None] * basis[0, :]
        codes, basis = _alternated(_descended, scaled_rows(means, roots), start, basis, limit)
        return codes / roots[:, None], basis

    def amounts(self, table: Array) -> Array:
        """Of each part, in each row."""
        products = table_times(table, self.basis)
        start = namespace(products).zeros_like(products)
        return descend_coordinates((start, products, _gram(self.basis)), _SWEEPS)

    def codes(self, table: Array, origin: Array) -> Array:
        """They are as far apart as the rows that they rebuild, so similar parts count as such."""
        return matrix_product((self.amounts(table), self._gram_to(0.5)))

    def linear(self) -> Array:
        return matrix_product((self.basis, self._gram_to(-0.5)))

    def _gram_to(self, power: float) -> Array:
        xp = namespace(self.basis)
        values, vectors = xp.linalg.eigh(_gram(self.basis))
        powers = xp.where(values > _DEPENDENT, xp.clip(values, _DEPENDENT, None) ** power, 0.0)
        return matrix_product((vectors * powers, vectors.T))


class KlNmf(Nmf):
    """The Kullback-Leibler loss, by multiplicative updates (Lee and Seung 2001)."""

    @classmethod
    def _factored(cls, means: Array, weights: Array, basis: Array, limit: int) -> Arrays:
        codes, basis = map(_without_zeros, Nmf._factored(means, weights, basis, _WARM_UP))
        codes, basis = _alternated(
            _multiplied, scaled_rows(means, weights), codes * weights[:, None], basis, limit
        )
        return codes / weights[:, None], basis

    def amounts(self, table: Array) -> Array:
        start = (_without_zeros(super().amounts(table)),)
        return scan(
            start, lambda z, _: ((_multiplied(table, z[0], self.basis),), None), list(range(_STEPS))
        )[0][0]


PROJECTIONS = {"none": None, "svd": Svd, "weighted-nmf": Nmf, "weighted-nmf-kl": KlNmf}


def coded_rows(projection: Svd, rows: Rows, unit: bool) -> Rows:
    codes = projection.codes(rows.x, rows.origin)
    return rows._replace(
        x=unit_rows(codes) if unit else codes,
        origin=namespace(codes).zeros_like(projection.basis[0, :]),
    )


def coded_leaves(projection: Svd, leaves: Summary, unit: bool) -> Summary:
    xp, linear, weights = namespace(leaves.weights), projection.linear(), leaves.weights
    if is_sparse(leaves.offsets):  # its scatter is taken to lie where the table's values do
        usage = leaves.offsets.with_values(abs(leaves.offsets.data)).T @ weights
        scatter = leaves.scatter[:, None] * share(xp, usage @ linear**2, usage.sum())
    elif has_matrices(leaves):
        through = (
            off_diagonal_times(linear.T, leaves) * weights
            + linear.T[..., None] * diagonals(leaves).T
        )
        scatter = xp.permute_dims(matrix_product((linear.T, through)), (2, 0, 1))
    else:
        scatter = matrix_product((diagonals(leaves), linear**2))
    rows = coded_rows(projection, as_rows(leaves), False)
    coded = leaves._replace(offsets=rows.x, scatter=scatter, factors=None, origin=rows.origin)
    if not unit:
        return coded
    squares = squared_lengths(coded.offsets) + coded.radii**2
    squares = xp.reshape(xp.where(squares > 0, squares, 1.0), (-1,) + (1,) * (scatter.ndim - 1))
    return coded._replace(
        offsets=coded.offsets / xp.sqrt(xp.reshape(squares, (-1, 1))), scatter=scatter / squares
    )


def _alternated(
    update: Callable[..., Array], table: Array, codes: Array, basis: Array, limit: int
) -> Arrays:
    xp, columns = namespace(codes), transposed(table)

    def step(state: Arrays) -> tuple[Arrays, Array]:
        codes = update(table, *state)
        basis, lengths = _unit_columns(update(columns, state[1], codes))
        return (codes * lengths, basis), xp.all(xp.sum((basis - state[1]) ** 2, axis=0) < _STILL**2)

    return tuple(repeat_until((codes, basis), step, limit))


def _descended(table: Array, left: Array, right: Array) -> Array:
    return descend_coordinates((left, table_times(table, right), _gram(right)), 2)


def _multiplied(table: Array, left: Array, right: Array) -> Array:
    xp, sums = namespace(left), namespace(left).sum(right, axis=0)
    return left * ratio_products((table, left, right)) / xp.where(sums > 0, sums, 1.0)


def _without_zeros(factor: Array) -> Array:
    """A multiplicative update could never leave them."""
    return factor + 0.01 * namespace(factor).mean(factor, axis=1, keepdims=True)


def _gram(factor: Array) -> Array:
    return matrix_product((factor.T, factor))


def _unit_columns(basis: Array) -> Arrays:
    xp, lengths = namespace(basis), namespace(basis).linalg.vector_norm(basis, axis=0)
    return basis / xp.where(lengths > 0, lengths, 1.0), lengths


def _relative(lost: Array, total: Array) -> Array:
    xp = namespace(total)
    return xp.sqrt(xp.where((total > 0) & (lost > 0), lost / total, 0.0))
