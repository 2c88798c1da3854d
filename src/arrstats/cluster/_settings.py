"""The parameters of `Betula`, checked."""

import math
from typing import Any, NamedTuple

from array_api_compat import device

from arrstats._core._arrays import as_wide
from arrstats._core._checks import as_integer, as_positive, as_real, check_choice, check_flag
from arrstats._core._libraries import is_sparse, namespace
from arrstats._core._memory import check_fits
from arrstats._core._types import Array
from arrstats.cluster._domains import DIRECTIONS, Domain, within
from arrstats.cluster._heads import HEADS
from arrstats.cluster._heads._base import Head, Options
from arrstats.cluster._input import check_enough_rows, unit_rows, usable_rows
from arrstats.cluster._projections import PROJECTIONS
from arrstats.cluster._rules import Rules, as_rules
from arrstats.cluster._summary import FEATURES, leaf_size

_OF_RULES = [
    "threshold",
    "absorb",
    "distance",
    "chi2_p",
    "chi2_scale",
    "huber_k",
    "balance",
    "leaf_cap",
    "branching",
    "route_beam",
    "seed",
]
SHAPE_LEAVES = {
    *_OF_RULES,
    *("feature", "max_leaves", "memory_budget_mb", "normalize", "half_life", "nan_policy"),
    *("canonical_order", "n_shards", "leaf_refit"),
}
"""The parameters on which the summary of `fit` depends."""
_MOST_LEAVES = 1 << 24


class Settings(NamedTuple):
    given: dict[str, Any]
    """The parameters as they were passed."""
    rules: Rules
    options: Options
    feature: str
    capacity: int
    method: str
    n_clusters: int
    most_clusters: int
    refine: int | str
    leaf_refit: int
    shards: int
    decay: float
    half_life: float | None
    normalize: bool
    nan_policy: str
    projection: str
    projection_dim: int
    projection_max_iter: int

    @property
    def head(self) -> Head:
        return HEADS[self.method]

    @property
    def unit(self) -> bool:
        """Whether rows are scaled to length 1."""
        return self.normalize or self.head.domain is DIRECTIONS

    def domains(self) -> dict[str, Domain]:
        """By the argument that sets them."""
        kind = PROJECTIONS[self.projection]
        found = {
            f"method={self.method!r}": self.head.domain,
            f"projection={self.projection!r}": kind and kind.domain,
        }
        return {user: domain for user, domain in found.items() if domain}

    def prepared(self, x: Array) -> tuple[Array, Array | None]:
        usable = usable_rows(x, self.nan_policy)
        x = unit_rows(x) if self.unit else x
        for user, domain in self.domains().items():
            usable = within(
                domain, user, x, usable, domain is DIRECTIONS and self.nan_policy == "omit"
            )
        return x, usable

    def aged(self, weights: Array) -> Array:
        """The weights of successive rows, as of the last."""
        if self.half_life is None:
            return weights
        xp = namespace(weights)
        ages = xp.arange(weights.shape[0] - 1, -1, -1, dtype=weights.dtype, device=device(weights))
        return weights * 0.5 ** (ages / self.half_life)

    def observations(self, counted: int, rows: int) -> float:
        """What `counted` of so many successive rows amount to, once they have aged."""
        if self.half_life is None:
            return counted
        rate = math.log(2) / self.half_life
        return counted / rows * math.expm1(-rate * rows) / math.expm1(-rate)

    def fading(self, rows: int) -> float:
        """The logarithm of the factor by which a chunk fades all before it."""
        return math.log(self.decay) - rows * math.log(2) / (self.half_life or math.inf)

    def check_enough(self, rows: int) -> None:
        check_enough_rows(self.n_clusters if self.head.takes_number else 0, rows)


def as_settings(
    given: dict[str, Any], x: Array, rows: int | None, capacity: int | None = None
) -> Settings:
    """`rows` is their number, if it is known. `capacity` is that of a summary that exists."""
    p, method, refine = x.shape[1], given["method"], given["refine"]
    check_choice(given["feature"], "feature", FEATURES)
    check_choice(method, "method", HEADS)
    check_choice(given["projection"], "projection", PROJECTIONS)
    check_choice(given["nan_policy"], "nan_policy", ["raise", "omit"])
    for name in "normalize", "canonical_order", "progress":
        check_flag(given[name], name)
    for name in "refine", "min_samples":
        if isinstance(given[name], str):
            check_choice(given[name], name, ["auto"])

    def optional(name: str, check: Any, *rule: Any) -> Any:
        return (
            None
            if given[name] is None or (name == "min_samples" and given[name] == "auto")
            else check(given[name], name, *rule)
        )

    rules = as_rules(p, **{name: given[name] for name in _OF_RULES})
    sizes = optional("min_samples", as_positive), optional("min_cluster_size", as_positive)
    options = Options(
        optional("n_init", as_integer, 1),
        as_integer(given["max_iter"], "max_iter", 1),
        rules.seed,
        *sizes,
        as_integer(given["graph_degree"], "graph_degree", 0),
        as_integer(given["rank"], "rank", 0),
        as_real(given["fuzzifier"], "fuzzifier", 1),
        optional("resolution", as_positive),
        as_integer(given["n_iterations"], "n_iterations", -_MOST_LEAVES),
        as_real(given["covariance_weight"], "covariance_weight", 0),
        as_real(given["tangent_weight"], "tangent_weight", 0),
        as_integer(given["tangent_rank"], "tangent_rank", 1),
    )
    capacity = capacity or _capacity(given, x, rows)
    n_clusters = as_integer(given["n_clusters"], "n_clusters", 0)
    if HEADS[method].takes_number and n_clusters > capacity:
        raise ValueError(
            f"n_clusters={n_clusters} needs at least as many leaves, got a budget of {capacity}."
        )
    if not 0 < as_real(given["decay"], "decay") <= 1:
        raise ValueError(f"decay must be greater than 0 and at most 1, got {given['decay']}.")
    settings = Settings(
        given,
        rules,
        options,
        given["feature"],
        capacity,
        method,
        n_clusters,
        as_integer(given["auto_k_max"], "auto_k_max", 0) or 20,
        refine if isinstance(refine, str) else as_integer(refine, "refine", 0),
        as_integer(given["leaf_refit"], "leaf_refit", 0),
        min(optional("n_shards", as_integer, 1) or 1, rows or 1),
        float(given["decay"]),
        optional("half_life", as_positive),
        bool(given["normalize"]),
        given["nan_policy"],
        given["projection"],
        as_integer(given["projection_dim"], "projection_dim", 1),
        as_integer(given["projection_max_iter"], "projection_max_iter", 1),
    )
    _check_together(settings, x)
    return settings


def _check_together(settings: Settings, x: Array) -> None:
    head, options, method, p = (
        settings.head,
        settings.options,
        f"method={settings.method!r}",
        x.shape[1],
    )
    projects = settings.projection != "none" or (is_sparse(x) and not head.reads_columns)
    if options.fuzzifier == 1:
        raise ValueError("fuzzifier must be greater than 1, got 1. That limit is method='kmeans'.")
    if options.n_iterations == 0:
        raise ValueError("n_iterations must be positive, or negative to go on until stable, got 0.")
    if head.reads_columns and projects:
        raise ValueError(f"{method} reads the columns as they are, so it takes no projection.")
    if head.absolute and min(p, settings.projection_dim if projects else p) < 2:
        got = f"n_features={p}" if p < 2 else "projection_dim=1"
        raise ValueError(f"{method} needs at least 2 features, got {got}.")
    if (options.covariance_weight or options.tangent_weight) and settings.feature not in (
        "full",
        "fd",
    ):
        raise ValueError(
            f"covariance_weight and tangent_weight need feature='full' or 'fd', "
            f"got {settings.feature!r}."
        )
    if is_sparse(x) and (settings.feature in ("full", "fd") or settings.rules.huber_k):
        raise ValueError(
            "The leaves of sparse rows keep one number for their scatter, which rules out "
            "huber_k, feature='full' and feature='fd'."
        )


def _capacity(given: dict[str, Any], x: Array, rows: int | None) -> int:
    size, wide = (
        leaf_size(x.shape[1], given["feature"]),
        as_wide(x.data[:1] if is_sparse(x) else x[:1, :1]),
    )
    if is_sparse(x):  # at worst, with a value and an index for each column
        size = 3 + 3 * x.shape[1] // 2
    capacity = as_positive(given["max_leaves"], "max_leaves")
    if given["memory_budget_mb"] is not None:
        leaf = size * namespace(x).finfo(wide.dtype).bits // 8
        capacity = as_positive(given["memory_budget_mb"], "memory_budget_mb") * 2**20 // leaf - 1
        if capacity < 1:
            raise ValueError(
                f"memory_budget_mb must hold two leaves of {leaf} bytes, "
                f"got {given['memory_budget_mb']}."
            )
    elif capacity < 1:
        if rows is None:
            raise ValueError(
                f"max_leaves={capacity} is a share of the rows, which partial_fit cannot know."
            )
        capacity = math.ceil(round(capacity * rows, 6))
    elif capacity != int(capacity):
        raise ValueError(f"max_leaves must be a whole number or below 1, got {capacity}.")
    if capacity > _MOST_LEAVES:
        raise ValueError(
            f"The budget must be at most {_MOST_LEAVES:,} leaves, got {int(capacity):,}."
        )
    if not is_sparse(x):
        shape = 8, min(int(capacity), rows or int(capacity)), size
        check_fits(shape, wide, "Lower max_leaves, or use a smaller feature.")
    return max(int(capacity), 1)
